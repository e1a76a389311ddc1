//! A server for the showcase game.

fn main() -> std::process::ExitCode {
    pampa::run(pampa_showcase::Showcase)
}
