//! Decides whether two instructions read the same values, whichever registers hold them.

mod flow;
mod inquiry;
mod ranges;
mod writes;

use rustc_hash::FxHashSet;

use super::align::{Alignment, NEW, OLD, SIDES};
use super::hash::mix;
use super::outline::{Outline, Weight};
use crate::model::{Effects, InsnId};
use flow::{Flow, Variable};
use inquiry::{Inquiry, Question};
pub(super) use ranges::{Range, ranges};
use writes::{Machine, Maker, Origin, Treatment, Use, transfer};

/// What two instructions read, from best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Verdict {
    Same,
    /// A value comes from code that only one side has, which the diff shows where it is.
    Unknown,
    /// Both sides have both values, and the instructions read different ones.
    Differs,
}

pub(super) struct Judge<'a, 'f> {
    outlines: [&'a Outline<'f>; 2],
    alignment: &'a Alignment,
    machines: [Machine; 2],
    /// For each line that gives the same result wherever it stands, a key that both sides share.
    constants: [Vec<Option<u64>>; 2],
    /// The keys that each side has.
    known: [FxHashSet<u64>; 2],
    /// Whether every line of the bodies has a partner, so that nothing else explains a difference.
    is_all_paired: bool,
    /// If so, the callee-saved units that either side writes, which a return in effect reads.
    owed: Vec<Variable>,
}

impl<'a, 'f> Judge<'a, 'f> {
    pub(super) fn new(outlines: [&'a Outline<'f>; 2], alignment: &'a Alignment) -> Self {
        let machines = outlines.map(|outline| Machine::new(outline.function));
        let constants = SIDES.map(|side| {
            let outline = outlines[side];
            let key = |line| {
                let inputs = machines[side].constant_inputs(outline, line)?;
                let name = |name| {
                    alignment
                        .names
                        .common(side, name)
                        .map_or(mix(side as u64, name.into()), u64::from)
                };
                Some(
                    outline
                        .names_in(line, &[Weight::Code])
                        .map(name)
                        .chain(inputs)
                        .fold(outline.line(line).loose, mix),
                )
            };
            (0..outline.body as u32).map(key).collect::<Vec<_>>()
        });
        let known = SIDES.map(|side| constants[side].iter().flatten().copied().collect());
        let is_all_paired = SIDES.iter().all(|&side| {
            alignment.lines.free(side).all(|line| line as usize >= outlines[side].body)
        });
        let mut owed =
            if is_all_paired { outlines[NEW].function.owed_to_caller() } else { Vec::new() };
        owed.retain(|&unit| machines.iter().any(|machine| machine.is_written(unit)));
        Self { outlines, alignment, machines, constants, known, is_all_paired, owed }
    }

    /// Whether a line computes a constant that the other side has too.
    pub(super) fn is_recomputed(&self, side: usize, line: u32) -> bool {
        self.constants[side]
            .get(line as usize)
            .copied()
            .flatten()
            .is_some_and(|key| self.known[1 - side].contains(&key))
    }

    fn treatment(&self, side: usize, line: u32) -> Treatment {
        let partner = self.alignment.lines.partner(side, line);
        let constant = self.constants[side][line as usize];
        match (constant, partner) {
            (Some(key), None) => Treatment::Made(Maker::Constant(key)),
            (Some(key), Some(partner))
                if constant == self.constants[1 - side][partner as usize] =>
            {
                Treatment::Made(Maker::Constant(key))
            }
            (_, None) => Treatment::Transparent,
            (_, Some(partner))
                if self.passes_value_on(side, line) && self.passes_value_on(1 - side, partner) =>
            {
                Treatment::Transparent
            }
            _ => Treatment::Made(Maker::Line(line)),
        }
    }

    /// A copy to a part of a register does not: it also keeps the rest.
    fn passes_value_on(&self, side: usize, line: u32) -> bool {
        transfer(self.outlines[side], line).is_some_and(|[to, _]| !to.reads)
    }

    /// The pairs among `unchanged` that read something that one of `reassigned` writes. In no other
    /// can a new assignment have changed what is read.
    pub(super) fn affected(
        &self,
        reassigned: &[[u32; 2]],
        unchanged: impl Iterator<Item = [u32; 2]>,
    ) -> Vec<[u32; 2]> {
        let touched = |side: usize, line, writes: bool| {
            Use::all(self.outlines[side], line)
                .filter(move |used| if writes { used.writes } else { used.reads })
                .flat_map(Use::variables)
        };
        let written: [FxHashSet<_>; 2] = SIDES.map(|side| {
            let differs = |pair: &&[u32; 2]| {
                !touched(OLD, pair[OLD], true).eq(touched(NEW, pair[NEW], true))
                    || self.has_named_result(**pair)
            };
            reassigned
                .iter()
                .filter(differs)
                .flat_map(|pair| touched(side, pair[side], true))
                .collect()
        });
        let is_affected = |pair: &[u32; 2]| {
            SIDES.iter().any(|&side| {
                touched(side, pair[side], false).any(|variable| written[side].contains(&variable))
            })
        };
        unchanged.filter(|pair| is_affected(pair) || self.returns(*pair).is_some()).collect()
    }

    /// The instructions of a pair, if they return and anything is owed to the caller.
    fn returns(&self, pair: [u32; 2]) -> Option<[InsnId; 2]> {
        let [old, new] = SIDES.map(|side| self.outlines[side].insn(pair[side]));
        let is_return = self.outlines[OLD].function[old?].is(Effects::RETURN);
        (is_return && !self.owed.is_empty()).then_some([old?, new?])
    }

    /// Whether a pair writes a virtual register or a slot, whose units differ between the sides.
    fn has_named_result(&self, pair: [u32; 2]) -> bool {
        Use::all(self.outlines[OLD], pair[OLD]).any(|used| used.writes && !used.is_hard)
    }

    /// Judges pairs of lines that differ in their registers at most. With each verdict goes the
    /// position of a place that earns it, unless a callee-saved register does.
    pub(super) fn judge(&self, pairs: &[[u32; 2]]) -> Vec<(Verdict, Option<usize>)> {
        if pairs.is_empty() {
            return Vec::new();
        }
        let mut flows =
            SIDES.map(|side| writes::flow(self.outlines[side], |line| self.treatment(side, line)));
        let mut questions = Vec::new();
        for (index, &pair) in pairs.iter().enumerate() {
            let [old, new] = SIDES.map(|side| Use::all(self.outlines[side], pair[side]));
            let read = old
                .zip(new)
                .map(<[_; 2]>::from)
                .enumerate()
                .filter(|(_, uses)| uses.iter().all(|used| used.reads));
            for (position, uses) in read {
                let asked = self.questions(pair, uses, &mut flows);
                questions.extend(asked.map(|question| (index, Some(position), question)));
            }
            for (insns, &unit) in self
                .returns(pair)
                .into_iter()
                .flat_map(|insns| std::iter::repeat(insns).zip(&self.owed))
            {
                let values = SIDES.map(|side| flows[side].before(insns[side], unit));
                questions.push((
                    index,
                    None,
                    Question { values, has_lanes: false, is_input: false },
                ));
            }
        }
        let values = flows.map(Flow::settle);
        let mut inquiry = Inquiry::new(self, &values);
        let asked: Vec<_> = questions.iter().map(|&(.., question)| inquiry.ask(question)).collect();
        let answers = inquiry.answers();
        let mut verdicts = vec![(Verdict::Same, None); pairs.len()];
        for ((index, position, _), asked) in questions.into_iter().zip(asked) {
            if answers[asked] > verdicts[index].0 {
                verdicts[index] = (answers[asked], position);
            }
        }
        verdicts
    }

    /// What must hold for two places to be read alike.
    ///
    /// A register's first unit stands for all of it, since it does so in a slot or a virtual register
    /// too. Its other units are compared where no added or removed line would show that they differ.
    fn questions(
        &self,
        pair: [u32; 2],
        uses: [Use<'f>; 2],
        flows: &mut [Flow<'f, Origin>; 2],
    ) -> impl Iterator<Item = Question> {
        let are_hard = SIDES
            .iter()
            .all(|&side| uses[side].is_hard && self.outlines[side].function.form.is_allocated());
        // A move may take bits along that nothing looks at.
        let is_whole =
            are_hard && self.is_all_paired && !self.outlines[OLD].line(pair[OLD]).nature.is_move();
        let units = uses[OLD].variables().zip(uses[NEW].variables()).map(<[_; 2]>::from);
        units.take(if is_whole { usize::MAX } else { 1 }).enumerate().map(
            move |(unit, variables)| {
                let values = SIDES.map(|side| {
                    uses[side].value_read(
                        self.outlines[side],
                        pair[side],
                        variables[side],
                        &mut flows[side],
                    )
                });
                Question { values, has_lanes: are_hard && unit == 0, is_input: false }
            },
        )
    }
}
