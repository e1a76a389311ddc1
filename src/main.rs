//! Pampa with the rules that ship.

fn main() -> std::process::ExitCode {
    pampa::run_with(pampa_game::Adventure::new)
}
