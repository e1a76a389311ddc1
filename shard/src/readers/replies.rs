//! Tells each player's gateway what has happened to that player's own character.

use pampa_proto::{
    client::Details,
    shard::{Own, to_gateway::Message},
};
use pampa_world::{EntityId, Kind};

use crate::{context::Context, entity::Dirty, journal::Entry};

#[derive(Debug, Default)]
pub(crate) struct Replies {
    owed: Vec<(EntityId, Owed)>,
}

/// How much a gateway is to be sent. Each includes those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Owed {
    Position,
    Details,
    Greeting,
}

impl Replies {
    pub fn read(&mut self, cx: &mut Context, entry: &Entry) {
        let owed = match entry {
            Entry::Told(to, message) => return cx.outbox.gateway(*to, (**message).clone()),
            Entry::Attached(id) => (*id, Owed::Greeting),
            Entry::Answered { id, .. } => (*id, Owed::Position),
            Entry::Moved { id, kind: Kind::Character, .. } => (*id, Owed::Position),
            Entry::ChangedSubregion { info, .. } if info.kind == Kind::Character => {
                (info.id, Owed::Position)
            }
            Entry::Changed { info, dirty, .. } if info.kind == Kind::Character => match dirty {
                _ if dirty.contains(Dirty::DETAILS) => (info.id, Owed::Details),
                _ if dirty.intersects(Dirty::INFO | Dirty::HEADING) => (info.id, Owed::Position),
                _ => return,
            },
            _ => return,
        };
        if self.owed.last() != Some(&owed) {
            self.owed.push(owed);
        }
    }

    /// Sends one message for each character, however often it has changed in the tick.
    pub fn flush(&mut self, cx: &mut Context) {
        self.owed.sort_unstable();
        for &(id, owed) in self.owed.chunk_by(|a, b| a.0 == b.0).filter_map(<[_]>::last) {
            let Some(entity) = cx.state.get(id) else { continue };
            let Some((to, player)) = entity.session().zip(entity.player()) else { continue };
            let info = &entity.info;
            let details = (owed >= Owed::Details).then(|| Details {
                state: info.state.clone(),
                sheet: cx.game.sheet(&cx.state, cx.time, entity),
                inventory: entity.inventory.to_wire(),
                step_ms: info.step_ms,
                diagonals: cx.game.constants().diagonals,
                hidden: !info.seen_by.is_empty(),
            });
            let (sight, channels) = match details {
                Some(_) => (entity.sight.to_vec(), entity.channels.iter().cloned().collect()),
                None => Default::default(),
            };
            let own = Own {
                incarnation: info.version.incarnation,
                counter: info.version.counter,
                tile: Some(info.tile.into()),
                heading: info.heading.into(),
                answered: player.answered,
                refused: player.refused.clone(),
                details,
                sight,
                channels,
                greeting: owed == Owed::Greeting,
            };
            cx.outbox.gateway(to, Message::Own(own));
        }
        self.owed.clear();
    }
}
