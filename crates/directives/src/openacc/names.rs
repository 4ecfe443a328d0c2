//! The words of the language: directives, clauses, and which go together.

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum DirectiveName {
    Parallel,
    Serial,
    Kernels,
    ParallelLoop,
    SerialLoop,
    KernelsLoop,
    Loop,
    Data,
    EnterData,
    ExitData,
    HostData,
    Update,
    Wait,
    Init,
    Shutdown,
    Set,
    Declare,
    Routine,
    Atomic,
    Cache,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum ClauseName {
    Async,
    Attach,
    Auto,
    Bind,
    Capture,
    Collapse,
    Copy,
    CopyIn,
    CopyOut,
    Create,
    Default,
    DefaultAsync,
    Delete,
    Detach,
    Device,
    DeviceNum,
    DevicePtr,
    DeviceResident,
    DeviceType,
    Finalize,
    FirstPrivate,
    Gang,
    Host,
    If,
    IfPresent,
    Independent,
    Link,
    NoCreate,
    NoHost,
    NumGangs,
    NumWorkers,
    Present,
    Private,
    Read,
    Reduction,
    /// `self`: a condition on a compute construct. On `update` it is read as [`Self::Host`].
    Local,
    Seq,
    Tile,
    Update,
    UseDevice,
    Vector,
    VectorLength,
    Wait,
    Worker,
    Write,
}

use ClauseName as C;
use DirectiveName as D;

pub const DIRECTIVES: &[(&str, DirectiveName)] = &[
    ("parallel", D::Parallel),
    ("serial", D::Serial),
    ("kernels", D::Kernels),
    ("parallel loop", D::ParallelLoop),
    ("serial loop", D::SerialLoop),
    ("kernels loop", D::KernelsLoop),
    ("loop", D::Loop),
    ("data", D::Data),
    ("enter data", D::EnterData),
    ("exit data", D::ExitData),
    ("host_data", D::HostData),
    ("update", D::Update),
    ("wait", D::Wait),
    ("init", D::Init),
    ("shutdown", D::Shutdown),
    ("set", D::Set),
    ("declare", D::Declare),
    ("routine", D::Routine),
    ("atomic", D::Atomic),
    ("cache", D::Cache),
];

/// A clause's present spelling comes before its old ones.
pub const CLAUSES: &[(&str, ClauseName)] = &[
    ("async", C::Async),
    ("attach", C::Attach),
    ("auto", C::Auto),
    ("bind", C::Bind),
    ("capture", C::Capture),
    ("collapse", C::Collapse),
    ("copy", C::Copy),
    ("copyin", C::CopyIn),
    ("copyout", C::CopyOut),
    ("create", C::Create),
    ("default", C::Default),
    ("default_async", C::DefaultAsync),
    ("delete", C::Delete),
    ("detach", C::Detach),
    ("device", C::Device),
    ("device_num", C::DeviceNum),
    ("deviceptr", C::DevicePtr),
    ("device_resident", C::DeviceResident),
    ("device_type", C::DeviceType),
    ("finalize", C::Finalize),
    ("firstprivate", C::FirstPrivate),
    ("gang", C::Gang),
    ("host", C::Host),
    ("if", C::If),
    ("if_present", C::IfPresent),
    ("independent", C::Independent),
    ("link", C::Link),
    ("no_create", C::NoCreate),
    ("nohost", C::NoHost),
    ("num_gangs", C::NumGangs),
    ("num_workers", C::NumWorkers),
    ("present", C::Present),
    ("private", C::Private),
    ("read", C::Read),
    ("reduction", C::Reduction),
    ("self", C::Local),
    ("seq", C::Seq),
    ("tile", C::Tile),
    ("update", C::Update),
    ("use_device", C::UseDevice),
    ("vector", C::Vector),
    ("vector_length", C::VectorLength),
    ("wait", C::Wait),
    ("worker", C::Worker),
    ("write", C::Write),
    ("dtype", C::DeviceType),
    ("pcopy", C::Copy),
    ("pcopyin", C::CopyIn),
    ("pcopyout", C::CopyOut),
    ("pcreate", C::Create),
    ("present_or_copy", C::Copy),
    ("present_or_copyin", C::CopyIn),
    ("present_or_copyout", C::CopyOut),
    ("present_or_create", C::Create),
];

pub fn look_up<T: Copy>(table: &[(&str, T)], word: &str) -> Option<T> {
    table.iter().find(|(text, _)| *text == word).map(|&(_, name)| name)
}

fn spelling<T: PartialEq>(table: &[(&'static str, T)], name: T) -> &'static str {
    table.iter().find(|(_, entry)| *entry == name).map_or("", |(text, _)| text)
}

/// The candidate that `word` is most likely a misspelling of.
pub fn closest<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let word = word.to_ascii_lowercase();
    let limit = word.len().div_ceil(3);
    let near = candidates.into_iter().filter(|text| text.len().abs_diff(word.len()) <= limit);
    let (distance, best) = near.map(|text| (strsim::osa_distance(&word, text), text)).min()?;
    (distance <= limit).then_some(best)
}

/// A hint for a `word` that should have been one of `candidates`.
pub fn suggest(word: &str, candidates: &[&str]) -> String {
    match closest(word, candidates.iter().copied()) {
        Some(best) => format!("did you mean '{best}'?"),
        None => format!("write {}", alternatives(candidates)),
    }
}

/// `'a', 'b' or 'c'`.
pub fn alternatives(words: &[&str]) -> String {
    match words {
        [] => String::new(),
        [only] => format!("'{only}'"),
        [most @ .., last] => format!("'{}' or '{last}'", most.join("', '")),
    }
}

impl ClauseName {
    pub fn text(self) -> &'static str {
        spelling(CLAUSES, self)
    }

    /// Whether it may follow `device_type`.
    pub fn may_be_device_specific(self) -> bool {
        matches!(self, C::Async | C::Wait | C::NumGangs | C::NumWorkers | C::VectorLength | C::Bind)
            || self.schedules_loop()
    }

    pub fn is_level(self) -> bool {
        matches!(self, C::Gang | C::Worker | C::Vector)
    }

    pub fn is_order(self) -> bool {
        matches!(self, C::Seq | C::Independent | C::Auto)
    }

    fn schedules_loop(self) -> bool {
        self.is_level() || self.is_order() || matches!(self, C::Collapse | C::Tile)
    }

    /// Whether it maps data for the length of a construct.
    pub fn maps_data(self) -> bool {
        matches!(self, C::Copy | C::CopyIn | C::CopyOut | C::Create | C::NoCreate | C::Present)
    }
}

impl DirectiveName {
    pub fn text(self) -> &'static str {
        spelling(DIRECTIVES, self)
    }

    /// The compute half of a combined directive.
    pub fn combined_with(self) -> Option<Self> {
        match self {
            D::ParallelLoop => Some(D::Parallel),
            D::SerialLoop => Some(D::Serial),
            D::KernelsLoop => Some(D::Kernels),
            _ => None,
        }
    }

    /// Whether `device_type` picks a device here, and not the clauses that follow it.
    pub fn selects_device(self) -> bool {
        matches!(self, D::Init | D::Shutdown | D::Set)
    }

    pub fn allows(self, clause: ClauseName) -> bool {
        let among = |clauses: &[ClauseName]| clauses.contains(&clause);
        let queued = among(&[C::If, C::Async, C::Wait]);
        let sizes = among(&[C::NumGangs, C::NumWorkers, C::VectorLength]);
        match self {
            D::Data => {
                queued
                    || clause.maps_data()
                    || among(&[C::DevicePtr, C::Attach, C::Default, C::DeviceType])
            }
            D::Kernels => D::Data.allows(clause) || sizes || clause == C::Local,
            D::Serial => {
                D::Data.allows(clause)
                    || among(&[C::Local, C::Private, C::FirstPrivate, C::Reduction])
            }
            D::Parallel => D::Serial.allows(clause) || sizes,
            D::Loop => clause.schedules_loop() || among(&[C::Private, C::Reduction, C::DeviceType]),
            D::ParallelLoop => D::Parallel.allows(clause) || D::Loop.allows(clause),
            D::SerialLoop => D::Serial.allows(clause) || D::Loop.allows(clause),
            D::KernelsLoop => D::Kernels.allows(clause) || D::Loop.allows(clause),
            D::EnterData => queued || among(&[C::CopyIn, C::Create, C::Attach]),
            D::ExitData => queued || among(&[C::CopyOut, C::Delete, C::Detach, C::Finalize]),
            D::HostData => among(&[C::UseDevice, C::If, C::IfPresent]),
            D::Update => queued || among(&[C::Host, C::Device, C::IfPresent, C::DeviceType]),
            D::Wait => among(&[C::Async, C::If]),
            D::Init | D::Shutdown => among(&[C::DeviceType, C::DeviceNum, C::If]),
            D::Set => D::Init.allows(clause) || clause == C::DefaultAsync,
            D::Declare => {
                (clause.maps_data() && clause != C::NoCreate)
                    || among(&[C::DevicePtr, C::DeviceResident, C::Link])
            }
            D::Routine => clause.is_level() || among(&[C::Seq, C::Bind, C::NoHost, C::DeviceType]),
            D::Atomic => among(&[C::Read, C::Write, C::Update, C::Capture, C::If]),
            D::Cache => false,
        }
    }

    /// The present spellings of the clauses that it takes.
    pub fn clauses(self) -> Vec<&'static str> {
        let current = CLAUSES.iter().filter(|(text, clause)| clause.text() == *text);
        let named = |clause| self.allows(clause) || (self, clause) == (D::Update, C::Local);
        current.filter(|(_, clause)| named(*clause)).map(|(text, _)| *text).collect()
    }
}
