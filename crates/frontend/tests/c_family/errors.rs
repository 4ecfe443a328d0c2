//! Mistakes, and where they are reported.

use crate::support::Case;
use expect_test::{Expect, expect};

fn check(name: &str, text: &str, expected: Expect) {
    let (rewritten, messages) = Case::new(name, text).rewrite(false);
    expected.assert_eq(&messages);
    assert_eq!(rewritten.is_none(), messages.contains(": error: "));
}

#[test]
fn columns_are_those_of_the_source() {
    let text = "#define LENGTH(x) (2 * (x))
#define LOOP _Pragma(\"acc parallel lop\")
void f(double *a, int n) {
  #  pragma   acc data /* in */ copyin(a[0:LENGTH(n)])   copyot(a) \\
        asink
  ;   LOOP ;
}";
    check(
        "a.c",
        text,
        expect![[r#"
        a.c:4:58: error: unknown clause 'copyot' (did you mean 'copyout'?)
        a.c:5:9: error: unknown clause 'asink' (did you mean 'async'?)
        a.c:6:3: error: unknown clause 'lop' (did you mean 'loop'?)
    "#]],
    );
}

#[test]
fn loops_that_are_missing() {
    let text = "void f(int n) {
#pragma acc parallel loop
  n++;
#pragma acc loop
  while (n) n--;
#pragma acc loop collapse(3)
  for (;;) { for (;;) ; }
#pragma acc loop tile(2, 2)
  for (;;)
#pragma acc loop
    for (;;) ;
#pragma acc loop collapse(2)
  for (;;) { n++; for (;;) ; }
#pragma acc loop collapse(force:2)
  for (;;) { n++; for (;;) ; }
#pragma acc loop
#pragma acc loop
  for (;;) ;
#pragma acc loop
}";
    check(
        "a.c",
        text,
        expect![[r#"
        a.c:2:13: error: 'parallel loop' must be followed by a 'for' loop (move it to just before the loop, or write 'parallel' alone)
        a.c:4:13: error: 'loop' must be followed by a 'for' loop (a 'while' loop has no count of iterations: write it with 'for')
        a.c:6:13: error: 'collapse' needs 3 nested 'for' loops, but there are only 2 (each loop but the last must hold exactly one loop)
        a.c:10:13: error: the 'tile' on line 8 already covers this loop (remove this directive, or cover fewer loops)
        a.c:12:13: warning: other statements stand between the loops that 'collapse' covers (move them into the innermost loop, or write 'collapse(force:n)')
        a.c:16:13: error: 'loop' must be followed by a 'for' loop (a loop takes one 'loop' directive)
        a.c:19:13: error: 'loop' must be followed by a 'for' loop (move it to just before the loop)
    "#]],
    );
}

#[test]
fn jumps() {
    let text = "void f(int n) {
  for (;;) {
#pragma acc data copy(n)
    { if (n)   break; else   continue; }
  }
#pragma acc parallel loop collapse(2)
  for (;;) for (;;) { if (n) break; while (n) break; ({ return; }); }
  goto in;
#pragma acc parallel
  { in: goto out; }
out:
  switch (n) {
#pragma acc serial
    { case 1: ; }
  }
}";
    check(
        "a.c",
        text,
        expect![[r#"
        a.c:4:16: error: 'break' cannot leave the 'data' region that starts on line 3 (set a flag, and test it after the region)
        a.c:4:30: error: 'continue' cannot leave the 'data' region that starts on line 3 (set a flag, and test it after the region)
        a.c:7:30: error: 'break' cannot leave the parallel loop on line 6 (skip the other iterations with a flag, or make the loop 'seq')
        a.c:7:57: error: 'return' cannot leave the 'parallel loop' region that starts on line 6 (set a flag, and test it after the region)
        a.c:14:7: error: 'case' cannot enter the 'serial' region that starts on line 13 (a region is entered only at its directive)
        a.c:8:3: error: 'goto' cannot enter the 'parallel' region that starts on line 9 (a region is entered only at its directive)
        a.c:10:9: error: 'goto' cannot leave the 'parallel' region that starts on line 9 (set a flag, and test it after the region)
    "#]],
    );
}

#[test]
fn nesting() {
    let text = "void f(int n) {
#pragma acc parallel loop vector
  for (;;) {
#pragma acc loop gang
    for (;;) ;
#pragma acc parallel loop
    for (;;) ;
#pragma acc update self(n)
  }
#pragma acc parallel loop gang(dim:2)
  for (;;)
#pragma acc loop gang(dim:1) vector(32)
    for (;;) ;
}
#pragma acc routine vector
void g(void) {
#pragma acc loop worker
  for (;;) ;
}
#pragma acc routine(g) seq";
    check(
        "a.c",
        text,
        expect![[r#"
        a.c:4:13: error: a 'gang' loop cannot stand inside the 'vector' loop on line 2 (from the outside in, the levels are gang, worker, vector)
        a.c:6:13: error: 'parallel loop' cannot stand inside the 'parallel loop' on line 2 (write 'loop' alone)
        a.c:8:13: error: 'update' cannot stand inside the 'parallel loop' on line 2 (only the host can run it: move it outside)
        a.c:12:13: warning: OpenACC allows a size on 'vector' only under 'kernels' (write 'vector_length' on the 'parallel' construct)
        a.c:17:13: error: a 'worker' loop cannot stand in a 'vector' routine (declare the function with 'routine worker')
        a.c:20:13: error: 'g' has another level in its 'routine' at a.c:15 (make the two agree)
    "#]],
    );
}

#[test]
fn places() {
    let text = "int n;
#pragma acc parallel
#pragma acc declare copy(n)
#pragma acc routine seq
int m;
#pragma acc routine(nowhere) seq
#pragma acc update device(n)
struct S {
#pragma acc declare create(n)
  void f() {
    if (n)
#pragma acc update self(n)
      n++;
    n = 1 +
#pragma acc wait
        2;
    g(1,
#pragma acc wait
      2);
#pragma acc data copy(n)
    int k;
#pragma acc atomic
    { n++; m++; }
#pragma acc kernels
  }
};";
    check(
        "a.cpp",
        text,
        expect![[r#"
            a.cpp:2:13: error: 'parallel' cannot stand outside a function (only 'declare' and 'routine' can)
            a.cpp:3:26: error: 'declare' cannot use this clause for 'n' outside a function (write 'create', 'copyin', 'deviceptr', 'device_resident' or 'link')
            a.cpp:4:13: error: no function follows this 'routine' (put it before the function, or name that: 'routine(f) seq')
            a.cpp:7:13: warning: 'update' outside a function runs once, before 'main' (write 'declare copyin', or move it into a function)
            a.cpp:9:13: error: 'declare' cannot stand in a class (put it after the member's definition, or use 'enter data')
            a.cpp:12:13: error: 'update' cannot be the body of an 'if', a loop or a directive (put braces around it)
            a.cpp:15:13: error: 'wait' cannot stand inside a statement or declaration (is a ';' missing before it?)
            a.cpp:20:13: error: 'data' needs a statement, but a declaration follows it (put a loop, or a block in braces, after the directive)
            a.cpp:22:13: error: this statement cannot be an 'atomic update' (write one statement such as 'x++;', 'x += expr;' or 'x = x * expr;')
            a.cpp:24:13: error: 'kernels' needs a statement, but its block ends there (put a loop, or a block in braces, after the directive)
            a.cpp:18:13: error: 'wait' cannot stand inside a statement or declaration (is a ';' missing before it?)
            a.cpp:6:21: error: 'routine' names 'nowhere', which is not declared (declare the function before the directive)
        "#]],
    );
}

#[test]
fn a_bracket_without_a_partner() {
    check(
        "a.c",
        "void f(void) {\n#pragma acc parallel\n{  g(1;\n}}",
        expect![[r#"
        a.c:3:5: error: this '(' has no partner (brackets must pair up, also in what '#if' leaves of the file)
    "#]],
    );
}

#[test]
fn clang_points_into_the_directive() {
    let text = "void f(double *a, int n, double x) {
  #pragma acc data copy(a[0:n],  missing[0:n]) \\
      copyin(a[0:size]) async(x)
  { n = unknown; }
  #pragma acc enter data copyin(a[:], n[0:1]) attach(x)
  #pragma acc parallel loop reduction(+:a) tile(width)
  for (;;) {
    #pragma acc cache(absent[0:1])
    #pragma acc atomic
    x = n;
  }
}";
    expect![[r#"
        a.c:3:31: error: invalid operands to binary expression ('double' and 'int')
        a.c:2:34: error: use of undeclared identifier 'missing'
        a.c:3:18: error: use of undeclared identifier 'size'
        a.c:4:9: error: use of undeclared identifier 'unknown'
        a.c:5:33: error: static assertion failed due to requirement 'valid_operand': 'a[:]' needs a length after the colon, because a pointer has none
        a.c:5:39: error: subscripted value is not an array, pointer, or vector
        a.c:5:54: error: static assertion failed due to requirement 'valid_operand': 'x' is not a pointer, so it cannot be attached or detached
        a.c:6:49: error: use of undeclared identifier 'width'
        a.c:6:41: error: static assertion failed due to requirement 'valid_operand': 'a' is a pointer: reduce a section of it, such as p[0:n]
        a.c:8:23: error: use of undeclared identifier 'absent'
        a.c:10:9: error: the statement for 'atomic update' must be an expression statement of form '++x;', '--x;', 'x++;', 'x--;', 'x binop= expr;', 'x = x binop expr' or 'x = expr binop x', where x is an lvalue expression with scalar type
    "#]].assert_eq(&Case::new("a.c", text).clang_errors());
    expect![[r#"
        a.cpp:3:31: error: invalid operands to binary expression ('double' and 'int')
        a.cpp:2:34: error: use of undeclared identifier 'missing'
        a.cpp:3:18: error: use of undeclared identifier 'size'
        a.cpp:4:9: error: use of undeclared identifier 'unknown'
        a.cpp:5:33: error: static assertion failed due to requirement 'valid_operand': 'a[:]' needs a length after the colon, because a pointer has none
        a.cpp:5:39: error: subscripted value is not an array, pointer, or vector
        a.cpp:5:54: error: static assertion failed due to requirement 'valid_operand': 'x' is not a pointer, so it cannot be attached or detached
        a.cpp:6:49: error: use of undeclared identifier 'width'
        a.cpp:6:41: error: static assertion failed due to requirement 'valid_operand': 'a' is a pointer: reduce a section of it, such as p[0:n]
        a.cpp:8:23: error: use of undeclared identifier 'absent'
        a.cpp:10:9: error: the statement for 'atomic update' must be an expression statement of form '++x;', '--x;', 'x++;', 'x--;', 'x binop= expr;', 'x = x binop expr' or 'x = expr binop x', where x is an lvalue expression with scalar type
    "#]].assert_eq(&Case::new("a.cpp", text).clang_errors());
}
