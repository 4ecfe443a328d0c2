//! The bitcode that an object carries, so that a link step can finish regions that call routines
//! in other files.

use crate::Options;
use crate::records::closure;
use gangway_abi::DeviceKind;
use gangway_abi::carried::{Record, SECTION};
use gangway_llvm::{Function, Linkage, Module, Value};
use gangway_middle::routines;

/// On each carried region: the options that it was compiled with.
const OPTIONS: &str = "gangway.options";

fn is_variable(value: Value) -> bool {
    value.is_global_variable() && !value.is_read_only()
}

/// Adds the file's routines and its `incomplete` regions' bodies to the object.
pub fn embed(module: &Module, incomplete: &[Function], file_id: &str, options: &Options) {
    let is_offered = |function: &Function| {
        routines::is_routine(*function)
            && !function.is_declaration()
            && !function.is_local()
            && !function.name().ends_with(".device")
    };
    let roots: Vec<_> = module
        .functions()
        .into_iter()
        .filter(is_offered)
        .chain(incomplete.iter().copied())
        .map(|it| *it)
        .collect();
    if roots.is_empty() {
        return;
    }
    for body in incomplete {
        note_options(*body, options);
        body.set_linkage(Linkage::External);
    }
    // The link step's code must reach this object's own variables, static ones too.
    let all = closure(roots.iter().copied(), |_| true);
    let mut exported = Vec::new();
    for variable in all.iter().filter(|value| is_variable(**value)) {
        exported.extend(
            variable
                .is_local()
                .then(|| (variable.name(), format!("{}.{file_id}", variable.name()))),
        );
        module.retain(*variable);
    }
    let copy = module.copy_defining(&closure(roots, |value| !is_variable(value)));
    copy.drop_inline_assembly();
    for (name, alias) in exported {
        let exported =
            module.add_alias(&alias, module.global(&name).expect("the variable is there"));
        exported.hide();
        copy.global(&name).inspect(|variable| variable.set_name(&alias));
    }
    copy.globals()
        .into_iter()
        .filter(|global| global.name().starts_with("llvm."))
        .for_each(Value::delete_global);
    copy.run_passes("globaldce,strip-dead-prototypes");
    carry(module, Record { incomplete: !incomplete.is_empty(), bitcode: &copy.bitcode() }, SECTION);
}

pub fn carry(module: &Module, record: Record, section_name: &str) {
    let bytes = record.to_bytes();
    let section =
        module.define_global("gangway.carried", Value::byte_string(&bytes)).read_only().aligned(1);
    section.set_section(section_name);
    module.retain(section);
}

pub fn note_options(function: Function, options: &Options) {
    let settings = serde_json::to_string(&(
        options.devices.iter().map(|kind| kind.name()).collect::<Vec<_>>(),
        &options.capabilities,
        options.fast_math,
        options.fma,
    ));
    function.set_property(OPTIONS, &settings.expect("options are plain data"));
}

/// One module of all that the objects carry.
pub fn join(carried: &[&[u8]]) -> Result<Module, String> {
    let mut modules = carried.iter().map(|bitcode| Module::parse(bitcode));
    let all = modules.next().ok_or("no object carries bitcode")??;
    modules.try_for_each(|module| all.link(module?))?;
    Ok(all)
}

/// `options`, with what the first of the regions was compiled with.
pub fn options_of(body: Function, options: &Options) -> Option<Options> {
    let (names, capabilities, fast_math, fma): (Vec<String>, _, _, _) =
        serde_json::from_str(&body.property(OPTIONS)?).ok()?;
    let devices = names
        .iter()
        .filter_map(|name| DeviceKind::ALL.into_iter().find(|kind| kind.name() == name))
        .collect();
    Some(Options { devices, capabilities, fast_math, fma, ..options.clone() })
}
