//! A game's folder, which a test edits as a studio would.

use std::{
    fs,
    path::{Path, PathBuf},
};

use tempfile::TempDir;

use crate::{Cluster, Plan, Process, pampa, run};

#[derive(Debug)]
pub struct GameFolder(TempDir);

impl GameFolder {
    /// As `pampa new --from TEMPLATE` makes it.
    pub async fn new(template: &str) -> Self {
        let folder = Self(TempDir::with_prefix("pampa game ñ?%20").expect("a folder for the game"));
        run(pampa().args(["new", "--from", template]).arg(folder.path())).await;
        folder
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    /// The default plan, with this game.
    pub fn plan(&self) -> Plan {
        Plan { game: Some(self.path().into()), ..Plan::default() }
    }

    pub fn read(&self, file: &str) -> String {
        fs::read_to_string(self.file(file)).expect("a file of the game")
    }

    pub fn write(&self, file: &str, text: impl AsRef<[u8]>) {
        fs::create_dir_all(self.file(file).parent().expect("it is in the folder"))
            .expect("making a folder");
        fs::write(self.file(file), text).expect("writing a file of the game");
    }

    pub fn append(&self, file: &str, text: &str) {
        self.write(file, self.read(file) + text);
    }

    /// Panics unless the file holds `old`.
    #[track_caller]
    pub fn replace(&self, file: &str, old: &str, new: &str) {
        assert!(self.read(file).contains(old), "{file} does not hold {old:?}");
        self.write(file, self.read(file).replace(old, new));
    }

    pub fn remove(&self, file: &str) {
        let path = self.file(file);
        fs::remove_file(&path)
            .or_else(|_| fs::remove_dir_all(&path))
            .expect("removing a part of the game");
    }

    /// Starts `pampa publish --json`, with further flags.
    pub fn publish(&self, cluster: &Cluster, flags: &[&str]) -> Process {
        Process::spawn(
            "publish",
            cluster.pampa(&["publish", "--json"]).args(flags).arg(self.path()),
        )
    }

    /// Replaces the maps with one of open land, with walls where `is_wall` says. `objects` are Tiled's, and a pixel is a tile.
    pub fn write_field(
        &self,
        [width, height]: [u32; 2],
        is_wall: impl Fn(u32, u32) -> bool,
        objects: &str,
    ) {
        let tiles =
            (0..width * height).map(|at| u8::from(is_wall(at % width, at / width)).to_string());
        let (size, tiles) =
            (format!(r#"width="{width}" height="{height}""#), Vec::from_iter(tiles).join(","));
        self.remove("maps");
        self.write(
            "maps/field.tmx",
            format!(
                r#"<map version="1.10" orientation="orthogonal" {size} tilewidth="1" tileheight="1">
                <tileset firstgid="1" name="marks" tilewidth="1" tileheight="1" tilecount="1" columns="0"><tile id="0"/></tileset>
                <layer name="Collision" {size}><data encoding="csv">{tiles}</data></layer>
                <objectgroup name="Objects">{objects}</objectgroup></map>"#
            ),
        );
    }

    fn file(&self, name: &str) -> PathBuf {
        self.path().join(name)
    }
}
