//! The user's targets, kept in `targets.toml`.

use crate::slurm::Request;
use crate::stored;
use crate::system::{self, Folder};
use crate::text::{self, Capability, Line, Name, Word};
use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize, Serializer};
use std::collections::BTreeMap;
use std::path::PathBuf;

/// Stands for this machine wherever a target is named.
pub const HERE: &str = "here";

#[derive(Clone, clap::Args, Serialize, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Target {
    /// What ssh calls it: an alias, HOST or USER@HOST [default: the target's name]
    pub host: Option<Word>,
    /// Where Gangway keeps its files there, from the home folder [default: .gangway]
    #[arg(long, value_name = "PATH", value_parser = remote_folder)]
    pub folder: Option<Word>,
    /// The compute capability of its cards [default: what nvidia-smi says there]
    #[arg(long)]
    #[serde(serialize_with = "as_written", skip_serializing_if = "Option::is_none")]
    pub capability: Option<Capability>,
    /// An option for ssh, as in --ssh-option Port=2222
    #[arg(long = "ssh-option", short = 'o', value_name = "OPTION")]
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub ssh_options: Vec<Line>,
    /// Load this environment module before every run
    #[arg(long = "module", value_name = "NAME")]
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub modules: Vec<Word>,
    /// It is a cluster's login node: `gangway run` goes through Slurm
    #[arg(long)]
    #[serde(default)]
    pub slurm: bool,
    #[command(flatten)]
    #[serde(default, skip_serializing_if = "Request::is_empty")]
    pub request: Request,
}

fn remote_folder(text: &str) -> Result<Word, String> {
    text.strip_prefix("~/").unwrap_or(text).parse()
}

fn as_written<S: Serializer>(capability: &Option<Capability>, out: S) -> Result<S::Ok, S::Error> {
    capability.map(|capability| capability.to_string()).serialize(out)
}

#[derive(Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Targets {
    #[serde(default)]
    target: BTreeMap<Name, Target>,
}

impl Targets {
    fn path() -> Result<PathBuf> {
        Ok(Folder::Config.path()?.join("targets.toml"))
    }

    fn read() -> Result<Self> {
        let path = Self::path()?;
        if path.exists() { stored::read(&path) } else { Ok(Self::default()) }
    }

    fn change(change: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        let _lock = system::lock(&Folder::Config.path()?)?;
        let mut targets = Self::read()?;
        change(&mut targets)?;
        // The file may be a link into the user's own collection of settings.
        let path = Self::path()?;
        stored::write(&path.canonicalize().unwrap_or(path), &targets)
    }

    fn take(&mut self, name: &Name) -> Result<Target> {
        self.target.remove(name).with_context(|| {
            format!("there is no target {name}; see `gangway target list` and `gangway target add`")
        })
    }
}

/// `None` is this machine.
pub fn find(name: Option<&Name>) -> Result<Option<(Name, Target)>> {
    let name = name.filter(|&name| &**name != HERE);
    name.map(|name| Ok((name.clone(), Targets::read()?.take(name)?))).transpose()
}

pub fn add(name: Name, mut target: Target) -> Result<()> {
    ensure!(&*name != HERE, "`{HERE}` always means this machine; choose another name");
    let host = target.host.as_deref().unwrap_or_default();
    ensure!(
        host.matches(':').count() != 1,
        "{host} is not a host: give a port with --ssh-option Port=N, and a path with --folder"
    );
    target.slurm |= !target.request.is_empty();
    Targets::change(|targets| {
        let earlier = targets.target.insert(name.clone(), target);
        ensure!(
            earlier.is_none(),
            "the target {name} exists; first `gangway target remove {name}`"
        );
        Ok(())
    })
}

pub fn remove(name: &Name) -> Result<()> {
    Targets::change(|targets| targets.take(name).map(drop))
}

pub fn list() -> Result<String> {
    let row = |(name, target): (Name, Target)| {
        let host = target.host.as_deref().unwrap_or(&name).to_owned();
        let capability = target.capability.map_or("detected".to_owned(), |one| one.to_string());
        [name.to_string(), host, if target.slurm { "Slurm" } else { "SSH" }.to_owned(), capability]
    };
    let rows: Vec<_> = Targets::read()?.target.into_iter().map(row).collect();
    Ok(text::table(["TARGET", "HOST", "THROUGH", "CAPABILITY"], &rows))
}
