//! From a CUDA source to the back end's task: Clang compiles it for the host and for each card.
//!
//! ```text
//! clang, for each compute capability ─────────────┬─ gangway-backend ─ clang -x ir
//! clang, or the steps of a source with directives ┘
//! ```

use crate::command_line::{Goal, Input};
use crate::compile::{Source, report};
use crate::error::{Error, Result};
use crate::job::Task;
use crate::session::Session;
use gangway_abi::cuda::{OLDEST_CAPABILITY, USUAL_CAPABILITY};
use std::ffi::OsString;
use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

/// Clang looks for no toolkit, and launches kernels as CUDA has since 9.2.
const WITHOUT_TOOLKIT: &str = "-nocudainc -nocudalib --cuda-path=/nonexistent --no-offload-new-driver \
    -Xclang -target-sdk-version=12.9 --cuda-feature=+ptx88 -Wno-unknown-cuda-version";
/// What `nvcc` accepts and Clang would not. Its users also read arrays as other types, and forget
/// to return a value.
const AS_LENIENT_AS_NVCC: &str = "-fno-strict-aliasing -fno-strict-return -Wno-error=c++11-narrowing -Wno-error=register \
    -Wno-error=reserved-user-defined-literal -Wno-error=non-pod-varargs -Wno-pass-failed";
const UNOPTIMISED_BITCODE: &str = "-O2 -Xclang -disable-llvm-passes -fno-lto -c -emit-llvm";
const PRELUDE: &str = "cuda/gangway/prelude.h";
/// With `nvcc`, a function that leaves out its `return` comes back all the same.
const MAY_LACK_RETURN: &str = "-fno-strict-return";

/// The flags of every step that parses a CUDA source. They go before the user's.
pub fn flags(session: &Session, input: &Input) -> Vec<OsString> {
    // It tells one file's static kernels from another's, and must be the same in each of its steps.
    let mut identity = DefaultHasher::new();
    (&input.path, fs::read(&input.path).ok(), session.line.flags().collect::<Vec<_>>())
        .hash(&mut identity);
    let words = WITHOUT_TOOLKIT.split_whitespace().chain(AS_LENIENT_AS_NVCC.split_whitespace());
    let relocatable = ["-Xclang", "-fgpu-rdc", "-D__CUDACC_RDC__"]
        .into_iter()
        .filter(|_| session.line.is_relocatable);
    let mut flags: Vec<OsString> = words.chain(relocatable).map(OsString::from).collect();
    flags.push(format!("-cuid={:x}", identity.finish()).into());
    flags
}

/// What only the step that reads the source itself may see.
pub fn prelude(session: &Session) -> [OsString; 2] {
    [
        "-include".into(),
        session.installation.file(crate::installation::INCLUDE).join(PRELUDE).into(),
    ]
}

/// Clang writes the calls that name kernels and variables only if it has a device image to embed.
pub fn host_flags(session: &Session) -> Result<Vec<OsString>> {
    let image = session.scratch_file("no-image")?;
    fs::write(&image, "none").map_err(Error::io("write", &image))?;
    let words =
        [MAY_LACK_RETURN, "--cuda-host-only", "-Xclang", "-fcuda-include-gpubinary", "-Xclang"];
    // For preprocessed text, Clang would leave out the device's builtins.
    let builtins = ["-Xclang", "-aux-triple", "-Xclang", "nvptx64-nvidia-cuda"];
    Ok(builtins.into_iter().chain(words).map(OsString::from).chain([image.into()]).collect())
}

fn device_command(
    session: &Session,
    input: &Input,
    capability: u32,
    output: &Path,
) -> Result<Command> {
    let kernels = &session.line.kernels;
    let mut command = session.step_for(input);
    command.args(prelude(session)).args(UNOPTIMISED_BITCODE.split_whitespace());
    // The host's step gives the warnings for both.
    command.args(["--cuda-device-only", "-w", &format!("--cuda-gpu-arch=sm_{capability}")]);
    // One lane often sets a variable that all then pass to a shuffle.
    command.args(["-Xclang", "-no-enable-noundef-analysis", MAY_LACK_RETURN]);
    command.arg(if kernels.fma { "-ffp-contract=fast" } else { "-ffp-contract=off" });
    if kernels.fast_math {
        command.args(["-fgpu-flush-denormals-to-zero", "-fgpu-approx-transcendentals"]);
    }
    command.args(match kernels.device_debug || kernels.check {
        true => &["-g", "--cuda-noopt-device-debug", "-fno-discard-value-names"][..],
        false => &["-gline-directives-only", "-fno-discard-value-names"],
    });
    // Files then keep the names that the user gave them.
    command.args((!kernels.debug_info).then_some("-fdebug-compilation-dir=."));
    command.args(["-x", "cuda"]).arg(session.readable_path(input)?).arg("-o").arg(output);
    Ok(command)
}

/// Whether the user's files, as a dependency rule lists them, may differ from one card to another.
fn depends_on_card(rule: &Path) -> bool {
    let asks = |line: &str| {
        let has_word = |word| line.split(|it: char| !it.is_alphanumeric()).any(|it| it == word);
        let mentions = line.matches("__CUDA_ARCH__").count();
        let tests =
            line.matches("defined").count() + usize::from(has_word("ifdef") || has_word("ifndef"));
        has_word("asm") || mentions > tests || (mentions > 0 && line.contains(['<', '>', '=']))
    };
    let Ok(rule) = fs::read_to_string(rule) else { return true };
    let mut files =
        rule.split_whitespace().skip(1).filter(|word| *word != "\\" && !word.ends_with(PRELUDE));
    files.any(|file| {
        fs::read(file).map_or(true, |text| String::from_utf8_lossy(&text).lines().any(asks))
    })
}

/// With `files`, where the steps list what they read, the second runs only if it may matter. It
/// then stands alone if the first fails.
fn run_device_steps<T>(steps: Vec<(Command, T)>, files: Option<&Path>) -> Result<Vec<(Output, T)>> {
    let mut done: Vec<(Output, T)> = Vec::new();
    for (mut command, result) in steps {
        if let (Some(files), Some((first, _))) = (files, done.first()) {
            if !first.status.success() {
                done.clear();
            } else if !depends_on_card(files) {
                break;
            }
        }
        let attempt = command.stdin(Stdio::null()).output();
        done.push((attempt.map_err(Error::io("run", command.get_program()))?, result));
    }
    Ok(done)
}

/// A block's loops need the branches that all threads take alike moved out of them, as `-O3` does.
pub fn level(session: &Session) -> &'static str {
    if session.line.kernels.device_debug { "-O0" } else { "-O3" }
}

/// Clang's words for a launch from a kernel do not say what is missing.
fn report_with_hints(attempt: &Output) -> Result<()> {
    let result = report(attempt);
    let signs = [
        "reference to __global__ function",
        "kernel launch from __device__",
        "cudaGetParameterBuffer",
        "cudaLaunchDevice",
    ];
    if signs.iter().any(|sign| memchr::memmem::find(&attempt.stderr, sign.as_bytes()).is_some()) {
        eprintln!(
            "gwcxx: note: Gangway does not support dynamic parallelism; launch kernels from the host"
        );
    }
    result
}

impl Source<'_> {
    fn host_bitcode(&self) -> Result<PathBuf> {
        let Self { session, input, .. } = *self;
        if let Some(task) = self.directives_task()? {
            return session.run_backend(task, self.ptx_stem());
        }
        let bitcode = session.scratch_file("host.bc")?;
        let mut command = session.step_for(input);
        command.args(prelude(session)).args(host_flags(session)?).args(self.dependency_flags());
        // The profiler names each copy's line and variable.
        command.arg("-fno-discard-value-names");
        if !session.line.kernels.debug_info {
            command.args(["-gline-directives-only", "-fdebug-compilation-dir=."]);
        }
        session.add_input(&mut command, input)?;
        command.args(UNOPTIMISED_BITCODE.split_whitespace()).arg("-o").arg(&bitcode);
        // As with `nvcc`. Many programs that are built so would not survive the optimiser.
        command.args((!session.line.optimises()).then_some("-O0"));
        report_with_hints(&session.run_quietly(&mut command)?).map(|()| bitcode)
    }

    pub fn compile_cuda(&self) -> Result<()> {
        let Self { session, input, .. } = *self;
        let line = &session.line;
        let mut capabilities = line.kernels.capabilities.clone();
        let may_add_one = capabilities.is_empty() && !line.is_relocatable && !line.wants_ptx;
        if capabilities.is_empty() {
            capabilities.push(OLDEST_CAPABILITY);
            capabilities.extend(may_add_one.then_some(USUAL_CAPABILITY));
        }
        capabilities.truncate(if line.is_relocatable { 1 } else { usize::MAX });
        let files = may_add_one.then(|| session.scratch_file("files.d")).transpose()?;
        let mut steps = Vec::new();
        for capability in capabilities {
            let bitcode = session.scratch_file("device.bc")?;
            let mut command = device_command(session, input, capability, &bitcode)?;
            files.iter().for_each(|files| _ = command.args(["-MMD", "-MF"]).arg(files));
            steps.push((command, (capability, bitcode)));
        }
        let (host, attempts) = std::thread::scope(|scope| {
            let devices = scope.spawn(|| run_device_steps(steps, files.as_deref()));
            (self.host_bitcode(), devices.join().expect("running a command does not panic"))
        });
        let host = host?;
        let (attempts, device): (Vec<_>, _) = attempts?.into_iter().unzip();
        attempts.iter().try_for_each(report_with_hints)?;
        let mut stem =
            if line.wants_ptx { session.scratch_file("kernels")? } else { self.ptx_stem() }
                .into_os_string();
        stem.push(".cu");
        let task = Task::Cuda { host, device, is_relocatable: line.is_relocatable };
        let bitcode = session.run_backend(task, stem.clone().into())?;
        if line.wants_ptx {
            stem.push(format!(
                ".sm_{}.ptx",
                line.kernels.capabilities.first().unwrap_or(&OLDEST_CAPABILITY)
            ));
            let text = fs::read(&stem)
                .map_err(|_| Error::Usage(format!("'{}' gives no PTX", input.path.display())))?;
            return fs::write(self.output, text).map_err(Error::io("write", self.output));
        }
        match line.goal {
            Goal::Syntax => Ok(()),
            _ => crate::compile::optimise(
                session,
                &bitcode,
                &[self.goal_flag(), level(session)],
                self.output,
            ),
        }
    }
}
