//! Turns the pieces of lines into hashes.

use xxhash_rust::xxh3::xxh3_64;

use super::names::{Name, Spelling};
use super::pen::{Ink, Sink};
use super::{Family, Holder, Line, Mention, Names, Nature, Place, Subject, View, Weight, stem};
use crate::diff::Hidden;
use crate::diff::hash::{bit, mix};
use crate::model::Function;

/// A hash of a function's text of each hidden kind.
#[derive(Clone, Copy, Debug, Default)]
pub(in crate::diff) struct Tally([u64; 8]);

impl Tally {
    #[inline]
    fn add(&mut self, kind: Hidden, hash: u64) {
        let sum = &mut self.0[kind.bits().trailing_zeros() as usize];
        *sum = mix(*sum, hash);
    }

    /// The kinds in which two functions differ.
    pub(in crate::diff) fn differences(&self, other: &Self) -> Hidden {
        let kinds = Hidden::all().iter().zip(self.0.iter().zip(&other.0));
        kinds.filter(|(_, (ours, theirs))| ours != theirs).map(|(kind, _)| kind).collect()
    }
}

pub(super) struct Keys<'f> {
    pub lines: Vec<Line>,
    pub names: Names<'f>,
    pub mentions: Vec<Mention>,
    pub places: Vec<Place>,
    pub tally: Tally,
    view: View,
    open: Open,
}

/// The line that is being written.
#[derive(Default)]
struct Open {
    shape: u64,
    loose: u64,
    words: u64,
    shown: u64,
    constants: Option<u64>,
}

impl<'f> Keys<'f> {
    pub(super) fn new(function: &Function, view: View) -> Self {
        let operands = function.operands().len();
        Self {
            lines: Vec::with_capacity(function.insns().len() + function.blocks().len() * 2),
            names: Names::new(function),
            mentions: Vec::with_capacity(operands * 3 / 2),
            places: Vec::with_capacity(operands),
            tally: Tally::default(),
            view,
            open: Open::default(),
        }
    }

    #[inline]
    fn add(&mut self, hash: u64, ink: Ink) {
        let open = &mut self.open;
        match ink {
            Ink::Code => (open.shape, open.loose) = (mix(open.shape, hash), mix(open.loose, hash)),
            Ink::Assignment => open.shape = mix(open.shape, hash),
            Ink::Shown => open.shown = mix(open.shown, hash),
            Ink::Hidden(kind) => self.tally.add(kind, hash),
        }
    }
}

impl<'f> Sink<'f> for Keys<'f> {
    const IS_TEXT: bool = false;

    #[inline]
    fn word(&mut self, text: &[u8], ink: Ink) {
        let hash = xxh3_64(text);
        self.add(hash, ink);
        if matches!(ink, Ink::Code | Ink::Assignment) {
            self.open.words |= bit(hash);
        }
    }

    #[inline]
    fn name(&mut self, name: Name<'f>, ink: Ink) {
        let spelling = || match name.spelling {
            Spelling::Number(number) | Spelling::Position(number) => number.into(),
            Spelling::Text(text) => xxh3_64(text),
        };
        let weight = match ink {
            Ink::Code => Weight::Code,
            Ink::Assignment => Weight::Assignment,
            Ink::Shown => Weight::Shown,
            Ink::Hidden(kind) => {
                // What is hidden adds no names, and a new number for a known one is no difference.
                let known = self.names.find(name).map(u64::from);
                return self.tally.add(kind, known.unwrap_or_else(spelling));
            }
        };
        self.mentions.push(Mention { name: self.names.add(name), weight });
        self.add(name.family.code().into(), ink);
        if matches!(name.family, Family::Symbol | Family::Datum) {
            stem(name.symbol()).for_each(|piece| self.word(piece, ink));
        }
        let kind = if name.family == Family::Object { Hidden::NAMES } else { Hidden::NUMBERING };
        if self.view.shown.contains(kind) {
            self.add(spelling(), Ink::Shown);
        } else if self.view.tallied.contains(kind) && ink != Ink::Shown {
            self.tally.add(kind, spelling());
        }
    }

    #[inline]
    fn close(&mut self, ink: Ink) {
        self.add(u64::MAX, ink);
    }

    fn digest(&mut self, digest: u64) {
        self.add(digest, Ink::Code);
    }

    fn constant(&mut self, text: &[u8]) {
        self.open.constants = Some(mix(self.open.constants.unwrap_or(0), xxh3_64(text)));
    }

    #[inline]
    fn place(&mut self, holder: Holder, name: Option<Name<'f>>, part: [&[u8]; 3]) {
        let pieces = part.into_iter().filter(|piece| !piece.is_empty());
        let part = pieces.fold(0, |hash, piece| mix(hash, xxh3_64(piece))) as u32;
        self.places.push(Place { holder, name: name.map(|name| self.names.add(name)), part });
    }

    fn end_line(&mut self, subject: Subject, nature: Nature) {
        let Open { shape, loose, words, shown, constants } = std::mem::take(&mut self.open);
        let last = self.lines.last();
        let mentions = last.map_or(0, |line| line.mentions.end)..self.mentions.len() as u32;
        let places = last.map_or(0, |line| line.places.end)..self.places.len() as u32;
        // Lines about different kinds of thing never match.
        let [shape, loose] = [shape, loose].map(|hash| mix(hash, subject.class().into()));
        self.lines.push(Line {
            subject,
            nature,
            shape,
            loose,
            words,
            shown,
            constants,
            mentions,
            places,
        });
    }
}
