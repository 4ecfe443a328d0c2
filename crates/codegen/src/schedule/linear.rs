//! Accesses whose neighbouring iterations have neighbouring elements, and where their rows start.

use super::band::Band;
use gangway_middle::analysis::{Access, Analysis, Meaning, Polynomial, Symbol};

/// A plain load or store of a number, whose stride along the closest loop is its size.
pub struct Linear<'a> {
    pub access: &'a Access,
    pub element: i64,
    /// In the order of the band's loops, the closest one's left zero.
    pub strides: Vec<Polynomial>,
    /// The offset less multiples of the strides, as its constant and the rest.
    pub constant: i64,
    pub unknown: Polynomial,
}

pub fn linear<'a>(analysis: &Analysis, band: &Band, access: &'a Access) -> Option<Linear<'a>> {
    let at = access.instruction;
    let ty = if at.is_store() { at.operand(0).ty() } else { at.ty() };
    if !at.is_plain_access()
        || !(ty.is_int() || ty.is_float())
        || ![8, 16, 32, 64].contains(&ty.bits())
    {
        return None;
    }
    let element = ty.size() as i64;
    let mut rest = access.offset.clone();
    let mut strides = Vec::new();
    for index in &band.loops {
        let (stride, left) = rest.split(*index as Symbol)?;
        strides.push(stride);
        rest = left;
    }
    let is_counter = |symbol| matches!(analysis.symbols.meaning(symbol), Meaning::Counter(_));
    let closest = std::mem::take(&mut strides[band.order[0]]);
    if closest.as_constant() != Some(element)
        || strides.iter().flat_map(Polynomial::symbols).any(is_counter)
    {
        return None;
    }
    let mut unknown_strides: Vec<_> =
        strides.iter().filter(|it| it.as_constant().is_none()).collect();
    unknown_strides.sort_by_key(|it| it.terms().map(|(symbols, _)| symbols.len()).max());
    let rest = unknown_strides.into_iter().rev().fold(rest, |rest, stride| rest.reduced(stride));
    let constant = rest.constant_term();
    Some(Linear { access, element, strides, constant, unknown: &rest - &constant.into() })
}

/// The iterations to leave out before the first, so that each `group` of them starts where the
/// array's rows do and not where a loop over their interior does. Stores matter most.
pub fn lead(analysis: &Analysis, band: &Band, group: u32) -> i64 {
    let all = analysis.accesses_in(band.loops[0]).filter_map(|it| linear(analysis, band, it));
    let anchor = all.min_by_key(|it| !it.access.writes);
    anchor.map_or(0, |it| (it.constant / it.element).rem_euclid(group.into()))
}
