//! What the middle end is told.

use crate::support::Case;
use expect_test::expect;
use gangway_directives::unit::{Kind, Levels};

#[test]
fn parents_stay_within_a_function() {
    let text = "void f(double *a, int n) {
        {
            #pragma acc declare create(n)
            #pragma acc data copy(a[0:n])
            #pragma acc parallel loop
            for (int i = 0; i < n; i++)
                [=] {
                    #pragma acc loop seq
                    for (int j = 0; j < n; j++) a[j] = i;
                }();
        }
        #pragma acc wait
    }";
    let unit = Case::new("a.cpp", text).rewritten().unit;
    let parents: Vec<_> = unit.constructs.iter().map(|construct| construct.parent).collect();
    assert_eq!(parents, [None, Some(0), Some(1), Some(2), None, None]);
}

#[test]
fn routines_are_found_by_name() {
    let text = r#"
        #pragma acc routine seq
        extern "C" __attribute__((pure)) double plain(double);
        namespace n { int named(int); }
        #pragma acc routine(n::named) vector bind("symbol") nohost
        #pragma acc routine worker
        template <class T, int N = (2 > 1)> [[nodiscard]] static Box<T> generic(T) { return {}; }
        struct Outer<void(int)> : decltype(base()) {
            #pragma acc routine seq
            Outer(int n) : n(n) {}
            #pragma acc routine seq
            ~Outer();
            #pragma acc routine gang
            double operator()(int) const;
            #pragma acc routine seq
            Outer &operator+=(int);
        };
        #pragma acc routine seq
        double (*pick(int))(double);
        void f() {
            #pragma acc routine seq bind(plain)
            const auto lambda = [](int x) { return x; };
        }"#;
    let routines = Case::new("a.cpp", text).rewritten().unit.routines;
    let names: Vec<_> = routines.iter().map(|routine| routine.name.as_str()).collect();
    expect!["plain named generic Outer ~Outer operator() operator+= pick lambda"]
        .assert_eq(&names.join(" "));
    assert_eq!(routines[1].levels, Levels { vector: true, ..Levels::default() });
    assert_eq!((routines[1].bind.as_deref(), routines[1].nohost), (Some("symbol"), true));
}

#[test]
fn the_target_of_bind_is_compiled_though_nothing_calls_it() {
    let text = r#"
        #pragma acc routine seq bind(function)
        int a(int);
        #pragma acc routine seq bind("lambda")
        int b(int);
        static inline int function(int x) { return x + 1234; }
        auto lambda = [](int x) -> int { return x + 5678; };"#;
    let case = Case::new("a.cpp", text);
    case.assert_no_warnings();
    let ir = case.ir();
    assert!(ir.contains(", 1234") && ir.contains(", 5678"), "{ir}");
}

#[test]
fn under_kernels_an_inner_loop_gives_up_repeated_levels() {
    let text = "void f(void) {
        #pragma acc kernels loop gang(32)
        for (int i = 0; i < 9; i++)
            #pragma acc loop gang(16) vector(32)
            for (int j = 0; j < 9; j++) ;
    }";
    let (rewritten, messages) = Case::new("a.c", text).rewrite(false);
    assert!(
        messages.starts_with("a.c:4:25: warning: a 'gang' loop cannot stand inside"),
        "{messages}"
    );
    let Kind::Loop(inner) = &rewritten.unwrap().unit.constructs[2].kind else {
        panic!("not a loop")
    };
    assert_eq!(
        (inner.levels, inner.num_gangs),
        (Levels { vector: true, ..Levels::default() }, None)
    );
}
