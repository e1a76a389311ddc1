//! Loads a folder as a shard would, and finds its mistakes.

use std::path::{MAIN_SEPARATOR, Path};

use pampa_maps::Import;
use pampa_rules::host::Rules;
use pampa_world::{Finding, Placement, Release, World};

use crate::{
    Error, Folder,
    folder::is_code,
    testing::{self, Outcome},
};

/// A folder that loads.
#[derive(Debug)]
pub struct Checked {
    pub(crate) folder: Folder,
    pub(crate) state_version: u32,
    pub(crate) ground: Ground,
    rules: Rules,
}

/// The world that a folder's scripts run on.
#[derive(Debug)]
pub(crate) enum Ground {
    Read(Box<Import>),
    /// The folder's maps and definitions are those of the current release, and this is its world.
    Stored(Box<World>, Vec<Placement>),
}

impl Folder {
    pub fn check(self, rules: &Rules) -> Result<Checked, Error> {
        let (ground, state_version) = self.read_world()?;
        self.check_on(ground, state_version, rules, 0)
    }

    /// From a copy, so that the world is made of just what the release stores.
    pub(crate) fn read_world(&self) -> Result<(Ground, u32), Error> {
        let copy = tempfile::tempdir().map_err(Error::io(std::env::temp_dir()))?;
        let files = self.files.iter().filter(|(path, _)| !is_code(path));
        Self::write(
            copy.path(),
            &files.map(|(path, body)| (path.clone(), body.clone())).collect(),
        )?;
        let root = copy.path().canonicalize().map_err(Error::io(copy.path()))?;
        let read = pampa_maps::read_game(&root);
        let mut game =
            read.map_err(|error| Error::Mistake(without_root(&error.to_string(), &root)))?;
        game.import.findings.iter_mut().for_each(|it| it.text = without_root(&it.text, &root));
        Ok((Ground::Read(game.import.into()), game.state_version))
    }

    /// `number` is that of the release, if it has been published before.
    pub(crate) fn check_on(
        self,
        ground: Ground,
        state_version: u32,
        rules: &Rules,
        number: u64,
    ) -> Result<Checked, Error> {
        let release = Release { number, state_version, scripts: self.code("scripts/") };
        let rules = rules.with_release(ground.world(), &release).map_err(Error::Mistake)?;
        if number == 0 {
            testing::load(ground.world(), &self.code("tests/"))?;
        }
        Ok(Checked { folder: self, state_version, ground, rules })
    }
}

impl Checked {
    pub fn world(&self) -> &World {
        self.ground.world()
    }

    /// What was moved, dropped or ignored in the maps.
    pub fn findings(&self) -> &[Finding] {
        match &self.ground {
            Ground::Read(import) => &import.findings,
            Ground::Stored(..) => &[],
        }
    }

    pub fn scripts(&self) -> usize {
        self.folder.code("scripts/").len()
    }

    /// Runs the tests whose names or files hold `filter`. It must not be called from async code.
    pub fn test(
        &self,
        filter: &str,
        mut ended: impl FnMut(&Outcome),
    ) -> Result<Vec<Outcome>, Error> {
        let placements = match &self.ground {
            Ground::Read(import) => &import.source.placements,
            Ground::Stored(_, placements) => placements,
        };
        testing::run(
            self.world(),
            placements,
            &self.rules,
            &self.folder.code("tests/"),
            filter,
            &mut ended,
        )
    }
}

impl Ground {
    fn world(&self) -> &World {
        match self {
            Self::Read(import) => &import.source.world,
            Self::Stored(world, _) => world,
        }
    }
}

fn without_root(text: &str, root: &Path) -> String {
    let root = root.display().to_string();
    text.replace(&format!("{root}{MAIN_SEPARATOR}"), "").replace(&root, "the game's folder")
}
