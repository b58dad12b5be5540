//! What an insn reads and writes, by the rules of GCC's own dataflow scan.

use rustc_hash::FxHashMap;

use super::chain::{Item, operands};
use super::{Code, Head};
use crate::model::{Access, Builder, Effects, RegId};
use crate::source::Fault;
use crate::syntax::{Kind, Node};
use crate::target::{Target, mode_size};

/// Adds operands to a function under construction.
pub(super) struct Scanner {
    pub builder: Builder,
    target: Option<&'static Target>,
    /// By number, and for a hard register by how many registers it spans.
    registers: FxHashMap<(u32, u32), RegId>,
    effects: Effects,
    /// What is true of every operand in the part of the insn that is being scanned.
    context: Access,
}

type Scanned = Result<(), Fault>;

impl Scanner {
    pub(super) fn new(builder: Builder, target: Option<&'static Target>) -> Self {
        Self {
            builder,
            target,
            registers: FxHashMap::default(),
            effects: Effects::empty(),
            context: Access::empty(),
        }
    }

    /// Adds an insn's operands, and returns its effects.
    pub(super) fn insn(&mut self, item: Item<'_>) -> Result<Effects, Fault> {
        self.effects = Effects::empty();
        self.member(item)?;
        Ok(if item.code() == Code::DebugInsn { Effects::DEBUG } else { self.effects })
    }

    fn member(&mut self, item: Item<'_>) -> Scanned {
        let Some(pattern) = item.pattern() else { return Ok(()) };
        self.context = if item.code() == Code::DebugInsn { Access::DEBUG } else { Access::empty() };
        self.read(pattern)?;
        match item.code() {
            Code::Insn if is_copy(pattern) => self.effects |= Effects::COPY,
            Code::JumpInsn => self.effects |= Effects::TERMINATOR,
            Code::CallInsn => self.call(item, pattern)?,
            _ => {}
        }
        Ok(())
    }

    fn call(&mut self, item: Item<'_>, pattern: Node<'_>) -> Scanned {
        self.effects |= Effects::CALL;
        // `/u` marks a const function, and `/i` a pure one.
        if !item.head().has_flag(b'u') {
            self.effects |= if item.head().has_flag(b'i') {
                Effects::LOAD
            } else {
                Effects::LOAD | Effects::STORE
            };
        }
        if item.head().has_flag(b'j') {
            self.effects |= Effects::TERMINATOR | Effects::RETURN;
            self.effects.set(Effects::BARRIER, Code::of(pattern) != Code::CondExec);
        }
        self.context |= Access::IMPLICIT;
        // A `set` in the usage only says that the result equals an argument.
        let usage = item.list(1).filter_map(|entry| entry.child(Kind::Expr));
        usage.filter(|&expr| Code::of(expr) != Code::Set).try_for_each(|expr| self.read(expr))
    }

    fn read(&mut self, expr: Node<'_>) -> Scanned {
        match Code::of(expr) {
            Code::Reg => return self.register(expr, Access::USE),
            Code::ConstInt | Code::SymbolRef | Code::LabelRef | Code::Pc | Code::Number => {
                return Ok(());
            }
            Code::Mem => return self.memory(expr, Effects::LOAD, Effects::RELOAD),
            Code::Set => return self.first_written(expr, Access::DEF),
            Code::Clobber => return self.first_written(expr, Access::DEF | Access::CLOBBER),
            Code::Step | Code::Modify => {
                return self.first_written(expr, Access::DEF | Access::USE);
            }
            Code::Call => return self.called(expr),
            Code::CondExec => self.context |= Access::CONDITIONAL,
            Code::Return | Code::EhReturn => self.effects |= Effects::RETURN,
            Code::TrapIf => self.effects |= Effects::MAY_TRAP,
            Code::UnspecVolatile => self.effects |= Effects::VOLATILE,
            Code::AsmOperands => return self.asm(expr),
            Code::AsmInput => self.effects |= Effects::ASM | Effects::VOLATILE,
            Code::Unknown => return self.unknown(expr),
            code if code.is_insn() => return self.member(Item(expr)),
            _ => {}
        }
        self.read_operands(expr)
    }

    #[inline]
    fn read_operands(&mut self, node: Node<'_>) -> Scanned {
        node.children().try_for_each(|child| match child.kind() {
            Kind::Expr | Kind::Insn => self.read(child),
            Kind::Vector => self.read_operands(child),
            _ => Ok(()),
        })
    }

    #[inline]
    fn first_written(&mut self, expr: Node<'_>, access: Access) -> Scanned {
        let mut operands = expr.children().skip(1);
        operands.next().map_or(Ok(()), |destination| self.write(destination, access))?;
        operands.try_for_each(|source| self.read(source))
    }

    fn write(&mut self, expr: Node<'_>, access: Access) -> Scanned {
        match Code::of(expr) {
            Code::Reg => self.register(expr, access),
            Code::Mem => self.memory(expr, Effects::STORE, Effects::SPILL),
            Code::StrictLowPart | Code::Extract => {
                self.first_written(expr, access | Access::PARTIAL)
            }
            Code::Subreg => {
                let Some(inner) = expr.child(Kind::Expr) else { return Ok(()) };
                self.write(
                    inner,
                    if self.keeps_rest(expr, inner) { access | Access::PARTIAL } else { access },
                )
            }
            // A value that a call returns in several places: each `expr_list` names one.
            Code::Parallel | Code::List => {
                operands(expr).try_for_each(|part| self.write(part, access))
            }
            _ => self.read(expr),
        }
    }

    /// Writing part of a word clobbers the whole word, and keeps only the other words.
    fn keeps_rest(&self, subreg: Node<'_>, inner: Node<'_>) -> bool {
        let word = self.target.map_or(1, |target| target.word);
        let size = |node| mode_size(Head::of(node).mode(), word);
        size(subreg).zip(size(inner)).is_none_or(|(part, whole)| whole > part && whole > word)
    }

    fn memory(&mut self, mem: Node<'_>, access: Effects, if_slot: Effects) -> Scanned {
        self.effects |= access;
        if Head::of(mem).has_flag(b'v') {
            self.effects |= Effects::VOLATILE;
        }
        let object = mem.child(Kind::Memory).and_then(|memory| memory.child(Kind::String));
        if object.is_some_and(|object| object.text().starts_with(b"%sfp")) {
            self.effects |= if_slot;
        }
        self.read_operands(mem)
    }

    /// The `mem` around a callee's address is a formality, not a load.
    fn called(&mut self, call: Node<'_>) -> Scanned {
        operands(call).try_for_each(|operand| match Code::of(operand) {
            Code::Mem => self.read_operands(operand),
            _ => self.read(operand),
        })
    }

    fn asm(&mut self, asm: Node<'_>) -> Scanned {
        self.effects |= if Head::of(asm).has_flag(b'v') {
            Effects::ASM | Effects::VOLATILE
        } else {
            Effects::ASM
        };
        asm.child(Kind::Vector).map_or(Ok(()), |inputs| self.read_operands(inputs))
    }

    fn unknown(&mut self, expr: Node<'_>) -> Scanned {
        self.effects |= Effects::OPAQUE | Effects::ANYTHING;
        let mut registers = expr.subtree().filter(|&node| Code::of(node) == Code::Reg);
        registers.try_for_each(|register| {
            self.register(register, Access::USE | Access::DEF | Access::CONDITIONAL)
        })
    }

    #[inline]
    fn register(&mut self, reg: Node<'_>, access: Access) -> Scanned {
        let mut leaves = reg.children().skip(1);
        let number = leaves
            .next()
            .and_then(Node::number)
            .ok_or_else(|| reg.fault("the register's number is too large"))?;
        let count = match (
            leaves.next().is_some_and(|leaf| leaf.kind() == Kind::HardRegister),
            self.target,
        ) {
            (false, _) => 0,
            (true, None) => 1,
            (true, Some(target)) => {
                target.gcc.registers_needed(number, Head::of(reg).mode(), target.word)
            }
        };
        let register = *self.registers.entry((number, count)).or_insert_with(|| {
            match number.checked_add(count) {
                Some(end) if count > 0 && end <= Builder::HARD_UNITS => {
                    self.builder.add_hard_register(reg.id(), number..end)
                }
                _ => self.builder.add_register(count == 0, reg.id()),
            }
        });
        self.builder.add_operand(register, access | self.context, reg.id());
        Ok(())
    }
}

#[inline]
fn is_copy(pattern: Node<'_>) -> bool {
    let is_register = |expr: Node<'_>| match Code::of(expr) {
        Code::Subreg => expr.child(Kind::Expr).is_some_and(|inner| Code::of(inner) == Code::Reg),
        code => code == Code::Reg,
    };
    Code::of(pattern) == Code::Set && pattern.children().skip(1).all(is_register)
}
