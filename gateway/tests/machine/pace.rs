//! How the flush interval follows the load.

use std::time::Duration;

use pampa_world::Direction;

use crate::rig::{Rig, tile};

fn walkers(count: u64) -> Rig {
    let mut rig = Rig::new();
    (1..=count).for_each(|id| rig.arrive(id, tile(id as i32 % 160, 1 + id as i32 / 160 * 40)));
    rig.settle();
    rig
}

fn interval(rig: &Rig) -> u128 {
    rig.gateway.stats().flush_interval.as_millis()
}

#[test]
fn few_players_are_served_at_once_and_many_together() {
    assert_eq!([10, 100, 400].map(|count| interval(&walkers(count))), [0, 10, 60]);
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
