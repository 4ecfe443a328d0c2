//! Which constructs may stand inside which.

use super::{Frame, Region, Walker};
use crate::nesting::{LEVELS, flags, is_on_device, misplaced};
use gangway_directives::diagnostic::Location;
use gangway_directives::unit::{ComputeKind, Construct, Kind, Loop, Order};

impl Walker<'_> {
    /// The constructs around this point, innermost first.
    pub(super) fn regions(&self) -> impl Iterator<Item = (Region, &Construct)> {
        self.function.frames.iter().rev().filter_map(|frame| match frame {
            Frame::Region(region) => Some((*region, &self.unit.constructs[region.site])),
            _ => None,
        })
    }

    fn compute_kind(&self) -> Option<ComputeKind> {
        self.regions().find_map(|(_, construct)| match &construct.kind {
            Kind::Compute(compute) => Some(compute.kind),
            _ => None,
        })
    }

    /// Whether `site`, about to be entered, is a loop whose iterations are declared independent.
    pub(super) fn must_run_every_iteration(&self, site: usize) -> bool {
        match self.unit.constructs[site].kind {
            Kind::Loop(Loop { order: Order::Independent, .. }) => true,
            Kind::Loop(Loop { order: Order::Unstated, .. }) => {
                matches!(self.compute_kind(), None | Some(ComputeKind::Parallel))
            }
            _ => false,
        }
    }

    pub(super) fn check_nesting(&mut self, name: &str, construct: &mut Construct) {
        if let Kind::Loop(schedule) = &mut construct.kind {
            // OpenMP has its own rules, and its loops' levels are Gangway's choice.
            if !self.function.on_device.is_empty() {
                return;
            }
            self.check_sizes(&construct.location, schedule);
            self.check_routine_level(&construct.location, schedule);
            return self.check_levels(&construct.location, schedule);
        }
        let found = self.regions().find(|(_, outer)| is_on_device(outer));
        let error = found.map(|(open, outer)| misplaced((name, construct), (open.name, outer)));
        self.diagnostics.extend(error);
    }

    fn check_sizes(&mut self, location: &Location, schedule: &Loop) {
        let sizes = [
            (schedule.num_gangs, "num_gangs"),
            (schedule.num_workers, "num_workers"),
            (schedule.vector_length, "vector_length"),
        ];
        if self.compute_kind() == Some(ComputeKind::Kernels) {
            return;
        }
        for (level, (_, clause)) in LEVELS.iter().zip(sizes).filter(|(_, size)| size.0.is_some()) {
            let message = format!("OpenACC allows a size on '{level}' only under 'kernels'");
            self.warn(location, message, format!("write '{clause}' on the 'parallel' construct"));
        }
    }

    fn check_routine_level(&mut self, location: &Location, schedule: &Loop) {
        let Some(routine) = self.function.levels.filter(|_| self.compute_kind().is_none()) else {
            return;
        };
        let outermost =
            |levels| flags(levels).iter().position(|&set| set).unwrap_or(LEVELS.len() - 1);
        let (wanted, allowed) = (outermost(schedule.levels), outermost(routine));
        if wanted < allowed {
            let (wanted, allowed) = (LEVELS[wanted], LEVELS[allowed]);
            let message = format!("a '{wanted}' loop cannot stand in a '{allowed}' routine");
            self.error(location, message, format!("declare the function with 'routine {wanted}'"));
        }
    }

    /// Under `kernels`, code for PGI repeats levels to ask for a grid of several dimensions. There
    /// the inner loop gives them up.
    fn check_levels(&mut self, location: &Location, schedule: &mut Loop) {
        let conflict = self.regions().find_map(|(_, construct)| {
            let Kind::Loop(outer) = &construct.kind else { return None };
            let innermost = flags(outer.levels).iter().rposition(|&set| set)?;
            let other_dimension = innermost == 0 && outer.gang_dimension.is_some();
            let taken = if other_dimension { 0 } else { innermost + 1 };
            let level = flags(schedule.levels)[..taken].iter().position(|&set| set)?;
            Some((level, innermost, construct.location.line))
        });
        let Some((level, outer, line)) = conflict else { return };
        let message = format!(
            "a '{}' loop cannot stand inside the '{}' loop on line {line}",
            LEVELS[level], LEVELS[outer]
        );
        if self.compute_kind() != Some(ComputeKind::Kernels) {
            return self.error(
                location,
                message,
                "from the outside in, the levels are gang, worker, vector",
            );
        }
        self.warn(location, message, "the levels that the outer loop has taken are ignored here");
        (schedule.levels.gang, schedule.num_gangs, schedule.gang_dimension) = (false, None, None);
        if outer >= 1 {
            (schedule.levels.worker, schedule.num_workers) = (false, None);
        }
        if outer >= 2 {
            (schedule.levels.vector, schedule.vector_length) = (false, None);
        }
    }
}
