//! What a target's own instruction computes from its operands.

use super::Interpreter;
use crate::model::meaning::{
    Cell, Effect, EffectKind, Goal, Meaning, Name, Nature, Sign, Slice, Term, TermId, Terms, Way,
};
use crate::model::{Effects, InsnId};
use crate::syntax::{Kind, Node};
use crate::target::{Atom, Formula, Scale, Sense};

/// What makes an instruction's place in the order matter.
const ORDERED: Effects = Effects::STORE
    .union(Effects::CALL)
    .union(Effects::VOLATILE)
    .union(Effects::MAY_TRAP)
    .union(Effects::TERMINATOR)
    .union(Effects::ASM)
    .union(Effects::MARKER);

/// An instruction, once the ways of spelling one thing have been made one.
pub(super) struct Operation {
    pub name: Name,
    pub nature: Nature,
    pub effects: Effects,
    /// The low bits of the first result, if more is known of them than that the operation makes them.
    pub result: Option<Slice>,
    /// Whether the bits above those are zero.
    pub clears: bool,
    /// A slot that takes the first result, with the offset and the bits that do.
    pub slot: Option<(Cell, u32, u32)>,
    /// A constant that it loads, from an address that may not be good everywhere.
    pub risk: Option<Slice>,
}

impl<'f> Interpreter<'f> {
    pub(super) fn operation(
        &mut self,
        insn: InsnId,
        opcode: &[u8],
        terms: &mut Terms,
        meaning: &mut Meaning,
    ) {
        self.read_operands(insn, terms);
        if let [Sense::Swap] = self.llvm.senses.of(opcode) {
            return self.swap(terms, meaning);
        }
        let effects = self.function[insn].effects;
        // This suffix only says that an addition could be made an `or`.
        let opcode = opcode.strip_suffix(b"_DB").unwrap_or(opcode);
        let (name, nature) = (Name::of(opcode), Nature::Operation);
        let mut operation = Operation {
            name,
            nature,
            effects,
            result: None,
            clears: false,
            slot: None,
            risk: None,
        };
        if !self.bypass_memory(insn, opcode, &mut operation, terms, &mut meaning.ways) {
            self.refine(opcode, &mut operation, terms, &mut meaning.ways);
        }
        let memory = self.function.syntax(insn).child(Kind::Memory);
        if effects.contains(Effects::VOLATILE) {
            let orderings = memory.into_iter().flat_map(Node::children).filter_map(ordering);
            operation.name = orderings.fold(operation.name, Name::with);
        }
        let results = &self.operands.results;
        // An instruction that has no result is there for something else.
        let is_ordered = operation.effects.intersects(ORDERED)
            || results.is_empty() && operation.slot.is_none()
            || results.iter().any(|&result| self.registers.is_ordered(result));
        let loads = operation.effects.contains(Effects::LOAD) && !is_ordered;
        meaning.risks.extend(operation.risk);
        let operands = &self.operands;
        let is_changing = loads && !memory.is_some_and(|memory| self.frame.is_constant(memory));
        let memory = is_changing.then(|| Slice::whole(terms.read(Cell::MEMORY, None)));
        let mut inputs =
            terms.inputs(operands.explicit.iter().chain(&operands.implicit).copied().chain(memory));
        let name = operation.name.and(operands.details);
        if is_ordered {
            let (kind, token) = (EffectKind::of(operation.effects), terms.add(Term::Token));
            meaning.effect = Some(Effect { kind, name, inputs, token });
            inputs = terms.inputs([Slice::whole(token)]);
            operation.nature = Nature::Operation;
            if effects.contains(Effects::CALL) {
                self.clobber(insn, terms, meaning);
            }
        }
        let mut positions = 0_u32..;
        let mut next_result = |terms: &mut Terms| {
            let position = positions.next().unwrap_or_default();
            let mut opaque = |nature| terms.apply(name.and(position), inputs, nature);
            let Some(known) = operation.result.filter(|_| position == 0) else {
                let result = opaque(operation.nature);
                meaning.risks.extend((loads && position == 0).then_some(Slice::low(result, 8)));
                return result;
            };
            let above = if operation.clears { Terms::ZERO } else { opaque(Nature::Doubt) };
            terms.splice(above, 0, known)
        };
        let stored = operation.slot.map(|slot| (slot, next_result(terms)));
        let results: Vec<_> = self.operands.results.iter().map(|_| next_result(terms)).collect();
        if let Some(((slot, at, bits), value)) = stored {
            let was = terms.read(slot, None);
            meaning.writes.push((slot, terms.splice(was, at, Slice::low(value, bits))));
        }
        // An explicit result is what its register holds, whatever implicit one overlaps it.
        for (&result, value) in self.operands.results.iter().zip(results).rev() {
            self.registers.write(result, value, terms, meaning);
        }
    }

    fn swap(&self, terms: &mut Terms, meaning: &mut Meaning) {
        for (&result, &value) in
            self.operands.results.iter().zip(self.operands.explicit.iter().rev())
        {
            let value = terms.splice(Terms::ZERO, 0, value);
            self.registers.write(result, value, terms, meaning);
        }
    }

    /// Applies what the target's table says of an opcode.
    pub(super) fn refine(
        &mut self,
        opcode: &[u8],
        it: &mut Operation,
        terms: &mut Terms,
        ways: &mut [Way],
    ) {
        let values = &mut self.operands.explicit;
        for sense in self.llvm.senses.of(opcode) {
            match *sense {
                Sense::Sum { bits, ref formula } => {
                    it.result = it.result.or_else(|| evaluate(formula, bits, values, terms));
                    it.clears = bits == 32;
                }
                Sense::Access { bits, ref family, ref address, stores } => {
                    let Some(place) = evaluate(address, 64, values, terms) else { continue };
                    let stored = stored_value(address, values).filter(|_| stores);
                    *values =
                        [place].into_iter().chain(stored.map(|it| it.at_most(bits))).collect();
                    it.name = Name::of(family.as_bytes());
                    return;
                }
                Sense::Cancels => {
                    if self.operands.repeats || matches!(values[..], [a, b] if is_same(a, b, terms))
                    {
                        (it.result, it.clears) = (Some(Slice::low(Terms::ZERO, 32)), true);
                    }
                }
                Sense::Commutative => it.nature = Nature::Commutative,
                Sense::FoldedFrom(_) | Sense::Swap => {}
                Sense::OppositeOf(other) => {
                    it.name = Name::of(other.as_bytes());
                    reverse(ways);
                }
                Sense::Reversible(bit) => {
                    let code = values.first().and_then(|&first| terms.as_constant(first));
                    if let Some(code) = code.filter(|code| code & bit != 0) {
                        values[0] = terms.constant(64, code & !bit);
                        reverse(ways);
                    }
                }
                Sense::AgainstZero(other) => {
                    if matches!(values[..], [a, b] if is_same(a, b, terms)) {
                        values[1] = Slice::low(Terms::ZERO, 64);
                        (it.name, it.nature) = (Name::of(other.as_bytes()), Nature::Operation);
                    }
                }
            }
        }
    }
}

/// The words of an access that say that it is volatile, or how atomic.
fn ordering(leaf: Node<'_>) -> Option<&[u8]> {
    let words = leaf.text().strip_prefix(b"(")?.split(|&byte| byte == b'(').next()?;
    (!matches!(words, b"load " | b"store ")).then_some(words)
}

pub(super) fn stored_value(address: &Formula, values: &[Slice]) -> Option<Slice> {
    (0..values.len()).find(|&position| !address.adds(position)).map(|position| values[position])
}

/// Exchanges where a branch goes if it is taken and if it is not.
fn reverse(ways: &mut [Way]) {
    if let [taken @ Way { sign: Sign::Position(0), to: Goal::Edge(_) }, other] = ways {
        std::mem::swap(&mut taken.to, &mut other.to);
    }
}

fn is_same(a: Slice, b: Slice, terms: &Terms) -> bool {
    let cell = |term: TermId| match terms[term] {
        Term::Read(cell, _) => Some(cell),
        _ => None,
    };
    cell(a.term).is_some() && (cell(a.term), a.offset, a.bits) == (cell(b.term), b.offset, b.bits)
}

/// A formula's value, unless a condition fails or a factor is not known.
pub(super) fn evaluate(
    formula: &Formula,
    bits: u32,
    values: &[Slice],
    terms: &mut Terms,
) -> Option<Slice> {
    let number = |atom| match atom {
        Atom::Number(number) => Some(number),
        Atom::Input(position) => terms.as_constant(*values.get(position)?),
    };
    for &(left, right) in &formula.conditions {
        let holds = match (left, right) {
            (Atom::Input(a), Atom::Input(b)) => is_same(*values.get(a)?, *values.get(b)?, terms),
            _ => number(left)? == number(right)?,
        };
        holds.then_some(())?;
    }
    let (mut constant, mut addends, mut count) = (0_u64, [(Slice::low(Terms::ZERO, 64), 0); 2], 0);
    for &(is_negative, atom, scale) in &formula.addends {
        let factor = match scale {
            Scale::Times(by) => number(by)?,
            Scale::Shifted(by) => 1 << number(by).filter(|&by| by < bits.min(64).into())?,
        };
        let factor = if is_negative { factor.wrapping_neg() } else { factor };
        match atom {
            Atom::Number(number) => constant = constant.wrapping_add(number.wrapping_mul(factor)),
            Atom::Input(position) => {
                addends[count] = (*values.get(position)?, factor);
                count += 1;
            }
        }
    }
    Some(match addends[..count] {
        [(value, 1)] if constant == 0 => value.at_most(bits),
        _ => terms.sum(bits, constant, &addends[..count]),
    })
}
