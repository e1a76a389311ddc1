//! A player who walks among others, while a server that is often surprising answers.

use pampa_client::{Kind, Terrain, Tile, protocol::server_message::Message};
use pampa_world::{DIRECTIONS, WAYS};
use rand::{RngExt, SeedableRng, rngs::Xoshiro256PlusPlus, seq::IndexedRandom};

use crate::{messages::*, recorder::Recorder};

const ROUNDS: u64 = 250;

pub fn wander(client: &mut Recorder) {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(1);
    // Among walls, where four subregions meet.
    let mut centre = Tile::new(0, 10, 15);
    client.enter(centre).receive([details(true)]);
    for id in 1..=ROUNDS {
        let player = client.view.player().unwrap().clone();
        let mut known: Vec<_> = client.view.entities().keys().map(|id| id.0).collect();
        known.sort();
        let is_body = |id: &u64| !id.is_multiple_of(3);
        let bodies: Vec<_> = known.iter().copied().filter(is_body).collect();
        let direction = *DIRECTIONS.choose(&mut random).unwrap();
        let near = centre.offset(random.random_range(-2..=2), random.random_range(-2..=2));
        let near = Tile::new(0, near.x.max(0), near.y.max(0));
        let message = match (random.random_range(0..12), bodies.choose(&mut random)) {
            (0, _) if known.len() > 4 => exited(*known.choose(&mut random).unwrap()),
            (0 | 1, _) if is_body(&id) => {
                entered([entity(id, [Kind::Creature, Kind::Fixture][id as usize % 2], near)])
            }
            (0 | 1, _) => {
                entered([live_tile(id, near, [Terrain::WALL, Terrain::OPEN][id as usize % 2])])
            }
            (2, Some(&body)) => stepped(&[(body, direction)]),
            (3, Some(&body)) => moved(body, near, direction),
            (4, _) => {
                centre = player.tile.unwrap();
                Message::View(view_round(centre))
            }
            (5, _) => position(player.answered, near, direction, &[]),
            (6, _) => {
                let pose = client.view.predicted().unwrap();
                position(player.sent, pose.tile, pose.heading, &[])
            }
            (7, _) if player.answered < player.sent => {
                let number = player.answered + 1;
                position(number, player.tile.unwrap(), player.heading, &[(number, "occupied")])
            }
            _ => {
                client.command(WAYS.choose(&mut random).unwrap().command());
                continue;
            }
        };
        client.receive([message]);
    }
}
