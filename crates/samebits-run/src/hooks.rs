//! Definitions of a target's hooks from its models, so that emitted code can run without the machine.

use std::collections::BTreeMap;
use std::path::Path;

use samebits_emit::{Emitter, Function, Language, Output};
use samebits_target::{Model, Target};
use samebits_types::{F32, F64, ScalarMode};

use crate::Error;

pub(crate) fn c_type(element: ScalarMode) -> String {
    match element {
        ScalarMode::Bool => "bool".into(),
        ScalarMode::Float(F32) => "float".into(),
        ScalarMode::Float(F64) => "double".into(),
        ScalarMode::Int(int) if int.is_signed() => format!("int{}_t", int.bit_size()),
        _ => format!("uint{}_t", element.bit_size()),
    }
}

/// Fails if `output` has a hook, and is for a machine on which no model can stand in.
pub(crate) fn check(emitter: &Emitter, output: &Output) -> Result<(), Error> {
    let has_own_runtime =
        emitter.target().architecture().is_some_and(|it| it.is_device() || it.is_wasm());
    match output.functions().iter().flat_map(Function::hooks).next().filter(|_| has_own_runtime) {
        Some((hook, ..)) => {
            Err(Error::Missing(format!("a model can stand in for the hook `{hook}` only on a CPU")))
        }
        None => Ok(()),
    }
}

/// Writes C that defines the hooks of `output` into `folder`, and gives what the linker is to be told.
pub(crate) fn write(
    emitter: &Emitter,
    output: &Output,
    folder: &Path,
) -> Result<Vec<String>, Error> {
    let all = output.functions().iter().flat_map(Function::hooks);
    let hooks = BTreeMap::from_iter(all.map(|(hook, op, format)| (hook, (op, format))));
    let (mut kernels, mut wrappers, mut arguments) = (Vec::new(), String::new(), Vec::new());
    for (&hook, &(op, format)) in &hooks {
        let (ty, names) = (c_type(format.into()), &["x", "y"][..op.arity()]);
        let params = Vec::from_iter(names.iter().map(|name| format!("{ty} {name}"))).join(", ");
        let symbol = match emitter
            .target()
            .instruction(op, format)
            .map(|it| it.model_of(op, format))
        {
            Some(Model::Kernel(kernel, _)) => {
                let name = format!("model_of_{hook}");
                kernels.push(kernel.with_name(&name).map_err(samebits_emit::Error::from)?);
                name
            }
            Some(Model::Library(path, symbol)) if format.size() >= 4 => {
                arguments.extend(library(&path));
                wrappers += &format!("{ty} {symbol}({params});\n");
                symbol
            }
            _ => {
                return Err(Error::Missing(format!(
                    "the model of `{op}` on {format} cannot be linked; write it as a `.sb` function"
                )));
            }
        };
        if symbol != hook {
            wrappers +=
                &format!("{ty} {hook}({params}) {{ return {symbol}({}); }}\n", names.join(", "));
        }
    }
    if !hooks.is_empty() {
        // What is lowered for `minimal` builds anywhere, and is right in any float mode.
        let models = Emitter::new(Language::C, &Target::minimal()).emit(&kernels)?;
        std::fs::write(folder.join("hooks.c"), [models.source(), &wrappers].join("\n"))?;
        arguments.insert(0, "hooks.c".into());
    }
    Ok(arguments)
}

fn library(path: &Path) -> Vec<String> {
    match path.parent().filter(|_| path.is_absolute()) {
        Some(folder) => {
            let [path, folder] = [path, folder].map(|it| it.display().to_string());
            vec![path, "-Xlinker".into(), "-rpath".into(), "-Xlinker".into(), folder]
        }
        None => vec![format!("-l:{}", path.display())],
    }
}
