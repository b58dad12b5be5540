//! Follows each value of the old function to the registers and slots that hold it in the new.
//!
//! A range is a set of values of both sides, closed under three ties: the inputs of a join, the
//! definitions of a virtual register, and what paired operands hold. Moves that only one side has
//! pass their values on, and are the points at which the range is split.

use rustc_hash::FxHashMap;

use super::flow::{Flow, ValueId};
use super::writes::{self, Maker, Treatment, Use};
use crate::diff::align::{Alignment, NEW, OLD, SIDES};
use crate::diff::outline::{Nature, Outline, Place};
use crate::model::Access;

/// One value's way through both functions.
#[derive(Default)]
pub(in crate::diff) struct Range {
    /// For each side, the lines and places that hold the value, in order.
    pub holders: [Vec<(u32, Place)>; 2],
    /// For each side, the lines that only it has, and that move the value or compute it again.
    pub splits: [Vec<u32>; 2],
}

/// A place with the value that it reads or is given.
struct Holding {
    line: u32,
    position: usize,
    is_written: bool,
    value: ValueId,
}

pub(in crate::diff) fn ranges(outlines: [&Outline<'_>; 2], alignment: &Alignment) -> Vec<Range> {
    let [(old_values, old), (new_values, new)] = SIDES.map(|side| {
        let treat = |line| {
            if alignment.lines.has(side, line) {
                Treatment::Made(Maker::Line(line))
            } else {
                Treatment::Transparent
            }
        };
        let mut flow = writes::flow(outlines[side], treat);
        let holdings = holdings(outlines[side], &mut flow);
        (flow.settle(), holdings)
    });
    let (values, holdings) = ([old_values, new_values], [old, new]);
    let node = |side: usize, value| side * values[OLD].len() + values[side].resolve(value) as usize;
    let place = |side: usize, held: &Holding| outlines[side].places(held.line)[held.position];

    let mut sets = Sets((0..values[OLD].len() + values[NEW].len()).collect());
    let mut first_with = FxHashMap::default();
    for side in SIDES {
        for join in 0..values[side].len() as ValueId {
            values[side]
                .inputs(join)
                .for_each(|(_, input)| sets.unite(node(side, join), node(side, input)));
        }
        for held in &holdings[side] {
            let virtual_name = place(side, held)
                .name
                .filter(|_| outlines[side].operand(held.line, place(side, held)).is_some());
            let partner = alignment.lines.partner(side, held.line);
            let corresponds = |&partner: &u32| {
                outlines[side].line(held.line).loose == outlines[1 - side].line(partner).loose
                    || held.is_written && held.position == 0
            };
            let as_operand =
                partner.filter(corresponds).and(alignment.lines.common(side, held.line));
            let ties = [
                virtual_name.map(|name| Tie::Register(side, name)),
                as_operand.map(|line| Tie::Operand(line, held.position, held.is_written)),
            ];
            for tie in ties.into_iter().flatten() {
                sets.unite(
                    *first_with.entry(tie).or_insert(node(side, held.value)),
                    node(side, held.value),
                );
            }
        }
    }

    let (mut ranges, mut numbers) = (Vec::<Range>::new(), FxHashMap::default());
    for side in SIDES {
        for held in &holdings[side] {
            let number = *numbers.entry(sets.find(node(side, held.value))).or_insert(ranges.len());
            ranges.resize_with(ranges.len().max(number + 1), Range::default);
            ranges[number].holders[side].push((held.line, place(side, held)));
            let is_split = held.is_written
                && !alignment.lines.has(side, held.line)
                && outlines[side].line(held.line).nature != Nature::Other;
            ranges[number].splits[side].extend(is_split.then_some(held.line));
        }
    }
    ranges.retain(|range| range.holders.iter().all(|holders| !holders.is_empty()));
    ranges
}

#[derive(PartialEq, Eq, Hash)]
enum Tie {
    Register(usize, u32),
    Operand(u32, usize, bool),
}

/// What every place of a function holds, apart from the registers that an opcode implies.
fn holdings<'f>(outline: &Outline<'f>, flow: &mut Flow<'f, writes::Origin>) -> Vec<Holding> {
    let mut holdings = Vec::new();
    for (line, insn) in
        (0..outline.body as u32).filter_map(|line| Some((line, outline.insn(line)?)))
    {
        for (position, &place) in outline.places(line).iter().enumerate() {
            let used = Use::of(outline, line, place);
            let is_implied = outline.operand(line, place).is_some_and(|operand| {
                operand.access.intersects(Access::IMPLICIT | Access::CLOBBER)
            });
            let Some(variable) = used.variables().next().filter(|_| !is_implied) else { continue };
            if used.reads {
                let value = used.value_read(outline, line, variable, flow);
                holdings.push(Holding { line, position, is_written: false, value });
            }
            if used.writes {
                holdings.push(Holding {
                    line,
                    position,
                    is_written: true,
                    value: flow.after(insn, variable),
                });
            }
        }
    }
    holdings
}

/// Disjoint sets, each as a tree of indexes.
struct Sets(Vec<usize>);

impl Sets {
    fn find(&mut self, mut member: usize) -> usize {
        while self.0[member] != member {
            self.0[member] = self.0[self.0[member]];
            member = self.0[member];
        }
        member
    }

    fn unite(&mut self, one: usize, other: usize) {
        let (one, other) = (self.find(one), self.find(other));
        self.0[one.max(other)] = one.min(other);
    }
}
