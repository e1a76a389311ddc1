//! `pampa bring-back`: lets entities that were set aside into the world again.

use anyhow::{Result, ensure};
use pampa_world::EntityId;

use crate::database::Database;

#[derive(clap::Args)]
pub struct BringBackArgs {
    /// The entity's id, as `pampa status` lists it [default: all of them]
    #[arg(value_parser = clap::value_parser!(u64).range(1..))]
    entity: Option<u64>,
    #[command(flatten)]
    database: Database,
}

pub async fn run(args: BringBackArgs) -> Result<()> {
    let store = args.database.open()?;
    store.check_schema().await?;
    let count = store.bring_back(args.entity.map(EntityId)).await?;
    if let Some(entity) = args.entity {
        ensure!(count > 0, "entity {entity} is not set aside: `pampa status` lists those that are");
    }
    println!("Brought back: {count}");
    Ok(())
}
