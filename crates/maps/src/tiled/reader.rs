//! Reads a map's tiles and objects into a [`Sheet`].

use std::{
    collections::{BTreeMap, BTreeSet, hash_map::Entry},
    ptr,
};

use rustc_hash::FxHashMap;
use tiled::{LayerType, Map, Object, ObjectShape, TileLayer};

use super::{
    conventions,
    layers::{self, Flat},
    marks::{Form, Mark, Role, role_of},
    pictures::{Notes, Pictures},
    properties::{Effect, truth},
    shape::{Point, Shape},
    sheet::{Sheet, SheetCell},
    tally::{Heading, Tally},
    tilesets::{Meaning, UsedTile},
    vocabulary::Vocabulary,
    warps,
};
use crate::Result;
use pampa_world::{Area, Definition, Ground, LayerKey, Level, SourceMap, Terrain, Tile};

/// Objects that stand on one tile go to layers whose numbers are this far apart.
const STACK_STEP: u32 = 1000;
const HIGHEST_STACK: u32 = 4;

/// The address of a tile's tileset, its id, its flips and whether it is drawn.
type Use = (usize, u32, [bool; 3], bool);

pub struct Reader<'a> {
    map: &'a Map,
    vocabulary: &'a Vocabulary,
    pictures: &'a mut Pictures,
    tally: &'a mut Tally,
    sheet: Sheet,
    /// With how often each is used.
    meanings: FxHashMap<Use, (UsedTile<'a>, Meaning, usize)>,
    /// The Mana World has a Fringe in each map, and paints open ground with its first collision tile.
    has_fringe: bool,
}

impl<'a> Reader<'a> {
    pub fn read(
        map: &'a Map,
        key: &str,
        vocabulary: &'a Vocabulary,
        pictures: &'a mut Pictures,
        tally: &'a mut Tally,
    ) -> Result<Sheet> {
        let mut notes = Notes::default();
        let layers = layers::flatten(map, vocabulary, &mut notes);
        let bounds = layers::bounds(map, &layers)?;
        let properties = vocabulary.properties(&map.user_type, [&map.properties]);
        if warps::looks_like_warp(&[], &properties, |_| false) {
            tally.add(Heading::UnusedWarp, &format!("the properties of map {key}"), 1);
        }
        let sheet = Sheet {
            path: map.source.clone(),
            bounds,
            tile_size: [map.tile_width, map.tile_height],
            map: SourceMap { key: key.into(), area: bounds, first: [0, 0], properties },
            group: 0,
            shares_border: false,
            marks: conventions::tuxemon_file(&map.source)?,
            patches: Vec::new(),
            notes,
            cells: vec![SheetCell::default(); (bounds.width * bounds.height) as usize],
            layers: Vec::new(),
        };
        let has_fringe = layers.iter().any(|flat| flat.name().starts_with("fringe"));
        let mut reader =
            Self { map, vocabulary, pictures, tally, sheet, meanings: <_>::default(), has_fringe };
        layers.into_iter().try_for_each(|flat| reader.layer(flat))?;
        Ok(reader.finish())
    }

    fn finish(self) -> Sheet {
        let Self { mut sheet, tally, .. } = self;
        for (tile, meaning, uses) in self.meanings.values() {
            meaning.add_to(tally, self.vocabulary, *uses);
            meaning.add_shapes_to(tally, tile.set, *uses);
        }
        // An infinite map has no edge but where its art stops.
        if self.map.infinite() && sheet.layers.iter().any(|(_, graphics)| !graphics.is_empty()) {
            for cell in sheet.cells.iter_mut().filter(|cell| !cell.covered) {
                (cell.terrain, cell.ground) = (Terrain::WALL, Some(Ground::Void as u8));
            }
        }
        sheet.notes.0.append(&mut self.pictures.notes.0);
        sheet
    }

    fn layer(&mut self, mut flat: Flat<'a>) -> Result<()> {
        let points = conventions::reldens_points(
            &mut flat.properties,
            &self.sheet.map.key,
            self.sheet.bounds,
        );
        let pointed =
            BTreeSet::from_iter(points.iter().flat_map(|it| &it.parts).map(|it| it.corner));
        self.sheet.marks.extend(points);
        self.tally.add_properties(&flat.properties, 1);
        match flat.layer.layer_type() {
            LayerType::Tiles(tiles) => self.tile_layer(&flat, &tiles, &pointed)?,
            LayerType::Objects(all) => {
                let mut stacks = BTreeMap::new();
                all.objects().try_for_each(|object| self.object(&flat, &object, &mut stacks))?;
                let count = if flat.effect == Effect::default() { 0 } else { all.objects().len() };
                self.tally.add(Heading::Layer, &flat.layer.name, count);
            }
            _ => {
                self.sheet.notes.ignore(format!("the image layer {:?} is ignored", flat.layer.name))
            }
        }
        Ok(())
    }

    /// Its properties have made marks of the tiles that are `pointed` at.
    fn tile_layer(
        &mut self,
        flat: &Flat,
        layer: &TileLayer<'a>,
        pointed: &BTreeSet<Tile>,
    ) -> Result<()> {
        let (name, is_drawn, bounds) = (&flat.layer.name, flat.is_drawn(), self.sheet.bounds);
        let mut whole = layer_mark(flat);
        let (mut graphics, mut exits) = (Vec::new(), BTreeMap::<_, Vec<Area>>::new());
        let (mut count, mut matters) =
            (0, !pointed.is_empty() || whole.is_some() || flat.is_understood());
        for (at, tile) in layers::tiles(layer).filter(|&(at, _)| bounds.contains(at)) {
            let tile = UsedTile::on_layer(&tile);
            let is_open =
                self.has_fringe && tile.id == 0 && tile.set.name.eq_ignore_ascii_case("collision");
            let (_, meaning, uses) = match self.meanings.entry((
                ptr::from_ref(tile.set).addr(),
                tile.id,
                tile.flips,
                is_drawn,
            )) {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(new) => {
                    let meaning = meaning_on_layer(
                        &tile,
                        self.map,
                        self.vocabulary,
                        self.pictures,
                        is_drawn,
                    )?;
                    new.insert((tile, meaning, 0))
                }
            };
            (*uses, count, matters) = (*uses + 1, count + 1, matters || meaning.matters());
            let effect =
                meaning.effect.within(if is_open { Effect::default() } else { flat.effect });
            let (index, here) = (self.sheet.index(at), Area::new(at, 1, 1));
            let cell = &mut self.sheet.cells[index];
            cell.covered = true;
            cell.terrain = effect.apply(cell.terrain);
            cell.ground = meaning.ground.map(|ground| ground as u8).or(cell.ground);
            cell.feature = meaning.feature.map_or(cell.feature, |feature| feature as u8);
            cell.trigger = if meaning.trigger == 0 { cell.trigger } else { meaning.trigger };
            if effect.no_exit != Terrain::OPEN {
                self.sheet
                    .patches
                    .push((here, Effect { no_exit: effect.no_exit, ..Effect::default() }));
            }
            meaning.patches.iter().flatten().for_each(|&patch| self.sheet.patch(at, patch));
            meaning
                .exit
                .iter()
                .for_each(|exit| exits.entry(exit.0.clone()).or_default().push(here));
            whole.iter_mut().for_each(|mark| mark.parts.push(here));
            graphics.extend((meaning.graphic != 0).then_some((index as u32, meaning.graphic)));
        }
        self.sheet.layers.push((flat.key, graphics));
        self.sheet.marks.extend(whole.filter(|_| count > 0));
        for (exit, parts) in exits {
            let mark = Mark::made(Role::Teleport, name, parts, Definition(exit));
            self.sheet.marks.push(mark.classify("teleport", Form::Shape));
        }
        if (!matters || !pointed.is_empty())
            && warps::looks_like_warp(&[name], &flat.properties, |_| false)
        {
            let unused = layers::tiles(layer).filter(|(at, _)| !pointed.contains(at)).count();
            self.tally.add(Heading::UnusedWarp, &format!("the layer {name}"), unused);
        }
        if !flat.visible && !matters {
            self.sheet.notes.ignore(format!("the layer {name:?} is hidden, so it is not drawn"));
        }
        self.tally.add(if matters { Heading::Layer } else { Heading::DrawnLayer }, name, count);
        Ok(())
    }

    /// `stacks` counts the pictures that this layer has put on each tile.
    fn object(
        &mut self,
        flat: &Flat,
        object: &Object<'a>,
        stacks: &mut BTreeMap<Tile, u32>,
    ) -> Result<()> {
        let used = object.get_tile();
        let tile = used.as_ref().and_then(|it| it.get_tile());
        let classes = [Some(&object.user_type), tile.as_ref().map(|tile| &tile.user_type)];
        let class = classes
            .into_iter()
            .flatten()
            .map(|it| it.trim())
            .find(|it| !it.is_empty())
            .unwrap_or_default();
        let own =
            tile.as_ref().map(|tile| &tile.properties).into_iter().chain([&object.properties]);
        let properties = self.vocabulary.properties(class, own);
        let word = match self.vocabulary.class(class) {
            none if none.is_empty() && flat.word != flat.layer.user_type.to_lowercase() => {
                flat.word.clone()
            }
            word => word,
        };
        let mut mark = Mark {
            id: Some(object.id()),
            class: class.into(),
            layer: flat.layer.name.clone(),
            effect: Effect::of(&[&word], &properties).within(flat.effect),
            ..Mark::made(Role::Unknown, object.name.trim(), Vec::new(), properties)
        };
        let grid = self.sheet.tile_size.map(f64::from);
        let in_tiles =
            |point: Point| [0, 1].map(|axis| (point[axis] + flat.offset[axis]) / grid[axis]);
        let Some(used) = used else {
            let shape = Shape::of(object);
            let [from, to] = shape.corners();
            mark.anywhere =
                [from, to] == [[0.0; 2]; 2] && !matches!(object.shape, ObjectShape::Point(..));
            let form = if from[0] < to[0] { Form::Shape } else { Form::Point };
            self.add(mark.classify(&word, form), &shape.map(in_tiles));
            return Ok(());
        };

        let tile = UsedTile {
            set: used.get_tileset(),
            id: used.id(),
            flips: [used.flip_h, used.flip_v, false],
        };
        let (size, degrees) = (tile.size(self.pictures)?, f64::from(object.rotation));
        let outline = Shape::unit().map(tile.pose_as(object, degrees, size)).map(in_tiles);
        let (area, mark) = (outline.bounds(), mark.classify(&word, Form::Tile));
        let foot = self.sheet.bounds.clamp_tile(Tile { y: area.last().y, ..area.centre() });
        let pose = |degrees| {
            let (pose, foot) =
                (tile.pose_as(object, degrees, size), [foot.x, foot.y].map(f64::from));
            move |point| [0, 1].map(|axis| in_tiles(pose(point))[axis] - foot[axis])
        };
        // The game draws and places these itself.
        if [Role::Start, Role::City, Role::Spawn, Role::Item, Role::Door].contains(&mark.role) {
            self.add(mark, &outline);
            return Ok(());
        }
        let meaning = tile.meaning(self.vocabulary, size, &pose(degrees));
        let patches = meaning
            .patches
            .as_ref()
            .filter(|_| mark.role != Role::Teleport && !mark.effect.denied.is_wall());
        patches.into_iter().flatten().for_each(|&patch| self.sheet.patch(foot, patch));
        meaning.add_shapes_to(self.tally, tile.set, 1);
        if mark.role == Role::Landmark && word.is_empty() && !meaning.matters() {
            self.tally.add(Heading::DrawnLayer, &flat.layer.name, 1);
        }
        let is_drawn = flat.is_drawn() && object.visible && mark.role != Role::Scenery;
        if is_drawn && area.overlap(self.sheet.bounds).is_some() {
            if degrees % 90.0 != 0.0 {
                self.sheet
                    .notes
                    .ignore("tiles that are objects are drawn turned by quarters only".into());
            }
            let graphic =
                tile.graphic(&meaning, self.pictures, &pose((degrees / 90.0).round() * 90.0))?;
            self.draw(flat.key, foot, graphic, patches.is_some() || mark.effect.blocks(), stacks);
        }
        // Shapes say more exactly than a property what is solid.
        let is_shaped = patches.is_some_and(|it| !it.is_empty()) && mark.role == Role::Obstacle;
        self.add(if is_shaped { Mark { role: Role::Landmark, ..mark } } else { mark }, &outline);
        Ok(())
    }

    /// What blocks is drawn among characters, so that they can go behind it.
    fn draw(
        &mut self,
        mut key: LayerKey,
        foot: Tile,
        graphic: u32,
        blocks: bool,
        stacks: &mut BTreeMap<Tile, u32>,
    ) {
        let below = stacks.entry(foot).or_default();
        if *below == HIGHEST_STACK {
            return self
                .sheet
                .notes
                .ignore(format!("only {HIGHEST_STACK} objects on one tile are drawn"));
        }
        key.number = key.number.saturating_add(*below * STACK_STEP);
        *below += 1;
        if blocks && key.level == i32::from(Level::Below) {
            key.level = Level::Among.into();
        }
        self.tally.add(Heading::Other, "tiles placed as objects", 1);
        self.sheet.layers.push((key, vec![(self.sheet.index(foot) as u32, graphic)]));
    }

    /// `shape` is in tiles.
    fn add(&mut self, mut mark: Mark, shape: &Shape) {
        let near = self.sheet.bounds.grown(1);
        if mark.effect.blocks()
            && [Role::Obstacle, Role::Zone].contains(&mark.role)
            && shape.is_line()
        {
            self.sheet.patches.extend(shape.patches(mark.effect, near));
            return self.tally.add(Heading::Other, "lines that are walls", 1);
        }
        mark.parts = if shape.fills_bounds() { vec![shape.bounds()] } else { shape.areas(near) };
        match mark.role {
            _ if !mark.parts.is_empty() => {}
            Role::Obstacle => {
                return self.tally.add(
                    Heading::UnusedShape,
                    &format!("the layer {}", mark.layer),
                    1,
                );
            }
            _ => mark.parts = vec![Area::new(shape.bounds().centre(), 1, 1)],
        }
        self.sheet.marks.push(mark);
    }
}

fn meaning_on_layer(
    tile: &UsedTile,
    map: &Map,
    vocabulary: &Vocabulary,
    pictures: &mut Pictures,
    is_drawn: bool,
) -> Result<Meaning> {
    let size = tile.size(pictures)?;
    let pose = tile.pose_on_layer(map, size);
    let mut meaning = tile.meaning(vocabulary, size, &pose);
    if is_drawn {
        meaning.graphic = tile.graphic(&meaning, pictures, &pose)?;
    }
    Ok(meaning)
}

/// A layer of tiles can be a start, a teleport or a place for one to lead to, as in WorkAdventure.
fn layer_mark(flat: &Flat) -> Option<Mark> {
    let mut properties = flat.properties.clone();
    warps::translate(&mut properties);
    let role = match role_of(&flat.word) {
        Some(role @ (Role::Start | Role::Teleport)) => role,
        _ if warps::is_warp(&properties) => Role::Teleport,
        _ if flat.name() == "start" => Role::Start,
        _ if truth(&properties, "startlayer") == Some(true) => Role::Landmark,
        _ => return None,
    };
    Some(Mark::made(role, flat.layer.name.trim(), Vec::new(), properties))
}
