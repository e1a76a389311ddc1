//! `luau-types DEFINITIONS SCRIPT...` checks each script in strict mode.

use std::{env, error::Error, fs, path::Path, process::ExitCode};

use luau_analyze::Checker;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

fn main() -> Result<ExitCode> {
    let (mut checker, mut files) = (Checker::new()?, env::args().skip(1));
    checker.add_definitions(&fs::read_to_string(files.next().ok_or("name the definitions")?)?)?;
    let mut code = ExitCode::SUCCESS;
    for file in files {
        let mut modules = String::new();
        let script = with_modules(Path::new(&file), &mut modules)?;
        let first = modules.lines().count() as u32;
        // A module's own errors are told when it has its turn.
        for error in checker.check(&(modules + &script))?.errors() {
            if let Some(line) = error.line.checked_sub(first) {
                eprintln!("{file}:{}: {}", line + 1, error.message);
                code = ExitCode::FAILURE;
            }
        }
    }
    Ok(code)
}

/// The checker reads one text, so each required file becomes a variable in `modules`.
fn with_modules(file: &Path, modules: &mut String) -> Result<String> {
    let mut script = fs::read_to_string(file)?;
    while let Some((before, rest)) = script.split_once("require(\"") {
        let (name, after) = rest.split_once("\")").ok_or("a `require` has no end")?;
        let module = with_modules(&file.with_file_name(format!("{name}.luau")), modules)?;
        let (variable, module) =
            (format!("module_{}", modules.len()), module.replace("export ", ""));
        *modules += &format!("local {variable} = (function()\n{module}\nend)()\n");
        script = [before, &variable, after].concat();
    }
    Ok(script)
}
