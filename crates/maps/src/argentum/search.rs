//! Finding the server's maps and definitions in a repository, among the client's, the editor's and the backups.

use std::{
    cmp::Reverse,
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use super::{
    folder::{Folder, MapFolder, is_whole},
    ini,
};
use crate::{MOST_REGIONS, Result, WorldError, fence::Fence, files, findings::Findings};
use pampa_world::Topic;

/// Parts of the names of folders that are not the server's.
const TOOLS: [&str; 7] = ["edit", "client", "herramienta", "utilidad", "tool", "index", "mapeador"];

const DEFINITIONS: [&str; 2] = ["npcs.dat", "obj.dat"];

/// `all` are the files under `root`.
pub fn find(
    root: &Path,
    all: &[PathBuf],
    definitions: Option<&Path>,
    fence: &Fence,
    findings: &mut Findings,
) -> Result<Folder> {
    let (mut folders, mut dats) = (BTreeMap::<&Path, MapFolder>::new(), Vec::new());
    for file in all {
        let folder = files::folder_of(file);
        if let Some((number, extension)) = map_file(file) {
            let files = folders.entry(folder).or_default().entry(number).or_default();
            if let Some(other) = files.insert(extension, file.clone()) {
                let (other, file) = (other.display(), file.display());
                findings.general(Topic::Ignored, format!("{other} is ignored for {file}"));
            }
        } else if DEFINITIONS.contains(&files::name(file).as_str()) {
            dats.push(folder.to_owned());
        }
    }
    // Someone who names the folder of maps itself still means the `Dat` beside it.
    let beside =
        root.ancestors().take(3).flat_map(|above| ["Dat", "Dats"].map(|it| above.join(it)));
    let beside = beside.map(|dat| files::resolve(&dat)).filter(|dat| fence.holds(dat));
    dats.extend(beside.filter(|dat| dat.is_dir() && folders.contains_key(root)));
    if let Some(folder) = definitions {
        if !folder.is_dir() {
            return Err(WorldError::unusable(folder, "it is not a folder"));
        }
        dats = vec![folder.into()];
    }

    dats.dedup();
    let nearness = |maps: &Path, dat: &Path| {
        (
            !files::is_backup(root, dat),
            DEFINITIONS.iter().all(|name| files::find(dat, name).is_some()),
            files::shared_parts(maps, dat),
            Reverse(tools(root, dat)),
            ["dat", "dats"].contains(&files::name(dat).as_str()),
            Reverse(dat.iter().count()),
        )
    };
    let dat_of = |maps: &Path| dats.iter().max_by_key(|dat| nearness(maps, dat));
    let whole = |maps: &MapFolder| maps.values().filter(|files| is_whole(files)).count();
    let unreadable = folders.iter().filter(|it| !files::is_backup(root, it.0)).map(|(_, maps)| {
        Vec::from_iter(
            maps.values().filter(|it| !is_whole(it)).filter_map(|it| it.get("msv").cloned()),
        )
    });
    let unreadable = unreadable.max_by_key(Vec::len).unwrap_or_default();
    folders.retain(|_, maps| whole(maps) > 0);
    let best = folders.iter().max_by_key(|&(&folder, maps)| {
        let dat = dat_of(folder);
        // The folder that holds the `Dat`, if it holds these maps too.
        let home = dat.map(|dat| files::folder_of(dat)).filter(|home| folder.starts_with(home));
        let is_server = home.is_some_and(|home| files::find(home, "Server.ini").is_some());
        let is_named = home
            .zip(dat)
            .and_then(|(home, dat)| map_path(home, dat))
            .is_some_and(|it| it == folder);
        (
            // A server may load a folder that is called like a backup.
            !files::is_backup(root, home.filter(|_| is_server && is_named).unwrap_or(folder)),
            Reverse(tools(root, folder)),
            (is_server, is_named, home.is_some()),
            parts(root, folder).any(|name| name.contains("serv")),
            whole(maps),
            dat.map(|dat| nearness(folder, dat)),
            Reverse(folder),
        )
    });
    let Some((&chosen, maps)) = best.filter(|(_, maps)| whole(maps) >= unreadable.len()) else {
        return Err(WorldError::unusable(root, why_none(all, unreadable.first())));
    };
    if whole(maps) > MOST_REGIONS {
        return Err(WorldError::too_large(chosen, format!("the limit is {MOST_REGIONS} maps")));
    }
    for (other, maps) in folders.iter().filter(|&(&folder, _)| folder != chosen) {
        let (count, other, chosen) = (whole(maps), other.display(), chosen.display());
        let text = format!("the {count} maps in {other} are ignored for those in {chosen}");
        findings.general(Topic::Ignored, text);
    }
    Ok(Folder { path: chosen.into(), maps: maps.clone(), definitions: dat_of(chosen).cloned() })
}

/// Whether it is a map of any fork's, also one that cannot be read.
pub fn is_map(file: &Path) -> bool {
    map_file(file).is_some_and(|(_, extension)| extension != "dat")
}

/// How many of the folders on the way from `root` are called like a tool or a client.
fn tools(root: &Path, folder: &Path) -> usize {
    let is_tool = |name: &String| TOOLS.iter().any(|tool| name.contains(tool));
    parts(root, folder).filter(|name| is_tool(name) && !name.contains("serv")).count()
}

fn parts<'a>(root: &Path, folder: &'a Path) -> impl Iterator<Item = String> + 'a {
    folder.strip_prefix(root).into_iter().flatten().map(|it| files::name(it.as_ref()))
}

/// The folder that the server's `Map.dat` names.
fn map_path(home: &Path, dat: &Path) -> Option<PathBuf> {
    let settings = ini::read_section(&files::find(dat, "Map.dat")?, "init")?;
    let named = settings.0.get("mappath")?.trim_matches(['\\', '/']);
    Some(files::resolve(&home.join(named)))
}

fn why_none(all: &[PathBuf], msv: Option<&PathBuf>) -> String {
    let classic = all.iter().find(|file| map_file(file).is_some_and(|it| it.1 == "map"));
    match (msv.map(|file| file.display()), classic.map(|file| file.display())) {
        (Some(file), _) => format!(
            "its maps are .msv files, such as {file}, and Pampa cannot read that format: \
             save them as .map or .csm in the fork's editor"
        ),
        (_, Some(file)) => format!(
            "its maps, such as {file}, have no .inf files. Those are a client's: give the server's folder"
        ),
        _ => "it holds no Tiled map, and no Argentum map: no Mapa<n>.csm, and no Mapa<n>.map with its .inf"
            .into(),
    }
}

/// The number and extension of a file called `mapa<digits>.<extension>`.
fn map_file(file: &Path) -> Option<(u32, String)> {
    let name = files::name(file);
    let (digits, extension) = name.strip_prefix("mapa")?.split_once('.')?;
    let number = digits.parse().ok().filter(|_| digits.bytes().all(|b| b.is_ascii_digit()))?;
    ["map", "inf", "dat", "csm", "msv"].contains(&extension).then(|| (number, extension.into()))
}
