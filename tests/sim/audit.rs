//! The checkers that run at the end, when nothing fails any more.

use std::{
    collections::{BTreeMap, BTreeSet},
    time::Duration,
};

use pampa_client::Entity;
use pampa_feed::Subject;
use pampa_shard::Input;
use pampa_store::Standing;
use pampa_testkit::driver::{Client, Fault};
use pampa_world::{EntityId, EntityInfo, Kind, Tile};

use crate::{
    checks::Check,
    game::{COIN, Command, Private},
    model_audit,
    sim::{Sim, ms},
};

/// Every character's state.
pub type States = BTreeMap<EntityId, Private>;

/// Ends a run. Faults stop, everything must converge, and all must then be released.
pub fn finish(mut sim: Sim) -> Sim {
    end_faults(&mut sim);
    if sim.uses_the_model {
        model_audit::check_one_character(&mut sim);
    }
    log_everyone_in(&mut sim);
    let states = check_timers(&mut sim);
    check_commands(&mut sim, &states);
    check_effects(&mut sim);
    check_records(&mut sim, &states);
    if sim.uses_the_model {
        model_audit::check(&mut sim, &states);
    }
    check_spawns(&mut sim, &states);
    check_views(&mut sim);
    check_items(&mut sim, &states);
    check_counters(&mut sim);
    check_released(&mut sim);
    if sim.uses_the_model {
        model_audit::check_instances_close(&mut sim);
    }
    sim
}

pub fn end_faults(sim: &mut Sim) {
    (sim.bus.loss, sim.network.peer_loss, sim.database.receipt_loss) = (0.0, 0.0, 0.0);
    sim.network.traps.set = None;
    sim.until(ms(60_000), "faults to end", |sim| !sim.network.has_faults());
}

/// Only a character in the world shows its state, so the checkers need them all there.
fn log_everyone_in(sim: &mut Sim) {
    sim.eventually(Check::Served, ms(30_000), |sim| {
        for id in sim.characters.clone() {
            if !sim.clients.iter().rfind(|it| it.character == id).is_some_and(Client::is_playing) {
                let (gateway, _) = sim.live_gateways().next().expect("a gateway");
                sim.connect(id, gateway, "");
            }
        }
        (!sim.is_served()).then(|| "a region, login or command is not served".into())
    });
    sim.eventually(Check::OneConnection, ms(30_000), |sim| {
        let connected = sim.clients.iter().filter(|it| it.is_open && it.view.player().is_some());
        let mut ids = Vec::from_iter(connected.map(|it| it.character));
        ids.sort();
        (ids != sim.characters).then(|| format!("{ids:?} are connected, of {:?}", sim.characters))
    });
}

/// Waits until `find_fault` finds none in the characters' states, and returns them.
#[track_caller]
pub fn wait_for_states(
    sim: &mut Sim,
    check: Check,
    mut find_fault: impl FnMut(&mut Sim, &States) -> Option<String>,
) -> States {
    let mut states = States::new();
    sim.eventually(check, ms(15_000), |sim| {
        states = sim.characters.iter().filter_map(|&id| Some((id, sim.private(id)?))).collect();
        let absent = sim.characters.iter().find(|id| !states.contains_key(id));
        absent.map(|id| format!("{id} is not in the world")).or_else(|| find_fault(sim, &states))
    });
    states
}

fn check_timers(sim: &mut Sim) -> States {
    wait_for_states(sim, Check::TimerOnce, |_, states| {
        let wrong = states.values().find(|it| sorted(&it.kept) != it.promised);
        wrong.map(|it| format!("timers {:?} were set, and {:?} fired", it.promised, it.kept))
    })
}

/// A command ran at most once, and in order. What its player was told of it is true.
fn check_commands(sim: &mut Sim, states: &States) {
    let (is_calm, observer) = (sim.is_calm, &mut sim.observer);
    for (id, state) in states {
        for (check, tags) in
            [(Check::CommandOnce, &state.said), (Check::CommitOnce, &state.committed)]
        {
            let failure = || format!("{id} ran {tags:?}");
            observer.checks.that(check, tags.is_sorted_by(|a, b| a < b), failure);
        }
    }
    for (id, command, was_accepted) in &observer.answered {
        let failure = || format!("{command:?} of {id} was accepted: {was_accepted}, but is not so");
        if let Some(tag) = command.durable_tag() {
            let is_true = states[id].committed.contains(&tag) == *was_accepted;
            observer.checks.that(Check::CommitOnce, is_true, failure);
        } else if let (Command::Say(tag), true) = (command, is_calm) {
            let is_true = states[id].said.contains(tag) == *was_accepted;
            observer.checks.that(Check::CommandOnce, is_true, failure);
        }
    }
    for (id, tag) in &observer.committed {
        let failure = || format!("{id} was told of {tag}, which is undone");
        observer.checks.that(Check::CommitOnce, states[id].committed.contains(tag), failure);
    }
}

/// No effect arrives twice. With nothing failing, each reaches its target or comes back.
fn check_effects(sim: &mut Sim) {
    // One that finds neither its target nor its sender in the world has nowhere to go.
    let is_owed = |id| sim.is_calm && !sim.observer.may_vanish.contains(id);
    let owed = Vec::from_iter(sim.observer.answered.iter().filter_map(|answer| match answer {
        (id, Command::Nudge(tag, _) | Command::Promise(tag, ..), true) if is_owed(id) => Some(*tag),
        _ => None,
    }));
    let arrived =
        |states: &States| sorted(states.values().flat_map(|it| it.nudges.iter().chain(&it.paid)));
    let states = wait_for_states(sim, Check::EffectOnce, |_, states| {
        let arrived = arrived(states);
        owed.iter().find(|tag| !arrived.contains(tag)).map(|tag| format!("{tag} was lost"))
    });
    sim.observer.checks.none_twice(Check::EffectOnce, &mut arrived(&states));
}

/// Every character reads a guest book that holds each signature once.
fn check_records(sim: &mut Sim, states: &States) {
    let signed = sorted(states.values().flat_map(|it| &it.signed));
    wait_for_states(sim, Check::RecordOnce, |sim, states| {
        let mut fault = None;
        for (client, id) in Vec::from_iter(playing(sim).map(|(i, it)| (i, it.character))) {
            let (book, is_idle) = (&states[&id].book, sim.clients[client].view.pending() == 0);
            if book.as_ref().is_none_or(|book| sorted(book) != signed) {
                fault = Some(format!("{id} reads {book:?}, but {signed:?} have signed"));
                is_idle.then(|| sim.command(client, Command::ReadBook));
            }
        }
        fault
    });
}

/// The world holds just the bodies that were placed or spawned. The dead have come back.
fn check_spawns(sim: &mut Sim, states: &States) {
    let placed = sim.placed.iter().filter(|(_, it)| it.kind != Kind::Item).map(|(id, _)| id);
    let spawned = states.values().flat_map(|it| &it.spawned);
    let wanted = sorted(placed.chain(&sim.characters).chain(spawned));
    sim.eventually(Check::SpawnOnce, ms(30_000), |sim| {
        let is_body = |it: &EntityInfo| matches!(it.kind, Kind::Character | Kind::Creature);
        // An instance has creatures of its own.
        let is_copy = |it: &EntityInfo| !wanted.contains(&it.id) && it.tile.is_in_instance();
        let bodies = sim.entities().into_values().filter(|it| is_body(it) && !is_copy(it));
        let found = Vec::from_iter(bodies.map(|it| it.id));
        (found != wanted).then(|| format!("the world holds {found:?}, and not {wanted:?}"))
    });
}

fn check_views(sim: &mut Sim) {
    let hold = |sim: &mut Sim, time| {
        (0..sim.shards.len()).for_each(|shard| sim.give(shard, Input::Hold(time)));
    };
    hold(sim, ms(30_000));
    sim.run(ms(200));
    sim.eventually(Check::TrueView, ms(8000), |sim| untrue_view(sim));
    hold(sim, ms(0));
}

/// Compares each view with the shards' entities by brute force, with none of the product's geometry.
pub fn untrue_view(sim: &Sim) -> Option<String> {
    let entities = sim.entities();
    let [width, height] = sim.world.geometry().region_size().map(|side| side as i32);
    let is_near = |a: Tile, b: Tile| {
        a.plane == b.plane
            && (4 * a.x / width).abs_diff(4 * b.x / width) <= 1
            && (4 * a.y / height).abs_diff(4 * b.y / height) <= 1
    };
    playing(sim).find_map(|(index, client)| {
        let Some(me) = entities.get(&client.character) else {
            return Some(format!("client {index} has no character"));
        };
        let sight = sim.private(me.id).map_or_else(Vec::new, |it| it.model.sight);
        let is_visible = |it: &EntityInfo| !it.is_actor() && sees(&sight, it);
        let others = entities
            .values()
            .filter(|it| it.id != me.id && is_near(it.tile, me.tile) && is_visible(it));
        let real = BTreeMap::from_iter(others.map(|it| (it.id, as_seen(it))));
        // A client is told the plane that its instance is a copy of.
        let placed =
            |tile: Tile| Tile { plane: client.view.instance().unwrap_or(tile.plane), ..tile };
        let held = client.view.entities().iter();
        let held = BTreeMap::from_iter(
            held.map(|(&id, it)| (id, Entity { tile: placed(it.tile), ..it.clone() })),
        );
        let own = client.view.player().unwrap();
        let is_true = real == held
            && own.tile.map(placed) == Some(me.tile)
            && own.details.state == me.state
            && own.details.step_ms == me.step_ms;
        (!is_true).then(|| {
            let missing = Vec::from_iter(real.iter().filter(|(id, it)| held.get(id) != Some(it)));
            let extra = Vec::from_iter(held.iter().filter(|(id, it)| real.get(id) != Some(it)));
            format!("client {index} is {own:?} of {me:?}, lacks {missing:?} and has {extra:?}")
        })
    })
}

/// It does not use `Tags::sees`, as that is what is being checked.
pub fn sees(sight: &[String], other: &EntityInfo) -> bool {
    other.seen_by.is_empty() || sight.iter().any(|tag| other.seen_by.contains(tag))
}

fn as_seen(info: &EntityInfo) -> Entity {
    let EntityInfo {
        kind,
        tile,
        heading,
        definition,
        amount,
        solid,
        step_ms,
        live_tile,
        expires_ms,
        ..
    } = *info;
    let (name, state, hidden) = ((*info.name).into(), info.state.clone(), !info.seen_by.is_empty());
    Entity {
        kind,
        tile,
        heading,
        name,
        definition,
        amount,
        solid,
        state,
        step_ms,
        hidden,
        live_tile,
        expires_ms,
    }
}

/// No item is lost or doubled, and the ground and inventories are as the database has them.
///
/// Only coins are counted. All other items must have expired.
fn check_items(sim: &mut Sim, states: &States) {
    // What lies in an instance goes with it, at any moment.
    let lasts = |tile: Option<Tile>| tile.is_none_or(|it| !it.is_in_instance());
    let mut census = sim.database.ask(async |store| store.all_items().await);
    census.retain(|it| it.definition == COIN && lasts(it.tile));
    let imported = states.values().map(|it| it.model.imported);
    let placed: i64 = sim.placed.values().map(|it| i64::from(it.amount)).chain(imported).sum();
    let stored: i64 = census.iter().map(|it| i64::from(it.amount)).sum();
    let failure = || format!("{placed} were placed, and {stored} are stored");
    sim.observer.checks.that(Check::ItemTotal, stored == placed, failure);

    census.retain(|it| it.holder.is_none_or(|holder| !holder.is_container()));
    let stored =
        BTreeSet::from_iter(census.iter().map(|it| (it.id, it.amount, it.tile, it.holder)));
    sim.eventually(Check::ItemsShown, ms(2000), |sim| {
        let ground =
            sim.entities().into_values().filter(|it| it.kind == Kind::Item && lasts(Some(it.tile)));
        let mut shown =
            BTreeSet::from_iter(ground.map(|it| (it.id, it.amount, Some(it.tile), None)));
        for (_, client) in playing(sim) {
            let held = client.view.player().unwrap().details.inventory.iter();
            shown.extend(held.map(|it| (EntityId(it.id), it.amount, None, Some(client.character))));
        }
        let wrong = Vec::from_iter(shown.symmetric_difference(&stored));
        (!wrong.is_empty()).then(|| format!("shown or stored, but not both: {wrong:?}"))
    });
}

fn check_counters(sim: &mut Sim) {
    let (panics, database) = (sim.total(|it| it.panics), sim.database.stats);
    let at_gateways: u64 = sim.gateways.iter().map(|it| it.stats().replica.resyncs).sum();
    let resyncs = at_gateways + sim.total(|it| it.replica.resyncs);
    let (is_calm, checks) = (sim.is_calm, &mut sim.observer.checks);
    checks.that(Check::NoPanic, panics == 0, || "a hook found the world wrong".into());
    if database.stale_commits > 0 {
        checks.that(Check::Fenced, database.stale_receipts == 0, || format!("{database:?}"));
    }
    if is_calm {
        let failure = || format!("{resyncs} resyncs and {} takeovers", database.evictions);
        checks.that(Check::Undisturbed, resyncs + database.evictions == 0, failure);
    }
}

/// When everybody has gone, no table, timer or subscription is left.
fn check_released(sim: &mut Sim) {
    (0..sim.clients.len()).for_each(|client| sim.close(client));
    sim.eventually(Check::Released, ms(20_000), |sim| {
        let gateway = sim.live_gateways().find(|(_, it)| !it.is_empty());
        let shard = sim.live_shards().map(|(_, shard)| shard.stats()).find(|it| {
            let is_following = it.replica.subscriptions + it.replica.entities > 0;
            let is_awake = it.awake_subregions > 0;
            it.players + it.pending > 0
                || if is_awake { sim.creatures_sleep() } else { is_following }
        });
        let frozen = sim.live_shards().find(|(_, it)| it.frozen() > 0);
        let subscription = sim.bus.subscriptions().iter().find(|(subject, _)| {
            sim.creatures_sleep()
                && !matches!(subject, Subject::Ask(_) | Subject::Probe | Subject::Online)
        });
        (gateway.map(|(_, it)| format!("a gateway still has {:?}", it.stats())))
            .or(shard.map(|it| format!("a shard still has {it:?}")))
            .or(frozen.map(|(index, _)| format!("shard {index} still has a frozen entity")))
            .or(subscription.map(|it| format!("{it:?} is still subscribed")))
    });
}

/// A shard that cannot do its job soon has no region and no player, and says why. The world is
/// served meanwhile. No other fault may be under way.
pub fn check_unfit(sim: &mut Sim, broken: usize, fault: impl FnOnce(Duration) -> Fault) {
    sim.strike(broken, fault(ms(14_000)));
    sim.eventually(Check::UnfitShard, ms(12_000), |sim| {
        let node = &sim.shards[broken];
        let (stats, standing) = (node.shard.stats(), node.shard.standing());
        let is_empty = node.is_running && stats.regions + stats.players == 0;
        let is_done = is_empty && matches!(standing, Standing::Unfit(_)) && sim.is_served();
        (!is_done).then(|| format!("shard {broken} is {standing:?}, with {stats:?}"))
    });
}

pub fn playing(sim: &Sim) -> impl Iterator<Item = (usize, &Client)> {
    sim.clients.iter().enumerate().filter(|(_, it)| it.is_playing())
}

pub fn sorted<'a, T: Ord + Copy + 'a>(all: impl IntoIterator<Item = &'a T>) -> Vec<T> {
    let mut all = Vec::from_iter(all.into_iter().copied());
    all.sort_unstable();
    all
}
