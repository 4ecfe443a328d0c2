//! What `gangway.toml` holds. The command line fills the same types.

use crate::slurm::Request;
use crate::text::{Argument, Capability, FileName, Line, Name, Variable, Word};
use serde::Deserialize;
use std::collections::BTreeMap;
use std::num::NonZeroU32;
use toml::Spanned;

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Manifest {
    pub name: FileName,
    #[serde(default)]
    pub build: BuildSettings,
    #[serde(default)]
    pub run: BTreeMap<String, RunSettings>,
}

#[derive(Debug, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct BuildSettings {
    /// Files, folders and patterns.
    pub sources: Vec<Spanned<Line>>,
    pub include: Vec<Line>,
    pub flags: Vec<Line>,
    pub debug_flags: Vec<Line>,
    pub release_flags: Vec<Line>,
    pub c_flags: Vec<Line>,
    pub cxx_flags: Vec<Line>,
    pub cuda_flags: Vec<Line>,
    pub fortran_flags: Vec<Line>,
    pub link_flags: Vec<Line>,
    pub capability: Option<Capability>,
    pub mpi: bool,
}

impl Default for BuildSettings {
    fn default() -> Self {
        let lines = |words: &[&str]| words.iter().filter_map(|word| word.parse().ok()).collect();
        let sources: Vec<Line> = lines(&["src"]);
        Self {
            sources: sources.into_iter().map(|folder| Spanned::new(0..0, folder)).collect(),
            include: Vec::new(),
            flags: lines(&["-acc"]),
            debug_flags: lines(&["-O0", "-g", "-gpu=lineinfo"]),
            release_flags: lines(&["-O3"]),
            c_flags: Vec::new(),
            cxx_flags: Vec::new(),
            cuda_flags: Vec::new(),
            fortran_flags: Vec::new(),
            link_flags: Vec::new(),
            capability: None,
            mpi: false,
        }
    }
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct RunSettings {
    pub args: Option<Vec<Argument>>,
    pub env: BTreeMap<Variable, Argument>,
    pub inputs: Vec<Line>,
    pub modules: Vec<Word>,
    pub on: Option<Name>,
    pub ranks: Option<NonZeroU32>,
    pub threads: Option<NonZeroU32>,
    pub slurm: Request,
}

impl RunSettings {
    /// These settings, with `base`'s where they have none.
    pub fn over(self, base: Self) -> Self {
        Self {
            args: self.args.or(base.args),
            env: base.env.into_iter().chain(self.env).collect(),
            inputs: [base.inputs, self.inputs].concat(),
            modules: [base.modules, self.modules].concat(),
            on: self.on.or(base.on),
            ranks: self.ranks.or(base.ranks),
            threads: self.threads.or(base.threads),
            slurm: self.slurm.over(base.slurm),
        }
    }
}
