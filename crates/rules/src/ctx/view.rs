//! What a hook sees round its entity, and who sees that entity.

use pampa_world::{Cell, EntityId, EntityInfo, Tags, Tile};

use super::Ctx;
use crate::{call::Change, seen::Seen, types::GameTypes};

const TAG_LIMIT: usize = 64;

/// What is hidden from this entity is in none of the answers.
impl<'a, G: GameTypes> Ctx<'a, G> {
    /// Every other entity in this one's view, in no order.
    pub fn nearby(&self) -> impl Iterator<Item = Seen<'a, G>> + use<'a, G> {
        let (around, world) = (self.call.surroundings, self.world());
        let view = world.layout.view(self.call.me.subregion);
        self.others(view.flat_map(move |subregion| around.entities_in(subregion)))
    }

    /// Those of [`nearby`](Self::nearby) that are at most so many straight steps away. It is faster.
    pub fn within(&self, steps: u32) -> impl Iterator<Item = Seen<'a, G>> + use<'a, G> {
        let (around, layout, here) = (self.call.surroundings, &self.world().layout, self.tile());
        let reach = steps.min(u16::MAX.into()) as i32;
        let [first, own, last] =
            [-reach, 0, reach].map(|by| layout.geometry().subregion_cell(here.offset(by, by)));
        let columns = first.column.max(own.column - 1)..=last.column.min(own.column + 1);
        let rows = first.row.max(own.row - 1)..=last.row.min(own.row + 1);
        let cells = rows.flat_map(move |row| columns.clone().map(move |column| (column, row)));
        let near =
            cells.filter_map(move |(column, row)| layout.subregion_in(Cell { column, row, ..own }));
        let all = near.flat_map(move |subregion| around.entities_in(subregion));
        self.others(all.filter(move |it| it.tile.distance(here) <= steps))
    }

    /// The other entities on one tile of the view.
    pub fn at(&self, tile: Tile) -> impl Iterator<Item = Seen<'a, G>> + use<'a, G> {
        let around = self.call.surroundings;
        let subregion = self.world().layout.subregion_at(tile).filter(|_| self.sees(tile));
        let all = subregion.into_iter().flat_map(move |subregion| around.entities_in(subregion));
        self.others(all.filter(move |it| it.tile == tile))
    }

    /// An entity, if it is in view.
    pub fn entity(&self, id: EntityId) -> Option<Seen<'a, G>> {
        let info = self.call.surroundings.find(id).filter(|info| self.sees(info.tile))?;
        (id == self.id() || is_visible(info, &self.sight)).then(|| Seen::new(info, self.world()))
    }

    /// Whether a solid entity, perhaps this one, is on a tile of the view.
    pub fn is_occupied(&self, tile: Tile) -> bool {
        let counts = |body: &EntityInfo| body.id == self.id() || is_visible(body, &self.sight);
        self.sees(tile) && self.call.surroundings.is_occupied(tile, &counts)
    }

    /// Whether a tile is in this entity's view.
    pub fn sees(&self, tile: Tile) -> bool {
        let geometry = self.world().geometry();
        geometry.subregion_cell(self.tile()).touches(geometry.subregion_cell(tile))
            && self.actor().is_none()
    }

    /// The tags of which others need one to see this entity. With none, all see it.
    pub fn seen_by(&self) -> &Tags {
        &self.seen_by
    }

    /// Hides this entity from all who hold none of `tags`. They get no byte about it, and their hooks
    /// do not see it. Its body still blocks them.
    ///
    /// Panics over 64 tags, or if one has over 64 bytes.
    pub fn set_seen_by(&mut self, tags: impl IntoIterator<Item: Into<String>>) {
        self.seen_by = checked_tags(tags);
        self.outcome.changes.push(Change::SeenBy(self.seen_by.clone()));
    }

    /// Lets all see this entity again.
    pub fn reveal(&mut self) {
        self.set_seen_by([""; 0]);
    }

    /// The tags that this entity holds.
    pub fn sight(&self) -> &Tags {
        &self.sight
    }

    /// Gives this entity a tag or takes it away. Entities that are seen by it enter its view, or exit.
    ///
    /// The limits are those of [`set_seen_by`](Self::set_seen_by).
    pub fn set_sight(&mut self, tag: &str, holds: bool) {
        if self.sight.contains(tag) != holds {
            let others = self.sight.iter().filter(|other| *other != tag);
            self.sight = checked_tags(others.chain(holds.then_some(tag)));
            self.outcome.changes.push(Change::Sight(self.sight.clone()));
        }
    }

    fn others<I: Iterator<Item = &'a EntityInfo>>(
        &self,
        all: I,
    ) -> impl Iterator<Item = Seen<'a, G>> + use<'a, G, I> {
        let (world, id, sight) = (self.world(), self.id(), self.sight.clone());
        let others = all.filter(move |it| it.id != id && is_visible(it, &sight));
        others.map(move |info| Seen::new(info, world))
    }
}

fn is_visible(info: &EntityInfo, sight: &Tags) -> bool {
    info.live_tile.is_none() && sight.sees(&info.seen_by)
}

pub(crate) fn checked_tags(tags: impl IntoIterator<Item: Into<String>>) -> Tags {
    let tags = Tags::from_iter(tags);
    assert!(tags.iter().count() <= TAG_LIMIT, "an entity has over 64 tags");
    assert!(tags.iter().all(|tag| tag.len() <= TAG_LIMIT), "a tag has over 64 bytes");
    tags
}
