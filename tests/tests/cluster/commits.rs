//! The store's promises to shards, under PostgreSQL's real locks.

use bytes::Bytes;
use pampa_store::{
    Attempt, Commit, Directory, Heartbeat, Lane, Notice, Operation, Receipt, Store, StoreError,
    Verdict,
};
use pampa_tests::{PATIENCE, Postgres, Relay};
use pampa_world::{Destination, Durable, Item, ItemPlace, Row, Target};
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
        let to = Destination {
            place: ItemPlace::Held(self.creature.id),
            stacks: true,
            capacity: 1,
            container: None,
        };
        let (from, split) =
            (ItemPlace::Ground(RegionId(0), HEAP), EntityId(self.shard.0 << 32 | split));
        let changes = vec![Durable::Move { part, from, to, split, alteration: None }];
        Operation::Transact { row: self.creature.clone(), changes }
    }

    async fn run(&mut self, operation: Operation) -> Option<Receipt> {
        let commit = self.next(vec![operation]);
        send(&self.store, &commit).await.unwrap()
    }
}

/// As [`Store::commit`], but PostgreSQL waits for a test that a busy machine holds up.
async fn send(store: &Store, commit: &Commit) -> Result<Option<Receipt>, StoreError> {
    let mut attempt = Attempt::first(commit);
    attempt.limit = PATIENCE;
    store.attempt(commit, attempt).await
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
        let loaded = send(&store, &load).await.unwrap().unwrap();
        let creature = loaded.entities.into_values().next().unwrap().row;
        Owner { store: store.clone(), shard, number: 1, creature }
    };
    let (west, east) = (join(0).await, join(1).await);
    (postgres, west, east)
}

async fn coins_held(store: &Store) -> u32 {
    store
        .all_items()
        .await
        .unwrap()
        .iter()
        .filter(|it| it.holder.is_some())
        .map(|it| it.amount)
        .sum()
}

#[tokio::test]
async fn a_commit_that_is_sent_again_while_still_in_flight_happens_once() {
    let (_postgres, mut west, _) = two_owners().await;
    for coin in 1..=20 {
        let commit = west.next(vec![west.take_coin(coin)]);
        let (first, second) = tokio::join!(send(&west.store, &commit), send(&west.store, &commit));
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
        row.position.version.incarnation += 1;
    }
}

#[tokio::test]
async fn a_group_of_handoffs_gets_a_verdict_each_and_the_same_when_it_is_sent_again() {
    let (_postgres, mut west, mut east) = two_owners().await;
    west.run(west.take_coin(1)).await.unwrap();
    let mut row = Row { saved_state: Bytes::from_static(b"\0'\\,\"{"), ..west.creature.clone() };
    for _ in 0..20 {
        let mut stale = east.creature.clone();
        stale.position.version.incarnation += 1;
        let commit = east.next([stale, row.clone(), row.clone()].map(Operation::Take).into());
        let again = async || send(&east.store, &commit).await.unwrap().unwrap();
        let (first, second) = tokio::join!(again(), again());
        assert_eq!([&second, &again().await], [&first; 2]);
        assert_eq!(first.verdicts[0], Verdict::Stale);
        assert_eq!(first.verdicts.iter().filter(|&&it| it == Verdict::Done).count(), 1);
        assert_eq!(first.inventories[&row.id].items.len(), 1);
        row.position.version.incarnation += 1;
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
    let late = Row { saved_state: Bytes::from_static(b"late"), ..west.creature.clone() };
    assert_eq!(west.run(Operation::Save(vec![late.clone()])).await, None);
    assert_eq!(west.run(Operation::Take(late)).await, None);
    assert_eq!(west.run(west.take_coin(1)).await, None);

    let new_owner = east.run(claim).await.unwrap();
    assert_eq!(new_owner.regions, [(RegionId(0), Epoch(2))]);
    let restored = &new_owner.entities[&west.creature.id].row;
    assert_eq!((restored.position.version.incarnation, &restored.saved_state[..]), (2, &b""[..]));
    assert_eq!(coins_held(&east.store).await, 0);
}

#[tokio::test]
async fn a_commit_takes_at_most_three_round_trips_whatever_it_holds() {
    let (postgres, mut west, east) = two_owners().await;
    let (character, session) = character(&west.store, "Ana").await;
    let spawn = |number: u64| {
        let row = Row { id: EntityId(1 << 40 | number), ..west.creature.clone() };
        Durable::Spawn { row, kind: Kind::Creature, definition: 1, name: String::new() }
    };
    let mut mixed = vec![Operation::Enter { entity: character, session, last_seen: None }];
    let mut walker = east.creature.clone();
    for number in 1..=80 {
        // Text that would end a literal, or the statement, if it were written into SQL as it is.
        let text = format!("'); \\ $$ $1 ñ {number}");
        let record = Durable::SetRecord { name: text.clone(), value: text.clone(), version: 0 };
        let ban = Durable::Ban { name: "Ana".into(), until: u64::MAX, reason: text };
        let changes = vec![record, ban, spawn(number)];
        mixed.extend([
            west.take_coin(number),
            Operation::Transact { row: west.creature.clone(), changes },
            Operation::Take(walker.clone()),
            Operation::Save(vec![west.creature.clone()]),
            Operation::Reread(Notice::Inventory(west.creature.id)),
            Operation::Locate(Target::Name("ana".into())),
        ]);
        walker.position.version.incarnation += 1;
    }

    let relay = Relay::to(postgres.address).await;
    let url = Postgres::url_at(&[relay.address]) + "?sslmode=disable";
    // Any client spends one on logging in.
    const LOGIN: u64 = 1;
    let warm = Store::open(&url).unwrap();
    warm.check_writes().await.unwrap();
    let one = |number| vec![west.take_coin(number)];
    let cold = Store::open(&url).unwrap();
    for (store, login, operations) in
        [(&cold, LOGIN, mixed), (&warm, 0, one(81)), (&cold, 0, one(82))]
    {
        let commit = Commit { records_since: Some(0), ..west.next(operations) };
        let before = relay.round_trips();
        let receipt = send(store, &commit).await.unwrap().unwrap();
        let trips = relay.round_trips() - before - login;
        assert!((2..=3).contains(&trips), "{trips} for {} operations", commit.operations.len());
        assert_eq!(receipt.verdicts.len(), commit.operations.len());
        assert!(receipt.verdicts.iter().all(|it| matches!(it, Verdict::Done | Verdict::Found(_))));
        assert_eq!(receipt.records.len(), 80);
        assert!(receipt.records.iter().all(|it| it.name == it.value && it.name.starts_with("');")));
    }
    assert_eq!(coins_held(&west.store).await, 82);
}

#[tokio::test]
async fn a_rejected_expiry_is_given_up_and_costs_no_other_connection() {
    let (postgres, mut west, _) = two_owners().await;
    postgres
        .sql(
            "UPDATE items SET dropped = 1; CREATE TABLE audit (item BIGINT REFERENCES items);
              INSERT INTO audit VALUES (3)",
        )
        .await;
    let relay = Relay::to(postgres.address).await;
    let store = Store::open(&Postgres::url_at(&[relay.address])).unwrap();
    // Two at once, so that the pool has a connection to spare.
    tokio::try_join!(store.check_writes(), store.check_writes()).unwrap();

    let expire = Operation::Expire { item: EntityId(3), region: RegionId(0), version: 1 };
    let commit = west.next(vec![expire]);
    assert!(store.commit(&commit).await.unwrap_err().is_rejection());
    let without = Attempt::first(&commit).narrower(&commit).expect("the shard can go on");
    let before = relay.round_trips();
    assert_eq!(store.attempt(&commit, without).await.unwrap().unwrap().verdicts, [Verdict::Failed]);
    assert_eq!(relay.round_trips() - before, 2);
}

#[tokio::test]
async fn a_gift_of_regions_locks_its_entities_in_the_order_that_every_commit_does() {
    let (postgres, mut west, east) = two_owners().await;
    let mut rows = Vec::new();
    for name in ["Ana", "Bo"] {
        let (entity, session) = character(&west.store, name).await;
        let entered = west.run(Operation::Enter { entity, session, last_seen: None }).await;
        rows.push(entered.unwrap().entities[&entity].row.clone());
    }
    let (saved, unsaved) = (rows.remove(1), rows.remove(0));
    let lock = |row: &Row| format!("SELECT id FROM entities WHERE id = {} FOR UPDATE", row.id);
    let first = postgres.lock(&lock(&unsaved)).await;
    let second_if_free = lock(&saved) + " SKIP LOCKED";

    let give =
        Operation::Give { regions: vec![RegionId(0)], new_owner: east.shard, rows: vec![saved] };
    let (given, free) = tokio::join!(west.run(give), async {
        first.wait_for_waiter().await;
        let free = postgres.sql(&second_if_free).await;
        first.release().await;
        free
    });
    assert_eq!(given.unwrap().verdicts, [Verdict::Done]);
    assert_ne!(free, "", "whoever holds the first row would deadlock on the second");
}

#[tokio::test]
async fn a_gap_in_commit_numbers_is_noticed_and_no_lost_id_is_given_out_again() {
    let (postgres, west, east) = two_owners().await;
    let (store, lost) = (&west.store, east.shard);
    postgres
        .sql(&format!(
            "UPDATE lanes SET commits = 0; DELETE FROM shards WHERE id = {lost};
             UPDATE counters SET value = value - 1 WHERE name = 'shard'"
        ))
        .await;
    let commit = Commit { shard: west.shard, lane: Lane::Travel, number: 2, ..Commit::default() };
    let beat =
        Heartbeat { shard: west.shard, draining: false, report: None, records: 0, commits: 1 };
    let by_commit = store.commit(&commit).await.unwrap_err();
    let by_beat = store.heartbeat(&beat, &Directory::default()).await.unwrap_err();
    for error in [by_commit, by_beat] {
        assert!(matches!(error, StoreError::Rewound { stored: 0, confirmed: 1 }), "{error}");
    }
    store.start_over().await.unwrap();
    assert_eq!(store.commit(&commit).await.unwrap(), None);
    assert!(store.join_shard("", "").await.unwrap().unwrap() > lost);
}

/// A character in the western region, and its login.
async fn character(store: &Store, name: &str) -> (EntityId, u64) {
    let layout = World::flat(Geometry::default(), 2, 1).layout;
    let id = store.create_character(&layout, name, Tile::new(0, 5, 5)).await.unwrap();
    (id, store.log_in(id).await.unwrap().session)
}

/// Under and over the number of things that a commit locks one by one.
#[tokio::test]
async fn two_shards_that_fill_containers_at_once_overfill_none() {
    let (_postgres, mut west, mut east) = two_owners().await;
    for (round, counts) in [[1, 1], [150, 1], [150, 150]].repeat(5).into_iter().enumerate() {
        let fill = |owner: &Owner, count: u64| {
            let create = |number| {
                let name = format!("{round}/{number}");
                let id = EntityId(owner.shard.0 << 32 | (round as u64 + 1) << 16 | number);
                let place = ItemPlace::Held(EntityId::of_container(&name));
                let to = Destination { place, stacks: false, capacity: 1, container: Some(name) };
                Durable::Create { item: Item { id, ..Item::new(1, 1) }, expires_ms: 0, to }
            };
            Operation::Transact {
                row: owner.creature.clone(),
                changes: (0..count).map(create).collect(),
            }
        };
        let (first, second) = (fill(&west, counts[0]), fill(&east, counts[1]));
        let receipts = tokio::join!(west.run(first), east.run(second));
        let verdicts = [receipts.0, receipts.1].map(|it| it.unwrap().verdicts[0]);
        assert!(
            verdicts.contains(&Verdict::Done) && verdicts.contains(&Verdict::Full),
            "{verdicts:?}"
        );
    }
}

#[tokio::test]
async fn a_webhook_past_the_limit_is_refused() {
    let (postgres, mut west, _) = two_owners().await;
    postgres
        .sql("INSERT INTO webhooks (id, body, due) SELECT generate_series(1, 99999), '', 0")
        .await;
    for (id, verdict) in [(1, Verdict::Done), (2, Verdict::Full)] {
        let changes = vec![Durable::Webhook { id: EntityId(1 << 32 | id), body: "{}".into() }];
        let receipt = west.run(Operation::Transact { row: west.creature.clone(), changes }).await;
        assert_eq!(receipt.unwrap().verdicts, [verdict]);
    }
}

#[tokio::test]
async fn an_actor_or_an_instance_past_the_limit_is_refused() {
    let (postgres, mut west, _) = two_owners().await;
    postgres
        .sql(
            "INSERT INTO instances SELECT generate_series(1, 10000), 0, 0, 0, 0, 0, 0;
         INSERT INTO entities (id, kind, name, region, plane, x, y)
         SELECT n, 3, n::text, 0, 0, 0, 0 FROM generate_series(100001, 200000) n",
        )
        .await;
    let row = Row { id: EntityId(1 << 40), ..west.creature.clone() };
    let actor = Durable::Spawn { row, kind: Kind::Fixture, definition: 0, name: "guild".into() };
    let (anchor, empty_for) = (RegionId(0), std::time::Duration::from_secs(5));
    let instance = pampa_world::Instance {
        plane: 1 << 30,
        anchor,
        exit: HEAP,
        exit_region: anchor,
        empty_for,
    };
    for change in [actor, Durable::Open { instance, placements: Vec::new() }] {
        let receipt = west
            .run(Operation::Transact { row: west.creature.clone(), changes: vec![change] })
            .await;
        assert_eq!(receipt.unwrap().verdicts, [Verdict::Full]);
    }
}
