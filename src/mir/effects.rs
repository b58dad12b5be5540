//! What an instruction reads and writes, from its operands and the target's tables.

use rustc_hash::{FxHashMap, FxHashSet};

use super::operand::{DEBUG, DEFINES, EARLY, IMPLICIT, INTERNAL, PART, REGISTER, UNDEFINED};
use crate::model::{Access, BlockId, Builder, Effects, OperandId, RegId};
use crate::source::Fault;
use crate::syntax::parser::{after, contains, leading_number};
use crate::syntax::{Kind, Node, Role, Space};
use crate::target::{Opcode, Target, Traits};

/// Adds operands to a function under construction.
pub(super) struct Scanner<'t> {
    pub builder: Builder,
    pub target: Option<&'static Target>,
    pub blocks: FxHashMap<u32, BlockId>,
    pub spill_slots: FxHashSet<&'t [u8]>,
    registers: FxHashMap<&'t [u8], RegId>,
    /// The current instruction's operands by position. Only registers have ids.
    positions: Vec<Option<OperandId>>,
}

impl<'t> Scanner<'t> {
    pub(super) fn new(builder: Builder, target: Option<&'static Target>) -> Self {
        let (blocks, spill_slots, registers, positions) = Default::default();
        Self { builder, target, blocks, spill_slots, registers, positions }
    }

    pub(super) fn block(&self, number: Node<'t>) -> Result<BlockId, Fault> {
        let block = number.number().and_then(|number| self.blocks.get(&number));
        block.copied().ok_or_else(|| number.fault(format!("there is no block {}", number.string())))
    }

    /// Adds an instruction's operands, and returns its effects. The blocks that it may branch to
    /// are added to `named`.
    pub(super) fn insn(
        &mut self,
        insn: Node<'t>,
        named: &mut Vec<BlockId>,
    ) -> Result<Effects, Fault> {
        let name = insn.child(Kind::Head).map_or(&[][..], Node::text);
        let (mut effects, opcode) = self.opcode(name, insn);
        self.positions.clear();
        for child in insn.children() {
            match child.kind() {
                Kind::Operand
                    if child.tag() & REGISTER != 0 && !effects.contains(Effects::MARKER) =>
                {
                    let operand = self.register(child, effects.contains(Effects::DEBUG));
                    self.positions.push(operand);
                }
                Kind::Operand => {
                    effects |= self.other_operand(child, effects, named)?;
                    self.positions.push(None);
                }
                Kind::Memory => effects |= self.memory(child),
                Kind::Flag if child.text() == b"nofpexcept" => effects.remove(Effects::MAY_TRAP),
                Kind::Opaque => effects |= Effects::OPAQUE | Effects::ANYTHING,
                _ => {}
            }
        }
        opcode
            .into_iter()
            .flat_map(Opcode::ties)
            .for_each(|(used, defined)| self.tie(used, defined));
        Ok(effects)
    }

    fn opcode(&self, name: &[u8], insn: Node<'t>) -> (Effects, Option<Opcode>) {
        let effects = match name {
            b"COPY" => Effects::COPY,
            b"PHI" | b"G_PHI" => Effects::PHI,
            [b'D', b'B', b'G', b'_', ..] => Effects::DEBUG,
            b"CFI_INSTRUCTION" | b"EH_LABEL" | b"GC_LABEL" | b"ANNOTATION_LABEL"
            | b"LIFETIME_START" | b"LIFETIME_END" | b"BUNDLE" => Effects::MARKER,
            b"INLINEASM" | b"INLINEASM_BR" => asm_effects(insn),
            _ => {
                // GlobalISel's opcodes are the same in every target's table.
                let target = self
                    .target
                    .or_else(|| Target::all().next().filter(|_| name.starts_with(b"G_")));
                let opcode = target.and_then(|target| target.llvm.tables.opcode(name));
                return (
                    opcode.map_or(Effects::UNKNOWN | Effects::ANYTHING, |opcode| {
                        effects_of(opcode.traits)
                    }),
                    opcode,
                );
            }
        };
        (effects, None)
    }

    #[inline]
    fn register(&mut self, operand: Node<'t>, is_debug: bool) -> Option<OperandId> {
        let mut leaves = operand.children().skip_while(|leaf| leaf.kind() == Kind::Flag);
        let name = leaves.next()?;
        let register = *self.registers.entry(name.text()).or_insert_with(|| {
            let units = self
                .target
                .zip(name.text().strip_prefix(b"$"))
                .and_then(|(target, name)| target.llvm.tables.units(name));
            match units {
                Some(units) => self.builder.add_hard_register(operand.id(), units),
                None => self.builder.add_register(name.kind() == Kind::Register, operand.id()),
            }
        });
        let has = |bit| operand.tag() & bit != 0;
        let mut access = if has(DEFINES) { Access::DEF } else { Access::USE };
        access.set(Access::PARTIAL, has(DEFINES) && has(PART));
        access.set(Access::IMPLICIT, has(IMPLICIT));
        access.set(Access::UNDEFINED, has(UNDEFINED));
        access.set(Access::EARLY, has(EARLY));
        access.set(Access::INTERNAL, has(INTERNAL));
        access.set(Access::DEBUG, has(DEBUG) || is_debug);
        if let Some(defined) =
            leaves.find_map(|leaf| leading_number(leaf.text().strip_prefix(b"(tied-def ")?))
        {
            access |= Access::TIED;
            self.tie(defined as usize, defined as usize);
        }
        Some(self.builder.add_operand(register, access, operand.id()))
    }

    fn tie(&mut self, used: usize, defined: usize) {
        for &operand in
            [used, defined].iter().filter_map(|&position| self.positions.get(position)).flatten()
        {
            self.builder.operand_mut(operand).access |= Access::TIED;
        }
    }

    #[inline]
    fn other_operand(
        &mut self,
        operand: Node<'t>,
        effects: Effects,
        named: &mut Vec<BlockId>,
    ) -> Result<Effects, Fault> {
        for leaf in operand.children() {
            match leaf.kind() {
                Kind::Opaque => return Ok(Effects::OPAQUE | Effects::ANYTHING),
                Kind::Block if effects.contains(Effects::PHI) => {
                    let from = self.block(leaf)?;
                    if let Some(&Some(input)) = self.positions.last() {
                        self.builder.operand_mut(input).incoming = Some(from);
                    }
                }
                Kind::Block
                    if effects
                        .intersects(Effects::TERMINATOR | Effects::ASM | Effects::UNKNOWN) =>
                {
                    named.push(self.block(leaf)?)
                }
                Kind::Block => _ = self.block(leaf)?,
                _ => {}
            }
        }
        Ok(Effects::empty())
    }

    fn memory(&self, memory: Node<'t>) -> Effects {
        let mut effects = Effects::empty();
        let mut access = &[][..];
        for leaf in memory.children() {
            if leaf.role() == Role::Numbered(Space::Slot) && self.spill_slots.contains(leaf.text())
            {
                effects.set(
                    Effects::RELOAD,
                    effects.contains(Effects::RELOAD) || contains(access, b"load"),
                );
                effects.set(
                    Effects::SPILL,
                    effects.contains(Effects::SPILL) || contains(access, b"store"),
                );
            } else if leaf.text().starts_with(b"(") {
                access = leaf.text();
                if access.starts_with(b"(volatile") || is_atomic(access) {
                    effects |= Effects::VOLATILE;
                }
            }
        }
        effects
    }
}

/// An ordering stands between `load` or `store` and the size.
fn is_atomic(access: &[u8]) -> bool {
    let rest = access.strip_prefix(b"(load ").or_else(|| access.strip_prefix(b"(store "));
    let rest = rest.or_else(|| after(access, b"load ")).or_else(|| after(access, b"store "));
    rest.is_some_and(|rest| {
        !rest.starts_with(b"(")
            && !rest.starts_with(b"unknown-size")
            && !rest.starts_with(b"store (")
    })
}

fn effects_of(traits: Traits) -> Effects {
    const PAIRS: [(Traits, Effects); 10] = [
        (Traits::INDIRECT, Effects::INDIRECT),
        (Traits::TERMINATOR, Effects::TERMINATOR),
        (Traits::BARRIER, Effects::BARRIER),
        (Traits::RETURN, Effects::RETURN),
        (Traits::CALL, Effects::CALL.union(Effects::LOAD).union(Effects::STORE)),
        (Traits::LOAD, Effects::LOAD),
        (Traits::STORE, Effects::STORE),
        (Traits::SIDE_EFFECTS, Effects::VOLATILE),
        (Traits::MOVE, Effects::COPY),
        (Traits::FLOAT_EXCEPTION, Effects::MAY_TRAP),
    ];
    PAIRS.iter().filter(|(each, _)| traits.contains(*each)).map(|&(_, effects)| effects).collect()
}

/// The operand after the template holds a bit for each of these.
fn asm_effects(insn: Node<'_>) -> Effects {
    let bits = insn
        .children_of(Kind::Operand)
        .nth(1)
        .and_then(|operand| operand.child(Kind::Integer)?.number());
    let effects = [(1, Effects::VOLATILE), (8, Effects::LOAD), (16, Effects::STORE)];
    effects
        .iter()
        .filter(|(bit, _)| bits.is_none_or(|bits| bits & bit != 0))
        .fold(Effects::ASM, |all, &(_, each)| all | each)
}
