//! An entity in the form that its row and a handoff have.

use std::time::Duration;

use bytes::Bytes;
use pampa_proto::shard::{self, Control, SavedState, timer::Hook};
use pampa_rules::host::{Cause, Timer};
use pampa_world::{
    EntityId, EntityInfo, GatewayId, Inventory, Kind, Pace, Row, SubregionId, Tags, Tile, WAYS,
};
use prost::Message;

use crate::{
    clock::Time,
    entity::{Doing, Entity, Exit, NextStep, Player, Push, Teleport, Work},
};

/// `solid`, `state`, `step_ms` and `seen_by` in `info` are taken from `saved`.
pub(crate) fn restore(
    time: Time,
    info: EntityInfo,
    subregion: SubregionId,
    saved: SavedState,
) -> Entity {
    let age = time.unix_ms().checked_sub(saved.saved_at_ms).filter(|_| saved.saved_at_ms > 0);
    let after =
        |millis: u64| time.now + Duration::from_millis(millis.saturating_sub(age.unwrap_or(0)));
    let way = |number: u32| WAYS.get(number as usize).copied();
    let next_step = saved.next_step.and_then(way).map(|way| NextStep { way, is_paced: true });
    let push = saved.push.and_then(|push| Some(Push { way: way(push.way)?, tiles: push.tiles }));
    let player = (info.kind == Kind::Character).then(|| {
        let Control { session, gateway, answered, refused, role, kicked, in_doubt, account } =
            saved.control.unwrap_or_default();
        let (gateway, exit) = (GatewayId(gateway), kicked.map(Exit::Kicked));
        let player = Player { session, gateway, role, answered, in_doubt, ..Player::default() };
        let account = if account == 0 { info.id } else { EntityId(account) };
        Box::new(Player { refused, exit, account, ..player })
    });
    let timer = |timer: shard::Timer| {
        let paused = time.now + Duration::from_millis(timer.due_in_ms);
        let at = if saved.logged_out { paused } else { after(timer.due_in_ms) };
        Timer { at, tries: timer.tries, cause: restore_cause(timer) }
    };
    let work = Work {
        player,
        timers: saved.timers.into_iter().map(timer).collect(),
        next_turn: (info.kind == Kind::Creature).then(|| after(saved.next_turn_ms.into())),
        pace: Pace { rested_at: after(saved.pace_ms.into()) },
        next_step,
        push,
        teleport: saved.bound_for.map(|to| Teleport { to: to.into(), is_forced: saved.forced }),
        respawns_at: after(saved.returns_in_ms.unwrap_or(0)),
        is_unborn: saved.unborn,
        saved_in: subregion,
        ..Work::default()
    };
    Entity {
        subregion,
        is_present: saved.returns_in_ms.is_none(),
        shares_tile: false,
        private: saved.private,
        state_version: saved.state_version,
        inventory: Inventory::default(),
        home: saved.home.map_or(info.tile, Tile::from),
        sight: Tags::from_iter(saved.sight),
        channels: saved.channels.into_iter().collect(),
        stays_until: after(saved.stays_ms.into()),
        handoffs: saved.handoffs,
        events: 0,
        work,
        info: EntityInfo {
            solid: saved.solid,
            state: saved.public,
            step_ms: saved.step_ms,
            seen_by: Tags::from_iter(saved.seen_by),
            ..info
        },
    }
}

pub(crate) fn save(time: Time, entity: &Entity) -> SavedState {
    let until = |at: Duration| at.saturating_sub(time.now).as_millis() as u64;
    let timer = |timer: &Timer| shard::Timer {
        due_in_ms: until(timer.at),
        tries: timer.tries,
        ..save_cause(timer.cause.clone())
    };
    let work = &entity.work;
    SavedState {
        state_version: entity.state_version,
        public: entity.info.state.clone(),
        private: entity.private.clone(),
        solid: entity.needs_room(),
        timers: work.timers.iter().map(timer).collect(),
        home: Some(entity.home.into()),
        returns_in_ms: (!entity.is_present).then(|| until(work.respawns_at)),
        pace_ms: until(work.pace.rested_at) as u32,
        next_turn_ms: work.next_turn.map_or(0, until).try_into().unwrap_or(u32::MAX),
        control: entity.player().map(|player| Control {
            session: player.session,
            gateway: player.gateway.0,
            answered: player.answered,
            in_doubt: player.in_doubt,
            refused: player.refused.clone(),
            role: player.role.clone(),
            account: player.account.0,
            kicked: match &player.exit {
                Some(Exit::Kicked(reason)) => Some(reason.clone()),
                _ => None,
            },
        }),
        handoffs: entity.handoffs,
        bound_for: work.teleport.map(|teleport| teleport.to.into()),
        forced: work.teleport.is_some_and(|teleport| teleport.is_forced),
        saved_at_ms: time.unix_ms(),
        logged_out: work.doing == Doing::LoggingOut,
        unborn: work.is_unborn,
        stays_ms: until(entity.stays_until) as u32,
        next_step: work.next_step.map(|step| step.way as u32),
        step_ms: entity.info.step_ms,
        push: work.push.map(|Push { way, tiles }| shard::Push { way: way as u32, tiles }),
        seen_by: entity.info.seen_by.to_vec(),
        sight: entity.sight.to_vec(),
        channels: entity.channels.iter().cloned().collect(),
    }
}

pub(crate) fn row(time: Time, entity: &Entity) -> Row {
    let saved_state = save(time, entity).encode_to_vec().into();
    Row { id: entity.info.id, position: entity.position(), saved_state }
}

fn restore_cause(saved: shard::Timer) -> Cause {
    // A copy, so that it does not keep the whole message that it came in.
    let payload = Bytes::copy_from_slice(&saved.payload);
    match saved.hook() {
        Hook::Timer => Cause::Timer(payload),
        Hook::Enter => Cause::Enter,
        Hook::Stepped => Cause::Stepped,
        Hook::TeleportFailed => Cause::TeleportFailed(saved.tile.unwrap_or_default().into()),
        Hook::Effect => Cause::Effect { from: EntityId(saved.sender), payload },
        Hook::Undelivered => Cause::Undelivered(payload, saved.bounce()),
        Hook::InventoryChanged => Cause::InventoryChanged,
    }
}

fn save_cause(cause: Cause) -> shard::Timer {
    let of = |hook: Hook| shard::Timer { hook: hook.into(), ..shard::Timer::default() };
    match cause {
        Cause::Timer(payload) => shard::Timer { payload, ..of(Hook::Timer) },
        Cause::Enter => of(Hook::Enter),
        Cause::Stepped => of(Hook::Stepped),
        Cause::TeleportFailed(to) => {
            shard::Timer { tile: Some(to.into()), ..of(Hook::TeleportFailed) }
        }
        Cause::Effect { from, payload } => {
            shard::Timer { payload, sender: from.0, ..of(Hook::Effect) }
        }
        Cause::Undelivered(payload, why) => {
            shard::Timer { payload, bounce: why.into(), ..of(Hook::Undelivered) }
        }
        Cause::InventoryChanged => of(Hook::InventoryChanged),
        Cause::Leave
        | Cause::Command { .. }
        | Cause::Turn
        | Cause::Letter(_)
        | Cause::Undone(_) => {
            unreachable!("{:?} is never put off", cause.hook())
        }
    }
}
