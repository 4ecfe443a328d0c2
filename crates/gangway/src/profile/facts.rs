//! What the compiler has said of a kernel.

use serde::Deserialize;
use std::collections::BTreeMap;

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default)]
pub struct Facts {
    version: u64,
    pub last_line: Option<u64>,
    /// The outermost loop of the host's around the region, if its own function has one.
    pub host_loop: Option<u64>,
    pub is_parallel: bool,
    pub is_openmp: bool,
    pub is_cuda: bool,
    /// The arrays that it reaches through pointers, whose clauses need a section.
    pub pointers: Vec<String>,
    /// The length of the section that it needs of each, where the compiler can spell that.
    pub lengths: BTreeMap<String, String>,
    /// The arrays that it writes and does not read.
    pub fills: Vec<String>,
    pub notes: Vec<Note>,
}

#[derive(Debug, Clone, Deserialize)]
pub struct Note {
    pub kind: NoteKind,
    pub file: String,
    pub line: u64,
    /// An array's quoted name, or why a loop is sequential.
    pub subject: String,
    /// The line of the loop whose iterations go to neighbouring threads.
    #[serde(default, rename = "loop")]
    pub along: u64,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum NoteKind {
    Sequential,
    /// Neighbouring threads' elements are a row apart, a record apart, or wherever an index says.
    Strided,
    Spaced,
    Indirect,
    Branch,
    /// A loop runs longer in some threads than in their neighbours.
    Uneven,
    #[serde(other)]
    Unknown,
}

impl Facts {
    /// The runtime's own kernels have none.
    pub fn parse(text: &str) -> Option<Self> {
        let facts: Self = serde_json::from_str(text).ok()?;
        (facts.version == gangway_abi::profile::VERSION).then_some(facts)
    }
}
