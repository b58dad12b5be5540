//! Decides whether a value of one function is the same as one of the other.
//!
//! They are if paired instructions made them, if they are one constant, or if they are joins in
//! paired blocks of values that are the same. For joins in loops, that is assumed until something
//! contradicts it.

use rustc_hash::FxHashMap;

use super::flow::{Value, ValueId, Values};
use super::writes::{Maker, Origin};
use super::{Judge, Verdict};
use crate::diff::align::{NEW, OLD, SIDES};
use crate::model::BlockId;

/// Are two values the same?
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Question {
    pub values: [ValueId; 2],
    /// Whether it matters which unit of a result they are, as between `ah` and `al`.
    pub has_lanes: bool,
    /// Whether they are inputs of joins.
    pub is_input: bool,
}

/// Questions, and those that they lead to.
pub(super) struct Inquiry<'i, 'a, 'f> {
    judge: &'i Judge<'a, 'f>,
    values: &'i [Values<Origin>; 2],
    numbers: FxHashMap<Question, usize>,
    questions: Vec<Question>,
}

impl<'i, 'a, 'f> Inquiry<'i, 'a, 'f> {
    pub(super) fn new(judge: &'i Judge<'a, 'f>, values: &'i [Values<Origin>; 2]) -> Self {
        Self { judge, values, numbers: FxHashMap::default(), questions: Vec::new() }
    }

    pub(super) fn ask(&mut self, mut question: Question) -> usize {
        question.values = SIDES.map(|side| self.values[side].resolve(question.values[side]));
        *self.numbers.entry(question).or_insert_with(|| {
            self.questions.push(question);
            self.questions.len() - 1
        })
    }

    /// Each question's answer: the worst that it leads to.
    pub(super) fn answers(mut self) -> Vec<Verdict> {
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
        let is_undefined = |side: usize| match values[side] {
            Value::Initial(variable) => machines[side].key(variable).is_none(),
            _ => false,
        };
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
            Value::Join(_) | Value::Copy => self.judge.is_all_paired,
        };
        match is_same {
            true => Verdict::Same,
            false if SIDES.into_iter().all(is_on_both_sides) => Verdict::Differs,
            false => Verdict::Unknown,
        }
    }
}
