//! `regraft diff`.

use std::path::{Path, PathBuf};

use regraft::diff::{Differ, Extent, Run, Status};
use regraft::{Dump, Error, Result};

use crate::compare::{self, Printer, Style, Unit};
use crate::inputs::check_has_pass;
use crate::{FAILED, output};

/// Show what really differs between two dumps, two folders or two logs
#[derive(clap::Args)]
#[command(after_help = "Examples:
  regraft diff f.c.284r.ud_dce f.c.285r.combine
  regraft diff --stat --pass final before/ after/
  llc -print-before=greedy -print-after=greedy f.ll 2>&1 | regraft diff -

Exit status: 0 if nothing differs, 1 if something does, 2 for an error.")]
pub struct Options {
    /// A dump, a folder of dumps, a log of LLVM's passes, or `-` for standard input
    old: PathBuf,

    /// The same for the other side; without it, each pass in OLD is compared with the one before
    new: Option<PathBuf>,

    /// In folders and logs, take only this pass
    #[arg(long)]
    pass: Option<String>,

    #[command(flatten)]
    compare: compare::Options,
}

pub fn run(options: &Options) -> Result<u8> {
    let Options { old, new, pass, compare } = options;
    let differs = match new {
        Some(new) => between([old, new], pass.as_deref(), compare)?,
        None => within(old, pass.as_deref(), compare, Style::Lines)?,
    };
    Ok(compare.selection.filter.nothing_found().unwrap_or(if differs { FAILED } else { 0 }))
}

/// Prints what the passes in one folder or log changed, and says whether any did.
pub fn within(
    path: &Path,
    pass: Option<&str>,
    options: &compare::Options,
    usual: Style,
) -> Result<bool> {
    let (differ, mut printer) =
        (options.differ(usual == Style::Lines), Printer::new(options, usual)?);
    options.timelines(path, pass, &differ, &mut printer)?;
    options.finish(printer, &path.display().to_string(), &differ)
}

/// Prints how two inputs differ, and says whether they do.
pub fn between(paths: [&Path; 2], pass: Option<&str>, options: &compare::Options) -> Result<bool> {
    let (differ, printer) = (options.differ(true), Printer::new(options, Style::Lines)?);
    let mut comparison = Comparison { paths, pass, options, differ, printer, has_compared: false };
    let pairs = compare::pairs(paths)?;
    comparison.printer.names_units = pairs.len() > 1;
    pairs.iter().try_for_each(|pair| comparison.units(pair))?;
    if !comparison.has_compared {
        let [old, new] = paths.map(Path::display);
        let wanted = pass.map_or("no pass".to_owned(), |pass| format!("no dump of `{pass}`"));
        return Err(Error::new(format!("`{old}` and `{new}` have {wanted} in common")));
    }
    options.finish(comparison.printer, &compare::title(paths), &comparison.differ)
}

struct Comparison<'c> {
    paths: [&'c Path; 2],
    pass: Option<&'c str>,
    options: &'c compare::Options,
    differ: Differ,
    printer: Printer,
    has_compared: bool,
}

impl Comparison<'_> {
    fn open(&self, path: &Path) -> Result<Dump> {
        self.printer.check_spares(path)?;
        self.options.selection.open(path)
    }

    fn units(&mut self, pair: &[Option<Unit>; 2]) -> Result<()> {
        let [old, new] = match pair {
            [Some(old), Some(new)] => [old, new],
            [Some(old), None] => return self.lone(old, Status::Removed),
            [None, Some(new)] => return self.lone(new, Status::Added),
            [None, None] => return Ok(()),
        };
        // Two files that the user has named are compared whatever their names say.
        let are_named = !self.paths.iter().any(|path| path.is_dir());
        let wanted = self.pass;
        let is_wanted = |pass: Option<&str>| {
            are_named || pass.zip(wanted).is_none_or(|(pass, wanted)| pass == wanted)
        };
        let mut unmatched = Vec::new();
        for file in new.files.iter().filter(|file| is_wanted(file.pass.as_deref())) {
            match old.files.iter().find(|other| are_named || other.pass == file.pass) {
                Some(other) => {
                    self.printer.names_passes |= new.files.len() > 1 && self.pass.is_none();
                    self.files(&new.name, [&other.path, &file.path])?;
                }
                None => unmatched.extend(file.pass.as_deref()),
            }
        }
        let is_unmatched = |pass: &&str| {
            !are_named
                && is_wanted(Some(pass))
                && new.files.iter().all(|file| file.pass.as_deref() != Some(pass))
        };
        let lost: Vec<_> =
            old.files.iter().filter_map(|file| file.pass.as_deref()).filter(is_unmatched).collect();
        for (path, passes) in
            self.paths.iter().zip([lost, unmatched]).filter(|(_, passes)| !passes.is_empty())
        {
            if self.paths.iter().all(|path| path.is_dir()) {
                output::warning(format_args!(
                    "{}: only `{}` has {}",
                    new.name,
                    path.display(),
                    passes.join(", ")
                ));
            }
        }
        Ok(())
    }

    fn lone(&mut self, unit: &Unit, status: Status) -> Result<()> {
        let wanted = unit
            .files
            .iter()
            .rfind(|file| self.pass.is_some() && file.pass.as_deref() == self.pass);
        let Some(file) = wanted.or(unit.files.last()) else { return Ok(()) };
        self.has_compared |= self.pass.is_none() || wanted.is_some();
        let functions = self.differ.lone_dump(&self.open(&file.path)?, status)?;
        functions.iter().try_for_each(|function| self.printer.function(&unit.name, function))
    }

    fn files(&mut self, unit: &str, paths: [&Path; 2]) -> Result<()> {
        self.has_compared = true;
        let dumps = [self.open(paths[0])?, self.open(paths[1])?];
        if !dumps.iter().any(Dump::is_log) {
            let functions = self.differ.dumps(&dumps[0], &dumps[1])?;
            return functions.iter().try_for_each(|function| self.printer.function(unit, function));
        }
        let runs = dumps.map(|dump| {
            let mut run = Run::default();
            run.push(dump);
            run
        });
        let passes: Vec<_> = runs.iter().flat_map(Run::passes).collect();
        check_has_pass(paths[1], &passes, self.pass.filter(|_| !passes.is_empty()))?;
        self.differ.divergences(runs.each_ref(), Extent::All(self.pass), |timeline| {
            self.printer.timeline(unit, &timeline)
        })
    }
}
