//! A region is entered at its top and left at its bottom, or its markers would not pair up.

use super::{Frame, Region, Walker};
use crate::c_family::lexer::Kind;
use std::collections::HashMap;

/// A function's labels and `goto`s, each with the innermost region around it.
#[derive(Default)]
pub struct Jumps<'a> {
    /// `__label__` lets blocks use one name again.
    labels: HashMap<&'a str, Vec<Option<Region>>>,
    gotos: Vec<(usize, Vec<Region>)>,
}

impl Walker<'_> {
    fn describe(&self, region: Region) -> String {
        let line = self.unit.constructs[region.site].location.line;
        format!("the '{}' region that starts on line {line}", region.name)
    }

    fn innermost_region(&self) -> Option<Region> {
        self.regions().next().map(|(region, _)| region)
    }

    fn report_leaving(&mut self, at: usize, region: Region) {
        let message =
            format!("'{}' cannot leave {}", self.source.spelling(at), self.describe(region));
        self.error_at(at, message, "set a flag, and test it after the region");
    }

    fn report_entering(&mut self, at: usize, region: Region) {
        let message =
            format!("'{}' cannot enter {}", self.source.spelling(at), self.describe(region));
        self.error_at(at, message, "a region is entered only at its directive");
    }

    /// The innermost region that lies between here and the innermost frame that `is_target`.
    fn region_before(&self, is_target: impl Fn(&Frame) -> bool) -> Option<Region> {
        let mut between = self.function.frames.iter().rev().take_while(|frame| !is_target(frame));
        between.find_map(|frame| match frame {
            Frame::Region(region) => Some(*region),
            _ => None,
        })
    }

    /// Checks the statement at `at` if it is a jump.
    pub(super) fn check_jump(&mut self, at: usize) {
        let left = match self.source.spelling(at) {
            "return" | "co_return" => self.innermost_region(),
            "continue" => self.region_before(|frame| matches!(frame, Frame::Loop)),
            "break" => {
                self.check_early_exit(at);
                self.region_before(|frame| matches!(frame, Frame::Loop | Frame::Switch))
            }
            "goto" if self.source.kind(at + 1) == Kind::Word => {
                let around = self.regions().map(|(region, _)| region).collect();
                return self.function.jumps.gotos.push((at, around));
            }
            _ => None,
        };
        if let Some(region) = left {
            self.report_leaving(at, region);
        }
    }

    fn check_early_exit(&mut self, at: usize) {
        let frames = self.function.frames.iter().rev();
        let loops = frames.clone().take_while(|frame| matches!(frame, Frame::Loop)).count();
        if let Some(&Frame::Region(region)) = frames.clone().nth(loops)
            && (1..=region.parallel_loops).contains(&loops)
        {
            let line = self.unit.constructs[region.site].location.line;
            let message = format!("'break' cannot leave the parallel loop on line {line}");
            self.error_at(
                at,
                message,
                "skip the other iterations with a flag, or make the loop 'seq'",
            );
        }
    }

    pub(super) fn check_case(&mut self, at: usize) {
        if let Some(region) = self.region_before(|frame| matches!(frame, Frame::Switch)) {
            self.report_entering(at, region);
        }
    }

    pub(super) fn note_label(&mut self, at: usize) {
        let region = self.innermost_region();
        self.function.jumps.labels.entry(self.source.spelling(at)).or_default().push(region);
    }

    /// At the end of a function, when its labels are known. Clang reports those that are missing.
    pub(super) fn check_gotos(&mut self) {
        let Jumps { mut labels, gotos } = std::mem::take(&mut self.function.jumps);
        let site = |region: &Option<Region>| region.map(|region| region.site);
        labels.values_mut().for_each(|places| places.sort_by_key(site));
        for (at, around) in gotos {
            let Some(places) = labels.get(self.source.spelling(at + 1)) else { continue };
            let here = around.first().copied();
            if places.binary_search_by_key(&site(&here), site).is_ok() {
                continue;
            }
            match (places[0], here) {
                (Some(target), _) if around.iter().all(|outer| outer.site != target.site) => {
                    self.report_entering(at, target);
                }
                (_, Some(here)) => self.report_leaving(at, here),
                (_, None) => {}
            }
        }
    }
}
