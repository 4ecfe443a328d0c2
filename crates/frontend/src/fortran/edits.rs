//! Changes to a file's lines, and the source that results.

use super::lines::{Kind, Line, Writer};
use super::structure::{Class, Do, Place};
use super::text;
use gangway_directives::diagnostic::Location;
use std::collections::HashMap;

#[derive(Default)]
pub struct Edits {
    before: HashMap<usize, Vec<(Location, String)>>,
    /// The first statement takes the line's label.
    replaced: HashMap<usize, Vec<String>>,
    /// By a loop's first line: what stands for its `end do`.
    endings: HashMap<usize, Vec<String>>,
    /// By a loop's first line: what follows its `end do`.
    after_loop: HashMap<usize, Vec<String>>,
    after_line: HashMap<usize, Vec<String>>,
}

impl Edits {
    pub fn is_empty(&self) -> bool {
        self.before.is_empty() && self.replaced.is_empty()
    }

    pub fn insert(&mut self, line: usize, location: &Location, statements: Vec<String>) {
        let located = statements.into_iter().map(|text| (location.clone(), text));
        self.before.entry(line).or_default().extend(located);
    }

    /// Ahead of everything else that is inserted there.
    pub fn insert_first(&mut self, line: usize, location: &Location, statement: &str) {
        self.before.entry(line).or_default().insert(0, (location.clone(), statement.to_owned()));
    }

    pub fn replace(&mut self, line: usize, statements: Vec<String>) {
        self.replaced.insert(line, statements);
    }

    pub fn is_replaced(&self, line: usize) -> bool {
        self.replaced.contains_key(&line)
    }

    pub fn replace_loop(&mut self, line: usize, opening: Vec<String>, ending: Vec<String>) {
        self.replace(line, opening);
        self.endings.insert(line, ending);
    }

    /// Ahead of what earlier calls put there, so that constructs close from the inside.
    pub fn follow_loop(&mut self, line: usize, statements: Vec<String>) {
        self.after_loop.entry(line).or_default().splice(0..0, statements);
    }

    /// As [`Self::follow_loop`], for a statement, and inside any loop that it ends.
    pub fn follow_line(&mut self, line: usize, statements: Vec<String>) {
        self.after_line.entry(line).or_default().splice(0..0, statements);
    }

    /// Gives an `end do` of its own to each loop whose last line is in the way of an edit.
    fn separate_endings(&mut self, lines: &[Line], end: usize, loops: &[usize]) {
        let is_followed = |line| self.after_loop.contains_key(line);
        if loops.iter().any(|line| self.endings.contains_key(line))
            || loops[1..].iter().any(is_followed)
            || self.is_replaced(end)
        {
            for line in loops {
                let written = text::compact(&lines[*line].text);
                let Some(found) = Do::read(&written).filter(|_| !self.endings.contains_key(line))
                else {
                    continue;
                };
                let name = found.name.unwrap_or_default();
                let opening = format!(
                    "{name}{}do {}",
                    if name.is_empty() { "" } else { ": " },
                    found.control
                );
                self.replace_loop(*line, vec![opening], vec![format!("end do {name}")]);
            }
        }
    }

    pub fn apply(mut self, lines: &[Line], places: &[Place]) -> Vec<u8> {
        let mut loops_ending: HashMap<usize, Vec<usize>> = HashMap::new();
        for (line, place) in places.iter().enumerate().filter(|(_, it)| it.class == Class::Do) {
            place.end.into_iter().for_each(|end| loops_ending.entry(end).or_default().push(line));
        }
        for (end, loops) in &loops_ending {
            self.separate_endings(lines, *end, loops);
        }
        let mut out = Writer::default();
        for (index, line) in lines.iter().enumerate() {
            for (location, text) in self.before.remove(&index).unwrap_or_default() {
                out.statement(&location, None, &text);
            }
            let loops = loops_ending.remove(&index).unwrap_or_default();
            let has_new_ending = loops.iter().any(|it| self.endings.contains_key(it));
            let own = match line.kind {
                Kind::Statement if has_new_ending && places[index].class == Class::EndDo => {
                    vec!["continue".to_owned()]
                }
                Kind::Statement => {
                    self.replaced.remove(&index).unwrap_or_else(|| vec![line.text.clone()])
                }
                Kind::OpenMp => self
                    .replaced
                    .remove(&index)
                    .unwrap_or_else(|| vec![format!("!$omp {}", line.text)]),
                Kind::Directive => continue,
                Kind::Foreign => {
                    out.line(&line.location, &line.text);
                    continue;
                }
            };
            let closing =
                loops.iter().rev().flat_map(|it| [self.endings.get(it), self.after_loop.get(it)]);
            let closing = [self.after_line.get(&index)].into_iter().chain(closing);
            let mut label = line.label;
            for text in own.iter().chain(closing.flatten().flatten()) {
                out.statement(&line.location, label.take(), text);
            }
        }
        out.bytes
    }
}
