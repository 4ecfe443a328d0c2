//! Directive text in; the model, or messages, out.

use expect_test::{Expect, expect};
use gangway_directives::diagnostic::{Diagnostic, Location, Severity};
use gangway_directives::directive::{Count, Directive, Meaning, Plan, Value};
use gangway_directives::openacc::{self, MAX_BRACKET_DEPTH, MAX_DIRECTIVE_BYTES};
use gangway_directives::unit::{
    DeviceChoice, Kind, Levels, Loop, Movement, Operator, Order, Queue, Role, Wait,
};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

const VALID: &[&str] = &[
    "parallel async(q) wait(devnum: 1 : queues: a, b) num_gangs(2, 3, 4) num_workers(n) self",
    "parallel loop gang(dim:2, static:*) worker vector collapse(force:2) reduction(&&:a, b[0:n])",
    "kernels loop gang(num:8) worker(4), vector(length:32), independent tile(*, n) default(none)",
    "serial if(a ? b : c) self(d) firstprivate(x) private(y[:n]) no_create(z) attach(s.p, r[i])",
    "data pcopy(a) present_or_copyin(readonly: b) pcopyout(zero: c) present_or_create(d) async",
    "data default(present) wait dtype(nvidia, radeon) async(1) device_type(*) async(2)",
    "enter data copyin(this, ::n::T<int, 2>::a[:f<1, 2>(3)], (*p)[0:n][:], s->v[i].w[n ? 1 : 2:])",
    "exit data copyout(a) delete(b) detach(p) finalize wait(1) wait(2)",
    "host_data use_device(a, b) if(x) if_present",
    "update self(a) host(b) device(c[i]) if_present",
    "wait(queues: 1) async(2) if(x)",
    "init device_type(acc_device_nvidia, host) device_num(1)",
    "shutdown if(c == ')')",
    "set default_async(3) device_type(nvidia)",
    "declare create(a) device_resident(b) link(c) deviceptr(d) present(e)",
    "routine(n::f<int>) gang(dim:2) nohost bind(\"g\")",
    "routine(operator()) seq device_type(nvidia) bind(g)",
    "atomic capture if(x)",
    "cache(readonly: a[i:4], b[j])",
];

fn parse(text: &str) -> (Option<Directive>, Vec<Diagnostic>) {
    let locate = |offset| Location { file: "f".into(), line: 1, column: offset as u32 + 1 };
    let mut diagnostics = Vec::new();
    (openacc::parse(text, &locate, &mut diagnostics), diagnostics)
}

fn plans(text: &str) -> Vec<Plan> {
    let (directive, diagnostics) = parse(text);
    assert_eq!(diagnostics, []);
    match directive.unwrap().meaning {
        Meaning::Block(plan) | Meaning::Executable(plan) | Meaning::Declare(plan) => vec![*plan],
        Meaning::Loop { compute, plan, .. } => {
            compute.into_iter().chain([plan]).map(|p| *p).collect()
        }
        other => panic!("{other:?} has no construct"),
    }
}

fn operands(plan: &Plan) -> Vec<(&str, Role)> {
    plan.construct.operands.iter().map(|operand| (operand.text.as_str(), operand.role)).collect()
}

fn values(plan: &Plan) -> Vec<String> {
    let text = |value: &Value| match value {
        Value::Integer(expression) => expression.text.clone(),
        Value::Constant(number) => number.to_string(),
        Value::Condition { .. } => "condition".to_owned(),
    };
    plan.values.iter().map(text).collect()
}

fn data(to_device: bool, to_host: bool) -> Role {
    Role::Data(Movement { to_device, to_host, ..Movement::default() })
}

fn check_messages(texts: &[&str], expected: Expect) {
    let mut all = String::new();
    for text in texts {
        all += &format!("{text}\n");
        all.extend(parse(text).1.iter().map(|found| format!("  {found}\n")));
    }
    expected.assert_eq(&all);
}

#[test]
fn the_whole_grammar_parses() {
    for text in VALID {
        let (directive, diagnostics) = parse(text);
        assert!(directive.is_some() && diagnostics.is_empty(), "{text}: {diagnostics:?}");
    }
}

#[test]
fn a_combined_directive_is_two_constructs() {
    let both =
        plans("parallel loop private(t) reduction(+:s, h[0:4]) copyin(h[:4]) firstprivate(x)");
    let sum = Role::Reduction(Operator::Add);
    let compute =
        [("h[:4]", data(true, false)), ("x", Role::FirstPrivate), ("s", data(true, true))];
    assert_eq!(operands(&both[0]), compute);
    assert_eq!(operands(&both[1]), [("t", Role::Private), ("s", sum), ("h[0:4]", sum)]);
}

#[test]
fn clauses_for_the_same_data_merge_only_on_a_region() {
    assert_eq!(
        operands(&plans("data copyin(a[0:n]) copyout(a[0 : n])")[0]),
        [("a[0:n]", data(true, true))]
    );
    assert_eq!(operands(&plans("enter data copyin(a) create(a)")[0]).len(), 2);
}

#[test]
fn the_condition_comes_first_and_each_expression_has_one_slot() {
    let plan = &plans("update self(a) wait(devnum: d : 1, 2) async(q) if(c)")[0];
    assert_eq!(values(plan), ["condition", "q", "d", "1", "2"]);
    assert_eq!((plan.construct.condition, plan.construct.queue), (Some(0), Queue::Numbered(1)));
    let waits = [3, 4].map(|queue| Wait { device_number: Some(2), queue: Some(queue) });
    assert_eq!(plan.construct.waits, waits);
}

#[test]
fn device_type_is_resolved_for_nvidia() {
    let length = |text| values(&plans(text)[0]).concat();
    assert_eq!(length("parallel vector_length(1) device_type(radeon) vector_length(2)"), "1");
    assert_eq!(length("parallel vector_length(1) device_type(*) vector_length(2)"), "2");
    assert_eq!(
        length("parallel dtype(host, NVIDIA) vector_length(3) dtype(*) vector_length(2)"),
        "3"
    );
    assert_eq!(length("parallel vector_length(1) dtype(nvidia) dtype(*) vector_length(2)"), "1");
    let sequential = Kind::Loop(Loop { order: Order::Sequential, ..Loop::default() });
    assert_eq!(
        plans("loop gang independent device_type(nvidia) seq")[0].construct.kind,
        sequential
    );
    let chosen = DeviceChoice { types: vec!["host".into()], number: Some(0) };
    assert_eq!(
        plans("init device_type(acc_device_host) device_num(0)")[0].construct.kind,
        Kind::Init(chosen)
    );
}

#[test]
fn tile_sets_the_depth() {
    let plan = &plans("loop tile(8, *, n) gang")[0];
    let levels = Levels { gang: true, ..Levels::default() };
    assert_eq!(plan.construct.kind, Kind::Loop(Loop { levels, depth: Some(0), ..Loop::default() }));
    assert_eq!(values(plan), ["3"]);
}

#[test]
fn a_variable_ends_at_its_first_section() {
    let variables = &plans("data copy(s.a[i][c ? 1 : 2:][j], b[k]) attach(c[k])")[0].variables;
    let shapes: Vec<_> =
        variables.iter().map(|v| (v.base.text.as_str(), v.dimensions.len())).collect();
    assert_eq!(shapes, [("s.a[i]", 2), ("b", 1), ("c[k]", 0)]);
    let first = &variables[0].dimensions[0];
    assert_eq!(
        (first.lower.as_ref().unwrap().text.as_str(), &first.count),
        ("c ? 1 : 2", &Count::ToEnd)
    );
}

#[test]
fn misspellings_and_syntax() {
    let texts = [
        "",
        "paralel loop",
        "enter copyin(a)",
        "host data",
        "parallel for",
        "end parallel",
        "loop indepedent colapse(2) shared(a)",
        "data copy(a[0:n]",
        "data copy(a[0:n)) ",
        "kernels {",
        "data copy(a b, 10, c(1:n), d[0:n:2], e[1,2], f[0:n].x, ) copyin",
        "data copyin(zero: a) create(zer: b)",
        "loop reduction(sum) reduction(mx:a) seq(1)",
        "parallel default(preset) async(1, 2) num_gangs() (x)",
        "loop gang(size:1) worker(0)",
    ];
    check_messages(
        &texts,
        expect![[r#"

              f:1:1: error: expected a directive after 'acc' (such as 'parallel loop')
            paralel loop
              f:1:1: error: unknown OpenACC directive 'paralel' (did you mean 'parallel'?)
            enter copyin(a)
              f:1:1: error: unknown OpenACC directive 'enter' (did you mean 'enter data'?)
            host data
              f:1:1: error: unknown OpenACC directive 'host' (did you mean 'host_data'?)
            parallel for
              f:1:10: error: unknown clause 'for' (did you mean 'loop'?)
            end parallel
              f:1:1: error: unknown OpenACC directive 'end' (a construct ends with its statement; remove this line)
            loop indepedent colapse(2) shared(a)
              f:1:6: error: unknown clause 'indepedent' (did you mean 'independent'?)
              f:1:17: error: unknown clause 'colapse' (did you mean 'collapse'?)
              f:1:28: error: unknown clause 'shared' ('loop' takes 'auto', 'collapse', 'device_type', 'gang', 'independent', 'private', 'reduction', 'seq', 'tile', 'vector' or 'worker')
            data copy(a[0:n]
              f:1:10: error: this '(' is never closed (add ')'; to continue a directive, end its line with '\')
            data copy(a[0:n)) 
              f:1:12: error: this '[' is never closed (add ']'; to continue a directive, end its line with '\')
            kernels {
              f:1:9: error: this '{' is never closed (put the '{' on the line after the directive)
            data copy(a b, 10, c(1:n), d[0:n:2], e[1,2], f[0:n].x, ) copyin
              f:1:13: error: unexpected 'b' after a variable (put a comma between variables)
              f:1:16: error: expected a variable, found '10' (a constant, or a macro for one, needs no clause)
              f:1:21: error: a section is written in square brackets (write 'a[first:count]')
              f:1:34: error: a section cannot have a stride (write '[first:count]', and one pair of brackets for each dimension)
              f:1:42: error: a comma cannot separate dimensions (write '[first:count]', and one pair of brackets for each dimension)
              f:1:52: error: a member cannot follow a section (name the member of one element, such as 'a[i].x[0:n]', in a loop)
              f:1:56: error: expected a variable (write a variable, a member, or a section such as 'a[0:n]')
              f:1:58: error: 'copyin' needs an argument (as in 'copyin(a[0:n])')
            data copyin(zero: a) create(zer: b)
              f:1:13: error: 'copyin' has no modifier 'zero' (write 'readonly')
              f:1:29: error: 'create' has no modifier 'zer' (did you mean 'zero'?)
            loop reduction(sum) reduction(mx:a) seq(1)
              f:1:16: error: 'reduction' needs an operator (as in 'reduction(+:sum)')
              f:1:31: error: unknown reduction operator 'mx' (write '+', '*', 'max', 'min', '&', '|', '^', '&&' or '||')
              f:1:41: error: 'seq' takes no argument (remove the parentheses)
            parallel default(preset) async(1, 2) num_gangs() (x)
              f:1:18: error: unknown default 'preset' (did you mean 'present'?)
              f:1:35: error: expected one expression in 'async' (remove the ',' and what follows)
              f:1:48: error: expected an expression in 'num_gangs' (write a number or a variable here)
              f:1:50: error: expected a clause, found '(' ('parallel' takes 'async', 'attach', 'copy', 'copyin', 'copyout', 'create', 'default', 'deviceptr', 'device_type', 'firstprivate', 'if', 'no_create', 'num_gangs', 'num_workers', 'present', 'private', 'reduction', 'self', 'vector_length' or 'wait')
            loop gang(size:1) worker(0)
              f:1:11: error: 'gang' has no argument 'size' (write 'num', 'dim' or 'static')
              f:1:26: error: the argument of 'worker' is 0 (it must be at least 1)
        "#]],
    );
}

#[test]
fn restrictions() {
    let texts = [
        "parallel gang",
        "loop copy(a)",
        "serial num_gangs(1)",
        "kernels num_gangs(1, 2)",
        "enter data copy(a)",
        "exit data async",
        "exit data copyout(zero: a) detach(p[0:1])",
        "update",
        "set",
        "loop seq vector auto",
        "loop collapse(0)",
        "loop gang(dim:4)",
        "loop collapse(2) tile(2, 2)",
        "parallel if(a) if(b) device_type(nvidia) copy(c)",
        "parallel private(a) reduction(+:a)",
        "routine gang vector(8)",
        "atomic read write",
    ];
    check_messages(
        &texts,
        expect![[r#"
            parallel gang
              f:1:10: error: 'gang' is not allowed on 'parallel' (it belongs on a loop: write 'parallel loop')
            loop copy(a)
              f:1:6: error: 'copy' is not allowed on 'loop' (it belongs on the 'parallel', 'serial' or 'kernels' around the loop)
            serial num_gangs(1)
              f:1:8: error: 'num_gangs' is not allowed on 'serial' ('serial' takes 'async', 'attach', 'copy', 'copyin', 'copyout', 'create', 'default', 'deviceptr', 'device_type', 'firstprivate', 'if', 'no_create', 'present', 'private', 'reduction', 'self' or 'wait')
            kernels num_gangs(1, 2)
              f:1:9: error: 'num_gangs' takes one argument on 'kernels' (use 'parallel')
            enter data copy(a)
              f:1:12: error: 'copy' is not allowed on 'enter data' (write 'copyin', and 'copyout' on 'exit data')
            exit data async
              f:1:1: error: 'exit data' needs a clause (add 'copyout', 'delete' or 'detach')
            exit data copyout(zero: a) detach(p[0:1])
              f:1:11: error: 'zero' is not allowed on 'exit data' (it applies where data is created)
              f:1:35: error: 'detach' takes pointers, not sections (write 'p')
            update
              f:1:1: error: 'update' needs a clause (add 'self', 'host' or 'device')
            set
              f:1:1: error: 'set' needs a clause (add 'default_async', 'device_num' or 'device_type')
            loop seq vector auto
              f:1:10: error: 'vector' cannot be combined with 'seq' (remove one of them)
              f:1:17: error: 'auto' cannot be combined with 'seq' (remove one of them)
            loop collapse(0)
              f:1:15: error: the argument of 'collapse' is 0 (it must be at least 1)
            loop gang(dim:4)
              f:1:15: error: there is no gang dimension 4 (write 1, 2 or 3)
            loop collapse(2) tile(2, 2)
              f:1:18: warning: 'tile' is ignored beside 'collapse' (remove one of them)
            parallel if(a) if(b) device_type(nvidia) copy(c)
              f:1:16: error: 'if' appears twice (remove one)
              f:1:42: error: 'copy' cannot follow 'device_type' (move it before the first 'device_type')
            parallel private(a) reduction(+:a)
              f:1:33: error: 'a' is in both 'private' and 'reduction(+)' (remove it from one of them)
            routine gang vector(8)
              f:1:14: error: 'vector' cannot be combined with 'gang' (remove one of them)
              f:1:14: error: 'vector' takes no size on 'routine' (the caller sets the sizes)
            atomic read write
              f:1:13: error: 'write' cannot be combined with 'read' (remove one of them)
        "#]],
    );
}

#[test]
fn plain_meanings_only_warn() {
    let texts = [
        "data",
        "routine",
        "loop reduction(-:x) gang gang",
        "wait;",
        "loop device_type(nvida) seq",
    ];
    check_messages(
        &texts,
        expect![[r#"
        data
          f:1:1: warning: 'data' has no data clause, so it moves nothing (add 'copy', 'copyin', 'copyout', 'create', 'present' or 'default')
        routine
          f:1:1: warning: 'routine' names no level, so it is 'seq' (add 'seq', 'gang', 'worker' or 'vector')
        loop reduction(-:x) gang gang
          f:1:16: warning: OpenACC has no '-' reduction; the partial results are added (write '+')
          f:1:26: warning: 'gang' appears twice (remove one)
        wait;
          f:1:5: warning: a directive needs no ';' (remove it)
        loop device_type(nvida) seq
          f:1:6: warning: unknown device type 'nvida' (did you mean 'nvidia'?)
    "#]],
    );
}

#[test]
fn limits() {
    let first_message = |text: String| parse(&text).1.first().map(|found| found.message.clone());
    let nested = |depth| format!("wait{}1{}", "(".repeat(depth), ")".repeat(depth));
    assert_eq!(first_message(nested(MAX_BRACKET_DEPTH)), None);
    assert_eq!(
        first_message(nested(MAX_BRACKET_DEPTH + 1)).unwrap(),
        "brackets nest more than 64 deep"
    );
    let list = |bytes: usize| format!("data copy({}a)", "a,".repeat(bytes / 2));
    assert_eq!(first_message(list(MAX_DIRECTIVE_BYTES - 20)), None);
    assert_eq!(
        first_message(list(MAX_DIRECTIVE_BYTES)).unwrap(),
        "this directive is longer than 65536 bytes"
    );
}

/// A refusal always says why, where and what to do.
fn assert_answered(text: &str) {
    let (directive, diagnostics) = parse(text);
    assert!(
        directive.is_some() || diagnostics.iter().any(|found| found.severity == Severity::Error)
    );
    for found in diagnostics {
        assert!(
            found.hint.is_some() && found.location.column as usize <= text.len() + 1,
            "{text}: {found}"
        );
    }
}

#[test]
fn truncated_directives_are_answered() {
    for text in VALID {
        for cut in 0..text.len() {
            let open =
                text[..cut].matches('(').count().saturating_sub(text[..cut].matches(')').count());
            assert_answered(&text[..cut]);
            assert_answered(&format!("{}{}", &text[..cut], ")".repeat(open)));
        }
    }
}

fn words() -> Vec<&'static str> {
    let split = |text: &&'static str| text.split(|c: char| !c.is_alphanumeric() && c != '_');
    let marks = [",", ":", "::", "*", "?", "<", ">", "->", ".", "+", "-1", "\"s\"", "é", ";"];
    VALID.iter().flat_map(split).filter(|word| !word.is_empty()).chain(marks).chain(marks).collect()
}

fn clauses() -> impl Strategy<Value = String> {
    proptest::sample::select(words()).prop_map(String::from).prop_recursive(3, 32, 6, |inner| {
        let brackets =
            proptest::sample::select(&[("(", ")"), ("(", ")"), ("[", "]"), ("", "")][..]);
        (inner.clone(), brackets, proptest::collection::vec(inner, 0..5)).prop_map(
            |(word, (open, close), inside)| format!("{word}{open}{}{close}", inside.join(" ")),
        )
    })
}

proptest! {
    #![proptest_config(Config {
        cases: 4000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    })]

    #[test]
    fn random_clauses_are_answered(start in proptest::sample::select(VALID), rest in clauses()) {
        assert_answered(&format!("{start} {rest}"));
    }

    #[test]
    fn damaged_directives_are_answered(
        text in proptest::sample::select(VALID),
        at: proptest::sample::Index,
        removed in 0..6usize,
        added in "[ -~é\u{a0}]{0,3}",
    ) {
        let at = at.index(text.len());
        assert_answered(&format!("{}{added}{}", &text[..at], text.get(at + removed..).unwrap_or("")));
    }
}
