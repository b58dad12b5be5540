//! A function inside the compiler, as the plugin describes it.

use bytes::Bytes;
use rustc_hash::FxHashMap;

use super::super::launch;
use super::fingerprint::{Fingerprint, renumber};
use super::script;
use crate::model::{Facts, Form, Function, RegisterSet};
use crate::rtl::chain::{Item, chain};
use crate::rtl::{self, FACTS};
use crate::source::{Error, Fault, Result, lossy};
use crate::syntax::Kind;
use crate::syntax::parser::{after, line};
use crate::target::Target;

pub(super) struct Live {
    pub function: Function,
    /// Whether GCC still keeps blocks and edges.
    pub has_cfg: bool,
    point: String,
    header: String,
}

impl Live {
    /// Reads a function, and gives it the facts by which it is known again.
    pub(super) fn read(message: Vec<u8>, target: Option<&'static Target>) -> Result<Self> {
        let mut live = Self::read_in_passing(message, target)?;
        live.function.facts = live.recorded();
        Ok(live)
    }

    /// Reads a function that may never be written down.
    pub(super) fn read_in_passing(
        message: Vec<u8>,
        target: Option<&'static Target>,
    ) -> Result<Self> {
        let message = Bytes::from(message);
        let listing = after(&message, b"\n\n").unwrap_or_default();
        let lines = lossy(&message[..message.len() - listing.len()]);
        let values: Vec<_> =
            lines.lines().map(|line| line.split_once(' ').unwrap_or((line, ""))).collect();
        let value =
            |key: &str| values.iter().find(|&&(each, _)| each == key).map(|&(_, value)| value);
        let symbol = value("symbol").unwrap_or_default();
        let facts = Some(&facts(&values));
        let context = rtl::Context { target, is_before_stack: true, may_be_cut: false, facts };
        let function =
            rtl::read(message.slice_ref(listing), symbol.trim_start_matches('*'), context)
                .map_err(|fault| {
                    let line = line(&listing[fault.offset as usize..]);
                    Error::new(format!(
                        "cannot read what GCC printed for `{symbol}`: {}",
                        fault.message
                    ))
                    .note(format!("at `{}`", lossy(line)))
                })?;
        let header = format!(
            ";; Function {} ({symbol}, funcdef_no={})",
            value("name").unwrap_or(symbol),
            value("number").unwrap_or("0")
        );
        let point = value("point").unwrap_or_default().to_owned();
        Ok(Self { function, has_cfg: value("cfg").is_some(), point, header })
    }

    fn recorded(&self) -> Facts {
        let facts = self.function.facts.clone();
        if facts.hash.is_some() {
            return facts;
        }
        let Fingerprint { hash, numbered } = Fingerprint::of(&self.function);
        Facts { hash: Some(hash), numbered, ..facts }
    }

    /// Gives the function the numbers that it had when it was captured.
    pub(super) fn renumber(&mut self, captured: &Facts) -> Result<(), Fault> {
        if let Some(text) = renumber(&self.function, captured)? {
            self.function = self.function.read_again(text)?;
        }
        Ok(())
    }

    /// A recorded fact, outside the insns, that is not true of this function.
    pub(super) fn contradiction(&self, captured: &Facts) -> Option<Fault> {
        let own = &self.function.facts;
        if captured.frame_size.is_some_and(|size| Some(size) != own.frame_size) {
            return Some(Fault::new(0, "its frame is not of the recorded size"));
        }
        // A constant's label may have been renumbered.
        let (label, _) = captured
            .constants
            .iter()
            .find(|&(_, bytes)| own.constants.values().all(|own| own != bytes))?;
        Some(Fault::new(0, format!("the constant `{label}` does not have the recorded value")))
    }

    /// Fails unless the UIDs that `wanted` shares with this function agree in kind and location.
    pub(super) fn check_resembles(&self, wanted: &Function) -> Result<(), Fault> {
        let live: FxHashMap<_, _> =
            chain(&self.function.tree).map(|item| (item.uid(), item)).collect();
        let shared =
            || chain(&wanted.tree).filter_map(|item| Some((item, *live.get(&Some(item.uid()?))?)));
        if self.function.insns().len() > 0 && shared().all(|(item, _)| !item.code().is_insn()) {
            return Err(Fault::new(0, "no insn has the UID of one in the compilation"));
        }
        shared().find_map(|(item, own)| disagreement(item, own)).map_or(Ok(()), Err)
    }
}

impl launch::Live for Live {
    fn function(&self) -> &Function {
        &self.function
    }

    fn point(&self) -> &str {
        &self.point
    }

    fn section(&self, code: &Function) -> Vec<u8> {
        let facts = serde_json::to_string(&self.recorded()).unwrap_or_default();
        [format!("\n{}\n{FACTS}{facts}\n\n", self.header).as_bytes(), code.text()].concat()
    }

    fn script(&self, wanted: &Function, is_foreign: bool) -> Result<Vec<u8>, Fault> {
        match self.contradiction(&wanted.facts).filter(|_| is_foreign) {
            Some(Fault { message, offset }) => Err(Fault {
                message: format!("{message}; the recorded facts only describe the function"),
                offset,
            }),
            None => script::write(self, wanted),
        }
    }
}

fn disagreement(item: Item<'_>, own: Item<'_>) -> Option<Fault> {
    let uid = item.uid()?;
    let name = |item: Item<'_>| lossy(item.head().name()).into_owned();
    // The two commands may name the source file by different paths.
    let position = |item: Item<'_>| {
        item.child(Kind::Location)?
            .string()
            .rsplit_once("\":")
            .map(|(_, position)| position.to_owned())
    };
    if item.code() != own.code() {
        return Some(item.fault(format!(
            "UID {uid} is another kind of item in the compilation: `{}`",
            name(own)
        )));
    }
    let (here, there) = position(item).zip(position(own)).filter(|(here, there)| here != there)?;
    Some(item.fault(format!(
        "insn {uid} is from {here} of the source, but from {there} in the compilation"
    )))
}

fn facts(values: &[(&str, &str)]) -> Facts {
    let registers = |runs: &str| RegisterSet::try_from(runs.to_owned()).unwrap_or_default();
    let mut facts = Facts::default();
    for &(key, value) in values {
        let (name, rest) = value.split_once(' ').unwrap_or((value, ""));
        match key {
            "form" => {
                facts.form = [
                    ("virtual", Form::Virtual),
                    ("allocated", Form::Allocated),
                    ("stack", Form::Stack),
                ]
                .into_iter()
                .find(|&(name, _)| name == value)
                .map(|(_, form)| form)
            }
            "frame-size" => facts.frame_size = value.parse().ok(),
            "next-register" => facts.next_register = value.parse().ok(),
            "count" => facts.count = value.parse().ok(),
            "allocatable" => facts.allocatable = Some(registers(value)),
            "clobbered" => facts.clobbered = Some(registers(value)),
            "always-live" => facts.always_live = Some(registers(value)),
            "live-at-exit" => facts.live_at_exit = Some(registers(value)),
            "float" => facts.float = Some(value.split_whitespace().map(str::to_owned).collect()),
            "callee" => _ = facts.callees.insert(name.to_owned(), registers(rest)),
            "class" => _ = facts.classes.insert(name.to_owned(), registers(rest)),
            "table" => {
                let labels = rest.split(' ').filter_map(|uid| uid.parse().ok()).collect();
                facts.tables.extend(name.parse().ok().zip(Some(labels)));
            }
            "constant" => {
                _ = facts.constants.insert(
                    name.to_owned(),
                    rest.split(' ')
                        .filter_map(|byte| byte.parse::<u8>().ok())
                        .map(char::from)
                        .collect(),
                )
            }
            _ => {}
        }
    }
    facts
}
