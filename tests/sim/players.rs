//! Simulated players, who do things at random.

use pampa_testkit::driver::Node;
use pampa_world::{DIRECTIONS, Direction, EntityId, Tile, WAYS};
use rand::{
    RngExt,
    rngs::SmallRng,
    seq::{IndexedRandom, IteratorRandom},
};

use crate::{
    game::{
        Command::{self, Model},
        Tag,
    },
    model::{self, is_blind},
    observer::LONGEST_ANSWER,
    planes::{on_plane, somewhere},
    sim::{SIDE, Sim, ms},
};

pub const PLAYERS: usize = 10;

#[derive(Default)]
pub struct Players(Vec<Player>);

struct Player {
    character: EntityId,
    client: usize,
    heading: Direction,
    /// It never logs out or teleports by command, so nobody may lose sight of it.
    is_steady: bool,
}

impl Players {
    /// Logs them in, through the first two gateways.
    pub fn new(sim: &mut Sim, rng: &mut SmallRng) -> Self {
        let mut players = Vec::new();
        for i in 0..PLAYERS {
            let client = sim.player(somewhere(rng), i % 2);
            let (character, is_steady) = (sim.clients[client].character, i < PLAYERS / 2);
            sim.observer.may_vanish.extend((!is_steady).then_some(character));
            players.push(Player { character, client, heading: DIRECTIONS[i % 4], is_steady });
        }
        for player in players.iter().rev().take(if sim.uses_the_model { 2 } else { 0 }) {
            sim.add_twin(player.character, somewhere(rng));
        }
        Self(players)
    }

    /// One of them stops reading, for longer than anyone else may wait.
    pub fn stall(&self, sim: &mut Sim, rng: &mut SmallRng) {
        let client = self.0.choose(rng).unwrap().client;
        sim.stall(client, LONGEST_ANSWER + ms(rng.random_range(0..3000)));
    }

    /// It may use `tag` and the next.
    pub fn act(&mut self, sim: &mut Sim, rng: &mut SmallRng, index: usize, tag: Tag) {
        let client = &sim.clients[self.0[index].client];
        if !client.is_open || client.view.player().is_none() {
            self.reconnect(sim, rng, index);
        }
        if sim.uses_the_model && rng.random_ratio(1, 3) {
            return self.use_the_model(sim, rng, index, tag);
        }
        let (other, player) = (*sim.characters.choose(rng).unwrap(), &mut self.0[index]);
        let command = match rng.random_range(0..100) {
            0..6 => {
                // The step may lead to another feed, which could overtake the first.
                sim.command(player.client, Command::Say(tag));
                sim.step(player.client, player.heading);
                Command::Say(tag + 1)
            }
            6..8 => Command::Paint(tag),
            8..12 => Command::Drop(tag),
            12..18 => Command::Grab(tag),
            18..21 => Command::Give(tag, other),
            21..23 => Command::Strike,
            23..27 => Command::Nudge(tag, other),
            27..30 => Command::Promise(tag, other, rng.random_range(0..3000)),
            30..33 => Command::Count,
            33..36 => Command::Sign(tag),
            36 if rng.random() => Command::Spawn(tag, somewhere(rng)),
            37..41 if !player.is_steady => Command::Teleport(somewhere(rng)),
            41 if !player.is_steady => return sim.log_out(player.client),
            42 if !player.is_steady => return sim.close(player.client),
            43 if !player.is_steady => return self.reconnect(sim, rng, index),
            roll => {
                if roll > 80 {
                    player.heading = *DIRECTIONS.choose(rng).unwrap();
                }
                return sim.step(player.client, player.heading);
            }
        };
        sim.command(player.client, command);
    }

    fn use_the_model(&mut self, sim: &mut Sim, rng: &mut SmallRng, index: usize, tag: Tag) {
        use model::Command::*;
        let character = &mut self.0[index].character;
        let twins = sim.twins.iter().find(|twins| twins.contains(character));
        if let Some(&[first, second]) = twins.filter(|_| rng.random_ratio(1, 6)) {
            // The other's connection stays open.
            *character = if *character == first { second } else { first };
            return self.reconnect(sim, rng, index);
        }
        let (other, player) = (*sim.characters.choose(rng).unwrap(), &self.0[index]);
        let (way, restless) =
            (*WAYS.choose(rng).unwrap(), &self.0[rng.random_range(PLAYERS / 2..PLAYERS)]);
        // On both sides of the point where four regions meet.
        let corner =
            Tile::new(0, SIDE[0] - rng.random_range(0..2), SIDE[1] - rng.random_range(0..2));
        let command = match rng.random_range(0..44) {
            0..2 => Pace(*[40, 100, 200].choose(rng).unwrap()),
            2..4 => Shove(restless.character, way),
            4..8 if !player.is_steady => Hide([None, Some(0), Some(1)][rng.random_range(0..3)]),
            8..12 if !is_blind(sim.clients[player.client].character) => {
                let holds = player.is_steady || rng.random();
                sim.observer
                    .changes_sight
                    .extend((!holds).then_some(sim.clients[player.client].character));
                See(rng.random_range(0..2), holds)
            }
            12..14 => Publish(tag),
            14..16 if !player.is_steady => Delve(tag, on_plane(1, rng), rng.random_ratio(1, 3)),
            16..22 => Build(tag, corner),
            22 => Kindle(tag, Tile { x: corner.x + SIDE[0], ..corner }),
            23..26 => Stash(tag),
            26..29 => Loot(tag),
            29..31 => Stamp(tag),
            31..35 => Post(tag, other),
            35 => Found(tag),
            36 if rng.random() => Tame(tag),
            _ => return sim.step(player.client, way),
        };
        sim.command(player.client, Model(command));
    }

    fn reconnect(&mut self, sim: &mut Sim, rng: &mut SmallRng, index: usize) {
        let (gateway, player) = (any_gateway(sim, rng), &mut self.0[index]);
        if sim.network.connects(Node::Gateway(gateway), Node::Database) {
            player.client = sim.connect(player.character, gateway, "");
        }
    }
}

pub fn any_gateway(sim: &Sim, rng: &mut SmallRng) -> usize {
    sim.live_gateways().choose(rng).unwrap().0
}
