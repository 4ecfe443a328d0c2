//! Reads a module's PTX, and cuts one kernel out of it. The driver compiles all of a text that it is
//! given, and a run uses few of a region's several kernels.

use gangway_abi::SEPARABLE_PTX;

const ENTRY: &[u8] = b".visible .entry ";

/// The text without the other kernels. `None` if they may share variables with this one.
pub fn alone(text: &[u8], name: &[u8]) -> Option<Vec<u8>> {
    let own = [ENTRY, name, b"("].concat();
    let mut is_other = false;
    let is_kept = |line: &&[u8]| {
        is_other |= line.starts_with(ENTRY) && !line.starts_with(&own);
        let is_kept = !is_other;
        is_other &= *line != b"}\n";
        is_kept
    };
    let lines = text.strip_prefix(SEPARABLE_PTX.as_bytes())?.split_inclusive(|byte| *byte == b'\n');
    Some(lines.filter(is_kept).flatten().copied().collect())
}

/// Whether a module declares `malloc`, as it does before its kernels.
pub fn uses_heap(text: &[u8]) -> bool {
    let mut first = text.split(|byte| *byte == b'\n').take_while(|line| !line.starts_with(ENTRY));
    first.any(|line| line.windows(8).any(|word| word == b") malloc"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_kernel_keeps_the_modules_tables_and_functions() {
        let kernel =
            |name: &str| format!(".visible .entry {name}(\n)\n{{\n\t{{\n\t}}\n\tret;\n}}\n");
        let (before, after) = (".global .b8 table[2] = {1, 2};\n", ".func helper()\n{\n}\n");
        let text = format!("{before}{}{}{after}", kernel("gpu12"), kernel("gpu1"));
        assert_eq!(alone(text.as_bytes(), b"gpu1"), None);
        assert_eq!(
            alone(format!("{SEPARABLE_PTX}{text}").as_bytes(), b"gpu1"),
            Some(format!("{before}{}{after}", kernel("gpu1")).into_bytes())
        );
    }
}
