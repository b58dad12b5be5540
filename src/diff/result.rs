//! What a comparison finds, as plain data.

use std::ops::AddAssign;

use serde::Serialize;

use super::align::{NEW, OLD, SIDES};
use crate::analysis::Stats;
use crate::dump::Listing;
use crate::model::EdgeKind;

/// How one function differs. Whatever comes in two has the old side first.
#[derive(Clone, Debug, Default)]
pub struct FunctionDiff {
    /// The function's symbols, which differ for a clone that was renamed.
    pub names: [Option<String>; 2],
    /// The files that it is in.
    pub files: [Option<String>; 2],
    /// The pass that made the change, or at which both sides were dumped.
    pub pass: Option<String>,
    /// Its first position in the source program.
    pub location: Option<String>,
    /// Whether it differs.
    pub status: Status,
    /// How many lines differ in each way.
    pub counts: Counts,
    /// Whether aligning it took more than [`ALIGNMENT_CAP`](super::ALIGNMENT_CAP) comparisons, so
    /// that some unchanged lines may be given as removed and added.
    pub is_coarse: bool,
    /// Its sizes, if it differs.
    pub stats: [Stats; 2],
    /// Its sizes with each block weighted by its frequency, if they were asked for.
    pub weighted: Option<[Cost; 2]>,
    /// The lines that were asked for.
    pub hunks: Vec<Hunk>,
    /// Its graphs and registers, if the whole was asked for.
    pub sketches: [Option<Sketch>; 2],
    /// The values that are held differently, if they were asked for.
    pub ranges: Vec<LiveRange>,
}

impl FunctionDiff {
    /// The newer of its symbols.
    pub fn name(&self) -> &str {
        newer(&self.names)
    }

    /// The newer of its files.
    pub fn file(&self) -> &str {
        newer(&self.files)
    }

    pub(super) fn unchanged(listings: [Option<Listing<'_>>; 2]) -> Self {
        let mut diff = Self {
            names: listings.map(|listing| Some(listing?.name().to_owned())),
            ..Self::default()
        };
        diff.locate(listings);
        diff
    }

    /// Says where the function is, and counts its lines from the start of its files.
    pub(super) fn locate(&mut self, listings: [Option<Listing<'_>>; 2]) {
        self.files = listings.map(|listing| Some(listing?.dump().source().name().to_owned()));
        self.pass = listings[NEW].or(listings[OLD]).and_then(Listing::pass).map(str::to_owned);
        for side in SIDES.into_iter().filter(|_| !self.hunks.is_empty()).collect::<Vec<_>>() {
            let above = listings[side].map_or(0, |listing| listing.line() - 1);
            let rows = self.hunks.iter_mut().flat_map(|hunk| &mut hunk.rows);
            rows.filter_map(|row| row.lines[side].as_mut()).for_each(|line| line.number += above);
        }
    }
}

fn newer(both: &[Option<String>; 2]) -> &str {
    both[NEW].as_deref().or(both[OLD].as_deref()).unwrap_or_default()
}

/// Whether a function differs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    /// It differs in nothing but what is hidden or ignored.
    #[default]
    Same,
    /// Both sides have it, and it differs.
    Changed,
    /// Only the new side has it.
    Added,
    /// Only the old side has it.
    Removed,
}

/// How many instructions differ in each way.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Counts {
    /// Those that only the new side has.
    pub added: usize,
    /// Those that only the old side has.
    pub removed: usize,
    /// Those that do something else, or to other values.
    pub changed: usize,
    /// Those that are out of order, alone or with their block. They may also have changed.
    pub moved: usize,
    /// Those that do the same to the same values, in other registers or slots.
    pub reassigned: usize,
    /// Lines that differ and are not instructions, such as block headers and stack objects.
    pub other: usize,
}

impl Counts {
    /// Each count with its name.
    pub fn columns(&self) -> [(&'static str, usize); 6] {
        [
            ("added", self.added),
            ("removed", self.removed),
            ("changed", self.changed),
            ("moved", self.moved),
            ("reassigned", self.reassigned),
            ("other", self.other),
        ]
    }
}

impl AddAssign for Counts {
    fn add_assign(&mut self, more: Self) {
        self.added += more.added;
        self.removed += more.removed;
        self.changed += more.changed;
        self.moved += more.moved;
        self.reassigned += more.reassigned;
        self.other += more.other;
    }
}

/// What a function's code costs, as counts or as the times that they run in one call.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Cost {
    /// All instructions.
    pub instructions: f64,
    /// Copies between registers.
    pub copies: f64,
    /// Stores to spill slots.
    pub spills: f64,
    /// Loads from spill slots.
    pub reloads: f64,
}

impl Cost {
    /// Adds instructions that run `times` times.
    pub fn plus(self, stats: Stats, times: f64) -> Self {
        Self {
            instructions: self.instructions + stats.instructions as f64 * times,
            copies: self.copies + stats.copies as f64 * times,
            spills: self.spills + stats.spills as f64 * times,
            reloads: self.reloads + stats.reloads as f64 * times,
        }
    }

    /// Each figure with its name.
    pub fn columns(&self) -> [(&'static str, f64); 4] {
        [
            ("instructions", self.instructions),
            ("copies", self.copies),
            ("spills", self.spills),
            ("reloads", self.reloads),
        ]
    }
}

/// Consecutive lines of a block, or lines that belong to none.
#[derive(Clone, Debug, Default)]
pub struct Hunk {
    /// The block that it starts in.
    pub block: Option<String>,
    /// How many loops that block is in.
    pub loop_depth: u32,
    /// Its lines.
    pub rows: Vec<Row>,
}

/// A line of one side, or of both.
#[derive(Clone, Debug)]
pub struct Row {
    /// How it differs.
    pub change: Change,
    /// The line on each side.
    pub lines: [Option<Line>; 2],
    /// What else there is to say, such as `spill` or `to bb.4`.
    pub remark: Option<String>,
}

/// How a line differs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Change {
    /// It does not.
    Same,
    /// It does the same to the same values, in other registers or slots.
    Reassigned,
    /// It does something else, or to other values.
    Changed,
    /// Only the new side has it.
    Added,
    /// Only the old side has it.
    Removed,
    /// The new side has it elsewhere. A block's header stands for the block.
    MovedAway,
    /// The old side has it elsewhere.
    MovedHere,
}

/// A line as it is shown. On both sides, names are those of the old side wherever it has them. A
/// name of the new side alone has a `'` after it if the old side uses it for something else.
#[derive(Clone, Debug)]
pub struct Line {
    /// Its text.
    pub text: String,
    /// The line of the file that it comes from.
    pub number: usize,
    /// If it is a block's header, the block's position.
    pub block: Option<u32>,
}

/// What a picture of one side needs besides its lines.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Sketch {
    /// Each edge's source and destination, as positions, and its kind.
    pub edges: Vec<(u32, u32, EdgeKind)>,
    /// The registers as lines spell them, each with a number that those which overlap share.
    pub registers: Vec<(String, u32)>,
}

/// A value, from its definitions to its last uses, and what holds it on each side.
#[derive(Clone, Debug, Serialize)]
pub struct LiveRange {
    /// The first instruction of the old side that has it.
    pub first: String,
    /// On each side, the registers and slots that hold it, by that side's own names. Each comes with
    /// the blocks that mention it.
    pub pieces: [Vec<(String, Vec<String>)>; 2],
    /// On each side, the instructions of that side alone that move it or compute it again.
    pub splits: [Vec<Split>; 2],
}

/// A point at which a value goes from one register or slot to another.
#[derive(Clone, Debug, Serialize)]
pub struct Split {
    /// `copy`, `spill`, `reload` or `recomputed`.
    pub kind: &'static str,
    /// The block.
    pub block: String,
    /// How many loops the block is in.
    pub loop_depth: u32,
    /// The instruction.
    pub text: String,
}
