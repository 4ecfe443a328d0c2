//! `gangway submit`: writes a job script and sends it with `sbatch`.
//!
//! A job has a folder of its own, in which `sbatch` runs. It holds the program, `job.sh`,
//! `slurm.out` and, once the program has ended, `status`.

pub mod jobs;

use crate::build::{self, Destination};
use crate::launch::{Launch, read_profile_without};
use crate::project::manifest::RunSettings;
use crate::remote::connection::{Machine, write_file};
use crate::remote::shipment;
use crate::system::{self, say};
use crate::text::{self, Gpus, LongOption, TimeLimit, Word};
use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use std::num::NonZeroU32;

/// What a job asks of Slurm, beside its ranks and threads.
#[derive(Debug, Clone, Default, PartialEq, clap::Args, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[command(next_help_heading = "Slurm")]
pub struct Request {
    /// The queue to wait in
    #[arg(long)]
    pub partition: Option<Word>,
    /// The account to charge
    #[arg(long)]
    pub account: Option<Word>,
    /// How many nodes
    #[arg(long)]
    pub nodes: Option<NonZeroU32>,
    /// GPUs on each node
    #[arg(long, value_name = "[TYPE:]N")]
    #[serde(deserialize_with = "text_or_number")]
    pub gpus: Option<Gpus>,
    /// The time limit: minutes, H:MM:SS or DAYS-H:MM:SS
    #[arg(long)]
    #[serde(deserialize_with = "text_or_number")]
    pub time: Option<TimeLimit>,
    /// Any other option, as in --slurm-option=--mem=8G
    #[arg(long = "slurm-option", value_name = "OPTION", allow_hyphen_values = true)]
    pub options: Vec<LongOption>,
}

fn text_or_number<'de, D, T>(from: D) -> Result<Option<T>, D::Error>
where
    D: serde::Deserializer<'de>,
    T: TryFrom<String, Error = String>,
{
    let value = toml::Value::deserialize(from)?;
    let text = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    text.try_into().map(Some).map_err(serde::de::Error::custom)
}

impl Request {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// This request, with `base`'s answers where it has none.
    pub fn over(self, base: Self) -> Self {
        Self {
            partition: self.partition.or(base.partition),
            account: self.account.or(base.account),
            nodes: self.nodes.or(base.nodes),
            gpus: self.gpus.or(base.gpus),
            time: self.time.or(base.time),
            options: [base.options, self.options].concat(),
        }
    }

    /// The options that `sbatch`, `salloc` and `srun` share.
    pub fn options(settings: &RunSettings) -> Vec<String> {
        let RunSettings { slurm, ranks, threads, .. } = settings;
        let named = [
            slurm.partition.as_ref().map(|name| format!("--partition={name}")),
            slurm.account.as_ref().map(|name| format!("--account={name}")),
            slurm.nodes.map(|count| format!("--nodes={count}")),
            ranks
                .or(slurm.nodes)
                .or(Some(NonZeroU32::MIN))
                .map(|count| format!("--ntasks={count}")),
            threads.map(|count| format!("--cpus-per-task={count}")),
            slurm.gpus.as_ref().map(|gpus| format!("--gres=gpu:{gpus}")),
            slurm.time.as_ref().map(|limit| format!("--time={limit}")),
        ];
        named.into_iter().flatten().chain(slurm.options.iter().map(ToString::to_string)).collect()
    }
}

/// `sbatch` reads these lines itself: it knows quotes and backslashes, and expands nothing.
fn directive(option: &str) -> Result<String> {
    for keyword in ["hetjob", "packjob"] {
        ensure!(
            !option.to_lowercase().contains(keyword),
            "{option:?} holds \"{keyword}\", which Slurm takes for the start of another job"
        );
    }
    Ok(match option.split_once('=') {
        Some((name, value)) if text::quote(value) != value => {
            format!("#SBATCH {name}=\"{}\"\n", value.replace('\\', r"\\").replace('"', "\\\""))
        }
        _ => format!("#SBATCH {option}\n"),
    })
}

fn job_script(launch: &Launch, name: &str) -> Result<String> {
    let mut script = "#!/bin/bash\n".to_owned();
    let own = [format!("--job-name={name}"), "--output=slurm.out".to_owned()];
    for option in own.into_iter().chain(Request::options(&launch.settings)) {
        script += &directive(&option)?;
    }
    let work = match launch.target {
        Some(_) => "work",
        None => text::of_path(&launch.project.root)?,
    };
    let program = format!("\"$job\"/program/{}", text::quote(&launch.project.name));
    Ok(format!(
        "{script}\njob=$PWD\n{}cd {} || exit\n{}\n\nstatus=$?\necho $status >\"$job/status\"\nexit $status\n",
        launch.prelude("\"$job\""),
        text::quote(work),
        launch.program_line(&launch.launcher_in_job(), &program),
    ))
}

pub fn submit(launch: &Launch, name: Option<&str>, dry_run: bool) -> Result<()> {
    let name = name.unwrap_or(&launch.project.name);
    let script = job_script(launch, name)?;
    if dry_run {
        return Ok(system::print(script)?);
    }
    let machine = Machine::open(launch.target.as_ref())?;
    let folder = match (&machine.0, &launch.target) {
        (Some(connection), Some((_, target))) => shipment::ship(connection, target, launch)?,
        _ => prepare_here(launch)?,
    };
    let quoted = text::quote(&folder);
    let sent = machine.script(&format!(
        "{}cd {quoted} || exit\n{}sbatch --parsable job.sh || {{ cd / && rm -rf {quoted}; exit 1; }}",
        read_profile_without("sbatch"),
        write_file("job.sh", &script),
    ));
    let answer = String::from_utf8_lossy(&sent.context("the job was not accepted")?).into_owned();
    // The number, then perhaps a semicolon and the cluster's name. A site's wrapper may say more.
    let id = answer.lines().rev().find_map(|line| line.split(';').next()?.trim().parse().ok());
    let id = id.with_context(|| format!("sbatch gave no job number, but said {answer:?}"))?;
    jobs::record(launch, id, name, folder).with_context(|| format!("job {id} was submitted"))?;
    say!("submitted; follow it with `gangway logs {id} --follow`");
    Ok(system::print(format!("{id}\n"))?)
}

/// A job's folder on this machine, with a copy of the program that later builds leave alone.
fn prepare_here(launch: &Launch) -> Result<String> {
    let built = build::build(&launch.project, &launch.build, &Destination::default())?;
    let jobs = launch.project.build_folder.join("jobs");
    system::make_folder(&jobs)?;
    let folder = tempfile::Builder::new().prefix("run-").tempdir_in(jobs)?;
    let program = folder.path().join("program");
    system::make_folder(&program)?;
    std::fs::copy(&built.program, program.join(&*launch.project.name))?;
    Ok(text::of_path(&folder.keep())?.to_owned())
}
