//! Which files a game's folder holds.

use std::path::{Path, PathBuf};

use crate::{
    Result, WorldError,
    definitions::{Dialect, Sort, Tables},
    fence::Fence,
    field::Field,
    files,
};

pub struct Contents {
    folder: PathBuf,
    pub fence: Fence,
    /// In path order, without hidden files and backups.
    files: Vec<PathBuf>,
}

impl Contents {
    /// Fails if a link leads out of the folder.
    pub fn list(folder: &Path) -> Result<Self> {
        let (fence, files) = (Fence::around(folder), files::walk(folder, usize::MAX)?);
        files.iter().try_for_each(|file| fence.check(file, file))?;
        Ok(Self { folder: folder.into(), fence, files })
    }

    pub fn definitions(&self) -> Result<Tables> {
        let mut tables = Tables::new(Dialect::Game);
        for path in self.under("definitions").filter(|path| files::extension(path) == "toml") {
            let file = Field::read(path)?;
            if let Some(other) = file.parts.iter().find(|part| Sort::under(&part.key).is_none()) {
                let known = "[creatures.KEY], [items.KEY] or [spells.KEY]";
                return Err(other.error(format!("unknown key `{}`: use {known}", other.key)));
            }
            tables.add(&file)?;
        }
        Ok(tables)
    }

    /// The folder `maps`, if there is anything in it.
    pub fn maps(&self) -> Result<PathBuf> {
        let folder = files::resolve(&self.folder.join("maps"));
        let cause =
            "there is no Tiled or Argentum map here: add one, or put [generate] in game.toml";
        match self.under("maps").next() {
            Some(_) => Ok(folder),
            None => Err(WorldError::unusable(&folder, cause)),
        }
    }

    fn under(&self, name: &str) -> impl Iterator<Item = &Path> {
        let folder = files::resolve(&self.folder.join(name));
        self.files.iter().map(PathBuf::as_path).filter(move |path| path.starts_with(&folder))
    }
}
