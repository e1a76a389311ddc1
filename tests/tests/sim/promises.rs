//! One checker for each promise. P1's is the client's own `View`, which every write goes through.

use std::collections::{BTreeMap, BTreeSet};

use pampa_client::{Departure, Event};
use pampa_feed::{Record, Subject};
use pampa_proto::client::command::Action;
use pampa_shard::Input;
use pampa_world::{Direction, EntityId, Kind, Placement, Step, Tile};

use crate::{
    faults::Fault,
    game::{self, Private},
    sim::{Sim, ms},
};

/// What has been put into the world and what players have been told, to hold against what is.
#[derive(Default)]
pub struct Ledger {
    /// Nothing has been made to fail, so P3 applies.
    pub is_calm: bool,
    pub characters: Vec<EntityId>,
    /// Entities that may vanish from the middle of a view: by a logout, a death or a teleport.
    pub may_vanish: BTreeSet<EntityId>,
    pub nudges_sent: BTreeSet<u64>,
    creatures: usize,
    items: u32,
    dealt: BTreeSet<(EntityId, u64)>,
    said: BTreeSet<(EntityId, u64)>,
    heard: BTreeSet<(usize, u64)>,
    /// What each client last heard from each speaker.
    last_heard: BTreeMap<(usize, EntityId), u64>,
    promised: BTreeSet<(EntityId, u64)>,
}

impl Ledger {
    pub fn new(placements: &[Placement]) -> Self {
        let creatures = || placements.iter().zip(1..).filter(|(it, _)| it.kind == Kind::Creature);
        let mortals = creatures().filter(|(it, _)| it.definition == game::MORTAL);
        Self {
            is_calm: true,
            may_vanish: mortals.map(|(_, id)| EntityId(id)).collect(),
            creatures: creatures().count(),
            items: placements.iter().map(|placement| placement.amount).sum(),
            ..Self::default()
        }
    }
}

impl Sim {
    /// Ends a run. Faults stop, everything must converge, and all must then be released.
    pub fn finish(mut self) -> Self {
        (self.network.loss, self.faults.peer_loss, self.faults.receipt_loss) = (0.0, 0.0, 0.0);
        self.faults.trap = None;
        self.until(ms(60_000), "faults to end", |sim| sim.faults.are_over());
        self.until(ms(30_000), "every region, login and command to be served", Sim::is_served);
        // Those who died must respawn, and abandoned characters be taken out.
        self.until(ms(30_000), "the world to hold just who it should", Sim::is_complete);
        self.check_hooks();
        self.check_true();
        self.check_conserved();
        if self.ledger.is_calm {
            self.check_nothing_lost();
        }
        self.check_released();
        self
    }

    fn playing(&self) -> impl Iterator<Item = (usize, &crate::clients::Client)> {
        self.clients.iter().enumerate().filter(|(_, it)| it.is_open && it.view.player().is_some())
    }

    pub fn is_served(&self) -> bool {
        let served: usize = self.live_shards().map(|(_, shard)| shard.regions().count()).sum();
        served == self.world.regions.len()
            && self.playing().all(|(_, it)| it.view.is_in_world() && it.view.pending() == 0)
    }

    fn is_complete(&self) -> bool {
        let truth = self.truth();
        let count = |kind| truth.values().filter(|record| record.kind == kind).count();
        count(Kind::Creature) == self.ledger.creatures
            && count(Kind::Character) == self.playing().count()
            && self.playing().all(|(_, client)| truth.contains_key(&client.character))
    }

    pub fn truth(&self) -> BTreeMap<EntityId, Record> {
        let all = self.live_shards().flat_map(|(_, shard)| shard.inspect());
        all.map(|it| Record::from(it.record.unwrap())).map(|record| (record.id, record)).collect()
    }

    pub fn private(&self, id: EntityId) -> Option<Private> {
        // Another shard may still have a frozen copy, if the answer to its offer was lost.
        let (_, owner) =
            self.live_shards().find(|(_, shard)| shard.live().any(|it| it.id == id))?;
        let json = owner.private_state(id)?;
        Some(serde_json::from_slice(json).unwrap())
    }

    /// P2: once things are still, each client holds exactly what is in its view.
    pub fn check_true(&mut self) {
        let hold = |sim: &mut Sim, time| {
            (0..sim.shards.len()).for_each(|shard| sim.shard_input(shard, Input::Hold(time)));
        };
        hold(self, ms(30_000));
        let end = self.now + ms(8000);
        self.run(ms(200));
        while let Some(untruth) = self.untruth() {
            assert!(self.now < end, "P2: at {:?}, {untruth}", self.now);
            self.run(ms(100));
        }
        hold(self, ms(0));
    }

    pub fn untruth(&self) -> Option<String> {
        let truth = self.truth();
        let [width, height] = self.world.geometry().region_size().map(|side| side as i32);
        let cell = |tile: Tile| (4 * tile.x / width, 4 * tile.y / height);
        self.playing().find_map(|(index, client)| {
            let Some(me) = truth.get(&client.character) else {
                return Some(format!("client {index} has no character"));
            };
            let (column, row) = cell(me.tile);
            let is_near = |(c, r): (i32, i32)| (c - column).abs() <= 1 && (r - row).abs() <= 1;
            let others = truth.values().filter(|it| it.id != me.id && is_near(cell(it.tile)));
            let real: BTreeSet<_> =
                others.map(|it| (it.id, it.tile, it.heading, it.amount, &it.state)).collect();
            let held = client.view.entities().iter();
            let held: BTreeSet<_> =
                held.map(|(&id, it)| (id, it.tile, it.heading, it.amount, &it.state)).collect();
            let (missing, ghosts): (Vec<_>, Vec<_>) =
                (real.difference(&held).collect(), held.difference(&real).collect());
            let own = client.view.player().unwrap();
            let is_true =
                real == held && own.tile == Some(me.tile) && own.details.state == me.state;
            (!is_true).then(|| {
                format!("client {index} is {own:?} of {me:?}, lacks {missing:?} and has {ghosts:?}")
            })
        })
    }

    /// P3, on all that a client is told: no refusal without cause, no step back, no flicker, no echo.
    pub fn check_event(&mut self, index: usize, event: &Event) {
        let (now, is_calm, client) = (self.now, self.ledger.is_calm, &mut self.clients[index]);
        let read = |json: &[u8]| serde_json::from_slice::<game::Event>(json).unwrap();
        match event {
            Event::Answered { number, refusal } => {
                let action = client.sent.remove(number).unwrap();
                let is_fair = refusal
                    .as_deref()
                    .is_none_or(|it| ["blocked", "occupied", "nothing", "conflict"].contains(&it));
                assert!(
                    is_fair || !is_calm,
                    "P3: at {now:?}, {action:?} was refused as {refusal:?}"
                );
                match action {
                    Action::Step(way) if refusal.is_none() => {
                        let step = |from| self.world.step(from, Direction::try_from(way).unwrap());
                        client.reckoned = client.reckoned.map(step).and_then(|step| match step {
                            Step::Walk(tile) => Some(tile),
                            _ => None,
                        });
                    }
                    Action::Game(json) => {
                        if let (game::Command::Say(tag), None) =
                            (serde_json::from_slice(&json).unwrap(), refusal)
                        {
                            self.ledger.said.insert((client.character, tag));
                        }
                    }
                    _ => {}
                }
            }
            Event::Position(tile)
                if is_calm && !self.ledger.may_vanish.contains(&client.character) =>
            {
                let reckoned = *client.reckoned.get_or_insert(*tile);
                assert_eq!(
                    reckoned, *tile,
                    "P3: at {now:?}, client {index} is not where its steps led"
                );
            }
            Event::Left { id, tile, how: Departure::Exited } if is_calm => {
                let (geometry, centre) = (self.world.geometry(), client.view.subregion());
                let is_walker = *id <= EntityId(self.ledger.creatures as u64)
                    || self.ledger.characters.contains(id);
                // Several steps that leave the view in one flush are told as an exit.
                let is_deep = tile.around(4).all(|it| {
                    centre.is_some_and(|centre| centre.touches(geometry.subregion_cell(it)))
                        && !self.world.teleports.contains_key(&pampa_world::Teleport::Onto(it))
                });
                let flickers = is_walker && is_deep && !self.ledger.may_vanish.contains(id);
                assert!(!flickers, "P3: at {now:?}, client {index} lost sight of {id} at {tile}");
            }
            Event::Passing { entity, payload } => {
                if let game::Event::Said(tag) = read(payload) {
                    let is_new = self.ledger.heard.insert((index, tag));
                    assert!(is_new || !is_calm, "P3: at {now:?}, client {index} heard {tag} twice");
                    let last = self.ledger.last_heard.insert((index, *entity), tag);
                    assert!(
                        last < Some(tag) || !is_calm,
                        "P3: client {index} heard {tag} after {last:?}"
                    );
                }
            }
            Event::Game(payload) => {
                if let game::Event::Promised(tag) = read(payload) {
                    self.ledger.promised.insert((client.character, tag));
                }
                if let game::Event::Dealt(tag) = read(payload) {
                    let is_new = self.ledger.dealt.insert((client.character, tag));
                    assert!(is_new, "P5: at {now:?}, client {index} was told of {tag} twice");
                }
            }
            _ => {}
        }
    }

    /// P3, at the end: each command ran once, each effect arrived once, and no feed missed anything.
    fn check_nothing_lost(&self) {
        let mut nudges = Vec::new();
        for &id in &self.ledger.characters {
            let Some(private) = self.private(id) else { return };
            assert!(private.said.is_sorted_by(|a, b| a < b), "P3: {id} said {:?}", private.said);
            let lost = self
                .ledger
                .said
                .iter()
                .find(|(who, tag)| *who == id && !private.said.contains(tag));
            assert_eq!(lost, None, "P3: a command was answered, but did not run");
            nudges.extend(private.nudges);
        }
        nudges.sort_unstable();
        assert!(nudges.is_sorted_by(|a, b| a < b), "P3: an effect arrived twice: {nudges:?}");
        let lost: Vec<_> =
            self.ledger.nudges_sent.iter().filter(|tag| !nudges.contains(tag)).collect();
        assert!(lost.is_empty(), "P3: effects were lost: {lost:?}");
        let at_gateways: u64 = self.live_gateways().map(|(_, it)| it.stats().replica.resyncs).sum();
        assert_eq!(at_gateways + self.total(|it| it.replica.resyncs), 0, "P3: resyncs");
        assert_eq!(self.faults.evictions, 0, "P3: a healthy shard was taken for dead");
    }

    /// P4, after every tick of every shard.
    pub fn check_single(&self) {
        let (mut regions, mut ids, mut tiles) = (Vec::new(), Vec::new(), Vec::new());
        for (_, shard) in self.live_shards() {
            regions.extend(shard.regions().map(|(region, _)| region));
            for record in shard.live() {
                ids.push(record.id);
                tiles.extend(record.solid.then_some(record.tile));
            }
        }
        assert_eq!(twice(regions), None, "P4: at {:?}, a region has two owners", self.now);
        assert_eq!(twice(ids), None, "P4: at {:?}, an entity has two live copies", self.now);
        assert_eq!(twice(tiles), None, "P4: at {:?}, a tile has two bodies", self.now);
    }

    /// P5: no item is lost or doubled, and each deal that a player was told of has happened, once.
    fn check_conserved(&mut self) {
        let census = self.runtime.block_on(self.store.census()).unwrap();
        assert_eq!(
            census.iter().map(|it| it.amount).sum::<u32>(),
            self.ledger.items,
            "P5: the total"
        );
        let lying: Vec<_> =
            census.iter().filter_map(|it| Some((it.id, it.tile?, it.amount))).collect();
        self.until(
            ms(2000),
            "P5: the ground and inventories to be as the database has them",
            |sim| {
                let ground = sim.truth().into_values().filter(|it| it.kind == Kind::Item);
                ground.map(|it| (it.id, it.tile, it.amount)).eq(lying.iter().copied())
                    && sim.playing().all(|(_, client)| {
                        let stored = census.iter().filter(|it| it.holder == Some(client.character));
                        let shown = client.view.player().unwrap().details.inventory.iter();
                        stored.map(|it| (it.id.0, it.amount)).eq(shown.map(|it| (it.id, it.amount)))
                    })
            },
        );
        for (_, client) in self.playing() {
            let dealt = self.private(client.character).unwrap().dealt;
            assert_eq!(twice(dealt.clone()), None, "P5: a deal was made twice");
            let mut told = self.ledger.dealt.iter().filter(|(who, _)| *who == client.character);
            assert_eq!(told.find(|(_, tag)| !dealt.contains(tag)), None, "P5: a deal was undone");
        }
    }

    /// P6: when everybody has gone, no table, timer or subscription is left.
    fn check_released(&mut self) {
        for client in 0..self.clients.len() {
            self.close(client);
        }
        self.until(ms(20_000), "P6: gateways to be empty", |sim| {
            sim.live_gateways().all(|(_, it)| it.is_empty())
        });
        self.until(ms(20_000), "P6: shards to be idle", |sim| {
            sim.live_shards().map(|(_, shard)| shard.stats()).all(|it| {
                let is_asleep = it.awake_subregions == 0;
                it.players == 0
                    && it.pending == 0
                    && (!is_asleep || it.replica.subscriptions + it.replica.entities == 0)
                    && (is_asleep || sim.keeps_creatures_awake)
            })
        });
        self.run(self.network.spike);
        let mut feeds = self
            .network
            .subscribers
            .iter()
            .filter(|(it, _)| !matches!(it, Subject::Ask(_) | Subject::Probe));
        let left =
            feeds.find(|(_, nodes)| !nodes.is_empty()).filter(|_| !self.keeps_creatures_awake);
        assert_eq!(left, None, "P6: a subscription is left");
    }
}

impl Sim {
    /// P7, for processes: a shard that cannot do its job soon has no region and no player, and says
    /// why. The world is served meanwhile. No other fault may be under way.
    pub fn check_served(
        &mut self,
        broken: usize,
        fault: impl FnOnce(std::time::Duration) -> Fault,
    ) {
        self.strike(broken, fault(ms(14_000)));
        self.until(ms(12_000), "P7: a broken shard to be empty and say why", |sim| {
            let shard = sim.shards[broken].shard.as_ref().expect("P7: a broken shard stays");
            (shard.stats().regions, shard.stats().players) == (0, 0)
                && matches!(shard.standing(), pampa_store::Standing::Unfit(_))
                && sim.is_served()
        });
    }

    /// P7, for hooks: each timer that a player was told of fires once, and its effect is never doubled.
    fn check_hooks(&mut self) {
        self.until(ms(15_000), "P7: every promise to be kept", |sim| {
            let mut present = sim
                .ledger
                .promised
                .iter()
                .filter(|(who, _)| sim.playing().any(|it| it.1.character == *who));
            present.all(|(who, tag)| sim.private(*who).is_some_and(|it| it.kept.contains(tag)))
        });
        let all: Vec<Private> =
            self.ledger.characters.iter().filter_map(|&id| self.private(id)).collect();
        let kept = all.iter().flat_map(|it| it.kept.clone()).collect();
        assert_eq!(twice(kept), None, "P7: a timer fired twice");
        assert_eq!(twice(all.into_iter().flat_map(|it| it.paid).collect()), None, "P7: paid twice");
        assert_eq!(self.total(|it| it.panics), 0, "P7: a hook found the world wrong");
    }
}

fn twice<T: Ord + Copy>(mut all: Vec<T>) -> Option<T> {
    all.sort_unstable();
    all.windows(2).find(|pair| pair[0] == pair[1]).map(|pair| pair[0])
}
