//! Runs rewritten programs to see the marker calls that they make.

use crate::support::Case;
use expect_test::expect_file;

fn program(name: &str) -> Case {
    let path = format!("{}/tests/c_family/programs/{name}", env!("CARGO_MANIFEST_DIR"));
    Case::new(name, std::fs::read(path).unwrap())
}

#[test]
fn operands_in_c() {
    expect_file!["programs/operands.c.txt"].assert_eq(&program("operands.c").trace());
}

#[test]
fn operands_in_cxx() {
    expect_file!["programs/operands.cpp.txt"].assert_eq(&program("operands.cpp").trace());
}

#[test]
fn statements_keep_their_meaning() {
    expect_file!["programs/statements.c.txt"].assert_eq(&program("statements.c").trace());
}

#[test]
fn atomics_are_atomic_and_right() {
    let case = program("atomics.c");
    assert_eq!(case.trace(), "x 47, v 46, bits 7\n");
    let ir = case.ir();
    assert_eq!(ir.lines().filter(|line| line.contains("atomicrmw")).count(), 8);
    assert!(!ir.contains("__kmpc"));
}

#[test]
fn no_dialect_warns() {
    let c = ["c89", "gnu89", "c99", "c11", "c23"].map(|standard| ("statements.c", standard));
    let cxx = ["c++11", "c++17", "c++23"].map(|standard| ("operands.cpp", standard));
    let others = [("operands.c", "c99"), ("operands.c", "gnu23"), ("atomics.c", "c89")];
    for (name, standard) in c.into_iter().chain(cxx).chain(others) {
        let mut case = program(name);
        case.flags.push(format!("-std={standard}"));
        case.assert_no_warnings();
    }
}

#[test]
fn variable_length_arrays_in_cxx() {
    let text = "int main(int argc, char **) {
        double a[argc + 1][argc + 2], *first = a[0];
        auto p = (__typeof__(a[0]) *)first;
        #pragma acc enter data copyin(a, p[0:2][:])
    }";
    let expected = "operand 0.0 48 bytes F64[]\noperand 0.1 8 bytes pointer\n  \
        section 0:2 of 24 bytes F64[], through the variable\n  section 0:3 of 8 bytes F64\nbegin 0\n";
    assert_eq!(Case::new("a.cpp", text).trace(), expected);
}

#[test]
fn atomic_and_void_in_c() {
    let text = "int main(void) {
        _Atomic int count;
        void *bytes = &count;
        #pragma acc enter data copyin(count, bytes[0:4])
    }";
    let expected = "operand 0.0 4 bytes I32\noperand 0.1 8 bytes pointer\n  \
        section 0:4 of 1 bytes other, through the variable\nbegin 0\n";
    assert_eq!(Case::new("a.c", text).trace(), expected);
}

#[test]
fn a_variable_is_marked_by_its_own_address_and_markers_never_throw() {
    let text = "struct Guard { ~Guard(); };
        void f(double *a, int n) {
            Guard guard;
            #pragma acc parallel loop copy(a[0:n]) collapse(1 + 0)
            for (int i = 0; i < n; i++) a[i] = 0;
        }";
    let ir = Case::new("a.cpp", text).ir().replace(" noundef", "");
    assert!(
        ir.contains("call void @__gangway_mark_operand(i32 0, i32 0, ptr %a.addr, i64 8, i32 1)")
    );
    assert!(ir.contains("call void @__gangway_mark_value(i32 1, i32 0, i64 1)"));
    assert!(!ir.contains("invoke"));
    assert_eq!(ir.lines().filter(|line| line.starts_with("define")).count(), 1);
}

#[test]
fn sources_as_people_save_them() {
    let text = b"\xef\xbb\xbf// caf\xe9\r\n#define N 3\r\n#define ACC(x) _Pragma(#x)\r\n\
        const char *raw = R\"x(\r\n#pragma acc nonsense {\r\n)x\", *latin = \"\xe9{\";\r\n\
        int main() <%\r\n  int a<:1'0:> = {'}'};\r\n\
        \t#  pragma  acc data /* why */ pcopy(a<:0:N:>), \\\r\n  async(N) // so\r\n  { }\r\n\
        ACC(acc wait(N + 1)) return 0;\r\n%>\r\n";
    let expected = "value 0.0 = 3\noperand 0.0 40 bytes I32[]\n  \
        section 0:3 of 4 bytes I32, in the variable\nbegin 0\nend 0\nvalue 1.0 = 4\nbegin 1\n";
    assert_eq!(Case::new("d\u{e9}j\u{e0} vu.cpp", text).trace(), expected);
}

#[test]
fn the_users_openmp_is_kept_only_on_request() {
    let case = Case::new("a.c", "void f(void) {\n#pragma omp parallel\n;\n}\n");
    let kept = |keep| {
        String::from_utf8(case.rewrite(keep).0.unwrap().text).unwrap().contains("#pragma omp")
    };
    assert!(kept(true));
    assert!(!kept(false));
}
