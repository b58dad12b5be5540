//! What a MIR file's IR module adds to its code: data, and how each function is linked.
//!
//! Data that is local to the unit is compared in the functions that name it, by its contents and
//! not its number. What other units can see belongs to no function, and is compared on its own.

use std::sync::OnceLock;

use memchr::{memchr, memmem, memrchr};
use rustc_hash::{FxHashMap, FxHashSet};
use xxhash_rust::xxh3::xxh3_64;

use super::words::{Word, words};
use super::{Family, stem};
use crate::diff::hash::mix;
use crate::mir::yaml::unquoted;
use crate::syntax::parser::{after, contains, line};

#[derive(Default)]
pub(in crate::diff) struct Module<'d> {
    text: &'d [u8],
    symbols: FxHashMap<&'d [u8], Symbol<'d>>,
    /// For each function, the words before its name and the module's text from its name on.
    functions: FxHashMap<&'d [u8], [&'d [u8]; 2]>,
}

struct Symbol<'d> {
    /// What follows the `=`, without metadata.
    definition: &'d [u8],
    is_local: bool,
    digest: OnceLock<u64>,
}

/// The symbol that a line of the module defines, and its definition.
fn defined(line: &[u8]) -> Option<(&[u8], &[u8])> {
    let Word::Named(_, symbol) =
        words(line.strip_prefix(b"  ").filter(|line| line.starts_with(b"@"))?).nth(1)?
    else {
        return None;
    };
    let definition = after(&line[b"  @".len() + symbol.len()..], b"= ")?.trim_ascii_end();
    Some((symbol, without_metadata(definition)))
}

fn without_metadata(line: &[u8]) -> &[u8] {
    let tail = memrchr(b'"', line).unwrap_or(0);
    &line[..memmem::find(&line[tail..], b", !").map_or(line.len(), |at| tail + at)]
}

impl<'d> Module<'d> {
    pub(in crate::diff) fn new(text: &'d [u8]) -> Self {
        let lines = memmem::find_iter(text, b"\n  @").map(|at| line(&text[at + 1..]));
        let symbols = lines.filter_map(defined).map(|(symbol, definition)| {
            let is_local =
                definition.starts_with(b"private ") || definition.starts_with(b"internal ");
            (symbol, Symbol { definition, is_local, digest: OnceLock::new() })
        });
        let headers = memmem::find_iter(text, b"\n  de").map(|at| &text[at + b"\n  ".len()..]);
        let functions = headers
            .filter(|header| header.starts_with(b"define ") || header.starts_with(b"declare "))
            .filter_map(|header| {
                let (before, named) = header.split_at(memchr(b'@', line(header))?);
                let Word::Named(_, symbol) = words(line(named)).nth(1)? else { return None };
                Some((unquoted(symbol), [before, named]))
            });
        Self { text, symbols: symbols.collect(), functions: functions.collect() }
    }

    /// Whether other units know a symbol by its name, so that no number in it is the compiler's own.
    /// ThinLTO's are, although it exports them.
    pub(super) fn is_public(&self, symbol: &[u8]) -> bool {
        let is_local = match self.functions.get(unquoted(symbol)) {
            Some([before, _]) => contains(before, b" internal ") || contains(before, b" private "),
            None => self.symbols.get(symbol).is_none_or(|symbol| symbol.is_local),
        };
        !is_local && !contains(symbol, b".llvm.")
    }

    /// What the assembly printer takes from a function's IR: its linkage, visibility and convention;
    /// its section, alignment and personality; and what its landing pads catch.
    pub(super) fn linking(&self, function: &str) -> Vec<&'d [u8]> {
        let Some(&[before, named]) = self.functions.get(function.as_bytes()) else {
            return Vec::new();
        };
        let is_linkage = |word: &&[u8]| {
            let starts =
                ["private", "internal", "linkonce", "weak", "hidden", "protected", "dllexport"];
            starts.iter().any(|start| word.starts_with(start.as_bytes())) || word.ends_with(b"cc")
        };
        let header = line(named);
        let clause = |key: &str| {
            let start = &header[memmem::rfind(header, key.as_bytes())? + 1..];
            // Among the parameters, `align` is an attribute of one.
            let value = after(start, &key.as_bytes()[1..])?.split(|&byte| byte == b' ').next()?;
            let is_after_parameters = memmem::rfind(header, b") ")
                .is_none_or(|end| header.len() - start.len() > end || key != " align ");
            is_after_parameters.then(|| &start[..key.len() - 1 + value.len()])
        };
        let body = &named[..memmem::find(named, b"\n  }").unwrap_or(0)];
        let pads = memmem::find_iter(body, b" = landingpad ").flat_map(|at| {
            let lines = body[at..].split(|&byte| byte == b'\n').skip(1).map(<[u8]>::trim_ascii);
            lines.take_while(|line| {
                [&b"catch "[..], b"filter ", b"cleanup"].iter().any(|start| line.starts_with(start))
            })
        });
        let clauses = [" section ", " align ", " personality ptr "].into_iter().filter_map(clause);
        before
            .split(|&byte| byte == b' ')
            .filter(is_linkage)
            .chain(clauses)
            .chain(pads.map(without_metadata))
            .collect()
    }

    pub(in crate::diff) fn text(&self) -> &'d [u8] {
        self.text
    }

    pub(super) fn is_local(&self, symbol: &[u8]) -> bool {
        self.symbols.get(symbol).is_some_and(|symbol| symbol.is_local)
    }

    pub(super) fn definition(&self, symbol: &[u8]) -> Option<&'d [u8]> {
        self.symbols.get(symbol).map(|symbol| symbol.definition)
    }

    /// A symbol and the local data that it leads to, each with its definition.
    pub(in crate::diff) fn reached(&self, symbol: &[u8]) -> Vec<(&'d [u8], &'d [u8])> {
        let entry = |symbol: &[u8]| {
            self.symbols.get_key_value(symbol).map(|(&name, found)| (name, found.definition))
        };
        let mut reached: Vec<_> = entry(symbol).into_iter().collect();
        let mut seen: FxHashSet<_> = reached.iter().map(|&(name, _)| name).collect();
        let mut done = 0;
        while let Some(&(_, definition)) = reached.get(done) {
            for word in words(definition) {
                if let Word::Named(Family::Symbol, name) = word
                    && self.is_local(name)
                    && seen.insert(name)
                {
                    reached.extend(entry(name));
                }
            }
            done += 1;
        }
        reached
    }

    /// A hash of all that a symbol leads to, which does not depend on how anything is numbered.
    pub(super) fn digest(&self, symbol: &[u8]) -> u64 {
        let compute = || {
            let reached = self.reached(symbol);
            let mut numbers = FxHashMap::default();
            let all_words = reached.iter().flat_map(|&(_, definition)| words(definition));
            all_words.fold(0, |hash, word| match word {
                Word::Named(Family::Symbol, name) if !self.is_public(name) => {
                    let next = numbers.len() as u64;
                    let number = *numbers.entry(name).or_insert(next);
                    stem(name).map(xxh3_64).fold(mix(hash, number), mix)
                }
                Word::Plain(text) | Word::Named(_, text) => mix(hash, xxh3_64(text)),
            })
        };
        self.symbols.get(symbol).map_or(0, |symbol| *symbol.digest.get_or_init(compute))
    }

    /// The lines of the module, each with its number and what it is.
    pub(in crate::diff) fn lines(&self) -> impl Iterator<Item = (usize, &'d [u8], Part<'d>)> {
        let lines = self.text.split(|&byte| byte == b'\n').enumerate();
        lines.filter(|(_, line)| !line.trim_ascii().is_empty()).map(|(number, line)| {
            let starts = |prefix: &str| line.trim_ascii_start().starts_with(prefix.as_bytes());
            let is_defined_here = |&(symbol, definition): &(&[u8], &[u8])| {
                !self.is_local(symbol) && !definition.starts_with(b"extern")
            };
            let part = match defined(line).filter(is_defined_here) {
                Some((symbol, _)) => Part::Data(symbol, self.digest(symbol)),
                None if starts("module asm ") => Part::Asm,
                None => Part::Ir,
            };
            (number, line.trim_ascii(), part)
        })
    }
}

/// What a line of a module is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::diff) enum Part<'d> {
    /// The definition of a symbol that other units can see, with its digest.
    Data(&'d [u8], u64),
    Asm,
    Ir,
}
