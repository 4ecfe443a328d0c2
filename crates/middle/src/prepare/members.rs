//! Names members as the source does. Simplifying has dropped the name of a record's first member,
//! and makes a reference look like a pointer; the region's own body still has both.

use super::inputs::{Inputs, Origin};
use crate::region::Storage;
use gangway_llvm::{Function, Module, Value};

/// Stands for a member whose name is not known.
pub(super) const UNKNOWN: &str = "(member)";

impl Inputs {
    /// Whether a value in a region's unprepared `body` is the input with this index.
    pub fn is_in_body(&self, module: &Module, body: Function, value: Value, index: usize) -> bool {
        match self.0[index].origin {
            Origin::Capture(capture) => value == body.parameters()[capture],
            Origin::Global(global) => value == global,
            Origin::Field { parent, offset, .. } if value.is_load() => {
                let (mut address, mut past) = (value.operand(0), 0);
                while let Some((_, bytes)) =
                    address.is_offset().then(|| address.offset_terms(module)).flatten()
                {
                    (address, past) = (address.operand(0), past + bytes);
                }
                past == offset && self.is_in_body(module, body, address, parent)
            }
            _ => false,
        }
    }

    fn member_in_body(&self, module: &Module, body: Function, index: usize) -> Option<String> {
        let is_own = |at: &Value| self.is_in_body(module, body, *at, index);
        let address = body.instructions().into_iter().find(is_own)?.operand(0);
        let name = address.name().trim_end_matches(|c: char| c.is_ascii_digit()).to_owned();
        let is_member = address.is_offset() && address.indexed_type().is_struct();
        (is_member && !name.is_empty()).then_some(name)
    }

    pub(super) fn name_members(&mut self, module: &Module, body: Function) {
        for index in 0..self.0.len() {
            let Origin::Field { parent, .. } = self.0[index].origin else { continue };
            let (holder, old) = (&self.0[parent], self.0[index].about.name.clone());
            let rest = old.strip_prefix(&holder.about.name).unwrap_or_default();
            let Some(member) = rest.strip_prefix("->").or(rest.strip_prefix('.')) else { continue };
            let is_referred = matches!(holder.origin, Origin::Field { parent, .. }
                if self.0[parent].about.storage == Storage::Reference);
            let joint = if is_referred || rest.starts_with('.') { "." } else { "->" };
            let known = (member == UNKNOWN).then(|| self.member_in_body(module, body, index));
            let member = known.flatten().unwrap_or_else(|| member.to_owned());
            let new = format!("{}{joint}{member}", holder.about.name);
            // Its own members, and its result, come later.
            let is_within = |rest: &&str| rest.is_empty() || rest.starts_with(['-', '.']);
            let mut family = vec![index];
            for later in index..self.0.len() {
                let input = &mut self.0[later];
                let is_kin = match input.origin {
                    Origin::Field { parent: from, .. } | Origin::Result { field: from } => {
                        later == index || family.contains(&from)
                    }
                    _ => false,
                };
                if is_kin && let Some(rest) = input.about.name.strip_prefix(&old).filter(is_within)
                {
                    input.about.name = format!("{new}{rest}");
                    family.push(later);
                }
            }
        }
    }
}
