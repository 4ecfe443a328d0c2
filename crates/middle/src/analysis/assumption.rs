//! What a loop's independence rests on, where that can only be tested at run time.

use super::polynomial::Polynomial;
use gangway_llvm::Value;
use std::collections::BTreeSet;

/// It holds if none of its polynomials is negative.
pub type Proof = BTreeSet<Polynomial>;

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Assumption {
    /// At least one of these holds.
    Sizes(Vec<Proof>),
    /// What is touched through one pointer does not overlap what is touched through the other.
    Apart(Value, Value),
}

impl Assumption {
    pub fn not_negative(size: Polynomial) -> Self {
        Self::Sizes(vec![[size].into()])
    }

    /// Assumptions that together say that one of the proofs holds; `None` if there are no proofs.
    /// What all proofs need stands alone, so that other accesses can share its test.
    pub fn any_of(proofs: impl IntoIterator<Item = Proof>) -> Option<Vec<Self>> {
        let all: BTreeSet<_> = proofs.into_iter().collect();
        let is_least = |proof: &&Proof| !all.iter().any(|it| it != *proof && it.is_subset(proof));
        let least: Vec<_> = all.iter().filter(is_least).collect();
        let mut common = (*least.first()?).clone();
        common.retain(|size| least.iter().all(|proof| proof.contains(size)));
        let rest = Self::Sizes(least.iter().map(|proof| *proof - &common).collect());
        let rest = (least.len() > 1).then_some(rest);
        Some(common.into_iter().map(Self::not_negative).chain(rest).collect())
    }

    pub fn sizes(&self) -> impl Iterator<Item = &Polynomial> {
        let proofs = if let Self::Sizes(proofs) = self { &proofs[..] } else { &[] };
        proofs.iter().flatten()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn proofs_lose_what_they_share_and_those_that_need_more() {
        let proof = |symbols: &[u32]| symbols.iter().map(|it| Polynomial::symbol(*it)).collect();
        let any_of = |all: &[&[u32]]| Assumption::any_of(all.iter().map(|it| proof(it)));
        let (shared, either) = (vec![proof(&[0])], vec![proof(&[1]), proof(&[2])]);
        assert_eq!(
            any_of(&[&[0, 1], &[0, 2], &[0, 1, 3]]),
            Some([shared, either].map(Assumption::Sizes).into())
        );
        assert_eq!(any_of(&[&[0], &[]]), Some(Vec::new()));
        assert_eq!(any_of(&[]), None);
    }
}
