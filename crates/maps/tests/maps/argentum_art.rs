//! The index files and images of Argentum's client.

use std::fs;

use pampa_maps::ImportSettings;
use pampa_world::{FigurePart, Terrain};

use crate::{
    argentum_files::two_maps,
    fixtures::{
        Folder, Questions,
        argentum::{Format, GRASS, WATER, shorts},
        assert_has, import,
    },
    round_trip::assert_survives,
};

const ROOF: i32 = 900;

/// A server, and a client whose figures have graphics of `width` bytes.
fn repository(width: usize) -> Folder {
    let mut maps = two_maps();
    maps.map(1).layers[0].insert((40, 40), WATER);
    maps.map(1).layers[3].insert((30, 30), ROOF);
    maps.map(1).triggers.extend([((30, 29), 2), ((35, 29), 2)]);
    let folder = maps.write(Format::Map16);
    folder.write("world/Dat/NPCs.dat", "[NPC1]\nBody=2\nHead=1");
    folder.write("world/Dat/obj.dat", "[OBJ1]\nGrhIndex=506\nAnim=1");

    let still = |number: i32, image: i32, rectangle: [i16; 4]| {
        [&number.to_le_bytes()[..], &shorts(&[1]), &image.to_le_bytes(), &shorts(&rectangle)]
            .concat()
    };
    let sea = [
        &WATER.to_le_bytes()[..],
        &shorts(&[2]),
        &[11, 12].map(i32::to_le_bytes).concat(),
        &500_f32.to_le_bytes(),
    ];
    let graphics = [
        vec![0; 8],
        still(GRASS, 1, [0, 0, 32, 32]),
        still(11, 1, [32, 0, 32, 32]),
        still(12, 2, [0, 0, 32, 32]),
        sea.concat(),
        still(ROOF, 1, [0, 0, 96, 128]),
        still(506, 7, [0, 0, 32, 32]),
        still(20, 2, [0, 0, 17, 50]),
        still(21, 2, [0, 0, 17, 16]),
        still(99, 3, [0, 0, 32, 32]),
    ];
    let figures = |all: &[i32], offset: &[i16]| {
        let figure =
            |graphic: &i32| [graphic.to_le_bytes()[..width].repeat(4), shorts(offset)].concat();
        [vec![b' '; 263], shorts(&[all.len() as i16]), all.iter().flat_map(figure).collect()]
            .concat()
    };
    folder.write("world/Cliente/Init/GRAFICOS.ind", graphics.concat());
    folder.write("world/Cliente/Init/Personajes.ind", figures(&[20, 20, 99], &[1, -4]));
    folder.write("world/Cliente/Init/Cabezas.ind", figures(&[20], &[]));
    folder.write("world/Cliente/Init/Cascos.ind", figures(&[21], &[]));
    folder.write("world/Cliente/Init/Armas.dat", "[ARMA1]\nDir1=11 'norte\nDir2=12");
    folder.write("world/Editor/Init/Graficos.ind", "stale").image(
        "world/Cliente/Minimapas/1.bmp",
        9,
        9,
    );
    for file in ["1.BMP", "2.png", "3.bmp"] {
        let path = format!("world/Cliente/Graficos/{file}");
        let image = image::RgbImage::from_fn(96, 96, |x, _| [x as u8, 0, 0].into());
        image.save(folder.write(&path, "").path(&path)).unwrap();
    }
    folder
}

#[test]
fn a_client_in_the_folder_gives_the_art_that_is_in_use() {
    let read = repository(2).import("world");
    let atlas = read.source.atlas.as_ref().unwrap();
    assert_eq!(Vec::from_iter(atlas.graphics.keys().copied()), [11, 12, 20, 21, 900, 1505, 6000]);
    assert_eq!(atlas.animations[&1505], [[11, 250], [12, 250]]);
    let roof = &atlas.graphics[&900];
    assert_eq!((roof.left, roof.top, roof.height), (-32, -96, 96), "it is cut to its image");
    let image = image::load_from_memory(&atlas.images[&roof.image]).unwrap().into_rgba8();
    assert_eq!([0, 1].map(|x| image.get_pixel(x, 0).0), [[0; 4], [1, 0, 0, 255]]);

    let figures =
        |part| Vec::from_iter(atlas.figures[&part].iter().map(|(number, it)| (*number, it.offset)));
    assert_eq!(figures(FigurePart::Body), [(1, [1, -4]), (2, [1, -4])]);
    assert_eq!(figures(FigurePart::Helmet), [(1, [0, -34])]);
    assert_eq!(atlas.figures[&FigurePart::Weapon][&1].graphics, [11, 12, 0, 0]);
    assert_eq!(
        [30, 35].map(|x| read.terrain(("1", x, 29)).has(Terrain::UNDER_ROOF)),
        [true, false]
    );
    read.assert_told("lacks 1 images in use, such as number 7");
    read.assert_told("Escudos.dat");

    assert!(repository(4).import("world").source == read.source);
    assert_survives(&read.source);
}

#[test]
fn a_damaged_client_stops_only_an_import_that_asked_for_it() {
    let folder = repository(2);
    fs::rename(folder.path("world/Cliente"), folder.path("client")).unwrap();
    assert_has(&folder.import("world").alarms(), &["art is not used", "Graficos.ind is damaged"]);

    let settings = ImportSettings { client: Some(folder.path("client")), ..Default::default() };
    let read = || import(&folder.path("world"), &settings);
    folder.write("client/Graficos/2.png", "not an image");
    let partly = read().unwrap();
    partly.assert_told("2.png is damaged");
    assert!(partly.source.atlas.unwrap().animations.is_empty());
    folder.image("client/Graficos/2.png", 4097, 1);
    read().unwrap().assert_told("the limit is 4096 pixels");
    folder.write("client/Init/GRAFICOS.ind", [1; 21]);
    assert_has(&read().unwrap_err().to_string(), &["GRAFICOS.ind", "ends too soon"]);
}

#[test]
fn each_forks_index_gives_the_same_rectangle() {
    let wide =
        |sides: &[i16]| [&GRASS.to_le_bytes()[..], &shorts(&[1, 1, 0]), &shorts(sides)].concat();
    for (header, record) in [
        (271, wide(&[64, 0, 32, 16])),
        (271, wide(&[32, 16, 64, 0])),
        (273, shorts(&[GRASS as i16, 1, 1, 64, 0, 32, 16, 7, 2, 1, 2, 3, 0])),
        (10, shorts(&[GRASS as i16, 1, 1, 64, 0, 32, 16])),
    ] {
        let folder = repository(2);
        // The client's own is packed, so the editor's is read.
        folder.write("world/Cliente/Init/GRAFICOS.ind", "packed");
        folder.write("world/Editor/Init/Graficos.ind", [vec![b' '; header], record].concat());
        let atlas = folder.import("world").source.atlas.unwrap();
        let it = &atlas.graphics[&6000];
        assert_eq!([it.x, it.y, it.width, it.height], [64, 0, 32, 16], "{header}");
    }
}
