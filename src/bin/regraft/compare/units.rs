//! Sorts files into compilation units, and pairs those of two folders.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use regraft::dump::GccName;
use regraft::{Error, Result};

use crate::inputs::dumps_in;

/// The dumps that GCC made of one source, in the order of its passes, or any other one file.
pub struct Unit {
    /// Its path from the folder, less the pass.
    pub name: String,
    pub files: Vec<UnitFile>,
}

impl Unit {
    pub fn at(&self, pass: Option<&str>) -> Option<&UnitFile> {
        self.files.iter().find(|file| file.pass.as_deref() == pass)
    }
}

pub struct UnitFile {
    pub path: PathBuf,
    /// The pass in its name.
    pub pass: Option<String>,
}

pub fn units(path: &Path) -> Result<Vec<Unit>> {
    let files = match path.is_dir() {
        true => dumps_in(path)?.into_iter().map(|file| (file.relative, file.path)).collect(),
        false => vec![(path.file_name().unwrap_or_default().into(), path.to_owned())],
    };
    let mut units = BTreeMap::<String, BTreeMap<(u32, Option<String>), PathBuf>>::new();
    for (relative, path) in files {
        let relative = relative.to_string_lossy();
        let name = GccName::parse(&relative);
        let place = (name.map_or(0, |name| name.number), name.map(|name| name.pass.to_owned()));
        units
            .entry(name.map_or(&*relative, |name| name.unit).to_owned())
            .or_default()
            .insert(place, path);
    }
    let unit = |(name, files): (String, BTreeMap<_, _>)| Unit {
        name,
        files: files.into_iter().map(|((_, pass), path)| UnitFile { path, pass }).collect(),
    };
    Ok(units.into_iter().map(unit).collect())
}

/// The units of two inputs, each with its counterpart.
pub fn pairs(paths: [&Path; 2]) -> Result<Vec<[Option<Unit>; 2]>> {
    if paths == [Path::new("-"); 2] {
        return Err(Error::new("only one side can be standard input"));
    }
    // This is how git names the missing side of a file that was added or deleted.
    let [old, new] =
        paths.map(|path| if path == "/dev/null" { Ok(Vec::new()) } else { units(path) });
    let mut pairs = pair(old?, new?);
    // A file is compared with its counterpart in a folder, and not with all of it.
    if paths[0].is_dir() != paths[1].is_dir() && !paths.contains(&Path::new("/dev/null")) {
        pairs.retain(|pair| pair.iter().all(Option::is_some));
    }
    Ok(pairs)
}

/// Pairs units by name. Failing that, it goes by the source's name alone, since GCC puts the
/// program's before it, as in `a-main.c`. If each side has only one unit, they are a pair.
fn pair(mut old: Vec<Unit>, new: Vec<Unit>) -> Vec<[Option<Unit>; 2]> {
    let are_alone = old.len() == 1 && new.len() == 1;
    let mut pairs: Vec<_> = new.into_iter().map(|unit| [None, Some(unit)]).collect();
    let source = |name: &str| {
        let path = Path::new(name);
        let file = path.file_name().unwrap_or_default().to_string_lossy();
        (
            path.parent().map(Path::to_owned),
            file.split_once('-').map_or(&*file, |(_, source)| source).to_owned(),
        )
    };
    for is_strict in [true, false] {
        let is_pair = |old: &str, new: &str| {
            if is_strict { old == new } else { are_alone || source(old) == source(new) }
        };
        for [partner, unit] in pairs.iter_mut().filter(|[partner, _]| partner.is_none()) {
            let position = unit
                .as_ref()
                .and_then(|new| old.iter().position(|old| is_pair(&old.name, &new.name)));
            *partner = position.map(|position| old.remove(position));
        }
    }
    pairs.extend(old.into_iter().map(|unit| [Some(unit), None]));
    pairs
}
