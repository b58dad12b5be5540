//! Puts the lines of both sides in one order, with how each differs.

use std::ops::Range;

use crate::diff::Change;
use crate::diff::align::{Alignment, NEW, OLD};
use crate::diff::grade::{Grade, Grades};
use crate::diff::outline::{Outline, Subject};

/// A row that has no text yet.
#[derive(Clone, Copy)]
pub(super) struct Entry {
    pub change: Change,
    pub lines: [Option<u32>; 2],
}

impl Entry {
    pub(super) fn one(change: Change, side: usize, line: u32) -> Self {
        Self { change, lines: if side == OLD { [Some(line), None] } else { [None, Some(line)] } }
    }

    /// Its newer line.
    pub(super) fn line(self) -> (usize, u32) {
        self.lines[NEW].map_or((OLD, self.lines[OLD].unwrap_or(0)), |line| (NEW, line))
    }
}

pub(super) struct Order<'o, 'f> {
    pub outlines: [&'o Outline<'f>; 2],
    pub alignment: &'o Alignment,
    pub grades: &'o Grades,
    pub ignores_assignment: bool,
}

impl Order<'_, '_> {
    pub(super) fn body(&self) -> Vec<Entry> {
        let mut entries = Vec::with_capacity(self.outlines[NEW].body * 5 / 4);
        self.merge(self.outlines.map(|outline| 0..outline.body as u32), &mut entries);
        entries
    }

    pub(super) fn declarations(&self) -> Vec<Entry> {
        let lines =
            |side: usize| self.outlines[side].body as u32..self.outlines[side].lines.len() as u32;
        let partner = |side, line| self.alignment.lines.partner(side, line);
        let removed = lines(OLD)
            .filter(|&old| partner(OLD, old).is_none())
            .map(|old| Entry::one(Change::Removed, OLD, old));
        let kept = lines(NEW).map(|new| {
            partner(NEW, new).map_or(Entry::one(Change::Added, NEW, new), |old| self.both(old, new))
        });
        removed.chain(kept).collect()
    }

    fn both(&self, old: u32, new: u32) -> Entry {
        let change = match self.grades.of(old) {
            Grade::Reassigned if !self.ignores_assignment => Change::Reassigned,
            Grade::Same | Grade::Reassigned => Change::Same,
            Grade::Changed | Grade::Misreads(_) => Change::Changed,
        };
        Entry { change, lines: [Some(old), Some(new)] }
    }

    fn merge(&self, [mut olds, mut news]: [Range<u32>; 2], entries: &mut Vec<Entry>) {
        let is_loose = |side, line| {
            !self.alignment.lines.has(side, line) || self.alignment.is_moved(side, line)
        };
        loop {
            if !olds.is_empty() && is_loose(OLD, olds.start) {
                olds.start = self.loose(OLD, olds.start, entries);
            } else if !news.is_empty() && is_loose(NEW, news.start) {
                news.start = self.loose(NEW, news.start, entries);
            } else {
                let Some((old, new)) = olds.next().zip(news.next()) else { return };
                entries.push(self.both(old, new));
            }
        }
    }

    /// Adds a line that has no partner here, and returns the next one to look at.
    fn loose(&self, side: usize, line: u32, entries: &mut Vec<Entry>) -> u32 {
        let Some(partner) = self.alignment.lines.partner(side, line) else {
            entries.push(Entry::one([Change::Removed, Change::Added][side], side, line));
            return line + 1;
        };
        entries.push(Entry::one([Change::MovedAway, Change::MovedHere][side], side, line));
        let rest_of_block = |side: usize, header| match self.outlines[side].line(header).subject {
            Subject::Header(block) => {
                header + 1..self.outlines[side].lines_of(block.index() as u32).end
            }
            _ => header + 1..header + 1,
        };
        let rest = rest_of_block(side, line);
        if side == NEW {
            self.merge([rest_of_block(OLD, partner), rest.clone()], entries);
        }
        rest.end
    }
}
