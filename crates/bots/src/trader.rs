//! A bot's dealings in items, in the JSON of the game that ships.

use pampa_proto::client::command::Action;
use pampa_world::{EntityId, Kind, Tile};
use rand::{
    RngExt,
    rngs::SmallRng,
    seq::{IndexedRandom, IteratorRandom},
};
use serde::Deserialize;
use serde_json::json;

use crate::{
    assignment::is_border,
    swarm::{Shared, Swarm},
};
use pampa_client::{Event, View};

/// The most that it parts with at once. Some stacks are split, and others move whole.
const HANDFUL: u32 = 3;

#[derive(Debug)]
pub struct Trader {
    index: usize,
    rng: SmallRng,
    /// Its unanswered item command's number, and whether the other end is on another shard.
    pending: Option<(u32, bool)>,
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Told {
    Dropped { definition: u32, amount: u32 },
    PickedUp { definition: u32, amount: u32 },
    Gave { to: EntityId, definition: u32, amount: u32 },
}

impl Trader {
    pub fn new(index: usize, rng: SmallRng) -> Self {
        Self { index, rng, pending: None }
    }

    /// What to do in place of a step, if anything.
    pub fn choose(&mut self, swarm: &Swarm, shared: &mut Shared, view: &View) -> Option<Action> {
        let player = view.player().filter(|_| view.pending() == 0)?;
        let here = player.tile?;
        let beside = || view.entities().iter().filter(|(_, other)| other.tile.distance(here) <= 1);
        let mut partners = beside().filter(|(id, _)| swarm.indices.contains_key(id));
        let stack = player.details.inventory.choose(&mut self.rng);
        let amount = stack.map(|stack| stack.amount.min(self.rng.random_range(1..=HANDFUL)));

        let (command, other_end): (_, Tile) = match self.rng.random_range(0..8) {
            0 => (json!({"type": "drop", "item": stack?.id, "amount": amount}), here),
            1..=2 => {
                let lying = beside().filter(|(_, other)| other.kind == Kind::Item);
                let (id, item) = lying.choose(&mut self.rng)?;
                (json!({"type": "pick_up", "item": id}), item.tile)
            }
            3..=5 => {
                let front = here.toward(player.heading);
                if !partners.clone().any(|(_, partner)| partner.tile == front) {
                    return Some(Action::Turn(here.direction_to(partners.next()?.1.tile)?.into()));
                }
                (json!({"type": "give", "item": stack?.id, "amount": amount}), front)
            }
            _ => return None,
        };
        let across = is_border(&swarm.world, &shared.directory, here, other_end);
        self.pending = Some((player.sent + 1, across));
        shared.ledger.asked += 1;
        Some(Action::Game(command.to_string().into()))
    }

    pub fn on_event(&mut self, swarm: &Swarm, event: &Event) {
        match event {
            Event::Answered { number, refusal } => {
                let Some((_, across)) = self.pending.take_if(|(n, _)| n == number) else { return };
                let shared = &mut *swarm.lock();
                shared.ledger.asked -= u64::from(refusal.is_some());
                shared.report.items.across_borders += u64::from(across && refusal.is_none());
            }
            Event::Game(payload) => {
                let Ok(told) = serde_json::from_slice(payload) else { return };
                let Shared { ledger, report, .. } = &mut *swarm.lock();
                let own = Some(self.index);
                match told {
                    Told::Dropped { definition, amount } => {
                        ledger.enter(own, None, definition, amount);
                        report.items.dropped += 1;
                    }
                    Told::PickedUp { definition, amount } => {
                        ledger.enter(None, own, definition, amount);
                        report.items.picked_up += 1;
                    }
                    Told::Gave { to, definition, amount } => {
                        ledger.enter(own, swarm.indices.get(&to).copied(), definition, amount);
                        report.items.given += 1;
                    }
                }
            }
            _ => {}
        }
    }

    /// Forgets a login that has ended. A command that it left unanswered stays in doubt.
    pub fn forget(&mut self) {
        self.pending = None;
    }
}
