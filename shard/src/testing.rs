//! A `Context` for the tests of one part of the shard.

use std::{sync::Arc, time::Duration};

use pampa_proto::shard::{SavedState, peer_message, to_gateway};
use pampa_rules::{Ctx, Game, Refusal, host::Rules};
use pampa_store::{Directory, Lane, Operation, Ownership, Receipt, ShardEntry, Verdict};
use pampa_world::{EntityId, EntityInfo, Epoch, Geometry, Kind, RegionId, ShardId, Tile, World};

use crate::{
    context::{Context, Waiter},
    io::Output,
    journal::Entry,
    play::presence,
    settings::Settings,
};

pub(crate) const WEST: ShardId = ShardId(1);
pub(crate) const EAST: ShardId = ShardId(2);
/// The last tile of the west's one region. The next to the east is the east's.
pub(crate) const EDGE: Tile = Tile::new(0, 81, 10);
pub(crate) const ANA: EntityId = EntityId(7);

struct Quiet;

impl Game for Quiet {
    type Command = ();
    type Event = ();
    type Effect = ();
    type Public = ();
    type Private = ();

    fn command(&self, _: &mut Ctx<Self>, (): ()) -> Result<(), Refusal> {
        Ok(())
    }
}

/// One of two shards, which have a region each.
pub(crate) fn context(me: ShardId) -> Context {
    let world = Arc::new(World::flat(Geometry::default(), 2, 1));
    let mut cx = Context::new(me, world, Rules::new(Quiet), &Settings::default());
    cx.cluster.handle_directory(Duration::ZERO, &directory(&[WEST, EAST]));
    cx.state.add_region(RegionId(me.0 as u32 - 1), Epoch(1));
    journal(&mut cx);
    cx
}

pub(crate) fn directory(members: &[ShardId]) -> Directory {
    let mut directory = Directory::default();
    directory.shards = members.iter().map(|&id| (id, ShardEntry::default())).collect();
    directory.regions =
        [WEST, EAST].map(|holder| Ownership { holder, epoch: Epoch(1), loaded: true }).into();
    directory
}

/// Puts a character on a tile. Its session is 0.
pub(crate) fn character(cx: &mut Context, id: EntityId, tile: Tile) {
    let info = EntityInfo { id, kind: Kind::Character, tile, ..EntityInfo::default() };
    let entity = presence::unpack(cx, info, SavedState::default()).unwrap();
    cx.state.insert(entity);
    journal(cx);
}

pub(crate) fn journal(cx: &mut Context) -> Vec<Entry> {
    let mut journal = Vec::new();
    cx.state.take_journal(&mut journal);
    journal
}

/// What gateways have been told, with the session that each message is for.
pub(crate) fn told(cx: &mut Context) -> Vec<(u64, to_gateway::Message)> {
    let told = |entry| match entry {
        Entry::Told(to, message) => Some((to.number, *message)),
        _ => None,
    };
    journal(cx).into_iter().filter_map(told).collect()
}

pub(crate) fn sent_to_peers(cx: &mut Context) -> Vec<peer_message::Message> {
    let sent = |output| match output {
        Output::Peer(_, messages) => messages,
        _ => Vec::new(),
    };
    cx.outbox.take().into_iter().flat_map(sent).filter_map(|it| it.message).collect()
}

/// Sends the travel lane's one operation, and has it answered.
pub(crate) fn commit(cx: &mut Context) -> (Operation, Waiter) {
    let mut commit = cx.commits.poll(cx.time, Lane::Travel, Vec::new).unwrap();
    assert_eq!(commit.operations.len(), 1);
    let mut receipt = Receipt { verdicts: vec![Verdict::Done], ..Receipt::default() };
    (commit.operations.remove(0), cx.commits.handle_receipt(&mut receipt).remove(0))
}
