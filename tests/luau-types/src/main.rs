//! `luau-types DEFINITIONS SCRIPT...` checks each script in strict mode.

use std::{env, error::Error, fs, process::ExitCode};

use luau_analyze::Checker;

fn main() -> Result<ExitCode, Box<dyn Error>> {
    let (mut checker, mut files) = (Checker::new()?, env::args().skip(1));
    checker.add_definitions(&fs::read_to_string(files.next().ok_or("name the definitions")?)?)?;
    let mut code = ExitCode::SUCCESS;
    for file in files {
        for error in checker.check(&fs::read_to_string(&file)?)?.errors() {
            eprintln!("{file}:{}: {}", error.line + 1, error.message);
            code = ExitCode::FAILURE;
        }
    }
    Ok(code)
}
