//! The checkers of the world model that run at the end.

use std::collections::BTreeMap;

use pampa_world::{EntityId, Tile};
use serde_json::Value;

use crate::{
    audit::{States, playing, sees, sorted, wait_for_states},
    checks::Check,
    game::Command::Model,
    model::{Command, POST_OFFICE, is_blind},
    sim::{Sim, ms},
};

pub fn check(sim: &mut Sim, states: &States) {
    check_actors(sim, states);
    check_letters(sim, states);
    check_tiles(sim, states);
    check_roster(sim);
    if sim.is_calm {
        check_lines(sim);
    }
}

/// An account plays one character. After this check it may play all, as the other checkers need that.
pub fn check_one_character(sim: &mut Sim) {
    sim.eventually(Check::OneCharacter, ms(10_000), |sim| {
        let plays = |id: &EntityId| playing(sim).any(|(_, it)| it.character == *id);
        sim.twins.iter().find(|it| it.iter().all(plays)).map(|it| format!("{it:?} both play"))
    });
    sim.database.tells_evictions = false;
}

/// Each name has one actor, which belongs to the one who founded it.
fn check_actors(sim: &mut Sim, states: &States) {
    let founded = states
        .iter()
        .flat_map(|(&id, it)| it.model.founded.iter().map(move |name| (name.clone(), Some(id))));
    let mut wanted = Vec::from_iter(founded.chain([(POST_OFFICE.into(), None)]));
    wanted.sort();
    sim.eventually(Check::ActorOnce, ms(15_000), |sim| {
        let actors = sim.entities().into_values().filter(|it| it.is_actor());
        let mut found = Vec::from_iter(
            actors.filter_map(|it| Some((it.name.to_string(), sim.private(it.id)?.model.owner))),
        );
        found.sort();
        (found != wanted).then(|| format!("the actors are {found:?}, and not {wanted:?}"))
    });
}

/// Whatever has failed, each letter reaches the post office once, and then its recipient, with one webhook.
fn check_letters(sim: &mut Sim, states: &States) {
    let posted = sorted(states.values().flat_map(|it| &it.model.posted));
    wait_for_states(sim, Check::LetterOnce, |_, states| {
        let got =
            states.iter().flat_map(|(&id, it)| it.model.letters.iter().map(move |&tag| (tag, id)));
        let got = sorted(&Vec::from_iter(got));
        (got != posted).then(|| format!("{posted:?} were posted, and {got:?} arrived"))
    });
    let webhooks = sim.database.ask(async |store| store.webhooks().await);
    let tags = webhooks
        .iter()
        .map(|it| serde_json::from_str::<Value>(&it.body).unwrap()["data"].as_u64().unwrap());
    let tags = sorted(&Vec::from_iter(tags));
    let is_true = tags.iter().eq(posted.iter().map(|(tag, _)| tag));
    sim.observer
        .checks
        .that(Check::LetterOnce, is_true, || format!("{posted:?} made the webhooks {tags:?}"));
}

/// Each live tile has counted every change to it. Those that were to expire have gone.
fn check_tiles(sim: &mut Sim, states: &States) {
    let mut wanted = BTreeMap::<Tile, u32>::new();
    states
        .values()
        .flat_map(|it| &it.model.built)
        .for_each(|&tile| *wanted.entry(tile).or_default() += 1);
    let wanted = Vec::from_iter(wanted);
    sim.eventually(Check::TileOnce, ms(5000), |sim| {
        let live =
            sim.entities().into_values().filter_map(|it| Some((it.tile, it.live_tile?.graphic)));
        let live = sorted(&Vec::from_iter(live));
        (live != wanted).then(|| format!("the live tiles are {live:?}, and not {wanted:?}"))
    });
}

/// Everyone lists just those whom they may see.
fn check_roster(sim: &mut Sim) {
    wait_for_states(sim, Check::TrueRoster, |sim, states| {
        let (entities, mut fault) = (sim.entities(), None);
        for (client, id) in Vec::from_iter(playing(sim).map(|(i, it)| (i, it.character))) {
            let me = &states[&id].model;
            let is_listed = |other: &&EntityId| **other == id || sees(&me.sight, &entities[other]);
            let wanted = sorted(sim.characters.iter().filter(is_listed));
            if sorted(&me.online) != wanted {
                fault = Some(format!("{id} lists {:?}, and not {wanted:?}", me.online));
                let is_idle = sim.clients[client].view.pending() == 0;
                is_idle.then(|| sim.command(client, Model(Command::Who)));
            }
        }
        fault
    });
}

/// With nothing failing, a member who stays and reads hears every line.
fn check_lines(sim: &mut Sim) {
    let published = sim.observer.answered.iter().filter_map(|answer| match answer {
        (_, Model(Command::Publish(tag)), true) => Some(*tag),
        _ => None,
    });
    let published = Vec::from_iter(published);
    sim.eventually(Check::LineOnce, ms(2000), |sim| {
        let stays = |id| is_blind(id) && !sim.observer.may_vanish.contains(&id);
        playing(sim).filter(|(_, it)| stays(it.character)).find_map(|(client, _)| {
            let heard = sim.observer.lines(client)?;
            published
                .iter()
                .find(|tag| !heard.contains(tag))
                .map(|tag| format!("client {client} missed {tag}"))
        })
    });
}

/// When everybody has gone, no instance is left, and nothing that was in one.
pub fn check_instances_close(sim: &mut Sim) {
    sim.eventually(Check::InstancesClose, ms(10_000), |sim| {
        let open: usize = sim.live_shards().map(|(_, it)| it.stats().instances).sum();
        (open > 0).then(|| format!("{open} are open"))
    });
    let stored = sim.database.ask(async |store| store.all_items().await);
    let shown = sim.entities().into_values().filter(|it| !it.is_actor()).map(|it| it.tile);
    let left = stored.iter().filter_map(|it| it.tile).chain(shown).find(|it| it.is_in_instance());
    sim.observer
        .checks
        .that(Check::InstancesClose, left.is_none(), || format!("something is left at {left:?}"));
}
