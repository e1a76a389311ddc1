//! Random worlds, with feeds out of order and lossy, against views worked out by brute force.

use std::{collections::BTreeMap, time::Duration};

use pampa_gateway::ConnectionId;
use pampa_proto::shard::{Left, to_gateway::Message};
use pampa_world::{DIRECTIONS, EntityId, Kind, Tile};
use proptest::{
    collection::vec,
    prelude::*,
    sample::select,
    test_runner::{Config, RngSeed},
};

use crate::rig::{A, Rig, tile};

/// Ids up to this are players.
const PLAYERS: u64 = 5;

#[derive(Clone, Debug)]
enum Happening {
    /// Appears if absent, and else teleports.
    Put(u64, Tile),
    Step(u64, usize),
    Change(u64, u32),
    Say(u64),
    Remove(u64),
    Behind(u64),
    CaughtUp(u64),
    Deliver(usize),
    Lose(usize),
    Flush,
    Pass(u64),
}

fn happening() -> impl Strategy<Value = Happening> {
    // Beside the edges of subregions and regions, where a step changes who sees what.
    let near = |edges: [i32; 4]| (0..4_usize, -1..1).prop_map(move |(edge, by)| edges[edge] + by);
    let place = (near([41, 62, 82, 103]), near([43, 65, 86, 108])).prop_map(|(x, y)| tile(x, y));
    let id = || 1..=12_u64;
    prop_oneof![
        4 => (id(), place).prop_map(|(id, tile)| Happening::Put(id, tile)),
        8 => (id(), 0..4_usize).prop_map(|(id, way)| Happening::Step(id, way)),
        2 => (id(), 0..3_u32).prop_map(|(id, amount)| Happening::Change(id, amount)),
        2 => id().prop_map(Happening::Say),
        1 => id().prop_map(Happening::Remove),
        1 => id().prop_map(Happening::Behind),
        2 => id().prop_map(Happening::CaughtUp),
        10 => any::<usize>().prop_map(Happening::Deliver),
        1 => any::<usize>().prop_map(Happening::Lose),
        6 => Just(Happening::Flush),
        4 => (1..30_u64).prop_map(Happening::Pass),
        3 => (1..1500_u64).prop_map(Happening::Pass),
    ]
}

fn apply(rig: &mut Rig, happening: Happening) {
    let exists = |id| rig.truth.entities.contains_key(&EntityId(id));
    let feeds = Vec::from_iter(rig.truth.in_flight.keys().copied());
    match happening {
        Happening::Put(id, tile) if exists(id) => rig.put(id, tile, DIRECTIONS[0]),
        Happening::Put(id, tile) if id <= PLAYERS => rig.arrive(id, tile),
        Happening::Put(id, tile) => rig.truth.spawn(id, Kind::Creature, tile),
        Happening::Step(id, way) if exists(id) => rig.step(id, DIRECTIONS[way]),
        Happening::Change(id, amount) if exists(id) => rig.truth.change(id, |info| {
            (info.amount, info.state) = (amount, vec![7; amount as usize * 100].into());
        }),
        Happening::Say(id) if exists(id) => rig.truth.say(id, "hello"),
        Happening::Remove(id) if exists(id) => {
            rig.truth.remove(id);
            rig.gateway.handle_close(rig.now, ConnectionId(id));
            rig.tell(A, id, Message::Left(Left::default()));
            rig.seats.remove(&id);
        }
        Happening::Behind(id) => rig.gateway.handle_behind(ConnectionId(id)),
        Happening::CaughtUp(id) => rig.gateway.handle_caught_up(ConnectionId(id)),
        Happening::Deliver(pick) if !feeds.is_empty() => {
            // A few feeds at a time, so that views fill while others lag.
            feeds.iter().skip(pick % feeds.len()).take(6).for_each(|&feed| rig.deliver(feed));
        }
        Happening::Lose(pick) if !feeds.is_empty() => {
            rig.truth.in_flight.remove(&feeds[pick % feeds.len()]);
        }
        Happening::Flush => rig.flush(),
        Happening::Pass(millis) => {
            rig.now += Duration::from_millis(millis);
            rig.gateway.handle_timeout(rig.now);
        }
        _ => {}
    }
    rig.answer_asks();
}

proptest! {
    #![proptest_config(Config { cases: 900, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn views_are_well_formed_throughout_and_true_in_the_end(
        story in vec(happening(), 50..300),
        // With the last, a log holds many flushes before its slot comes.
        interval in select([0, 90, 900].map(Duration::from_millis).to_vec()),
    ) {
        let mut rig = Rig::new();
        rig.gateway.set_least_interval(interval);
        story.into_iter().for_each(|happening| apply(&mut rig, happening));
        (1..=PLAYERS).for_each(|id| rig.gateway.handle_caught_up(ConnectionId(id)));
        rig.wait(4000);

        let geometry = rig.layout.geometry();
        for (&id, seat) in &rig.seats {
            let own = &rig.truth.entities[&EntityId(id)];
            let centre = geometry.subregion_cell(own.tile);
            let expected: BTreeMap<_, _> = (rig.truth.entities.values())
                .filter(|other| other.id != own.id && centre.touches(geometry.subregion_cell(other.tile)))
                .map(|r| (r.id, (r.kind, r.tile, r.heading, r.amount, &r.state)))
                .collect();
            let held: BTreeMap<_, _> = (seat.view.entities().iter())
                .map(|(&id, e)| (id, (e.kind, e.tile, e.heading, e.amount, &e.state)))
                .collect();
            prop_assert_eq!(held, expected);
            prop_assert_eq!((seat.view.tile(), seat.view.subregion()), (Some(own.tile), Some(centre)));
        }
        rig.finish();
    }
}
