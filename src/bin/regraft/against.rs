//! `regraft check --against`.

use std::collections::{BTreeSet, HashMap, VecDeque};
use std::io::Write;
use std::path::Path;

use regraft::diff::check_dialects;
use regraft::prove::{Verdict, equivalent};
use regraft::report::{count, printable, verdict_line};
use regraft::{Dump, Error, Listing, Result};

use crate::FAILED;
use crate::inputs::{self, Inputs};
use crate::output::{self, Output};

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Format {
    /// Each function that is not proven, with the cause
    Text,
    /// A line of JSON for each function
    Json,
}

struct Judge {
    format: Format,
    out: Output,
    /// How many functions are equivalent, differ, and are unknown.
    counts: [usize; 3],
}

pub fn run(before: &Path, inputs: &Inputs, format: Format) -> Result<u8> {
    let [after] = &inputs.paths[..] else {
        return Err(Error::new("`--against BEFORE` takes one more dump or folder, and no others"));
    };
    let mut judge = Judge { format, out: Output::create(None)?, counts: [0; 3] };
    let open = |path: &Path| inputs.selection.open(path);
    match [before, after].map(|path| path.is_dir()) {
        [true, true] => {
            let files = [inputs::dumps_in(before)?, inputs::dumps_in(after)?].into_iter().flatten();
            for name in BTreeSet::from_iter(files.map(|file| file.relative)) {
                match [before, after].map(|folder| folder.join(&name)) {
                    [old, new] if old.exists() && new.exists() => {
                        judge.dumps(&open(&old)?, &open(&new)?)?
                    }
                    [lone, lacking] if lone.exists() => judge.lone(&open(&lone)?, &lacking)?,
                    [lacking, lone] => judge.lone(&open(&lone)?, &lacking)?,
                }
            }
        }
        _ if before == "-" && after == "-" => {
            return Err(Error::new("only one of the two can be standard input"));
        }
        [false, false] => judge.dumps(&open(before)?, &open(after)?)?,
        _ => return Err(Error::new("a folder can be compared only with a folder")),
    }
    judge.out.commit()?;
    if let Some(status) = inputs.selection.filter.nothing_found() {
        return Ok(status);
    }
    let ([same, different, unknown], all) = (judge.counts, judge.counts.iter().sum());
    output::status(format_args!(
        "{}: {same} equivalent, {different} {}, {unknown} unknown",
        count(all, "function"),
        if different == 1 { "differs" } else { "differ" }
    ));
    Ok(if same == all { 0 } else { FAILED })
}

impl Judge {
    /// Pairs functions by symbol, and the listings of one function in their order.
    fn dumps(&mut self, before: &Dump, after: &Dump) -> Result<()> {
        check_dialects(before, after)?;
        let mut waiting = HashMap::<_, VecDeque<_>>::new();
        before.listings().for_each(|it| waiting.entry(it.name()).or_default().push_back(it));
        let partners: HashMap<_, _> = after
            .listings()
            .filter_map(|it| Some((it.line(), waiting.get_mut(it.name())?.pop_front()?)))
            .collect();
        let lacking =
            |dump: &Dump| Verdict::differs(format!("it is not in `{}`", dump.source().name()));
        let work = |listing: Listing<'_>| match partners.get(&listing.line()) {
            Some(partner) => Ok(equivalent(&partner.function()?, &listing.function()?)),
            None => Ok(lacking(before)),
        };
        after.for_each(work, |listing, verdict| self.add(listing, &verdict))?;
        let mut removed: Vec<_> = waiting.into_values().flatten().collect();
        removed.sort_by_key(|listing| listing.line());
        removed.into_iter().try_for_each(|listing| self.add(listing, &lacking(after)))
    }

    fn lone(&mut self, dump: &Dump, lacking: &Path) -> Result<()> {
        let verdict = Verdict::differs(format!("there is no `{}`", lacking.display()));
        dump.listings().try_for_each(|listing| self.add(listing, &verdict))
    }

    fn add(&mut self, listing: Listing<'_>, verdict: &Verdict) -> Result<()> {
        self.counts[match verdict {
            Verdict::Equivalent => 0,
            Verdict::Differs(_) => 1,
            Verdict::Unknown(_) => 2,
        }] += 1;
        match self.format {
            Format::Json => self.out.write_all(verdict_line(listing, verdict).as_bytes())?,
            Format::Text => {
                let text = verdict.error(listing).map(|it| format!("{it}\n\n")).unwrap_or_default();
                text.lines().try_for_each(|line| writeln!(self.out, "{}", printable(line)))?;
            }
        }
        Ok(())
    }
}
