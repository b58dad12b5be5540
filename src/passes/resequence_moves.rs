//! Replaces a run of copies between hard registers with the fewest that have the same net effect.
//!
//! Copies of one kind, which is one width in one bank, are resequenced together. A run ends where
//! two kinds meet in a register, so its kinds are independent of each other. The only scratch
//! registers are those that the run itself leaves dead: no new register has to be saved.

use std::convert::Infallible;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Builtin, Counters, Pass, Skip};
use crate::analysis::{LiveSet, Liveness};
use crate::edit::parallel::{Machine, Source, Step, sequence};
use crate::edit::{At, Edits, NewInsn};
use crate::model::{
    Dialect, Effects, Form, Function, InsnId, Move, OperandId, Point, RegId, Side, Unit,
};

pub(super) const BUILTIN: Builtin = Builtin {
    name: "resequence-moves",
    summary: "After allocation, replace each run of copies with the fewest that do the same",
    options: &[],
    build: |_| Ok(Box::new(ResequenceMoves)),
};

/// Shortens runs of copies.
///
/// It counts the `runs` that it has replaced, and the moves `saved`.
#[derive(Clone, Copy, Debug, Default)]
pub struct ResequenceMoves;

impl Pass for ResequenceMoves {
    fn name(&self) -> &str {
        BUILTIN.name
    }

    fn forms(&self) -> &[Form] {
        &[Form::Allocated, Form::Stack]
    }

    /// An earlier edit in LLVM would keep spill slots from being shared.
    fn point(&self, dialect: Dialect) -> Point {
        match dialect {
            Dialect::Rtl => Point::new(Side::After, "reload"),
            Dialect::Mir => Point::new(Side::After, "stack-slot-coloring"),
        }
    }

    fn is_exact(&self) -> bool {
        true
    }

    fn run(&self, function: &Function, counters: &mut Counters) -> Result<Edits, Skip> {
        if function.target.is_none() {
            return Err(Skip("there is no description of the target".to_owned()));
        }
        let (mut edits, runs) = (Edits::new(), runs(function));
        if runs.is_empty() {
            return Ok(edits);
        }
        let context =
            Context { function, liveness: Liveness::new(function), reserved: function.reserved() };
        for block in function.blocks() {
            context.liveness.walk_back(function, block, |insn, live| {
                for group in runs.get(&insn).into_iter().flatten() {
                    let Some(shorter) = context.shorten(group, live) else { continue };
                    counters.add("runs", 1);
                    counters.add("saved", group.len() - shorter.len());
                    shorter
                        .into_iter()
                        .for_each(|copy| edits.insert(At::Before(group[0].insn), copy));
                    group.iter().for_each(|copy| edits.delete(copy.insn));
                }
            });
        }
        Ok(edits)
    }
}

/// For the last copy of each run, the run's copies by kind.
fn runs(function: &Function) -> FxHashMap<InsnId, Vec<Vec<Move>>> {
    let mut runs = FxHashMap::default();
    let (mut groups, mut kinds) = (Vec::<Vec<Move>>::new(), FxHashMap::<Unit, _>::default());
    let mut last = None::<InsnId>;
    for insn in function.insns().filter(|&insn| !function[insn].is(Effects::DEBUG)) {
        let copy = function.plain_move(insn);
        let units = |copy: Move| {
            [copy.to, copy.from].into_iter().flat_map(|it| function.units(function[it].register))
        };
        let fits =
            |copy: Move| units(copy).all(|it| kinds.get(it).is_none_or(|&kind| kind == copy.kind));
        if let Some(end) = last.take_if(|&mut last| {
            function[last].block != function[insn].block || !copy.is_some_and(fits)
        }) {
            runs.insert(end, std::mem::take(&mut groups));
            kinds.clear();
        }
        let Some(copy) = copy else { continue };
        kinds.extend(units(copy).map(|&unit| (unit, copy.kind)));
        match groups.iter_mut().find(|group| group[0].kind == copy.kind) {
            Some(group) => group.push(copy),
            None => groups.push(vec![copy]),
        }
        last = Some(insn);
    }
    runs.extend(last.map(|end| (end, groups)));
    runs
}

struct Context<'f> {
    function: &'f Function,
    liveness: Liveness,
    reserved: Vec<RegId>,
}

/// A register to break cycles with.
struct Spare(Option<RegId>);

impl Machine for Spare {
    type Location = RegId;
    type Constant = Infallible;

    fn scratch(&mut self, _: RegId, _: &[RegId]) -> Option<RegId> {
        self.0
    }
}

impl Context<'_> {
    /// Fewer copies that leave the same in every live register.
    fn shorten(&self, group: &[Move], live: &LiveSet) -> Option<Vec<NewInsn>> {
        let function = self.function;
        let (mut origins, mut written) = (FxHashMap::default(), Vec::new());
        for copy in group {
            let [to, from] = [copy.to, copy.from].map(|operand| function[operand].register);
            let origin = origins.get(&from).copied().unwrap_or(from);
            written.extend(origins.insert(to, origin).is_none().then_some(to));
        }
        let is_needed = |&register: &RegId| {
            live.touches(function, register)
                || self.reserved.iter().any(|&it| function.overlap(it, register))
        };
        let (needed, dead): (Vec<_>, Vec<_>) = written.into_iter().partition(is_needed);
        // A narrow move of a register to itself may be there to clear the bits above it.
        if needed.iter().any(|&to| origins[&to] == to && self.is_read_wider(to, group)) {
            return None;
        }
        let sources: FxHashSet<_> = needed.iter().map(|to| origins[to]).collect();
        let mut spare = Spare(dead.into_iter().find(|register| !sources.contains(register)));
        let moves: Vec<_> = needed.iter().map(|&to| (to, Source::Location(origins[&to]))).collect();
        let steps = sequence(&moves, &mut spare).ok().filter(|steps| steps.len() < group.len())?;
        let copy = |step: Step<RegId, Infallible>| match step {
            Step::Move(to, Source::Location(from)) => {
                Some(NewInsn::CopyLike { to: to.into(), from: from.into(), like: group[0].from })
            }
            Step::Swap(..) => None,
        };
        steps.into_iter().map(copy).collect()
    }

    /// Whether more of a register than a run has moved may be read after it.
    fn is_read_wider(&self, register: RegId, group: &[Move]) -> bool {
        let (function, Move { insn: start, from, .. }) = (self.function, group[0]);
        let is_ours = |&operand: &OperandId| function.overlap(function[operand].register, register);
        let is_wider = |operand: OperandId| {
            function[operand].reads() && function.bits(operand) > function.bits(from)
        };
        let block = function[start].block;
        let later = function[block].insns().filter(|&insn| insn > group[group.len() - 1].insn);
        for insn in later {
            let mut operands = function[insn].operands().filter(is_ours);
            if operands.clone().any(is_wider) {
                return true;
            } else if operands
                .any(|it| function[it].overwrites() && function.bits(it) >= function.bits(from))
            {
                return false;
            }
        }
        LiveSet::from(self.liveness.live_out(block)).touches(function, register)
            && function.operands().filter(is_ours).any(is_wider)
    }
}
