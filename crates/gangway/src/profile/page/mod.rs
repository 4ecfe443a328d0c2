//! The profile as one HTML page that needs no other file. Users' text reaches it only as JSON, and
//! its script puts that into text nodes.

use super::model::Profile;
use super::table;
use serde_json::json;
use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

const LARGEST_SOURCE: u64 = 8 << 20;
/// Of a longer file, the page has only the lines near its regions.
const LONGEST_WHOLE_SOURCE: usize = 400;
const CONTEXT_LINES: u64 = 12;

/// The compiler knew the file by a path from its own folder, which is often the program's or above.
fn find_source(profile: &Profile, folders: &[PathBuf], file: &str) -> Option<String> {
    let program = Path::new(&profile.processes.first()?.program);
    let places = folders.iter().map(PathBuf::as_path).chain(program.ancestors().skip(1));
    let by_name = folders.iter().filter_map(|it| Some(it.join(Path::new(file).file_name()?)));
    let is_source =
        |path: &PathBuf| path.metadata().is_ok_and(|it| it.is_file() && it.len() <= LARGEST_SOURCE);
    let path = places.map(|folder| folder.join(file)).chain(by_name).find(is_source)?;
    Some(String::from_utf8_lossy(&std::fs::read(path).ok()?).into_owned())
}

/// For each file that the profile names, its numbered lines, if it can be found.
fn sources(profile: &Profile, folders: &[PathBuf]) -> Vec<serde_json::Value> {
    let regions = profile.regions.iter().map(|it| (&it.place, it.last_line));
    let others = profile.transfers.iter().map(|it| &it.place);
    let others = others.chain(profile.advice.iter().map(|it| &it.place)).map(|it| (it, it.line));
    let mut files: BTreeMap<_, BTreeSet<_>> = BTreeMap::new();
    for (place, last) in regions.chain(others).filter(|(place, _)| !place.file.is_empty()) {
        let near = (place.line.saturating_sub(CONTEXT_LINES), last.saturating_add(CONTEXT_LINES));
        files.entry(&place.file).or_default().insert(near);
    }
    let describe = |(file, ranges): (&String, BTreeSet<(u64, u64)>)| {
        let text = find_source(profile, folders, file);
        let lines = text.as_ref().map(|text| {
            let is_short = text.lines().count() <= LONGEST_WHOLE_SOURCE;
            let is_near = |line| ranges.iter().any(|&(first, last)| (first..=last).contains(&line));
            let numbered = (1..).zip(text.lines());
            numbered.filter(|(line, _)| is_short || is_near(*line)).collect::<Vec<_>>()
        });
        json!({ "file": file, "lines": lines })
    };
    files.into_iter().map(describe).collect()
}

pub fn write(profile: &Profile, folders: &[PathBuf], out: &mut dyn Write) -> io::Result<()> {
    #[derive(serde::Serialize)]
    struct Data<'a> {
        profile: &'a Profile,
        timeline: &'a super::timeline::Timeline,
        summary: Vec<String>,
        shapes: Vec<String>,
        sources: Vec<serde_json::Value>,
    }
    let data = serde_json::to_string(&Data {
        profile,
        timeline: &profile.timeline,
        summary: table::summary(profile),
        shapes: profile.regions.iter().map(table::shape).collect(),
        sources: sources(profile, folders),
    })?;
    let scripts = [
        include_str!("common.js"),
        include_str!("timeline.js"),
        include_str!("roofline.js"),
        include_str!("page.js"),
    ];
    write!(
        out,
        include_str!("page.html"),
        style = include_str!("page.css"),
        // Nothing in a name can then end the element.
        data = data.replace('<', "\\u003c"),
        script = scripts.concat()
    )
}
