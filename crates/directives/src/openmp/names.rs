//! The names of directives, and which clauses each leaf construct takes.

use crate::openacc::fortran::first_keyword;
use std::sync::LazyLock;

/// One of the constructs that a directive combines.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Leaf {
    Target,
    TargetData,
    EnterData,
    ExitData,
    Update,
    DeclareTarget,
    BeginDeclareTarget,
    EndDeclareTarget,
    DeclareMapper,
    DeclareReduction,
    DeclareVariant,
    Requires,
    Metadirective,
    Teams,
    Distribute,
    Parallel,
    /// `for`, and Fortran's `do`.
    For,
    Simd,
    Loop,
    Taskloop,
    Masked,
    Critical,
    /// `single`, `sections` and the others whose statement a team of one thread just runs.
    Block,
    Task,
    Ordered,
    Atomic,
    Flush,
    /// `barrier` and the others that mean nothing to a team of one thread.
    Nothing,
}

use Leaf::*;

/// The directives that are not split into words.
const WHOLE: [(&str, Leaf); 11] = [
    ("target data", TargetData),
    ("target enter data", EnterData),
    ("target exit data", ExitData),
    ("target update", Update),
    ("declare target", DeclareTarget),
    ("begin declare target", BeginDeclareTarget),
    ("end declare target", EndDeclareTarget),
    ("declare mapper", DeclareMapper),
    ("declare reduction", DeclareReduction),
    ("declare variant", DeclareVariant),
    ("begin metadirective", Metadirective),
];

#[rustfmt::skip]
const WORDS: [(&str, Leaf); 34] = [
    ("target", Target), ("teams", Teams), ("distribute", Distribute), ("parallel", Parallel),
    ("for", For), ("do", For), ("simd", Simd), ("loop", Loop), ("taskloop", Taskloop),
    ("master", Masked), ("masked", Masked), ("critical", Critical), ("single", Block),
    ("sections", Block), ("scope", Block), ("taskgroup", Block), ("task", Task),
    ("ordered", Ordered), ("atomic", Atomic), ("flush", Flush), ("section", Nothing),
    ("barrier", Nothing), ("taskwait", Nothing), ("taskyield", Nothing), ("scan", Nothing),
    ("allocate", Nothing), ("nothing", Nothing), ("unroll", Nothing), ("requires", Requires),
    ("metadirective", Metadirective), ("workshare", Block), ("workdistribute", Block),
    ("tile", Nothing), ("assume", Nothing),
];

/// Each of these, and what is left of it without its first words, is a directive.
const COMBINED: [&str; 21] = [
    "target teams distribute parallel for simd",
    "target teams distribute parallel do simd",
    "target teams distribute parallel for",
    "target teams distribute parallel do",
    "target teams distribute simd",
    "target teams distribute",
    "target teams loop",
    "target teams",
    "target parallel for simd",
    "target parallel do simd",
    "target parallel for",
    "target parallel do",
    "target parallel loop",
    "target parallel",
    "target simd",
    "target loop",
    "target teams workdistribute",
    "parallel sections",
    "parallel workshare",
    "parallel master taskloop simd",
    "parallel masked taskloop simd",
];
const COMBINED_TASKS: [&str; 4] =
    ["parallel master taskloop", "parallel masked taskloop", "parallel master", "parallel masked"];

fn all() -> impl Iterator<Item = &'static str> {
    let tails = |name: &'static str| {
        std::iter::successors(Some(name), |name| name.split_once(' ').map(|(_, rest)| rest))
    };
    let plain = WHOLE.into_iter().chain(WORDS).map(|(name, _)| name);
    plain.chain(COMBINED.into_iter().chain(COMBINED_TASKS).flat_map(tails))
}

pub fn first_words() -> impl Iterator<Item = &'static str> {
    WORDS.into_iter().map(|(word, _)| word)
}

/// The longest name that `words` start with.
pub fn longest<'a>(words: impl Iterator<Item = &'a str>) -> Option<&'static str> {
    const MOST_WORDS: usize = 6;
    let words: Vec<_> = words.take(MOST_WORDS).collect();
    let fits = |name: &&str| name.split(' ').enumerate().all(|(at, it)| words.get(at) == Some(&it));
    all().filter(fits).max_by_key(|name| name.len())
}

/// Puts blanks between the keywords that a Fortran directive runs together, as in `enddo`.
pub fn separate_keywords(text: &str) -> String {
    static KEYWORDS: LazyLock<Vec<&str>> = LazyLock::new(|| {
        let clauses = WHOLE.into_iter().chain(WORDS).flat_map(|(_, leaf)| leaf.clauses());
        let others = "read write capture compare weak fail when otherwise threadprivate".split(' ');
        all().flat_map(|name| name.split(' ')).chain(clauses).chain(others).collect()
    });
    let (mut result, mut rest, mut depth) = (String::new(), text, 0);
    while let Some(first) = rest.chars().next() {
        depth += i32::from(first == '(') - i32::from(first == ')');
        let word = rest.split(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap_or("");
        let length = match word {
            "" => first.len_utf8(),
            _ if depth == 0 => first_keyword(word, &KEYWORDS),
            _ => word.len(),
        };
        result += &rest[..length];
        result += if length < word.len() { " " } else { "" };
        rest = &rest[length..];
    }
    result
}

pub fn leaves(name: &str) -> Vec<Leaf> {
    let find = |table: &[(&str, Leaf)], name| table.iter().find(|it| it.0 == name).map(|it| it.1);
    match find(&WHOLE, name) {
        Some(leaf) => vec![leaf],
        None => name.split(' ').filter_map(|word| find(&WORDS, word)).collect(),
    }
}

impl Leaf {
    /// Whether the host runs it, to use a device.
    pub fn uses_device(self) -> bool {
        matches!(self, Target | TargetData | EnterData | ExitData | Update)
    }

    pub fn is_for_device(self) -> bool {
        self.uses_device() || matches!(self, DeclareTarget | BeginDeclareTarget | EndDeclareTarget)
    }

    pub fn takes_loop(self) -> bool {
        matches!(self, Distribute | For | Simd | Loop | Taskloop)
    }

    pub(super) fn takes_argument(self) -> bool {
        matches!(
            self,
            DeclareTarget
                | DeclareMapper
                | DeclareReduction
                | DeclareVariant
                | Critical
                | Flush
                | Nothing
        )
    }

    pub(super) fn clauses(self) -> impl Iterator<Item = &'static str> {
        let list = match self {
            Target => {
                "map if device private firstprivate is_device_ptr has_device_addr defaultmap \
                 nowait depend thread_limit allocate uses_allocators in_reduction"
            }
            TargetData => "map if device use_device_ptr use_device_addr",
            EnterData | ExitData => "map if device nowait depend",
            Update => "to from if device nowait depend",
            DeclareTarget => "to enter link device_type indirect",
            BeginDeclareTarget => "device_type indirect",
            DeclareMapper => "map",
            DeclareReduction => "initializer",
            DeclareVariant => "match adjust_args append_args",
            Requires => {
                "unified_shared_memory unified_address dynamic_allocators \
                 atomic_default_mem_order reverse_offload"
            }
            Teams => {
                "num_teams thread_limit default private firstprivate shared reduction allocate if"
            }
            Distribute => "private firstprivate lastprivate collapse dist_schedule allocate order",
            Parallel => {
                "if num_threads default private firstprivate shared reduction proc_bind allocate"
            }
            For => {
                "private firstprivate lastprivate linear reduction schedule collapse ordered \
                 nowait allocate order"
            }
            Simd => {
                "if safelen simdlen linear aligned nontemporal private lastprivate reduction \
                 collapse order"
            }
            Loop => "bind collapse order private lastprivate reduction",
            Taskloop => {
                "if shared private firstprivate lastprivate reduction in_reduction default \
                 grainsize num_tasks collapse final priority untied mergeable nogroup allocate"
            }
            Masked => "filter",
            Critical => "hint",
            Block => {
                "private firstprivate lastprivate reduction task_reduction copyprivate nowait \
                 allocate"
            }
            Task => {
                "if final untied default mergeable private firstprivate shared in_reduction \
                 depend priority allocate affinity"
            }
            Ordered => "threads simd depend doacross",
            Flush => "seq_cst acq_rel release acquire",
            Nothing => {
                "depend nowait inclusive exclusive allocator align full partial sizes holds absent \
                 contains no_openmp no_openmp_routines no_parallelism"
            }
            EndDeclareTarget | Metadirective | Atomic => "",
        };
        list.split_whitespace()
    }
}
