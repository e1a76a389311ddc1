//! Players who drop things and pick them up, in the game that ships.

use std::collections::BTreeMap;

use futures::future::join_all;
use pampa_client::{Client, Event};
use pampa_world::{EntityId, Tile};
use serde_json::json;

use crate::{Cluster, within};

impl Cluster {
    /// New characters, who all log in at once. It returns when each holds something.
    pub async fn newcomers(&self, prefix: &str, tiles: &[Tile]) -> Vec<Client> {
        let names = (0..tiles.len()).map(|index| format!("{prefix}#{index}"));
        let roll: Vec<_> = names.zip(tiles.iter().copied()).collect();
        let enlisted = self.store.create_bots(&self.world.layout, &roll).await;
        let enter = async |token: String| {
            let mut client = self.connect(0).await;
            client.resume(&token).await.expect("entering the world");
            let kit = client.wait_until(|view| {
                view.player().is_some_and(|player| !player.details.inventory.is_empty())
            });
            kit.await.expect("a starting kit");
            client
        };
        let entering = enlisted.expect("making characters").into_iter().map(|it| enter(it.token));
        within("newcomers to get their kits", join_all(entering)).await
    }

    pub async fn newcomer(&self, name: &str, tile: Tile) -> Client {
        self.newcomers(name, &[tile]).await.remove(0)
    }

    /// Tiles of land at least `apart` from each other, the nearest to `centre` first.
    pub fn spots(&self, centre: Tile, apart: i32) -> Vec<Tile> {
        let is_land = |tile| self.world.terrain(tile).is_land() && self.world.is_standable(tile);
        let grid = self.main_plane().filter(|tile| tile.x % apart == 0 && tile.y % apart == 0);
        let mut spots: Vec<Tile> = grid.filter(|&tile| is_land(tile)).collect();
        spots.sort_by_key(|tile| tile.distance(centre));
        spots
    }

    /// How many things each holder has, by the database.
    pub async fn amounts_stored(&self) -> BTreeMap<EntityId, u32> {
        let mut amounts = BTreeMap::new();
        for item in self.store.all_items().await.expect("reading the items") {
            item.holder.into_iter().for_each(|id| *amounts.entry(id).or_default() += item.amount);
        }
        amounts
    }
}

/// How many things the player has been told that it holds.
pub fn amount_held(client: &Client) -> u32 {
    let player = client.view().player().expect("a player");
    player.details.inventory.iter().map(|item| item.amount).sum()
}

/// Asks to drop one of the player's largest stack, and returns the command's number.
pub async fn drop_one(client: &mut Client) -> u32 {
    let inventory = &client.view().player().expect("a player").details.inventory;
    let item = inventory.iter().max_by_key(|item| item.amount).expect("something to drop").id;
    let drop = json!({"type": "drop", "item": item, "amount": 1});
    client.command(drop.to_string()).await.expect("sending a command")
}

/// Asks to pick up what was last dropped on the player's tile, and returns the command's number.
pub async fn pick_up(client: &mut Client) -> u32 {
    client.command(json!({"type": "pick_up"}).to_string()).await.expect("sending a command")
}

/// As [`Client::answer`], but it discards the events before, which a busy player would pile up.
pub async fn outcome(client: &mut Client, command: u32) -> Result<(), String> {
    within("an answer", async {
        loop {
            match client.next_event().await.expect("an open connection") {
                Event::Answered { number, refusal } if number == command => {
                    return refusal.map_or(Ok(()), Err);
                }
                _ => {}
            }
        }
    })
    .await
}
