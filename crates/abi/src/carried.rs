//! The bitcode that an object carries so that a link step can finish kernels across files.
//!
//! The section is a run of records with no alignment, so linkers may simply join them. Each is
//! [`MAGIC`], a little-endian `u32` version, a `u32` that is 1 if some region still lacks a routine,
//! a `u64` length, and that many bytes of bitcode.

pub const SECTION: &str = ".gangway.bitcode";
pub const MAGIC: &[u8; 8] = b"GANGWAY\0";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Record<'a> {
    pub incomplete: bool,
    pub bitcode: &'a [u8],
}

impl Record<'_> {
    pub fn to_bytes(self) -> Vec<u8> {
        let version = crate::VERSION.to_le_bytes();
        let incomplete = u32::from(self.incomplete).to_le_bytes();
        let length = (self.bitcode.len() as u64).to_le_bytes();
        [MAGIC.as_slice(), &version, &incomplete, &length, self.bitcode].concat()
    }
}

/// The records of a section, or `None` if it is damaged or from a later release.
pub fn read(mut section: &[u8]) -> Option<Vec<Record<'_>>> {
    let mut records = Vec::new();
    while !section.is_empty() {
        let (version, rest) = section.strip_prefix(MAGIC)?.split_first_chunk()?;
        let (incomplete, rest) = rest.split_first_chunk()?;
        let (length, rest) = rest.split_first_chunk()?;
        if u32::from_le_bytes(*version) > crate::VERSION {
            return None;
        }
        let (bitcode, rest) = rest.split_at_checked(u64::from_le_bytes(*length) as usize)?;
        records.push(Record { incomplete: u32::from_le_bytes(*incomplete) != 0, bitcode });
        section = rest;
    }
    Some(records)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn joined_sections_read_back() {
        let first = Record { incomplete: true, bitcode: b"abc" };
        let second = Record { incomplete: false, bitcode: b"" };
        let section = [first.to_bytes(), second.to_bytes()].concat();
        assert_eq!(read(&section), Some(vec![first, second]));
        assert_eq!(read(&section[..section.len() - 1]), None);
    }
}
