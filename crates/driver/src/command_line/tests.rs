use super::*;
use DeviceKind::{Emulator, Host, Multicore, Nvidia};

fn try_parse(text: &str) -> Result<CommandLine> {
    CommandLine::parse(Language::C, text.split_whitespace().map(OsString::from))
}

fn parse(text: &str) -> CommandLine {
    try_parse(text).unwrap()
}

fn flags(text: &str) -> String {
    parse(text).flags().map(OsStr::to_string_lossy).collect::<Vec<_>>().join(" ")
}

#[test]
fn each_spelling_chooses_its_devices() {
    for (text, devices) in [
        ("-acc", &[Nvidia, Multicore][..]),
        ("-acc=gpu", &[Nvidia, Multicore]),
        ("-acc=gpu,host", &[Nvidia, Multicore, Host]),
        ("-acc=multicore", &[Multicore]),
        ("-ta=host", &[Host]),
        ("-ta=tesla:cc70,fastmath", &[Nvidia, Multicore]),
        ("-fopenacc -foffload=nvptx-none=-lm", &[Nvidia, Multicore]),
        ("-fopenacc -foffload=-lm", &[Nvidia, Multicore]),
        ("-fopenacc -foffload=disable", &[Host]),
        ("--device=emulator,host -acc=gpu", &[Emulator, Host]),
        ("-acc --device=nvidia -gpu=managed", &[Nvidia]),
    ] {
        let line = parse(text);
        assert!(line.openacc, "{text}");
        assert_eq!(line.devices, devices, "{text}");
        assert_eq!(line.flags().count(), 0, "{text}");
    }
}

#[test]
fn choosing_a_device_switches_on_no_model() {
    let line = parse("--offload-arch=sm_80 -foffload=nvptx-none --device=nvidia");
    assert!(!line.openacc && !line.host_openmp);
}

#[test]
fn shared_memory_builds_for_multicore_and_says_so() {
    for text in ["-acc -gpu=managed", "-ta=tesla:managed", "-acc=gpu -gpu=cc80,mem:unified"] {
        let line = parse(text);
        assert_eq!(line.devices, [Multicore]);
        assert!(line.warnings[0].contains("building for multicore"));
    }
}

#[test]
fn capabilities_are_sorted_and_no_older_than_five() {
    let line = parse("-gpu=cc90,cc35,maxregcount:64,nofma -arch=sm_90 -ta=nvidia,cc70");
    assert_eq!(line.kernels.capabilities, [50, 70, 90]);
    assert_eq!((line.kernels.most_registers, line.kernels.fma), (Some(64), false));
    assert_eq!(line.warnings, ["'cc35' is older than compute capability 5.0; building for 5.0"]);
}

#[test]
fn nvhpc_flags_become_clangs() {
    assert_eq!(
        flags("-fast -Munroll -Mnovect -Minfo=accel -tp=zen2"),
        "-O3 -fno-math-errno -march=znver2"
    );
    assert_eq!(flags("-mp -c99 --c++17 -module mods"), "-std=gnu99 -std=gnu++17 -fopenmp=libomp");
    assert!(parse("-fast").kernels.fast_math);
    assert!(!parse("-Kieee -fast").kernels.fast_math);
}

#[test]
fn values_are_not_inputs() {
    let line =
        parse("-I inc -include a.c -MF x.d -MTt -o out -x c++ b.c -x none c.c d.o -Xlinker -acc");
    let inputs: Vec<_> =
        line.inputs().map(|input| (input.path.to_str().unwrap(), input.language)).collect();
    assert_eq!(inputs, [("b.c", Some(Language::Cxx)), ("c.c", Some(Language::C)), ("d.o", None)]);
    assert_eq!(line.dependency_flags, ["-MF", "x.d", "-MT", "t"]);
    assert_eq!(line.output, Some("out".into()));
    assert!(!line.openacc);
}

#[test]
fn the_earliest_step_is_the_goal() {
    assert_eq!(parse("-E -c a.c").goal, Goal::Preprocessed);
    assert_eq!(parse("-c -S a.c").goal, Goal::Assembly);
    assert_eq!(parse("-MM a.c").goal, Goal::Query);
    assert_eq!(parse("-v").goal, Goal::Query);
    assert_eq!(parse("-L. -lwhole").goal, Goal::Linked);
}

#[test]
fn refusals_name_the_flag() {
    for (text, message) in [
        ("a.F90", "compile 'a.F90' with gwfc"),
        ("a.cuf", "'a.cuf': CUDA Fortran is not supported"),
        ("-foffload=amdgcn-amdhsa", "offloading to 'amdgcn-amdhsa' is not supported"),
        ("-Mbounds", "'-Mbounds' is not supported"),
        ("--device=amd", "unknown value 'amd' for '--device'"),
        ("-gpu=cc99", "unknown value 'cc99' for '-gpu'"),
        ("-gpu=maxregcount:many", "unknown value 'maxregcount:many' for '-gpu'"),
        ("a.c -o", "'-o' needs a value"),
        ("-c a.c b.c -o a.o", "cannot use -o with -c or -S and several sources"),
    ] {
        let error = try_parse(text).unwrap_err().to_string();
        assert!(error.starts_with(message), "{text}: {error}");
    }
}
