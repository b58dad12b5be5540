//! Decides whether two instructions read the same values, whichever registers hold them.
//!
//! Two values are the same if paired instructions made them, if they are one constant, or if they
//! are joins in paired blocks of values that are the same. For joins in loops, that is assumed until
//! something contradicts it.

mod flow;
mod ranges;
mod writes;

use rustc_hash::{FxHashMap, FxHashSet};

use super::align::{Alignment, NEW, OLD, SIDES};
use super::hash::mix;
use super::outline::{Outline, Weight};
use crate::model::BlockId;
use flow::{Value, ValueId, Values};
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
        Self { outlines, alignment, machines, constants, known }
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
        unchanged.filter(is_affected).collect()
    }

    /// Whether a pair writes a virtual register or a slot, whose units differ between the sides.
    fn has_named_result(&self, pair: [u32; 2]) -> bool {
        Use::all(self.outlines[OLD], pair[OLD]).any(|used| used.writes && !used.is_hard)
    }

    /// Judges pairs of lines that differ in their registers at most. With each verdict goes the
    /// position of a place that earns it.
    pub(super) fn judge(&self, pairs: &[[u32; 2]]) -> Vec<(Verdict, usize)> {
        let mut flows =
            SIDES.map(|side| writes::flow(self.outlines[side], |line| self.treatment(side, line)));
        let mut questions = Vec::new();
        for (index, pair) in pairs.iter().enumerate() {
            let [old, new] = SIDES.map(|side| Use::all(self.outlines[side], pair[side]));
            for (position, uses) in old
                .zip(new)
                .map(<[_; 2]>::from)
                .enumerate()
                .filter(|(_, uses)| uses.iter().all(|used| used.reads))
            {
                let has_lanes = uses.iter().all(|used| used.is_hard);
                // A move may take bits along that nothing looks at.
                let lanes = if has_lanes && !self.outlines[OLD].line(pair[OLD]).nature.is_move() {
                    usize::MAX
                } else {
                    1
                };
                for variables in
                    uses[OLD].variables().zip(uses[NEW].variables()).map(<[_; 2]>::from).take(lanes)
                {
                    let values = SIDES.map(|side| {
                        match (uses[side].incoming, self.outlines[side].insn(pair[side])) {
                            (None, Some(insn)) => flows[side].before(insn, variables[side]),
                            (from, _) => {
                                flows[side].at_end(from.unwrap_or(0.into()), variables[side])
                            }
                        }
                    });
                    questions.push((
                        index,
                        position,
                        Question { values, has_lanes, is_input: false },
                    ));
                }
            }
        }
        let values = flows.map(flow::Flow::settle);
        let mut inquiry = Inquiry::new(self, &values);
        let asked: Vec<_> = questions.iter().map(|&(.., question)| inquiry.ask(question)).collect();
        let answers = inquiry.answers();
        let mut verdicts = vec![(Verdict::Same, 0); pairs.len()];
        for ((index, position, _), asked) in questions.into_iter().zip(asked) {
            if answers[asked] > verdicts[index].0 {
                verdicts[index] = (answers[asked], position);
            }
        }
        verdicts
    }
}

/// Are two values the same?
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Question {
    values: [ValueId; 2],
    /// Whether both are single units of hard registers, so that it matters which unit of a result.
    has_lanes: bool,
    /// Whether they are inputs of joins.
    is_input: bool,
}

/// Questions, and those that they lead to.
struct Inquiry<'i, 'a, 'f> {
    judge: &'i Judge<'a, 'f>,
    values: &'i [Values<Origin>; 2],
    numbers: FxHashMap<Question, usize>,
    questions: Vec<Question>,
    /// Whether every line and block has a partner, so that nothing else explains a difference.
    is_all_paired: bool,
}

impl<'i, 'a, 'f> Inquiry<'i, 'a, 'f> {
    fn new(judge: &'i Judge<'a, 'f>, values: &'i [Values<Origin>; 2]) -> Self {
        let is_all_paired = SIDES.iter().all(|&side| {
            judge.alignment.lines.free(side).all(|line| line as usize >= judge.outlines[side].body)
        });
        Self { judge, values, numbers: FxHashMap::default(), questions: Vec::new(), is_all_paired }
    }

    fn ask(&mut self, mut question: Question) -> usize {
        question.values = SIDES.map(|side| self.values[side].resolve(question.values[side]));
        *self.numbers.entry(question).or_insert_with(|| {
            self.questions.push(question);
            self.questions.len() - 1
        })
    }

    /// Each question's answer: the worst that it leads to.
    fn answers(mut self) -> Vec<Verdict> {
        let (mut answers, mut askers) = (Vec::new(), Vec::new());
        while let Some(&question) = self.questions.get(answers.len()) {
            let (answer, inputs) = match self.joined(question) {
                Some(inputs) => (Verdict::Same, inputs),
                None => (self.plain(question), Vec::new()),
            };
            for values in inputs {
                askers.push((
                    self.ask(Question { values, is_input: true, ..question }),
                    answers.len(),
                ));
            }
            answers.push(answer);
        }
        askers.sort_unstable();
        let mut work: Vec<_> =
            (0..answers.len()).filter(|&index| answers[index] != Verdict::Same).collect();
        while let Some(index) = work.pop() {
            let first = askers.partition_point(|&(asked, _)| asked < index);
            for &(_, asker) in askers[first..].iter().take_while(|&&(asked, _)| asked == index) {
                if answers[asker] < answers[index] {
                    answers[asker] = answers[index];
                    work.push(asker);
                }
            }
        }
        answers
    }

    /// If the values are joins that correspond, their inputs in pairs.
    fn joined(&self, question: Question) -> Option<Vec<[ValueId; 2]>> {
        let [Value::Join(old), Value::Join(new)] =
            SIDES.map(|side| self.values[side].get(question.values[side]))
        else {
            return None;
        };
        self.judge.alignment.names.holds([old.index() as u32, new.index() as u32]).then_some(())?;
        let [old, new] = SIDES.map(|side| {
            let inputs = self.values[side].inputs(question.values[side]);
            let mut inputs: Vec<_> = inputs
                .map(|(from, value)| (from.and_then(|from| self.shared_block(side, from)), value))
                .collect();
            inputs.sort_unstable();
            inputs.dedup();
            inputs
        });
        let are_alike = old.iter().map(|input| input.0).eq(new.iter().map(|input| input.0));
        are_alike.then(|| old.into_iter().zip(new).map(|(old, new)| [old.1, new.1]).collect())
    }

    /// The old side's number for a block, or for the one whose edge it was put on.
    fn shared_block(&self, side: usize, block: BlockId) -> Option<u32> {
        let function = self.judge.outlines[side].function;
        let only_source = |&block: &BlockId| match function.predecessors(block) {
            &[edge] => Some(function[edge].from),
            _ => None,
        };
        let mut chain = std::iter::successors(Some(block), only_source).take(4);
        chain.find_map(|block| self.judge.alignment.names.common(side, block.index() as u32))
    }

    fn plain(&self, question: Question) -> Verdict {
        let Judge { outlines, alignment, machines, known, .. } = self.judge;
        let values = SIDES.map(|side| self.values[side].get(question.values[side]));
        // A virtual register or a slot that nothing has written.
        let is_undefined = |side: usize| matches!(values[side], Value::Initial(variable) if machines[side].key(variable).is_none());
        let is_same = match values {
            _ if is_undefined(OLD) && is_undefined(NEW) => true,
            // A hard register holds anything at all where a virtual one is undefined.
            _ if question.is_input
                && outlines[OLD].function.form != outlines[NEW].function.form
                && (is_undefined(OLD) || is_undefined(NEW)) =>
            {
                true
            }
            [Value::Initial(old), Value::Initial(new)] => {
                machines[OLD].key(old) == machines[NEW].key(new)
            }
            [Value::New(old), Value::New(new)] => {
                let has_one_maker = match (old.maker, new.maker) {
                    (Maker::Line(old), Maker::Line(new)) => alignment.lines.holds([old, new]),
                    (old, new) => old == new,
                };
                has_one_maker
                    && old.result == new.result
                    && (old.lane == new.lane || !question.has_lanes)
            }
            _ => false,
        };
        let is_on_both_sides = |side: usize| match values[side] {
            Value::Initial(_) => true,
            Value::New(Origin { maker: Maker::Line(line), .. }) => alignment.lines.has(side, line),
            Value::New(Origin { maker: Maker::Constant(key), .. }) => {
                known[1 - side].contains(&key)
            }
            Value::Join(_) | Value::Copy => self.is_all_paired,
        };
        match is_same {
            true => Verdict::Same,
            false if SIDES.into_iter().all(is_on_both_sides) => Verdict::Differs,
            false => Verdict::Unknown,
        }
    }
}
