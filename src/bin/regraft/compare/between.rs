//! Compares two files, folders or logs.

use std::collections::HashSet;
use std::path::Path;

use regraft::diff::{Differ, Extent, FunctionDiff, Run, Status, check_dialects};
use regraft::model::Dialect;
use regraft::{Dump, Error, Result};

use super::units::UnitFile;
use super::{Options, Printer, Style, Unit};
use crate::inputs::one_for_each_function;
use crate::output;

/// Prints how two inputs differ, and says whether they do.
pub fn between(paths: [&Path; 2], pass: Option<&str>, options: &Options) -> Result<bool> {
    let (differ, printer) = (options.differ(true), Printer::new(options, Style::Lines)?);
    let mut comparison =
        Comparison { paths, pass, options, differ, printer, has_compared: false, blind_spot: None };
    let pairs = super::pairs(paths)?;
    comparison.printer.names_units = pairs.len() > 1;
    pairs.iter().try_for_each(|pair| comparison.units(pair))?;
    if !comparison.has_compared {
        if let Some([Some(old), Some(new)]) = pairs.first() {
            check_dialects(&comparison.open(&old.files[0])?, &comparison.open(&new.files[0])?)?;
        }
        let [old, new] = paths.map(Path::display);
        let wanted = pass.map_or("no pass".to_owned(), |pass| format!("no dump of `{pass}`"));
        return Err(Error::new(format!("`{old}` and `{new}` have {wanted} in common")));
    }
    let differs = options.finish(comparison.printer, &super::title(paths), &comparison.differ)?;
    comparison
        .blind_spot
        .filter(|_| !differs && !options.selection.filter.has_failed())
        .into_iter()
        .for_each(output::status);
    Ok(differs)
}

struct Comparison<'c> {
    paths: [&'c Path; 2],
    pass: Option<&'c str>,
    options: &'c Options,
    differ: Differ,
    printer: Printer,
    has_compared: bool,
    /// What to say of the dumps if no difference is found in them.
    blind_spot: Option<&'static str>,
}

impl Comparison<'_> {
    fn open(&self, file: &UnitFile) -> Result<Dump> {
        self.printer.check_spares(&file.path)?;
        self.options.selection.open(&file.path)
    }

    fn units(&mut self, pair: &[Option<Unit>; 2]) -> Result<()> {
        let [old, new] = match pair {
            [Some(old), Some(new)] => [old, new],
            [Some(old), None] => return self.lone(old, Status::Removed),
            [None, Some(new)] => return self.lone(new, Status::Added),
            [None, None] => return Ok(()),
        };
        // Two files that the user has named are compared whatever their names say.
        if !self.paths.iter().any(|path| path.is_dir()) {
            return self.files(&new.name, [&old.files[0], &new.files[0]]);
        }
        let shared =
            new.files.iter().filter_map(|file| Some([old.at(file.pass.as_deref())?, file]));
        let is_wanted = |[file, _]: &[&UnitFile; 2]| {
            file.pass.as_deref().zip(self.pass).is_none_or(|(pass, wanted)| pass == wanted)
        };
        let mut shared: Vec<_> = shared.filter(is_wanted).collect();
        if let [_, .., [last, _]] = shared[..]
            && self.options.stat
        {
            let pass = last.pass.as_deref().unwrap_or_default();
            output::status(format_args!(
                "{}: taking `{pass}`, the last pass; `--pass` chooses another",
                new.name
            ));
            shared.drain(..shared.len() - 1);
        } else if self.pass.is_none() && self.paths.iter().all(|path| path.is_dir()) {
            self.warn_of_lone_passes([old, new]);
        }
        self.printer.names_passes |= shared.len() > 1;
        shared.into_iter().try_for_each(|files| self.files(&new.name, files))
    }

    fn warn_of_lone_passes(&self, units: [&Unit; 2]) {
        for (side, path) in self.paths.iter().enumerate() {
            let passes = units[side].files.iter().filter_map(|file| file.pass.as_deref());
            let lone: Vec<_> =
                passes.filter(|&pass| units[1 - side].at(Some(pass)).is_none()).collect();
            if !lone.is_empty() {
                output::warning(format_args!(
                    "{}: only `{}` has {}",
                    units[side].name,
                    path.display(),
                    lone.join(", ")
                ));
            }
        }
    }

    fn lone(&mut self, unit: &Unit, status: Status) -> Result<()> {
        let wanted = unit.at(self.pass).filter(|_| self.pass.is_some());
        let Some(file) = wanted.or(unit.files.last()) else { return Ok(()) };
        self.has_compared |= self.pass.is_none() || wanted.is_some();
        let mut dump = self.open(file)?;
        if dump.is_log() {
            one_for_each_function(&mut dump, None)?;
        }
        self.differ
            .lone_dump(&dump, status)?
            .iter()
            .try_for_each(|function| self.printer.function(&unit.name, function))
    }

    fn files(&mut self, unit: &str, files: [&UnitFile; 2]) -> Result<()> {
        self.has_compared = true;
        let mut dumps = [self.open(files[0])?, self.open(files[1])?];
        check_dialects(&dumps[0], &dumps[1])?;
        self.blind_spot = self.blind_spot.or(dumps.iter().find_map(blind_spot));
        let has_log = dumps.iter().any(Dump::is_log);
        if self.pass.is_some() && !has_log && !self.paths.iter().any(|path| path.is_dir()) {
            return Err(Error::new(
                "`--pass` chooses within a folder or a log, and neither of these is one",
            ));
        }
        if dumps.iter().all(has_history) && self.pass.is_none() && !self.options.stat {
            let runs = dumps.map(Run::from);
            return self.differ.divergences(runs.each_ref(), Extent::All, |timeline| {
                self.printer.timeline(unit, &timeline)
            });
        }
        for log in dumps.iter_mut().filter(|dump| dump.is_log()) {
            one_for_each_function(log, self.pass)?;
        }
        for function in self.differ.dumps(&dumps[0], &dumps[1])? {
            let pass = self.pass.map(str::to_owned).or(function.pass.clone());
            self.printer.function(unit, &FunctionDiff { pass, ..function })?;
        }
        Ok(())
    }
}

/// Whether a file is a log that lists some function more than once.
fn has_history(dump: &Dump) -> bool {
    let mut names = HashSet::new();
    dump.is_log() && !dump.listings().all(|listing| names.insert(listing.name()))
}

fn blind_spot(dump: &Dump) -> Option<&'static str> {
    match dump.dialect() {
        Dialect::Rtl if dump.capture().is_none() => {
            Some("not compared: what a plain RTL dump omits, such as the contents of strings")
        }
        Dialect::Mir if dump.is_log() => {
            Some("not compared: what a log omits, such as the contents of strings")
        }
        _ => None,
    }
}
