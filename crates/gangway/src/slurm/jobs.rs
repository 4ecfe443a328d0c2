//! The records of submitted jobs, and `gangway jobs`, `logs` and `cancel`.

use crate::launch::{Launch, read_profile_without};
use crate::remote::connection::Machine;
use crate::remote::{shipment, target};
use crate::system::{self, Folder, say};
use crate::text::{self, Name};
use crate::{profile, stored};
use anyhow::{Context, Result, bail};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

/// The states of `squeue` that a job does not leave.
const FINAL_STATES: [&str; 9] = [
    "BOOT_FAIL",
    "CANCELLED",
    "COMPLETED",
    "DEADLINE",
    "FAILED",
    "NODE_FAIL",
    "OUT_OF_MEMORY",
    "PREEMPTED",
    "TIMEOUT",
];

/// A busy controller is not to be asked more often than this for long.
const LONGEST_PAUSE: Duration = Duration::from_secs(10);

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
struct Job {
    id: u64,
    name: String,
    target: Name,
    /// Milliseconds since 1970.
    submitted: u64,
    /// On the target.
    folder: String,
    /// The project's, on this machine.
    root: PathBuf,
    /// Kept once it is final, since Slurm forgets a job after a few minutes.
    end: Option<State>,
    #[serde(default)]
    results_are_back: bool,
    /// It was profiled, and no report has been made yet.
    #[serde(default)]
    has_new_profile: bool,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct State {
    name: String,
    /// The program's exit status.
    status: Option<u8>,
    /// Why it waits, or how long it has run.
    #[serde(skip)]
    detail: String,
}

pub fn record(launch: &Launch, id: u64, name: &str, folder: String) -> Result<()> {
    let target = match &launch.target {
        Some((name, _)) => name.clone(),
        None => target::HERE.parse().map_err(anyhow::Error::msg)?,
    };
    let submitted = SystemTime::now().duration_since(UNIX_EPOCH)?.as_millis() as u64;
    let (name, root) = (name.to_owned(), launch.project.root.clone());
    let (end, results_are_back, has_new_profile) = (None, false, launch.profile);
    Job { id, name, target, submitted, folder, root, end, results_are_back, has_new_profile }.save()
}

fn records() -> Result<PathBuf> {
    Ok(Folder::State.path()?.join("jobs"))
}

impl Job {
    fn save(&self) -> Result<()> {
        stored::write(&records()?.join(format!("{}-{}.toml", self.target, self.id)), self)
    }

    /// Oldest first.
    fn all(on: Option<&Name>) -> Result<Vec<Self>> {
        let mut paths = system::entries(&records()?)?;
        paths.retain(|path| path.extension().is_some_and(|extension| extension == "toml"));
        let mut jobs =
            paths.iter().map(|path| stored::read(path)).collect::<Result<Vec<Self>>>()?;
        jobs.retain(|job| on.is_none_or(|target| *target == job.target));
        jobs.sort_by_key(|job| job.submitted);
        Ok(jobs)
    }

    /// The one with this number, or else the latest.
    fn find(id: Option<u64>, on: Option<&Name>) -> Result<Self> {
        let mut jobs = Self::all(on)?;
        let Some(id) = id else { return jobs.pop().context("no job has been submitted") };
        jobs.retain(|job| job.id == id);
        if let [one, other, ..] = &jobs[..] {
            bail!("{} and {} both have a job {id}; choose with --on", one.target, other.target);
        }
        jobs.pop().with_context(|| format!("Gangway has submitted no job {id}; see `gangway jobs`"))
    }

    fn machine(&self) -> Result<Machine> {
        Machine::open(target::find(Some(&self.target))?.as_ref())
    }

    fn state(&mut self, machine: &Machine) -> Result<State> {
        match &self.end {
            Some(end) => Ok(end.clone()),
            None => self.state_in(&queue(machine)?, machine),
        }
    }

    fn state_in(&mut self, queue: &BTreeMap<u64, State>, machine: &Machine) -> Result<State> {
        let listed = queue.get(&self.id);
        if let Some(state) = listed.filter(|state| !FINAL_STATES.contains(&&*state.name)) {
            return Ok(state.clone());
        }
        let status =
            machine.script(&format!("cat {}/status || true", text::quote(&self.folder)))?;
        let status = String::from_utf8_lossy(&status).trim().parse().ok();
        let name = match (listed, status) {
            (Some(state), _) => state.name.clone(),
            (None, Some(0)) => "COMPLETED".to_owned(),
            (None, _) => self.accounted_state(machine)?.unwrap_or_else(|| "ENDED".to_owned()),
        };
        let state = State { name, status, detail: String::new() };
        self.end = Some(state.clone());
        self.save().map(|()| state)
    }

    /// Not every cluster keeps accounts.
    fn accounted_state(&self, machine: &Machine) -> Result<Option<String>> {
        let profile = read_profile_without("sacct");
        let answer =
            machine.script(&format!("{profile}sacct -nPX -o State -j {} || true", self.id))?;
        let answer = String::from_utf8_lossy(&answer);
        Ok(answer.split_whitespace().find(|word| FINAL_STATES.contains(word)).map(str::to_owned))
    }
}

/// The user's jobs that the controller knows.
fn queue(machine: &Machine) -> Result<BTreeMap<u64, State>> {
    let profile = read_profile_without("squeue");
    // The user's defaults for `squeue` could hide a job, which would then seem to have ended.
    let listing = machine.script(&format!(
        "{profile}unset ${{!SQUEUE_*}}
         squeue --noheader --all --states=all --user=$(id -u) --format='%F|%T|%M|%r'"
    ))?;
    let entry = |line: &str| {
        let [id, name, time, reason] = line.splitn(4, '|').collect::<Vec<_>>()[..] else {
            return None;
        };
        let detail = if name == "PENDING" { reason } else { time }.to_owned();
        Some((id.parse().ok()?, State { name: name.to_owned(), status: None, detail }))
    };
    let mut entries: Vec<_> = String::from_utf8_lossy(&listing).lines().filter_map(entry).collect();
    // An array goes on as long as any of its tasks does: the later entry stays.
    entries.sort_by_key(|(_, state)| !FINAL_STATES.contains(&&*state.name));
    Ok(entries.into_iter().collect())
}

/// A target that does not answer is reported, and the others are still listed.
pub fn list(on: Option<&Name>) -> Result<u8> {
    let mut queues = BTreeMap::new();
    let mut rows = Vec::new();
    for mut job in Job::all(on)? {
        let state = match job.end.clone() {
            Some(end) => Some(end),
            None => {
                let asked = queues.entry(job.target.clone()).or_insert_with(|| {
                    let asked = job.machine().and_then(|machine| Ok((queue(&machine)?, machine)));
                    asked.inspect_err(|error| say!("error: {error:#}")).ok()
                });
                asked.as_ref().map(|(queue, machine)| job.state_in(queue, machine)).transpose()?
            }
        };
        let (state, detail) = match state {
            Some(State { name, status: Some(status), .. }) => (name, format!("exit {status}")),
            Some(State { name, detail, .. }) => (name, detail),
            None => ("UNKNOWN".to_owned(), String::new()),
        };
        rows.push([job.id.to_string(), job.target.to_string(), state, detail, job.name]);
    }
    system::print(text::table(["JOB", "TARGET", "STATE", "DETAIL", "NAME"], &rows))?;
    Ok(queues.values().any(Option::is_none).into())
}

pub fn logs(id: Option<u64>, on: Option<&Name>, follow: bool) -> Result<u8> {
    let mut job = Job::find(id, on)?;
    let machine = job.machine()?;
    let folder = text::quote(&job.folder);
    let (mut shown, mut last_state, mut pause) = (0, String::new(), Duration::from_millis(250));
    let state = loop {
        // The state first: the output that is read after the end is whole.
        let state = job.state(&machine)?;
        let script =
            format!("cd {folder} || exit\n[ ! -e slurm.out ] || tail -c +{} slurm.out", shown + 1);
        let output = machine.script(&script).context("cannot read the job's output")?;
        shown += output.len();
        system::print(output)?;
        if state.name != last_state {
            let waits = state.name == "PENDING" && state.detail != "None";
            let reason = if waits { format!(" ({})", state.detail) } else { String::new() };
            say!("job {} is {}{reason}", job.id, state.name);
        }
        if job.end.is_some() || !follow {
            break state;
        }
        last_state = state.name;
        std::thread::sleep(pause);
        pause = pause.mul_f32(1.2).min(LONGEST_PAUSE);
    };
    if let Some(connection) =
        machine.0.as_ref().filter(|_| job.end.is_some() && !job.results_are_back)
    {
        shipment::bring_back(connection, &job.folder, &job.root, &format!("job{}", job.id))?;
        job.results_are_back = true;
        job.save()?;
    }
    if job.end.is_some() && job.has_new_profile {
        match &machine.0 {
            Some(connection) => shipment::bring_profile(connection, &job.folder, &job.root)?,
            None => profile::report(&Path::new(&job.folder).join(profile::RECORDINGS), &job.root)?,
        }
        job.has_new_profile = false;
        job.save()?;
    }
    let failed = u8::from(state.name != "COMPLETED");
    Ok(if follow { state.status.unwrap_or(0).max(failed) } else { 0 })
}

pub fn cancel(id: u64, on: Option<&Name>) -> Result<()> {
    let mut job = Job::find(Some(id), on)?;
    let machine = job.machine()?;
    let state = job.state(&machine)?;
    if job.end.is_some() {
        bail!("job {id} has ended already: it is {}", state.name);
    }
    machine.script(&format!("{}scancel {id}", read_profile_without("scancel")))?;
    say!("cancelled job {id}");
    Ok(())
}
