//! Pampa with the rules that ship.

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    pampa::run_with(pampa_game::Adventure::rules)
}
