//! How the interval between writes follows the load, and how the writes are spread over it.

use std::time::Duration;

use pampa_world::{Direction, Kind};

use crate::rig::{Rig, tile};

fn walkers(count: u64) -> Rig {
    let mut rig = Rig::new();
    (1..=count).for_each(|id| rig.arrive(id, tile(id as i32 % 160, 1 + id as i32 / 160 * 40)));
    rig.settle();
    rig
}

fn interval(rig: &Rig) -> u128 {
    rig.gateway.stats().write_interval.as_millis()
}

#[test]
fn few_players_are_served_at_once_and_many_together() {
    assert_eq!([10, 100, 400].map(|count| interval(&walkers(count))), [0, 8, 63]);
}

#[test]
fn overload_lengthens_the_interval_and_calm_restores_it() {
    let mut rig = walkers(400);
    (0..20).for_each(|_| rig.gateway.handle_lag(Duration::from_millis(100)));
    rig.flush();
    assert!((150..=250).contains(&interval(&rig)), "{}", interval(&rig));

    rig.wait(3000);
    rig.put(1, tile(1, 1), Direction::East);
    assert!(rig.gateway.next_flush().unwrap() <= rig.now);
    rig.flush();
    assert_eq!(interval(&rig), 0);
    rig.finish();
}

#[test]
fn each_subregion_of_a_view_is_written_to_in_a_round_of_its_own_even_after_a_stall() {
    let mut rig = Rig::new();
    rig.truth.spawn(100, Kind::Creature, tile(30, 30));
    (0..9).for_each(|n| rig.enter(n as u64 + 1, tile(10 + n % 3 * 21, 10 + n / 3 * 22)));
    rig.gateway.set_least_interval(Duration::from_millis(90));
    rig.flush();
    let writes_after = |rig: &mut Rig, millis, way| {
        rig.now += Duration::from_millis(millis);
        rig.step(100, way);
        rig.settle();
        let seats = rig.seats.values_mut();
        seats.map(|seat| std::mem::take(&mut seat.writes)).collect::<Vec<_>>()
    };
    assert_eq!(writes_after(&mut rig, 500, Direction::East), [1; 9]);

    let mut totals = [0; 9];
    for way in [Direction::West, Direction::East].into_iter().cycle().take(9) {
        let writes = writes_after(&mut rig, 10, way);
        assert_eq!(writes.iter().sum::<usize>(), 1);
        totals.iter_mut().zip(writes).for_each(|(total, writes)| *total += writes);
    }
    assert_eq!(totals, [1; 9]);
    rig.finish();
}

#[test]
fn under_load_shards_get_a_full_batch_in_the_second_round_and_a_thin_one_in_the_third() {
    let mut rig = walkers(400);
    let mut rounds_until_sent = |players| {
        (1..=players).for_each(|id| rig.command(id));
        (1..).find(|_| {
            rig.now += Duration::from_millis(7);
            !rig.sent().is_empty()
        })
    };
    rounds_until_sent(1);
    assert_eq!([400, 10, 400].map(rounds_until_sent), [Some(2), Some(3), Some(2)]);
}

#[test]
fn a_change_waits_for_the_last_slot_of_its_interval() {
    let mut rig = Rig::new();
    rig.truth.spawn(100, Kind::Creature, tile(30, 30));
    rig.enter(1, tile(31, 31));
    rig.gateway.set_least_interval(Duration::from_millis(90));
    rig.flush();
    for idle_rounds in [0, 1, 4] {
        let round = |rig: &mut Rig| {
            rig.now += Duration::from_millis(10);
            rig.settle();
            rig.flush();
            std::mem::take(&mut rig.seats.get_mut(&1).unwrap().writes)
        };
        (0..=idle_rounds).for_each(|_| _ = round(&mut rig));
        rig.step(100, Direction::North);
        assert_eq!((1..20).find(|_| round(&mut rig) > 0), Some(9));
    }
}
