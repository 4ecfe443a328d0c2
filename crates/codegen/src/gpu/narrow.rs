//! Keeps ptxas from changing the bits that a narrow store takes from a wide register.
//!
//! If floating-point arithmetic set the register, ptxas converts its value to an integer where PTX
//! says to drop the upper bits. LLVM writes such stores for a packed struct's `double`, for example.

/// A store as two steps, if it is narrower than its register.
fn narrowed(line: &str) -> Option<String> {
    let (start, register) = line.strip_suffix(';')?.rsplit_once(", ")?;
    let operation = start.split_whitespace().find(|word| !word.starts_with('@'))?;
    let stored: u32 = operation.strip_prefix("st.")?.rsplit('.').next()?.get(1..)?.parse().ok()?;
    let held = match register.trim_end_matches(|it: char| it.is_ascii_digit()) {
        "%rd" => 64,
        "%r" => 32,
        _ => return None,
    };
    let bits = stored.max(16);
    let convert = format!(".reg .b{bits} %narrow; cvt.u{bits}.u{held} %narrow, {register};");
    (stored < held).then(|| format!("\t{{ {convert} {}, %narrow; }}", start.trim_start()))
}

pub fn stores(ptx: &str) -> String {
    ptx.lines().map(|line| narrowed(line).unwrap_or_else(|| line.into()) + "\n").collect()
}

#[cfg(test)]
mod tests {
    use super::stores;

    #[test]
    fn a_narrow_store_takes_a_narrow_register() {
        assert_eq!(
            stores("\tst.shared.b32 \t[%rd2+4], %rd128;\n\t@%p1 st.b8 [%rd2], %r7;\n"),
            "\t{ .reg .b32 %narrow; cvt.u32.u64 %narrow, %rd128; st.shared.b32 \t[%rd2+4], %narrow; }\n\
             \t{ .reg .b16 %narrow; cvt.u16.u32 %narrow, %r7; @%p1 st.b8 [%rd2], %narrow; }\n"
        );
    }

    #[test]
    fn other_instructions_stay() {
        let ptx = "st.global.b64 [%rd1], %rd2;\nst.b16 [%rd1], %rs2;\nst.b32 [%rd1], 7;\n\
                   st.v2.b32 [%rd1], {%r1, %r2};\ncvt.u32.u64 %r1, %rd2;\n";
        assert_eq!(stores(ptx), ptx);
    }
}
