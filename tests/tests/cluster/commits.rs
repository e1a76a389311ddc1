//! The store's promises to shards, under PostgreSQL's real locks.

use bytes::Bytes;
use pampa_store::{
    Commit, Destination, Durable, Item, Operation, Receipt, Row, Site, Store, Target, Verdict,
};
use pampa_tests::Postgres;
use pampa_world::{EntityId, Epoch, Geometry, Kind, Placement, RegionId, ShardId, Tile, World};

const HEAP: Tile = Tile::new(0, 81, 5);
const COINS: u32 = 100;

/// A shard that has loaded one region, with the one creature in it.
struct Owner {
    store: Store,
    shard: ShardId,
    number: u64,
    creature: Row,
}

impl Owner {
    fn next(&mut self, operations: Vec<Operation>) -> Commit {
        self.number += 1;
        Commit { shard: self.shard, number: self.number, operations, ..Commit::default() }
    }

    fn take_coin(&self, split: u64) -> Operation {
        let part = Item { id: EntityId(3), definition: 1, amount: 1, state: String::new() };
        let to = Destination { site: Site::Held(self.creature.id), stacks: true, capacity: 1 };
        let (from, split) = (Site::Ground(RegionId(0), HEAP), EntityId(self.shard.0 << 32 | split));
        let changes = vec![Durable::Move { part, from, to, split }];
        Operation::Transact { row: self.creature.clone(), changes }
    }

    async fn run(&mut self, operation: Operation) -> Option<Receipt> {
        let commit = self.next(vec![operation]);
        self.store.commit(&commit).await.unwrap()
    }
}

async fn two_owners() -> (Postgres, Owner, Owner) {
    let postgres = Postgres::start().await;
    let store = Store::open(&postgres.url()).unwrap();
    store.migrate().await.unwrap();
    let place =
        |kind, amount, x| Placement { kind, definition: 1, amount, tile: Tile { x, ..HEAP } };
    let all =
        [place(Kind::Creature, 0, 80), place(Kind::Creature, 0, 82), place(Kind::Item, COINS, 81)];
    store.populate(&World::flat(Geometry::default(), 2, 1).layout, &all).await.unwrap();
    let join = async |region| {
        let shard = store.join_shard("", "").await.unwrap().unwrap();
        let operations = vec![Operation::Load(vec![(RegionId(region), Epoch(0))])];
        let load = Commit { shard, number: 1, operations, ..Commit::default() };
        let loaded = store.commit(&load).await.unwrap().unwrap();
        let creature = loaded.entities.into_values().next().unwrap().row;
        Owner { store: store.clone(), shard, number: 1, creature }
    };
    let (west, east) = (join(0).await, join(1).await);
    (postgres, west, east)
}

async fn coins_held(store: &Store) -> u32 {
    store.census().await.unwrap().iter().filter(|it| it.holder.is_some()).map(|it| it.amount).sum()
}

#[tokio::test]
async fn a_commit_that_is_sent_again_while_still_in_flight_happens_once() {
    let (_postgres, mut west, _) = two_owners().await;
    for coin in 1..=20 {
        let commit = west.next(vec![west.take_coin(coin)]);
        let (first, second) = tokio::join!(west.store.commit(&commit), west.store.commit(&commit));
        assert_eq!(first.unwrap(), second.unwrap());
    }
    assert_eq!(coins_held(&west.store).await, 20);
}

#[tokio::test]
async fn two_shards_that_race_for_one_stack_share_it_exactly() {
    let (_postgres, mut west, mut east) = two_owners().await;
    let grab_all = async |owner: &mut Owner| {
        let mut got = 0;
        while owner.run(owner.take_coin(got + 1)).await.unwrap().verdicts == [Verdict::Done] {
            got += 1;
        }
        got
    };
    let (by_west, by_east) = tokio::join!(grab_all(&mut west), grab_all(&mut east));
    assert_eq!(by_west + by_east, u64::from(COINS));
    assert_eq!(coins_held(&west.store).await, COINS);
}

#[tokio::test]
async fn of_a_handoff_and_the_write_that_settles_its_doubt_exactly_one_wins() {
    let (_postgres, mut west, mut east) = two_owners().await;
    let mut row = west.creature.clone();
    for _ in 0..20 {
        let take = || Operation::Take(row.clone());
        let (kept, taken) = tokio::join!(west.run(take()), east.run(take()));
        let verdicts = [kept, taken].map(|receipt| receipt.unwrap().verdicts[0]);
        assert!(verdicts.contains(&Verdict::Done) && verdicts.contains(&Verdict::Stale));
        row.spot.version.incarnation += 1;
    }
}

#[tokio::test]
async fn a_group_of_handoffs_gets_a_verdict_each_and_the_same_when_it_is_sent_again() {
    let (_postgres, mut west, mut east) = two_owners().await;
    west.run(west.take_coin(1)).await.unwrap();
    let mut row = Row { carried: Bytes::from_static(b"\0'\\,\"{"), ..west.creature.clone() };
    for _ in 0..20 {
        let mut stale = east.creature.clone();
        stale.spot.version.incarnation += 1;
        let commit = east.next([stale, row.clone(), row.clone()].map(Operation::Take).into());
        let send = async || east.store.commit(&commit).await.unwrap().unwrap();
        let (first, second) = tokio::join!(send(), send());
        assert_eq!([&second, &send().await], [&first; 2]);
        assert_eq!(first.verdicts[0], Verdict::Stale);
        assert_eq!(first.verdicts.iter().filter(|&&it| it == Verdict::Done).count(), 1);
        assert_eq!(first.inventories[&row.id].len(), 1);
        row.spot.version.incarnation += 1;
    }
    let found = east.run(Operation::Locate(Target::Id(row.id))).await.unwrap();
    assert_eq!(found.entities[&row.id].row, row);
}

#[tokio::test]
async fn a_region_cannot_be_taken_under_a_lease_and_nothing_is_written_after_it() {
    let (_postgres, mut west, mut east) = two_owners().await;
    let claim = Operation::Load(vec![(RegionId(0), Epoch(1))]);
    assert_eq!(east.run(claim.clone()).await.unwrap().regions, []);

    assert!(east.store.end_lease(west.shard, Some(0)).await.unwrap());
    let late = Row { carried: Bytes::from_static(b"late"), ..west.creature.clone() };
    assert_eq!(west.run(Operation::Save(vec![late.clone()])).await, None);
    assert_eq!(west.run(Operation::Take(late)).await, None);
    assert_eq!(west.run(west.take_coin(1)).await, None);

    let heir = east.run(claim).await.unwrap();
    assert_eq!(heir.regions, [(RegionId(0), Epoch(2))]);
    let restored = &heir.entities[&west.creature.id].row;
    assert_eq!((restored.spot.version.incarnation, &restored.carried[..]), (2, &b""[..]));
    assert_eq!(coins_held(&east.store).await, 0);
}
