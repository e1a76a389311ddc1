//! What becomes of every character, creature and item when the world under them is replaced.
//!
//! A place is carried over by its old name, which is its source map and its tile there.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use pampa_world::{Kind, Placement, Source, SourceMap, Tile, World};
use serde::Serialize;

/// How replacing the world changes what is in it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Changes {
    /// Regions whose files clients must fetch.
    pub regions_changed: usize,
    pub characters: usize,
    /// Those who stood in what is now a wall, and go to the nearest free tile.
    pub characters_moved: usize,
    /// Creatures, fixtures and items that only the new world places, and only the old one.
    pub placed: usize,
    pub removed: usize,
    /// What players have or made that the new world has no place for.
    pub losses: Vec<String>,
}

/// A row of `entities` or `items`.
pub(super) struct Thing {
    pub id: i64,
    pub kind: Kind,
    pub name: String,
    pub definition: u32,
    pub amount: i64,
    pub holder: Option<i64>,
    /// It means nothing for what is held.
    pub tile: Tile,
    pub region: Option<i64>,
    pub saved_state: Option<Vec<u8>>,
    /// It belongs to an instance, and so ends with it.
    pub is_closed_in: bool,
}

impl Thing {
    pub fn is_actor(&self) -> bool {
        self.kind == Kind::Fixture && !self.name.is_empty()
    }
}

/// The writes that a replacement needs.
#[derive(Default)]
pub(super) struct Plan {
    pub changes: Changes,
    /// For each of the new world's placements, the entity that it already has.
    pub placed: Vec<Option<i64>>,
    /// The new tile of everything that stays and is not held.
    pub tiles: BTreeMap<i64, Tile>,
    pub deleted: BTreeSet<i64>,
}

pub(super) struct Relocation<'a> {
    old: &'a World,
    new: &'a World,
    maps: HashMap<String, &'a SourceMap>,
    /// Instances stay open, and shards find room for their own creatures.
    pub is_live: bool,
}

impl<'a> Relocation<'a> {
    pub fn new(old: &'a World, new: &'a World) -> Self {
        Self {
            old,
            new,
            maps: new.maps.iter().map(|map| (map.key.to_lowercase(), map)).collect(),
            is_live: false,
        }
    }

    /// The same place in the new world, or the nearest in a map that has shrunk.
    pub fn tile(&self, tile: Tile) -> Option<Tile> {
        self.place(tile).map(|(map, tile)| map.area.clamp_tile(tile))
    }

    /// The same place in the new world, if that still has it.
    pub fn same_tile(&self, tile: Tile) -> Option<Tile> {
        self.place(tile).filter(|(map, tile)| map.area.contains(*tile)).map(|(_, tile)| tile)
    }

    fn place(&self, tile: Tile) -> Option<(&'a SourceMap, Tile)> {
        let name = self.old.old_name(tile)?;
        let map = self.maps.get(&name.map.to_lowercase())?;
        Some((map, map.tile(name.x, name.y)))
    }

    /// `things` has holders before what they hold.
    pub fn plan(&self, source: &Source, before: &[(i64, Placement)], things: &[Thing]) -> Plan {
        // A placement that both worlds have keeps its entity, wherever that has got to. So
        // treasure that was taken is not laid out again.
        let key = |placed: &Placement, tile| (tile, placed.kind, placed.definition, placed.amount);
        let mut unmatched = HashMap::<_, Vec<_>>::new();
        for &(id, placed) in before {
            unmatched.entry(key(&placed, self.tile(placed.tile))).or_default().push((id, placed));
        }
        let mut plan = Plan::default();
        let mut bodies = HashSet::new();
        for placed in &source.placements {
            let matched = unmatched.get_mut(&key(placed, Some(placed.tile))).and_then(Vec::pop);
            plan.placed.push(matched.map(|(id, _)| id));
            plan.changes.placed += usize::from(matched.is_none());
            if placed.kind == Kind::Fixture || placed.kind == Kind::Creature && matched.is_none() {
                bodies.insert(placed.tile);
            }
        }
        let withdrawn: HashMap<i64, Placement> = unmatched.into_values().flatten().collect();
        let kept: HashMap<i64, Tile> = (plan.placed.iter().zip(&source.placements))
            .filter_map(|(id, placed)| Some(((*id)?, placed.tile)))
            .collect();

        let mut losses = BTreeMap::<String, i64>::new();
        for thing in things {
            let untouched = |placed: &Placement| {
                thing.kind != Kind::Item
                    || (thing.holder, thing.tile, thing.amount)
                        == (None, placed.tile, placed.amount.into())
            };
            if thing.is_closed_in {
                plan.deleted.insert(thing.id);
            } else if withdrawn.get(&thing.id).is_some_and(untouched) {
                plan.changes.removed += 1;
                plan.deleted.insert(thing.id);
            } else if let Err(loss) = self.carry(thing, kept.get(&thing.id), &mut bodies, &mut plan)
            {
                *losses.entry(loss).or_default() += thing.amount;
                if thing.kind != Kind::Character {
                    plan.deleted.insert(thing.id);
                }
            }
        }
        plan.changes.losses = losses.into_iter().map(|(loss, n)| format!("{n} x {loss}")).collect();
        plan
    }

    /// Finds `thing` its tile, or says what is lost. `origin` is where the new world places it.
    fn carry(
        &self,
        thing: &Thing,
        origin: Option<&Tile>,
        bodies: &mut HashSet<Tile>,
        plan: &mut Plan,
    ) -> Result<(), String> {
        let [old, new] = [self.old, self.new].map(|world| match thing.kind {
            Kind::Creature => world.definitions.creatures.get(&thing.definition),
            _ => world.definitions.objects.get(&thing.definition),
        });
        let what = || {
            let (kind, name) =
                (thing.kind.as_str_name().to_lowercase(), old.map_or("", |it| it.name()));
            format!("{kind} {} ({name})", thing.definition)
        };
        if thing.is_actor() {
            plan.tiles.insert(thing.id, self.new.layout.actor_tile(&thing.name));
            return Ok(());
        }
        if thing.kind != Kind::Character && old.is_some() && new.is_none() {
            return Err(format!("{}, whose definition is gone", what()));
        }
        match thing.holder {
            Some(holder) if plan.deleted.contains(&holder) => {
                return Err(format!("{}, whose holder is removed", what()));
            }
            Some(_) => return Ok(()),
            None => {}
        }
        if self.is_live
            && (thing.tile.is_in_instance() || matches!(thing.kind, Kind::Creature | Kind::Fixture))
        {
            return Ok(());
        }

        let same = self.tile(thing.tile);
        let afloat = self.old.terrain(thing.tile).is_water();
        let fits = |tile: Tile| {
            let terrain = self.new.terrain(tile);
            let wet_enough = match new.filter(|_| thing.kind == Kind::Creature) {
                Some(creature) => creature.lives_on(terrain),
                None => afloat || !terrain.is_water(),
            };
            // A character takes no tile while away, and is given a free one on entering.
            wet_enough
                && (matches!(thing.kind, Kind::Item | Kind::Character) || !bodies.contains(&tile))
        };
        let to = match (thing.kind, origin) {
            (Kind::Fixture, Some(&origin)) => Some(origin),
            (Kind::Item, Some(&origin)) if same == Some(origin) => same,
            _ => same.iter().chain(origin).find_map(|&near| self.new.nearest(near, fits)),
        };
        if thing.kind == Kind::Character {
            plan.changes.characters += 1;
            plan.changes.characters_moved += usize::from(to.is_some() && to != same);
            plan.tiles.insert(thing.id, to.unwrap_or(self.new.start));
        }
        let Some(to) = to else {
            let map = self.old.old_name(thing.tile).map_or("", |name| name.map);
            let why = if same.is_some() { "has no room" } else { "is gone" };
            return Err(match thing.kind {
                Kind::Character => {
                    format!("the place of {}, as map {map} {why}: sent to the start", thing.name)
                }
                _ => format!("{} in map {map}, which {why}", what()),
            });
        };
        if matches!(thing.kind, Kind::Creature | Kind::Fixture) {
            bodies.insert(to);
        }
        plan.tiles.insert(thing.id, to);
        Ok(())
    }
}
