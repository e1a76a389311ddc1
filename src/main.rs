//! Pampa with the rules that ship.

/// Players walk, and nothing else happens.
struct Walking;

impl pampa::Game for Walking {
    type Command = ();
    type Event = ();
    type Effect = ();
    type Public = ();
    type Private = ();

    fn command(&self, _: &mut pampa::Ctx<Self>, (): ()) -> Result<(), pampa::Refusal> {
        Ok(())
    }
}

fn main() -> std::process::ExitCode {
    pampa::run(Walking)
}
