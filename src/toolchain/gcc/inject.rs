//! Finishes a compilation with a dump's functions in the place of its own.

use std::process::ExitStatus;

use rustc_hash::FxHashMap;

use super::super::launch::{check_proven, refusal};
use super::super::points::did_not_run;
use super::super::session::Message;
use super::super::{Compiler, Injected};
use super::fingerprint::{self, Fingerprint};
use super::host::Gcc;
use super::live::Live;
use super::pipeline::watch;
use super::{Observation, Started, callees, script, start};
use crate::dump::{Dump, Listing};
use crate::model::{Facts, Point};
use crate::source::{Error, Fault, Result};
use crate::syntax::parser::contains;
use crate::target::Target;

const OTHER_INSNS: &str = "the insns that were captured are not those of this compilation";

/// A function of the dump.
struct Entry<'d> {
    listing: Listing<'d>,
    print: Fingerprint,
    /// What was true of it before anything was edited.
    captured: Facts,
}

impl Entry<'_> {
    fn is_edited(&self) -> bool {
        !self.print.is_recorded_in(&self.captured)
    }
}

struct Injection<'a> {
    compiler: &'a Compiler,
    point: Point,
    /// The functions that the compiler has not reached.
    waiting: FxHashMap<&'a str, Entry<'a>>,
    edited: usize,
    /// Unedited functions that are not as they were captured, perhaps because of earlier edits.
    doubted: FxHashMap<&'a str, Entry<'a>>,
    /// Whether GCC's unit-wide numbers have been seen to differ from the capture's.
    has_drifted: bool,
}

pub(in super::super) fn inject(
    compiler: &Compiler,
    dump: &Dump,
    point: &Point,
) -> Result<Injected> {
    let mut injection = Injection {
        compiler,
        point: point.clone(),
        waiting: entries(dump)?,
        edited: 0,
        doubted: FxHashMap::default(),
        has_drifted: false,
    };
    // The live text is printed as the dump was, so that the two leave the same edges open.
    let with_details = dump.capture().is_some()
        || dump.listings().next().is_some_and(|first| contains(first.text(), b"\n;;  succ:"));
    let status = match injection.find_originals(with_details)? {
        Some(failure) => failure,
        None => injection.compile(with_details)?,
    };
    Ok(Injected { status, point: injection.point, edited: Some(injection.edited) })
}

fn entries(dump: &Dump) -> Result<FxHashMap<&str, Entry<'_>>> {
    let mut entries = FxHashMap::default();
    let read = |listing: Listing<'_>| {
        listing.function().map(|function| (Fingerprint::of(&function), function.facts))
    };
    dump.for_each(read, |listing, (print, captured)| {
        match entries.insert(listing.name(), Entry { listing, print, captured }) {
            Some(_) => {
                Err(listing
                    .error(Fault::new(0, format!("`{}` is in the dump twice", listing.name()))))
            }
            None => Ok(()),
        }
    })?;
    Ok(entries)
}

impl<'a> Injection<'a> {
    /// A plain dump has no record of its originals, so a compilation without edits makes one.
    /// Returns that compilation's status if it fails.
    fn find_originals(&mut self, with_details: bool) -> Result<Option<ExitStatus>> {
        if self.waiting.values().all(|entry| entry.captured.hash.is_some()) {
            return Ok(None);
        }
        let mut observation =
            match Observation::start(self.compiler, &self.point, with_details, true)? {
                Ok(observation) => observation,
                Err(status) => return Ok(Some(status)),
            };
        self.point = observation.point.clone();
        while let Some(live) = observation.next()? {
            let name = live.function.name.as_str();
            if let Some(listing) = self
                .waiting
                .get(name)
                .filter(|entry| entry.captured.hash.is_none())
                .map(|entry| entry.listing)
            {
                live.check_resembles(&listing.function()?)
                    .map_err(|fault| self.stranger(listing, fault))?;
                self.waiting
                    .get_mut(name)
                    .into_iter()
                    .for_each(|entry| entry.captured = live.function.facts.clone());
            }
        }
        Ok(observation.failure)
    }

    fn compile(&mut self, with_details: bool) -> Result<ExitStatus> {
        let Started { mut session, pipeline, triple } = start(self.compiler, None)?;
        let Some(pipeline) = pipeline else { return session.finish() };
        self.point = pipeline.resolve(&self.point)?.0;
        let edited = self.waiting.iter().filter(|(_, entry)| entry.is_edited());
        watch(
            &mut session,
            [&self.point],
            with_details,
            edited.map(|(&name, entry)| (name, &entry.captured)),
        );
        let mut current = None;
        while let Some(message) = session.next()? {
            let script = match message {
                Message::Function(text) => {
                    let live = Live::read(text, Target::from_triple(&triple))?;
                    let entry = self.waiting.remove(live.function.name.as_str());
                    current = entry.as_ref().map(|entry| entry.listing);
                    entry.map_or(Ok(Vec::new()), |entry| {
                        self.script(entry, live, pipeline.why_frozen(&self.point))
                    })?
                }
                Message::Refused(fault) => return Err(refusal::<Gcc>(current, fault)),
                Message::End(ran) => {
                    self.check_none_waits(&ran)?;
                    self.check_doubted(with_details)?;
                    Vec::new()
                }
            };
            self.edited += usize::from(!script.is_empty());
            session.reply(&script);
        }
        session.finish()
    }

    fn script(
        &mut self,
        entry: Entry<'a>,
        mut live: Live,
        frozen: Option<&str>,
    ) -> Result<Vec<u8>> {
        let Entry { listing, captured, .. } = &entry;
        let is_original = live.function.facts.hash == captured.hash;
        self.has_drifted |= live.function.facts.numbered != captured.numbered;
        // A function that is not edited is GCC's to compile, even if earlier edits have changed it.
        if !entry.is_edited() && !is_original && self.edited > 0 {
            self.doubted.insert(listing.name(), entry);
            return Ok(Vec::new());
        }
        if let Some(cause) = live.contradiction(captured).filter(|_| is_original) {
            return Err(self.stranger(*listing, cause).note(
                "the recorded facts only describe the function; editing them changes nothing",
            ));
        }
        if !entry.is_edited() && is_original {
            return Ok(Vec::new());
        }
        let wanted = listing.function()?;
        if !is_original {
            let cause = live.check_resembles(&wanted).err().unwrap_or(Fault::new(0, OTHER_INSNS));
            return Err(self.stranger(*listing, cause));
        }
        if let Some(label) =
            fingerprint::borrowed_label(&wanted, captured).filter(|_| self.has_drifted)
        {
            return Err(listing.error(label.fault(
                "this label is another function's, and the edits have renumbered such labels",
            )));
        }
        let saves = callees::saves(&wanted, captured, &live.function)
            .map_err(|fault| listing.error(fault).help("capture and inject with `-fno-ipa-ra`"))?;
        live.renumber(captured).map_err(|fault| listing.error(fault))?;
        if self.compiler.proves {
            // The edit was made for the callees and the labels that were captured.
            let mut original = live.function.clone();
            original.facts = wanted.facts.clone();
            check_proven(*listing, &original, &wanted)?;
        }
        let write =
            || script::write(&live, &if saves.is_empty() { wanted } else { wanted.apply(&saves)? });
        let script = write().map_err(|fault| listing.error(fault))?;
        match frozen.filter(|_| !script.is_empty()) {
            Some(why) => Err(listing
                .error(Fault::new(
                    0,
                    format!(
                        "`{}` is edited, but GCC takes no edits {}",
                        listing.name(),
                        self.point
                    ),
                ))
                .note(why)),
            None => Ok(script),
        }
    }

    /// Without the edits, the doubted functions must be what was captured.
    fn check_doubted(&self, with_details: bool) -> Result<()> {
        if self.doubted.is_empty() {
            return Ok(());
        }
        let observation = Observation::start(self.compiler, &self.point, with_details, true)?;
        let mut observation = observation.map_err(|status| self.compiler.command.failed(status))?;
        while let Some(Live { function, .. }) = observation.next()? {
            if let Some(entry) = self
                .doubted
                .get(function.name.as_str())
                .filter(|entry| entry.captured.hash != function.facts.hash)
            {
                return Err(self.stranger(entry.listing, Fault::new(0, OTHER_INSNS)));
            }
        }
        Ok(())
    }

    fn check_none_waits(&self, ran: &[String]) -> Result<()> {
        match self
            .waiting
            .values()
            .map(|entry| entry.listing)
            .min_by_key(|listing| listing.range().start)
        {
            Some(_) if !ran.is_empty() && !ran.contains(&self.point.pass) => {
                Err(did_not_run(&self.point.pass))
            }
            Some(listing) => Err(self.stranger(
                listing,
                Fault::new(0, format!("no such function is compiled {}", self.point)),
            )),
            None => Ok(()),
        }
    }

    fn stranger(&self, listing: Listing<'_>, cause: Fault) -> Error {
        let (Self { compiler, point, .. }, program) = (self, self.compiler.command.name());
        let message = format!(
            "`{}` in this dump is not the function that {program} compiled",
            listing.name()
        );
        let mut error = listing.error(Fault { message, ..cause }).note(cause.message);
        if let Some(capture) = listing
            .dump()
            .capture()
            .filter(|capture| capture.compiler != compiler.version || capture.point != *point)
        {
            error = error
                .note(format!("the dump was captured {} of {}", capture.point, capture.compiler));
        }
        if self.edited > 0 && !self.doubted.contains_key(listing.name()) {
            error = error.note("an edit to an earlier function can move data that this one uses");
        }
        error.help(format!(
            "capture again with the same source and flags: regraft dump --{} {} -- {program} ...",
            point.side, point.pass
        ))
    }
}
