//! The subcommands, and the runtime that each runs on.

use anyhow::{Context, Result};
use clap::{Arg, ArgAction, Args, CommandFactory, FromArgMatches, Parser, Subcommand};
use pampa_shard::Rules;
use tokio::runtime::Builder;

use crate::{
    account, admin, all_in_one, backup, bots, database::Database, game, gateway, health, process,
    shard, status, tools, world,
};

/// A server for one seamless 2D online world, spread over many processes.
///
/// Without a command it runs everything in one process.
#[derive(Parser)]
#[command(name = "pampa", version = version(), args_conflicts_with_subcommands = true)]
pub struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    all_in_one: all_in_one::AllInOneArgs,
    #[command(flatten)]
    telemetry: pampa_telemetry::Settings,
}

#[derive(Subcommand)]
enum Command {
    /// Own a block of regions, and run the rules there
    Shard(Box<shard::ShardCommand>),
    /// Hold players' connections, and serve the browser client
    Gateway(Box<gateway::GatewayCommand>),
    #[command(flatten)]
    Game(game::GameCommand),
    /// Import, generate, draw, check or export the static world
    #[command(subcommand)]
    World(Box<world::WorldCommand>),
    /// Walk bots over the world, measure what they see, and check their views
    Bots(Box<bots::BotsArgs>),
    /// Show the live shards and gateways, with their blocks, load and players
    Status(status::StatusArgs),
    /// Serve the live map, apart from any shard or gateway
    Map(admin::MapCommand),
    /// Trace all that one character does
    Trace(tools::TraceArgs),
    /// Move all of one shard's regions to the others
    Drain(tools::DrainArgs),
    /// Let entities that were set aside, as a hook never returned for them, into the world again
    BringBack(tools::BringBackArgs),
    /// Give a role, reset a password, ban, or revoke tokens
    #[command(subcommand)]
    Account(account::Action),
    /// Succeed if a shard or gateway is serving
    Health(health::HealthArgs),
    /// Copy the database to a file, while the world runs or not
    Backup(backup::BackupArgs),
    /// Bring the database's schema up to date
    Migrate(Database),
    /// Print the script that completes these commands in a shell
    Completions {
        #[arg(env = "PAMPA_SHELL")]
        shell: clap_complete::Shell,
    },
}

impl Cli {
    /// Reads the process's arguments, with the game's own flags wherever its rules run.
    ///
    /// It exits if they are wrong, or ask for help.
    pub fn parse_with<S: Args>() -> (Self, S) {
        let rules = S::augment_args(clap::Command::new("rules").next_help_heading("Rules"));
        let with_rules = |command: clap::Command| command.args(rules.get_arguments());
        let command = with_rules(Self::command()).mut_subcommands(|command| {
            if command.get_name() == "shard" { with_rules(command) } else { command }
        });
        let mut command = with_lenient_switches(command);
        let matches = command.get_matches_mut();
        let settings = S::from_arg_matches(matches.subcommand_matches("shard").unwrap_or(&matches));
        let both = settings.and_then(|settings| Ok((Self::from_arg_matches(&matches)?, settings)));
        let (cli, settings) = both.unwrap_or_else(|error| error.exit());
        if let Some(Command::Completions { shell }) = cli.command {
            // A studio's server has a name of its own.
            let name =
                command.get_bin_name().unwrap_or("pampa").trim_end_matches(".exe").to_owned();
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut command, name, &mut script);
            process::say(&String::from_utf8_lossy(&script));
        }
        (cli, settings)
    }

    pub fn run(self, rules: Rules) -> Result<()> {
        // What a server calls itself in traces and metrics. Tools export nothing.
        let service = match &self.command {
            Some(Command::Shard(_)) => Some("pampa-shard"),
            Some(Command::Gateway(_)) => Some("pampa-gateway"),
            Some(_) => None,
            None => Some("pampa"),
        };
        // One thread does the most work for each core. A cluster grows by processes.
        let runtime = match &self.command {
            Some(Command::Bots(_)) => pampa_bots::runtime(),
            Some(Command::Gateway(_)) => pampa_gateway::runtime(),
            Some(_) => Builder::new_current_thread().enable_all().build(),
            None => Builder::new_multi_thread().enable_all().build(),
        };
        let runtime = runtime.context("starting the runtime")?;
        let outcome = runtime.block_on(async {
            let telemetry = pampa_telemetry::init(&self.telemetry, service)?;
            process::raise_open_file_limit();
            let outcome = match self.command {
                Some(command) => command.run(rules).await,
                None => all_in_one::run(self.all_in_one, rules).await,
            };
            telemetry.shutdown().await;
            outcome
        });
        // A name lookup that hangs must not keep a stopped process alive.
        runtime.shutdown_background();
        outcome
    }
}

fn version() -> String {
    let (number, commit) = (env!("CARGO_PKG_VERSION"), env!("PAMPA_COMMIT"));
    let (protocol, schema) = (pampa_proto::CLIENT_VERSION, pampa_store::schema_version());
    format!("{number} (commit {commit}, protocol {protocol}, schema {schema})")
}

/// Lets a switch's variable be 1, yes or on, as well as true.
fn with_lenient_switches(command: clap::Command) -> clap::Command {
    let lenient = |flag: Arg| match flag.get_action() {
        ArgAction::SetTrue => flag.value_parser(clap::builder::BoolishValueParser::new()),
        _ => flag,
    };
    command.mut_args(lenient).mut_subcommands(with_lenient_switches)
}

impl Command {
    async fn run(self, rules: Rules) -> Result<()> {
        match self {
            Self::Shard(args) => shard::run(*args, rules).await,
            Self::Gateway(args) => gateway::run(*args, rules).await,
            Self::Game(command) => game::run(command, rules).await,
            Self::World(command) => world::run(*command).await,
            Self::Account(action) => account::run(action).await,
            Self::Bots(args) => bots::run(*args).await,
            Self::Status(args) => status::run(args).await,
            Self::Map(command) => admin::run(command).await,
            Self::Trace(args) => tools::trace(args).await,
            Self::Drain(args) => tools::drain(args).await,
            Self::BringBack(args) => tools::bring_back(args).await,
            Self::Health(args) => health::run(args).await,
            Self::Backup(args) => backup::run(args).await,
            Self::Migrate(database) => Ok(database.open_any_schema()?.migrate().await?),
            // Printed with the parsing, which alone knows the game's flags.
            Self::Completions { .. } => Ok(()),
        }
    }
}
