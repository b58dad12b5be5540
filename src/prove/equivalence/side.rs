//! One of the two functions, run from one effect to the next.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::values::Values;
use crate::model::meaning::{
    Cell, Effect, Goal, Interpreter, Meaning, Name, Nature, Sign, Slice, Terms, Way,
};
use crate::model::{BlockId, EdgeId, Effects, Function, InsnId};

/// Where control is in one function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Position {
    Edge(EdgeId),
    /// Before the block's instruction with this index, or after its last.
    At(BlockId, usize),
    /// In a call, as it returns a second time.
    Returning(InsnId),
}

impl Position {
    fn start_of(block: BlockId, function: &Function) -> Self {
        Self::At(block, insns(function, block).start)
    }
}

fn insns(function: &Function, block: BlockId) -> Range<usize> {
    let mut all = function[block].insns();
    let count = all.len();
    all.next().map_or(0..0, |first| first.index()..first.index() + count)
}

/// What pairs a way with one of the other side: its sign, and if that is hidden, its destination as
/// a block of the first function.
pub(super) type Label = (Sign, Option<BlockId>);

pub(super) struct Side<'f> {
    pub interpreter: Box<dyn Interpreter + 'f>,
    pub position: Position,
    /// That of the instruction at hand.
    pub meaning: Meaning,
    /// What may have trapped since the last effect.
    pub risks: Vec<Slice>,
    /// Every block entered so far, in order.
    pub entered: Vec<BlockId>,
    pub steps: usize,
    index: usize,
    function: &'f Function,
    /// For each block, the first function's that it is known to be.
    originals: Vec<Option<BlockId>>,
    returning_twice: Vec<InsnId>,
}

impl<'f> Side<'f> {
    /// There is none without a description of the target.
    pub(super) fn new(index: usize, function: &'f Function, first: &Function) -> Option<Self> {
        Some(Self {
            interpreter: function.interpreter()?,
            position: Position::start_of(0.into(), function),
            meaning: Meaning::default(),
            risks: Vec::new(),
            entered: Vec::new(),
            steps: 0,
            index,
            function,
            originals: originals(first, function),
            returning_twice: function.returning_twice(),
        })
    }

    pub(super) fn insn(&self) -> Option<InsnId> {
        let Position::At(block, index) = self.position else { return None };
        insns(self.function, block).contains(&index).then(|| index.into())
    }

    /// Where a way leads, unless that is out of the function.
    fn reach(&self, goal: Goal) -> Option<Position> {
        match (goal, self.position) {
            (Goal::Edge(edge), _) => Some(Position::Edge(edge)),
            (Goal::Again(call), _) => Some(Position::Returning(call)),
            (Goal::Next, Position::At(block, index)) => Some(Position::At(block, index + 1)),
            _ => None,
        }
    }

    /// Where control goes from the effect at hand, if that is simply to the next instruction.
    pub(super) fn next(&self) -> Option<Position> {
        self.reach(Goal::Next).filter(|_| self.meaning.ways.is_empty() && self.insn().is_some())
    }

    /// Runs up to the next effect, or into a block where paths join.
    pub(super) fn advance(&mut self, values: &mut Values) -> Option<Effect> {
        let function = self.function;
        loop {
            self.interpret(values);
            if self.meaning.effect.is_some() {
                return self.meaning.effect;
            }
            values.assign(self.index, &self.meaning.writes);
            self.risks.extend(&self.meaning.risks);
            let block = match self.position {
                Position::Edge(edge) => function[edge].to,
                Position::Returning(call) => {
                    self.position = Position::At(function[call].block, call.index() + 1);
                    self.entered.push(function[call].block);
                    return None;
                }
                Position::At(..) => {
                    let goal = self.meaning.ways.first().map_or(Goal::Next, |way| way.to);
                    self.position = self.reach(goal)?;
                    continue;
                }
            };
            self.position = Position::start_of(block, function);
            self.entered.push(block);
            if function.predecessors(block).len() + usize::from(block.index() == 0) > 1 {
                return None;
            }
        }
    }

    fn interpret(&mut self, values: &mut Values) {
        self.steps += 1;
        self.meaning.clear();
        let (insn, terms, meaning) = (self.insn(), &mut values.terms, &mut self.meaning);
        match (self.position, insn) {
            (Position::Edge(edge), _) => self.interpreter.edge(edge, terms, meaning),
            (Position::Returning(_), _) => restore_registers(terms, meaning),
            (_, Some(insn)) => {
                self.interpreter.insn(insn, terms, meaning);
                if self.function[insn].is(Effects::CALL) && !self.returning_twice.is_empty() {
                    add_second_returns(&self.returning_twice, &mut meaning.ways);
                }
            }
            (Position::At(block, _), None) => {
                self.interpreter.ways_on(block, &mut meaning.ways);
                meaning.run_out(terms);
            }
        }
        values.bind(self.index, insn);
    }

    /// The ways on from the effect at hand, in the order of their labels.
    pub(super) fn ways(&self) -> Vec<(Label, Option<Position>)> {
        let labelled = |&way: &Way| Some((self.label(way)?, self.reach(way.to)));
        let mut ways: Vec<_> = self.meaning.ways.iter().filter_map(labelled).collect();
        ways.sort_by_key(|&(label, _)| label);
        ways
    }

    /// An edge may have been split, but a guess at an old one cannot lead to a new block.
    fn label(&self, Way { sign, to }: Way) -> Option<Label> {
        let (Sign::Hidden, Goal::Edge(edge)) = (sign, to) else { return Some((sign, None)) };
        let (function, is_guess) = (self.function, self.function[edge].is_guess);
        let onward = std::iter::successors(Some(function[edge].to), |&block| {
            let mut ways_on = function[block].successors();
            (ways_on.len() == 1 && !is_guess).then(|| ways_on.next())?.map(|it| function[it].to)
        });
        let old = onward.take(function.blocks().len()).find_map(|it| self.originals[it.index()]);
        (old.is_some() || !is_guess).then_some((sign, old))
    }
}

fn add_second_returns(calls: &[InsnId], ways: &mut Vec<Way>) {
    ways.extend(ways.is_empty().then_some(Way::nth(0, Goal::Next)));
    let sign = |position: u32| Sign::Named(Name::of(b"again").and(position));
    ways.extend((0..).zip(calls).map(|(it, &call)| Way { sign: sign(it), to: Goal::Again(call) }));
}

/// A second return finds memory, slots and virtual registers as the latest call left them, and hard
/// registers as the first return did. Whatever is claimed of two hard registers here is claimed for
/// the first return too, so they can all count as equal.
fn restore_registers(terms: &mut Terms, meaning: &mut Meaning) {
    let inputs = terms.inputs([]);
    let restored = terms.apply(Name::of(b"restored"), inputs, Nature::Doubt);
    meaning.writes.extend((0..Cell::MEMORY.0).map(|cell| (Cell(cell), restored)));
}

/// Blocks go by their numbers, or by their positions if they have only been renumbered.
fn originals(first: &Function, own: &Function) -> Vec<Option<BlockId>> {
    let numbered: FxHashMap<_, _> = first.blocks().map(|it| (first[it].number, it)).collect();
    let by_number: Vec<_> = own.blocks().map(|it| numbered.get(&own[it].number).copied()).collect();
    let is_renumbered = first.blocks().len() == own.blocks().len()
        && (by_number.contains(&None) || numbered.len() < by_number.len());
    if is_renumbered { own.blocks().map(Some).collect() } else { by_number }
}
