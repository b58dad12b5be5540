//! What the parts of an insn's pattern write, and what effect it has.

use super::super::chain::{Item, is_external, is_x87};
use super::super::{Code, Head};
use super::Interpreter;
use super::places::mode_of;
use crate::model::meaning::{
    Effect, EffectKind, Meaning, Name, Nature, Slice, Term, TermId, Terms,
};
use crate::model::{Access, Effects, Form, InsnId};
use crate::source::lossy;
use crate::syntax::{Kind, Node, Role};

/// What makes an insn's place in the order matter.
const ORDERED: Effects = Effects::STORE
    .union(Effects::CALL)
    .union(Effects::VOLATILE)
    .union(Effects::MAY_TRAP)
    .union(Effects::TERMINATOR)
    .union(Effects::ASM);

/// One insn's meaning, in the making.
pub(super) struct Statement<'s, 'f> {
    pub owner: &'s Interpreter<'f>,
    pub insn: InsnId,
    pub terms: &'s mut Terms,
    pub meaning: &'s mut Meaning,
    /// The effect's inputs so far, and above them the operands of the expressions at hand.
    pub values: &'s mut Vec<Slice>,
    /// The effect's token, if the insn has one.
    pub token: Option<TermId>,
    /// The effect's name so far.
    pub name: Name,
    /// Whether it matters which hard registers the part at hand has.
    pub is_fixed: bool,
}

impl<'s, 'f> Statement<'s, 'f> {
    pub(super) fn interpret(
        owner: &'s Interpreter<'f>,
        insn: InsnId,
        values: &'s mut Vec<Slice>,
        terms: &'s mut Terms,
        meaning: &'s mut Meaning,
    ) {
        let (function, item) = (owner.function, Item(owner.function.syntax(insn)));
        let Some(pattern) = item.pattern() else { return };
        let effects = function[insn].effects;
        owner.ways(insn, &mut meaning.ways);
        if owner.is_jump(pattern, &meaning.ways)
            || Code::of(pattern) == Code::Use
                && !effects.intersects(ORDERED)
                && meaning.ways.is_empty()
        {
            return;
        }
        values.clear();
        let is_stack = function.form == Form::Stack && item.subtree().any(is_x87);
        let is_ordered = effects.intersects(ORDERED)
            || is_stack
            || !meaning.ways.is_empty()
            || item.head().has_flag(b'f')
            || writes_stack_pointer(owner, insn)
            || !parts(pattern).any(|part| matches!(Code::of(part), Code::Set | Code::Clobber));
        let token = is_ordered.then(|| terms.add(Term::Token));
        let is_fixed = is_stack || effects.intersects(Effects::ASM | Effects::OPAQUE);
        let name = Name::of(if effects.contains(Effects::CALL) { item.head().0 } else { b"" })
            .and(item.head().has_flag(b'f'));
        let mut statement = Self { owner, insn, terms, meaning, values, token, name, is_fixed };
        statement.pattern(item, pattern);
        if let Some(token) = token {
            statement.finish(item, token, is_stack);
        }
    }

    fn pattern(&mut self, item: Item<'f>, pattern: Node<'f>) {
        let is_assignment = |&part: &Node<'_>| matches!(Code::of(part), Code::Set | Code::Clobber);
        // The other parts come first, since what is assigned may depend on them.
        for part in parts(pattern).filter(|part| !is_assignment(part)) {
            let value = self.value(part, 64);
            self.values.push(value);
        }
        let others = self.values.len();
        let is_fixed = self.is_fixed;
        self.is_fixed = true;
        let usage = item.list(1).filter_map(|entry| entry.child(Kind::Expr));
        for part in usage.filter(|&part| Code::of(part) != Code::Set) {
            if is_assignment(&part) {
                self.assignment(part, others);
            } else {
                let value = self.value(part, 64);
                self.values.push(value);
            }
        }
        self.is_fixed = is_fixed;
        parts(pattern).filter(is_assignment).for_each(|part| self.assignment(part, others));
    }

    /// A `set` or a `clobber`. The first `others` of the values are the pattern's other parts.
    fn assignment(&mut self, part: Node<'f>, others: usize) {
        let mut operands = part.children().skip(1);
        let (Some(to), source) = (operands.next(), operands.next()) else { return };
        let Some(source) = source else { return self.write(to, Slice::whole(Terms::UNDEFINED)) };
        if Code::of(to) == Code::Pc {
            return self.jump(source);
        }
        let bits = self.owner.bits(mode_of(to));
        let value = self.value(source, bits).at_most(bits);
        let value = match self.token {
            Some(_) => {
                self.values.push(value);
                self.name = self.name.with(mode_of(to));
                Slice::low(self.outcome(), bits)
            }
            None if others > 0 => {
                let inputs =
                    self.terms.inputs(self.values[..others].iter().copied().chain([value]));
                Slice::low(self.terms.apply(Name::of(b"with"), inputs, Nature::Operation), bits)
            }
            None if matches!(Code::of(source), Code::Reg | Code::Subreg) => {
                Slice::low(self.copy(to, source, value), bits)
            }
            None => value,
        };
        let is_fixed = self.is_fixed;
        self.is_fixed |= Code::of(source) == Code::Call;
        self.write(to, value);
        self.is_fixed = is_fixed;
    }

    /// A new result of the effect.
    pub(super) fn outcome(&mut self) -> TermId {
        let name = Name::of(b"result").and(self.values.len() as u64);
        self.terms.operation(name, &[Slice::whole(self.token.unwrap_or(Terms::UNDEFINED))])
    }

    /// What a copy gives its destination.
    fn copy(&mut self, to: Node<'f>, from: Node<'f>, value: Slice) -> TermId {
        let is_pseudo = |expr: Node<'_>| expr.child(Kind::HardRegister).is_none();
        let is_whole = |expr| Code::of(expr) == Code::Reg && is_pseudo(expr);
        match () {
            () if is_whole(to) && is_whole(from) => value.term,
            () if is_pseudo(to) || value.bits >= self.owner.word() => self.terms.alone(value),
            () => self.terms.moved(value, value.part(0, self.owner.word())),
        }
    }

    fn finish(&mut self, item: Item<'f>, token: TermId, is_stack: bool) {
        let (function, effects) = (self.owner.function, self.owner.function[self.insn].effects);
        for note in item.list(0).filter(|&note| is_binding(Head::of(note).mode(), is_stack)) {
            let leaves = note.subtree_where(Role::matters).filter(|leaf| leaf.is_leaf());
            self.name = leaves.fold(self.name, |name, leaf| name.with(leaf.text()));
        }
        for operand in function[self.insn].operands().filter(|&it| function[it].writes()) {
            // An insn that is not understood may write any register in it, and one that throws none.
            let may_stay = effects.contains(Effects::OPAQUE)
                || !effects.intersects(Effects::CALL | Effects::TERMINATOR)
                    && !self.meaning.ways.is_empty();
            if may_stay && !function[operand].access.contains(Access::CLOBBER) {
                let register = function.tree.node(function[operand].node);
                let was = self.value(register, 64);
                self.values.push(was);
                if function[operand].access.contains(Access::CONDITIONAL) {
                    let value = self.outcome();
                    self.write_register(register, value);
                }
            }
        }
        let inputs = self.terms.inputs(self.values.iter().copied());
        self.meaning.effect =
            Some(Effect { kind: EffectKind::of(effects), name: self.name, inputs, token });
        if effects.contains(Effects::CALL) {
            let own = self.meaning.writes.len();
            self.clobber(item);
            self.meaning.writes.rotate_left(own);
        }
    }

    /// Under `-fipa-ra`, a callee in the same unit leaves alone the registers that it does not use.
    fn clobber(&mut self, call: Item<'f>) {
        let (function, owner) = (self.owner.function, self.owner);
        let declared =
            call.note(b"REG_CALL_DECL").filter(|callee| callee.child(Kind::String).is_some());
        let known =
            declared.and(call.callee()).and_then(|it| function.facts.callees.get(&*lossy(it)));
        let is_doubted = known.is_none()
            && function.facts.form.is_none()
            && declared.is_some_and(|callee| !is_external(callee));
        let nature = if is_doubted { Nature::Doubt } else { Nature::Garbage };
        for &unit in &owner.clobbered {
            if known.is_none_or(|used| used.numbers().any(|number| number as usize == unit.index()))
            {
                let is_vector = owner.target.gcc.is_vector(unit.index() as u32);
                let kept = if is_vector && function.is_partly_preserved(unit) { 64 } else { 0 };
                self.meaning.clobber(unit.into(), kept, nature, self.terms);
            }
        }
    }
}

/// The statements of a pattern.
fn parts(pattern: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    let vector =
        (Code::of(pattern) == Code::Parallel).then(|| pattern.child(Kind::Vector)).flatten();
    vector.into_iter().flat_map(Node::children).chain(vector.is_none().then_some(pattern))
}

fn writes_stack_pointer(owner: &Interpreter<'_>, insn: InsnId) -> bool {
    let (function, number) = (owner.function, owner.target.gcc.stack_pointer as usize);
    let written = function.operands_of(insn).filter(|operand| operand.writes());
    written.flat_map(|operand| function.units(operand.register)).any(|unit| unit.index() == number)
}

/// Whether a note bears on what its insn does, or on the unwinder's view of it.
fn is_binding(kind: &[u8], is_stack: bool) -> bool {
    match kind {
        b"REG_EH_REGION" | b"REG_NORETURN" | b"REG_SETJMP" | b"REG_NON_LOCAL_GOTO" => true,
        b"REG_DEAD" | b"REG_UNUSED" => is_stack,
        _ => kind == b"REG_FRAME_RELATED_EXPR" || kind.starts_with(b"REG_CFA_"),
    }
}
