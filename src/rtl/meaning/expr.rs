//! The values of RTL expressions.

use super::super::chain::operands;
use super::super::{Code, Head};
use super::statement::Statement;
use crate::model::meaning::{Cell, Name, Nature, Slice, Terms};
use crate::source::lossy;
use crate::syntax::parser::after;
use crate::syntax::{Kind, Node, Role};

impl<'f> Statement<'_, 'f> {
    /// A constant has no mode of its own, and takes `context` bits.
    pub(super) fn value(&mut self, expr: Node<'f>, context: u32) -> Slice {
        let known = match Code::of(expr) {
            Code::Reg => self.register(expr),
            Code::ConstInt => {
                integer(expr).filter(|_| context <= 64).map(|it| self.terms.constant(context, it))
            }
            Code::Mem => Some(self.load(expr)),
            Code::Subreg => self.subreg(expr),
            Code::SymbolRef => {
                expr.child(Kind::String).map(|name| self.symbol(Name::of(name.text())))
            }
            Code::LabelRef => {
                expr.child(Kind::Label).map(|label| self.symbol(self.owner.labels.name(label)))
            }
            Code::Unary | Code::Binary => self.arithmetic(expr),
            _ => None,
        };
        known.unwrap_or_else(|| self.opaque(expr))
    }

    fn bits(&self, expr: Node<'f>) -> u32 {
        self.owner.bits(Head::of(expr).mode())
    }

    fn symbol(&mut self, name: Name) -> Slice {
        Slice::low(self.terms.operation(name, &[]), 64)
    }

    fn register(&mut self, register: Node<'f>) -> Option<Slice> {
        let (function, bits) = (self.owner.function, self.bits(register));
        let operand = self.operand(register)?;
        self.fix(register);
        let cells = function.units(function[operand].register).iter().map(|&unit| Cell::from(unit));
        Some(Slice::low(self.terms.read_cells(cells, bits, Some(operand)), bits))
    }

    /// A subreg's offset in bits. Within a word, which bits those are depends on the byte order.
    pub(super) fn subreg_offset(&self, subreg: Node<'f>) -> Option<u32> {
        let bytes = subreg.child(Kind::Integer)?.number()?;
        (bytes % self.owner.target.word == 0 && bytes < 1024).then(|| 8 * bytes)
    }

    fn subreg(&mut self, subreg: Node<'f>) -> Option<Slice> {
        let (offset, whole) = (self.subreg_offset(subreg)?, subreg.child(Kind::Expr)?);
        Some(self.value(whole, 64).part(offset, self.bits(subreg)))
    }

    fn load(&mut self, memory: Node<'f>) -> Slice {
        let head = Head::of(memory);
        let address = self.address(memory);
        // `/u` marks memory that never changes.
        let is_read = !head.has_flag(b'u') || head.has_flag(b'v');
        let state = is_read.then(|| Slice::whole(self.terms.read(Cell::MEMORY, None)));
        let inputs = self.terms.inputs([address].into_iter().chain(state));
        let name = self.memory_name(Name::of(b"load"), memory);
        let value =
            Slice::low(self.terms.apply(name, inputs, Nature::Operation), self.bits(memory));
        // `/c` says that it cannot trap, which may hold only behind a test of the address.
        let is_fixed = || memory.subtree().all(|node| Code::of(node) != Code::Reg);
        self.risk(!(head.has_flag(b'c') && is_fixed()), value)
    }

    fn risk(&mut self, may_trap: bool, value: Slice) -> Slice {
        self.meaning.risks.extend((may_trap && self.token.is_none()).then_some(value));
        value
    }

    pub(super) fn memory_name(&self, name: Name, memory: Node<'f>) -> Name {
        let head = Head::of(memory);
        let layout = memory.child(Kind::Memory).and_then(|attributes| attributes.child(Kind::Word));
        let space = layout.and_then(|layout| after(layout.text(), b"AS"));
        let name = space.into_iter().fold(name.with(head.mode()), Name::with);
        let width = memory.child(Kind::Expr).map(|address| self.bits(address));
        let name = width.filter(|&bits| bits < self.owner.word()).into_iter().fold(name, Name::and);
        if head.has_flag(b'v') { name.with(b"volatile") } else { name }
    }

    /// The address of a `mem`. One that changes its register does that too.
    pub(super) fn address(&mut self, memory: Node<'f>) -> Slice {
        let Some(address) = memory.child(Kind::Expr) else { return Slice::whole(Terms::UNDEFINED) };
        let value = self.value(address, self.owner.word());
        if let Some(register) = operands(address)
            .next()
            .filter(|_| matches!(Code::of(address), Code::Step | Code::Modify))
        {
            let name = Name::of(b"stepped").with(Head::of(memory).mode());
            let stepped = Slice::whole(self.terms.operation(name, &[value]));
            self.write(register, stepped);
        }
        value
    }

    /// Integer sums and extensions, which are more than functions of their operands.
    fn arithmetic(&mut self, expr: Node<'f>) -> Option<Slice> {
        let head = Head::of(expr);
        let is_integer = |mode: &[u8]| matches!(mode, b"QI" | b"HI" | b"SI" | b"DI");
        let bits = is_integer(head.mode()).then(|| self.bits(expr))?;
        let mut operands = expr.children().skip(1);
        let (first, second) = (operands.next()?, operands.next());
        let number = second.filter(|&it| Code::of(it) == Code::ConstInt).and_then(integer);
        let factors = match head.name() {
            b"const" => [Some(1), None],
            b"plus" => [Some(1), Some(1)],
            b"minus" => [Some(1), Some(u64::MAX)],
            b"neg" => [Some(u64::MAX), None],
            b"mult" => [Some(number?), None],
            b"ashift" => [Some(1 << number.filter(|&count| count < bits.into())?), None],
            name @ (b"zero_extend" | b"sign_extend") if is_integer(Head::of(first).mode()) => {
                let value = self.value(first, 64);
                let above = match name {
                    b"zero_extend" => self.terms.constant(bits, 0).term,
                    _ => self.terms.operation(Name::of(head.0).and(value.bits), &[value]),
                };
                return Some(Slice::low(self.terms.splice(above, 0, value), bits));
            }
            _ => return None,
        };
        let addends = [(Some(first), factors[0]), (second, factors[1])].map(|(operand, factor)| {
            let addend = operand.zip(factor).map(|(it, factor)| (self.value(it, bits), factor));
            addend.unwrap_or((Slice::low(Terms::ZERO, 64), 0))
        });
        Some(self.terms.sum(bits, 0, &addends))
    }

    /// An expression as some function of its operands.
    pub(super) fn opaque(&mut self, expr: Node<'f>) -> Slice {
        self.opaque_as(Head::of(expr).name(), expr)
    }

    pub(super) fn opaque_as(&mut self, code: &[u8], expr: Node<'f>) -> Slice {
        let (mode, first) = (Head::of(expr).mode(), self.values.len());
        let mut name = Name::of(code).with(mode);
        if Code::of(expr) == Code::AsmOperands && Head::of(expr).has_flag(b'v') {
            name = name.with(b"volatile");
        }
        // A constant counts as having the mode of the operand beside it.
        let usual = operands(expr).map(|it| Head::of(it).mode()).find(|it| !it.is_empty());
        name = self.push_operands(expr, usual.unwrap_or(mode), name);
        let inputs = self.terms.inputs(self.values.drain(first..));
        let nature = if is_commutative(code) { Nature::Commutative } else { Nature::Operation };
        let value = Slice::low(self.terms.apply(name, inputs, nature), self.bits(expr));
        let is_division = matches!(code, b"div" | b"udiv" | b"mod" | b"umod");
        let is_float = mode.ends_with(b"F") && matches!(Code::of(expr), Code::Unary | Code::Binary);
        self.risk(is_division || is_float, value)
    }

    fn push_operands(&mut self, node: Node<'f>, usual: &[u8], mut name: Name) -> Name {
        for child in node.children().filter(|child| child.role().matters()) {
            name = match child.kind() {
                Kind::Head => name,
                Kind::Vector => self.push_operands(child, usual, name.with(b"[")).with(b"]"),
                Kind::Expr
                    if Code::of(child) == Code::LabelRef
                        && self.owner.names_its_ways(self.insn) =>
                {
                    name.with(b"label")
                }
                Kind::Expr => {
                    let value = self.value(child, 64);
                    self.values.push(value);
                    name.with(
                        Some(Head::of(child).mode()).filter(|it| !it.is_empty()).unwrap_or(usual),
                    )
                }
                _ => {
                    let leaves = child.subtree_where(Role::matters).filter(|leaf| leaf.is_leaf());
                    leaves.fold(name, |name, leaf| name.with(leaf.text()))
                }
            };
        }
        name
    }
}

fn integer(constant: Node<'_>) -> Option<u64> {
    lossy(constant.child(Kind::Integer)?.text()).parse::<i64>().ok().map(|value| value as u64)
}

fn is_commutative(code: &[u8]) -> bool {
    matches!(code, b"plus" | b"mult" | b"and" | b"ior" | b"xor" | b"eq" | b"ne" | b"umin" | b"umax")
}
