//! Where control can go from an instruction, and what selects each way.

use super::super::document::{attributes, block_leaves};
use super::Interpreter;
use crate::model::meaning::{Goal, Name, Sign, Way};
use crate::model::{BlockId, EdgeId, EdgeKind, Effects, InsnId};
use crate::syntax::parser::contains;
use crate::syntax::{Kind, Node};

/// The instructions that may leave their block by an edge that they do not name.
const THROWING: Effects = Effects::CALL.union(Effects::ASM).union(Effects::UNKNOWN);

impl Interpreter<'_> {
    pub(super) fn ways(&self, insn: InsnId, ways: &mut Vec<Way>) {
        let (function, block) = (self.function, self.function[insn].block);
        let is = |effects| function[insn].is(effects);
        if !is(THROWING | Effects::TERMINATOR) {
            return;
        }
        let operands = function.syntax(insn).children_of(Kind::Operand);
        let named = operands.flat_map(block_leaves).filter_map(|leaf| self.edge_to(block, leaf));
        ways.extend(named.enumerate().map(|(position, edge)| Way::nth(position, Goal::Edge(edge))));
        if is(Effects::INDIRECT) && !is(Effects::RETURN) {
            self.computed(block, ways);
        }
        if self.thrower(block) == Some(insn) {
            self.unnamed(block, ways);
        }
        if is(Effects::RETURN) {
            ways.push(Way::nth(ways.len(), Goal::Caller));
        }
        if !is(Effects::BARRIER) && !ways.is_empty() {
            ways.push(Way { sign: Sign::Position(u32::MAX), to: Goal::Next });
        }
    }

    /// Whether an instruction does nothing but go to one block.
    pub(super) fn is_jump(&self, insn: InsnId, ways: &[Way]) -> bool {
        let insn = &self.function[insn];
        matches!(ways, [Way { to: Goal::Edge(_), sign: Sign::Position(_) }])
            && insn.effects - Effects::BUNDLED - Effects::VOLATILE
                == Effects::TERMINATOR | Effects::BARRIER
            && insn.operands().len() == 0
    }

    pub(super) fn ways_from_end(&self, block: BlockId, ways: &mut Vec<Way>) {
        let function = self.function;
        let falls = |&edge: &EdgeId| function[edge].kind == EdgeKind::Fallthrough;
        let next = function[block].successors().find(falls).map(Goal::Edge);
        let is_open = |last: InsnId| function[last].is(Effects::UNKNOWN) && function[block].exits;
        let out = function.last_insn(block).is_some_and(is_open).then_some(Goal::Caller);
        ways.extend(next.or(out).map(|to| Way::nth(0, to)));
    }

    fn edge_to(&self, from: BlockId, number: Node<'_>) -> Option<EdgeId> {
        let (function, number) = (self.function, number.number());
        function[from].successors().find(|&edge| function[function[edge].to].number == number)
    }

    fn computed(&self, block: BlockId, ways: &mut Vec<Way>) {
        let function = self.function;
        let by_number: rustc_hash::FxHashMap<_, _> =
            function[block].successors().map(|it| (function[function[it].to].number, it)).collect();
        for (position, table) in (0_u32..).zip(self.keys.rows("jumpTable")) {
            let name = Name::of(b"table").and(position);
            let case = |(case, leaf): (u32, Node<'_>)| {
                let to = Goal::Edge(*by_number.get(&leaf.number())?);
                Some(Way { sign: Sign::Named(name.and(case)), to })
            };
            let cases: Option<Vec<_>> = (0..).zip(block_leaves(table)).map(case).collect();
            ways.extend(cases.into_iter().flatten());
        }
        let is_open = |&edge: &EdgeId| {
            let mut attributes = attributes(function.tree.node(function[function[edge].to].first));
            function[edge].kind == EdgeKind::Indirect
                || attributes.any(|word| contains(word, b"address-taken"))
        };
        ways.extend(function[block].successors().filter(is_open).map(|edge| self.by_name(edge)));
    }

    /// The instruction that a block's exceptional edges leave from.
    fn thrower(&self, block: BlockId) -> Option<InsnId> {
        let function = self.function;
        function[block].successors().find(|&edge| is_unnamed(function[edge].kind))?;
        let last = function[block].insns().rfind(|&insn| function[insn].is(THROWING));
        last.or_else(|| function.terminators(block).next())
    }

    fn unnamed(&self, block: BlockId, ways: &mut Vec<Way>) {
        let edges = self.function[block].successors();
        let edges = edges.filter(|&edge| is_unnamed(self.function[edge].kind));
        ways.extend(edges.map(|edge| self.by_name(edge)));
    }

    /// What a landing pad catches, and what address a block has, belong to its block in the IR.
    fn by_name(&self, edge: EdgeId) -> Way {
        let header = self.function.tree.node(self.function[self.function[edge].to].first);
        let name = header.child(Kind::String).map(Node::text);
        let name = name.or_else(|| attributes(header).find(|word| contains(word, b"%ir-block.")));
        let sign = name.map_or(Sign::Hidden, |name| Sign::Named(Name::of(name)));
        Way { sign, to: Goal::Edge(edge) }
    }
}

fn is_unnamed(kind: EdgeKind) -> bool {
    matches!(kind, EdgeKind::Exception | EdgeKind::Abnormal)
}
