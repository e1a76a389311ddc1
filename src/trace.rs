//! `pampa trace`: has everything that one character does traced.

use anyhow::Result;
use clap::builder::BoolishValueParser;
use pampa_store::unix_time;

use crate::database::Database;

#[derive(clap::Args)]
pub struct TraceArgs {
    /// The character. Without one, it lists those that are traced
    name: Option<String>,
    /// For how long. 0 stops it
    #[arg(long, env = "PAMPA_TRACE_MINUTES", value_name = "N", default_value_t = 60)]
    minutes: u32,
    #[command(flatten)]
    database: Database,
    /// Print one JSON object
    #[arg(long, env = "PAMPA_JSON", value_parser = BoolishValueParser::new())]
    json: bool,
}

pub async fn run(args: TraceArgs) -> Result<()> {
    let store = args.database.open()?;
    store.check_schema().await?;
    if let Some(name) = &args.name {
        store.trace_character(name, unix_time() + i64::from(args.minutes) * 60).await?;
    }
    let traced = store.traced_characters().await?;
    if args.json {
        println!("{}", serde_json::json!({ "traced": traced }));
    } else if traced.is_empty() {
        println!("Nobody is traced by name.");
    } else {
        for character in traced {
            let minutes = (character.until - unix_time() + 59) / 60;
            println!("{} is traced for {minutes} more minutes.", character.name);
        }
    }
    Ok(())
}
