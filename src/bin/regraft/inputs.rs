//! The options that choose files and functions, which most commands share.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};

use regraft::dump::GccName;
use regraft::model::Point;
use regraft::source::Source;
use regraft::target::Target;
use regraft::{Dump, Error, Listing, Result};
use walkdir::WalkDir;

use crate::filter::Filter;
use crate::output;

#[derive(clap::Args)]
pub struct Inputs {
    /// Dumps, folders to search for dumps, or `-` for standard input
    #[arg(value_name = "FILE", required = true)]
    pub paths: Vec<PathBuf>,

    #[command(flatten)]
    pub selection: Selection,
}

/// What is taken of each file.
#[derive(clap::Args)]
pub struct Selection {
    #[command(flatten)]
    pub filter: Filter,

    /// The machine, if the dump does not show it: x86-64, i686, aarch64, riscv64 or powerpc64
    #[arg(long)]
    target: Option<&'static Target>,
}

/// A file to read, and its path from the folder in which it was found.
pub struct File {
    pub path: PathBuf,
    pub relative: PathBuf,
}

impl Inputs {
    /// The files that were named, and all the dumps in the folders.
    pub fn files(&self) -> Result<Vec<File>> {
        self.expand(Ok)
    }

    /// As [`Inputs::files`], but of the dumps that GCC named, one for each compilation unit.
    pub fn one_for_each_unit(&self, pass: Option<&str>) -> Result<Vec<File>> {
        self.expand(|files| choose(files, pass))
    }

    fn expand(&self, narrow: impl Fn(Vec<File>) -> Result<Vec<File>>) -> Result<Vec<File>> {
        let mut files = Vec::new();
        for path in &self.paths {
            match path.is_dir() {
                true => files.extend(narrow(dumps_in(path)?)?),
                false => files.push(File {
                    path: path.clone(),
                    relative: path.file_name().unwrap_or_default().into(),
                }),
            }
        }
        Ok(files)
    }
}

impl Selection {
    pub fn open(&self, path: &Path) -> Result<Dump> {
        open(path).map(|dump| self.narrow(dump))
    }

    pub fn narrow(&self, mut dump: Dump) -> Dump {
        self.target.into_iter().for_each(|target| dump.set_target(target));
        dump.retain(|listing| self.filter.takes(listing.name()));
        dump
    }
}

pub fn open(path: &Path) -> Result<Dump> {
    match path == "-" {
        true => Dump::new(Source::from_reader("<stdin>", std::io::stdin().lock())?),
        false => Dump::open(path),
    }
}

pub fn dumps_in(folder: &Path) -> Result<Vec<File>> {
    let mut files = Vec::new();
    for entry in WalkDir::new(folder).sort_by_file_name() {
        let path = entry
            .map_err(|cause| {
                Error::io(format!("cannot search `{}`", folder.display()), cause.into())
            })?
            .into_path();
        if path.is_file() && Dump::recognizes(&Source::read(&path)?) {
            files.push(File {
                relative: path.strip_prefix(folder).unwrap_or(&path).to_owned(),
                path,
            });
        }
    }
    match files.is_empty() {
        true => {
            Err(Error::new(format!("there is no RTL dump or MIR file in `{}`", folder.display())))
        }
        false => Ok(files),
    }
}

/// Keeps, of each function in a log, its last listing at `pass`, or else its last of all.
pub fn one_for_each_function(log: &mut Dump, pass: Option<&str>) -> Result<()> {
    let is_wanted = |listing: &Listing<'_>| {
        pass.is_none_or(|pass| listing.points().iter().any(|point| point.is_named(pass)))
    };
    let last: HashMap<_, _> = log
        .listings()
        .filter(is_wanted)
        .map(|listing| (listing.name().to_owned(), listing.line()))
        .collect();
    let name = log.source().name();
    if pass.is_none() && last.len() < log.listings().len() {
        output::status(format_args!(
            "{name}: taking each function's last listing; `--pass` chooses another"
        ));
    }
    let passes: Vec<_> = log.listings().flat_map(Listing::points).cloned().collect();
    check_has_pass(Path::new(name), &passes, pass.filter(|_| log.listings().len() > 0))?;
    log.retain(|listing| last.get(listing.name()) == Some(&listing.line()));
    Ok(())
}

pub fn check_has_pass(path: &Path, passes: &[Point], pass: Option<&str>) -> Result<()> {
    let Some(pass) = pass.filter(|pass| !passes.iter().any(|point| point.is_named(pass))) else {
        return Ok(());
    };
    let mut seen = HashSet::new();
    let names: Vec<_> =
        passes.iter().map(Point::name).filter(|name| seen.insert(name.clone())).collect();
    Err(Error::new(format!("`{}` has no dump of `{pass}`", path.display()))
        .help(format!("it has: {}", names.join(", "))))
}

/// Keeps each unit's dump at `pass`, or else its latest.
fn choose(files: Vec<File>, pass: Option<&str>) -> Result<Vec<File>> {
    let mut units = BTreeMap::<String, Vec<(u32, String, File)>>::new();
    let mut chosen = Vec::new();
    for file in files {
        match file
            .path
            .to_str()
            .and_then(GccName::parse)
            .map(|name| (name.unit.to_owned(), name.number, name.pass.to_owned()))
        {
            Some((unit, number, pass)) => units.entry(unit).or_default().push((number, pass, file)),
            None => chosen.push(file),
        }
    }
    for (unit, mut dumps) in units {
        dumps.sort_by_key(|&(number, ..)| number);
        let passes: Vec<_> = dumps.iter().map(|(_, pass, _)| pass.clone()).collect();
        let Some((_, taken, file)) =
            dumps.into_iter().rfind(|(_, each, _)| pass.is_none_or(|pass| pass == each))
        else {
            let error =
                Error::new(format!("`{unit}` has no dump of `{}`", pass.unwrap_or_default()));
            return Err(error.help(format!("it has: {}", passes.join(", "))));
        };
        if pass.is_none() && passes.len() > 1 {
            output::status(format_args!(
                "{unit}: taking `{taken}`, the last of {} dumps; `--pass` chooses another",
                passes.len()
            ));
        }
        chosen.push(file);
    }
    Ok(chosen)
}
