//! All that is in one subregion, encoded once for the viewers who come to see it.

use std::ops::Range;

use pampa_feed::Replica;
use pampa_world::{EntityId, EntityInfo, Kind, SubregionId, Tags};
use rustc_hash::FxHashMap;

use crate::encode::{self, Field, Piece};

#[derive(Default)]
pub(super) struct Entries {
    /// Those that all see come first, up to `public`.
    bytes: Vec<u8>,
    public: u32,
    characters: FxHashMap<EntityId, Range<u32>>,
    hidden: Vec<(EntityId, Tags, Range<u32>)>,
}

impl Entries {
    pub fn of(replica: &Replica, subregion: SubregionId) -> Self {
        let (mut entries, mut hidden) = (Self::default(), Vec::new());
        for info in replica.shown_in(subregion) {
            if !info.seen_by.is_empty() {
                hidden.push(info);
            } else if let (entry, Kind::Character) = (entries.add(info), info.kind) {
                entries.characters.insert(info.id, entry);
            }
        }
        entries.public = entries.bytes.len() as u32;
        entries.hidden =
            hidden.into_iter().map(|it| (it.id, it.seen_by.clone(), entries.add(it))).collect();
        entries
    }

    /// Sets `pieces` to the entries that a viewer gains, and adds the ids that it loses to `exited`.
    ///
    /// `old_sight` is absent if the subregion was not in its view.
    pub fn compare(
        &self,
        viewer: EntityId,
        old_sight: Option<&Tags>,
        sight: &Tags,
        pieces: &mut Vec<Piece>,
        exited: &mut Vec<u64>,
    ) {
        pieces.clear();
        if old_sight.is_none() {
            let own = self.characters.get(&viewer).unwrap_or(&(0..0));
            let others = [0..own.start, own.end..self.public];
            pieces.extend(
                others.into_iter().filter(|it| !it.is_empty()).map(|it| (Field::Entered, it)),
            );
        }
        for (id, tags, entry) in self.hidden.iter().filter(|it| it.0 != viewer) {
            match (old_sight.is_some_and(|sight| sight.sees(tags)), sight.sees(tags)) {
                (false, true) => pieces.push((Field::Entered, entry.clone())),
                (true, false) => exited.push(id.0),
                _ => {}
            }
        }
    }

    /// What the pieces are ranges of.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    fn add(&mut self, info: &EntityInfo) -> Range<u32> {
        let start = self.bytes.len() as u32;
        encode::entry(info, &mut self.bytes);
        start..self.bytes.len() as u32
    }
}
