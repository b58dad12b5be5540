//! Turns an alignment into a [`FunctionDiff`].

mod order;
mod ranges;
mod remarks;
mod rows;

use super::align::{Alignment, NEW, OLD, SIDES};
use super::grade::{Grade, Grades};
use super::outline::{Outline, Subject, stem};
use super::{Change, Cost, Counts, Detail, FunctionDiff, Options, Status};
use crate::analysis::{Frequencies, Graph, Loops, Stats};
use crate::model::{Effects, Function};
use order::{Entry, Order};
use rows::Writer;

pub(super) fn pair(
    outlines: [&Outline<'_>; 2],
    alignment: &Alignment,
    grades: &Grades,
    options: Options,
) -> FunctionDiff {
    let functions = outlines.map(|outline| outline.function);
    let order =
        Order { outlines, alignment, grades, ignores_assignment: options.ignores_assignment };
    let (declarations, body) = (order.declarations(), order.body());
    let mut counts = count(&order, declarations.iter().chain(&body));
    let is_renamed = stem(functions[OLD].name.as_bytes()).ne(stem(functions[NEW].name.as_bytes()));
    counts.other += usize::from(is_renamed);
    let mut diff = FunctionDiff {
        names: functions.map(|function| Some(function.name.clone())),
        location: functions[NEW].first_location(),
        counts,
        ..FunctionDiff::default()
    };
    let writer = Writer::new(outlines, Some(&order), options);
    if options.follows_ranges {
        diff.ranges = ranges::describe(&writer, outlines, alignment);
    }
    if is_renamed || declarations.iter().chain(&body).any(|entry| entry.change != Change::Same) {
        diff.status = Status::Changed;
        diff.is_coarse = alignment.is_coarse;
        diff.stats = functions.map(Stats::new);
        diff.weighted = options.weighs.then(|| functions.map(weighted));
        diff.hunks = writer.hunks(&declarations, &body);
        diff.sketches =
            SIDES.map(|side| (options.detail == Detail::Whole).then(|| writer.sketch(side)));
    }
    diff
}

/// Describes a function that only one side has. Its lines are given only if the whole is wanted.
pub(super) fn lone(outline: &Outline<'_>, side: usize, options: Options) -> FunctionDiff {
    let function = outline.function;
    let mut diff = FunctionDiff { location: function.first_location(), ..FunctionDiff::default() };
    diff.status = [Status::Removed, Status::Added][side];
    diff.names[side] = Some(function.name.clone());
    diff.stats[side] = Stats::new(function);
    diff.weighted = options
        .weighs
        .then(|| SIDES.map(|each| if each == side { weighted(function) } else { Cost::default() }));
    *[&mut diff.counts.removed, &mut diff.counts.added][side] = diff.stats[side].instructions;
    if options.detail == Detail::Whole {
        let change = [Change::Removed, Change::Added][side];
        let entries: Vec<_> =
            (0..outline.lines.len() as u32).map(|line| Entry::one(change, side, line)).collect();
        let writer = Writer::new([outline; 2], None, options);
        diff.hunks = writer.hunks(&entries[outline.body..], &entries[..outline.body]);
        diff.sketches[side] = Some(writer.sketch(side));
    }
    diff
}

fn count<'e>(order: &Order<'_, '_>, entries: impl Iterator<Item = &'e Entry>) -> Counts {
    let mut counts = Counts::default();
    let is_insn = |side: usize, line| {
        let outline = order.outlines[side];
        outline.insn(line).is_some_and(|insn| !outline.function[insn].is(Effects::MARKER))
    };
    for &entry in entries.filter(|entry| entry.change != Change::MovedAway) {
        let (side, line) = entry.line();
        let grade = order.alignment.lines.common(side, line).map(|old| order.grades.of(old));
        if let (Change::MovedHere, Subject::Header(block)) =
            (entry.change, order.outlines[side].line(line).subject)
        {
            let stays_in_it = |&line: &u32| {
                order.alignment.lines.has(NEW, line) && !order.alignment.is_moved(NEW, line)
            };
            let lines = order.outlines[NEW].lines_of(block.index() as u32);
            counts.moved += lines.filter(stays_in_it).filter(|&line| is_insn(NEW, line)).count();
        }
        if !is_insn(side, line) {
            counts.other += usize::from(entry.change != Change::Same);
            continue;
        }
        counts.moved += usize::from(entry.change == Change::MovedHere);
        match grade {
            None if side == OLD => counts.removed += 1,
            None => counts.added += 1,
            Some(Grade::Same) => {}
            Some(Grade::Reassigned) => counts.reassigned += 1,
            Some(Grade::Changed | Grade::Misreads(_)) => counts.changed += 1,
        }
    }
    counts
}

fn weighted(function: &Function) -> Cost {
    let graph = Graph::new(function);
    let frequencies = Frequencies::new(function, &graph, &Loops::new(&graph));
    function.blocks().fold(Cost::default(), |cost, block| {
        cost.plus(Stats::of_block(function, block), frequencies.block(block))
    })
}
