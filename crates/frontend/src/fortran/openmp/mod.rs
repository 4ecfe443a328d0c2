//! OpenMP. The directives that concern a device become markers; the host's stay where they are,
//! for Flang.

mod construct;
mod declare;
mod host;
mod implicit;
mod mapper;
mod target;

use super::construct::Rewriter;
use super::lines::{Kind as LineKind, Line};
use super::structure::{Class, without_construct_name};
use super::symbols::ScopeId;
use super::text;
use gangway_directives::diagnostic::Diagnostic;
use gangway_directives::directive::AtomicKind;
use gangway_directives::openmp::{self, Context, Directive, Leaf, Text};

/// The directives of the `target` region around the current line, the outermost first.
#[derive(Default)]
pub struct OnDevice {
    directives: Vec<Directive>,
    last_lines: Vec<usize>,
}

impl OnDevice {
    /// Forgets the constructs that end before a line.
    pub fn reach(&mut self, line: usize) {
        self.last_lines.retain(|last| *last >= line);
        self.directives.truncate(self.last_lines.len());
    }
}

/// The statement that a directive applies to.
#[derive(Clone, Copy)]
struct Extent {
    last: usize,
    ending: Ending,
}

#[derive(Clone, Copy)]
enum Ending {
    /// At the `end` directive on the last line.
    Directive,
    /// With the `block` construct that follows the directive.
    Block,
    /// With the loop that starts on this line.
    Loop(usize),
}

/// The name of the directive on a line, and whether `end` comes before it.
fn name_on(line: &Line) -> Option<(&'static str, bool)> {
    let ended = line.text.strip_prefix("end ");
    let name =
        openmp::name_of(ended.unwrap_or(&line.text)).filter(|_| line.kind == LineKind::OpenMp)?;
    Some((name.trim_start_matches("begin "), ended.is_some()))
}

/// Whether a directive may stand among declarations.
pub fn is_declarative(text: &str) -> bool {
    ["declare", "threadprivate", "requires", "allocate"].iter().any(|it| text.starts_with(it))
}

fn peek(line: &Line, context: Context) -> (Option<Directive>, Vec<Diagnostic>) {
    let mut diagnostics = Vec::new();
    let text = Text { text: &line.text, is_fortran: true, locate: &|_| line.location.clone() };
    (openmp::parse(text, context, &mut diagnostics), diagnostics)
}

impl Rewriter<'_> {
    fn context(&self) -> Context {
        Context::within(&self.on_device.directives)
    }

    /// Parses the directive at `at`, which Flang then does not see.
    fn take_openmp(&mut self, at: usize) -> Option<Directive> {
        let (directive, diagnostics) = peek(&self.lines[at], self.context());
        self.diagnostics.extend(diagnostics);
        self.remove(at);
        directive
    }

    fn remove(&mut self, at: usize) {
        self.edits.replace(at, Vec::new());
        self.done.insert(at);
    }

    /// The next line that is not for Flang alone.
    fn following(&self, at: usize) -> usize {
        at + 1 + self.lines[at + 1..].iter().take_while(|it| it.kind == LineKind::Foreign).count()
    }

    fn is_end_of(&self, at: usize, name: &str) -> bool {
        self.lines.get(at).and_then(name_on) == Some((name, true))
    }

    pub fn openmp_directive(&mut self, at: usize, scope: ScopeId) {
        let line = &self.lines[at];
        let in_target = !self.on_device.directives.is_empty();
        if let Some(ended) = line.text.strip_prefix("end ") {
            if in_target || ended.starts_with("target") {
                self.unmatched_end(at, ended);
            }
            return self.leave_to_flang(at);
        }
        let is_ours = match openmp::leaves_of(&line.text).first() {
            Some(leaf) if self.openmp_declaration(at, scope, *leaf) => return,
            Some(Leaf::Atomic) if in_target || line.text.contains("compare") => {
                return self.openmp_atomic(at, scope);
            }
            // The middle end makes a fence of Flang's call.
            Some(Leaf::Flush) => false,
            // Flang has neither.
            Some(Leaf::Metadirective) => true,
            Some(Leaf::Nothing) if line.text == "nothing" => return self.remove(at),
            // In a procedure that a device's teams call.
            Some(Leaf::Distribute) => {
                in_target || self.routines.contains_key(&self.symbols.unit_of(scope))
            }
            first => in_target || first.is_some_and(|leaf| leaf.uses_device()),
        };
        if !is_ours {
            return self.leave_to_flang(at);
        }
        let Some(directive) = self.take_openmp(at) else { return };
        self.diagnostics.extend(directive.misplaced(&self.on_device.directives));
        match directive.leaves[0] {
            _ if !self.check_is_executable(at, scope, directive.name) => {}
            first if first.uses_device() && in_target => _ = self.extent(at, &directive),
            first if first.uses_device() => self.device_construct(at, scope, directive),
            Leaf::Nothing
                if in_target
                    || matches!(
                        directive.name,
                        "nothing" | "metadirective" | "begin metadirective"
                    ) =>
            {
                _ = self.extent(at, &directive)
            }
            _ if in_target || directive.has(Leaf::Distribute) => {
                self.inner_construct(at, scope, directive)
            }
            _ => self.leave_variant_to_flang(at, &directive),
        }
    }

    /// Puts the host's choice from a `metadirective` in its place.
    fn leave_variant_to_flang(&mut self, at: usize, directive: &Directive) {
        let line = &self.lines[at];
        let text = Text { text: &line.text, is_fortran: true, locate: &|_| line.location.clone() };
        let variant = openmp::selected_variant(text, self.context()).unwrap_or_default();
        self.edits.replace(at, vec![format!("!$omp {variant}")]);
        if let Some(Extent { last, ending: Ending::Directive }) = self.extent(at, directive) {
            self.edits.replace(last, vec![format!("!$omp end {}", directive.name)]);
        }
    }

    fn openmp_atomic(&mut self, at: usize, scope: ScopeId) {
        let has = |clause| self.lines[at].text.split([' ', ',', '(']).any(|word| word == clause);
        let kinds = [AtomicKind::Capture, AtomicKind::Read, AtomicKind::Write];
        let kind = kinds.into_iter().find(|kind| has(kind.name())).unwrap_or(AtomicKind::Update);
        let compares = has("compare");
        let is_ordered = ["seq_cst", "acq_rel", "acquire", "release"].into_iter().any(has);
        let flush = Vec::from_iter(is_ordered.then(|| "!$omp flush".to_owned()));
        self.edits.replace(at, flush.clone());
        let last = self.atomic(at, scope, kind, compares);
        self.edits.follow_line(last, flush);
        if self.is_end_of(last + 1, "atomic") {
            self.remove(last + 1);
        }
    }

    /// The last line of the `block` construct that follows a directive, if no `end` follows that.
    fn block_alone(&self, at: usize, name: &str) -> Option<usize> {
        let first = self.following(at);
        let is_block = without_construct_name(&self.lines.get(first)?.squeezed).1 == "block";
        self.places[first]
            .end
            .filter(|last| is_block && !self.is_end_of(self.following(*last), name))
    }

    /// Finds a directive's statement, and removes its `end`. `None` if it has none, or after an error.
    fn extent(&mut self, at: usize, directive: &Directive) -> Option<Extent> {
        let (name, _) = name_on(&self.lines[at])?;
        let has_end = self.lines[at].text.starts_with("begin");
        let opens = |line: &Line| match name {
            "ordered" => !line.text.contains('('),
            "metadirective" => line.text.starts_with("begin"),
            _ => true,
        };
        let is_alone = match directive.leaves[0] {
            Leaf::EnterData | Leaf::ExitData | Leaf::Update | Leaf::Nothing => true,
            leaf => leaf == Leaf::Ordered && !opens(&self.lines[at]),
        };
        let mut extent = None;
        if directive.takes_loop() {
            let first = self.following(at);
            self.loop_after(at, first, directive.name)?;
            let last = self.places[first].end.unwrap_or(first);
            extent = Some(Extent { last, ending: Ending::Loop(first) });
            if self.is_end_of(self.following(last), name) {
                self.remove(self.following(last));
                return extent;
            }
        }
        if !has_end && (extent.is_some() || is_alone) {
            return extent;
        }
        let found = self.find_end(at, |later| match name_on(&self.lines[later]) {
            Some((other, true)) if other == name => -1,
            Some((other, _)) if other == name && opens(&self.lines[later]) => {
                self.block_alone(later, name).is_none().into()
            }
            _ => 0,
        });
        let is_nested = self.open.iter().any(|open| open.name == name)
            || self.on_device.directives.iter().any(|outer| outer.name == name);
        if let Some(last) = self.block_alone(at, name).filter(|_| found.is_err() || is_nested) {
            return Some(Extent { last, ending: Ending::Block });
        }
        let last = self.accept_end(at, name, found)?;
        self.remove(last);
        extent.or(Some(Extent { last, ending: Ending::Directive }))
    }

    /// Whether the statements between two lines hold a name.
    fn mentions(&self, first: usize, last: usize, name: &str) -> bool {
        self.lines[first..=last].iter().filter(|line| line.squeezed.contains(name)).any(|line| {
            let action = text::action(&line.squeezed);
            let pieces =
                [&line.squeezed[..], action, action.strip_prefix("call").unwrap_or_default()];
            pieces.into_iter().flat_map(text::designators).any(|parts| parts[0].name == name)
        })
    }

    /// The variables of the counted loops that start on some lines.
    fn indices_on(&self, lines: impl Iterator<Item = usize>) -> Vec<&str> {
        let loops = lines.filter(|at| self.places[*at].class == Class::Do);
        loops
            .filter_map(|at| super::structure::Do::read(&self.lines[at].squeezed)?.index())
            .collect()
    }
}
