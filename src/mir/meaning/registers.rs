//! Which bits of which cells a register operand reads and writes.

use rustc_hash::FxHashMap;

use super::super::document::{Keys, id};
use super::super::operand::PART;
use super::super::yaml::field;
use crate::model::meaning::{Cell, Meaning, Name, Slice, TermId, Terms, WHOLE};
use crate::model::{Access, Function, OperandId, RegId};
use crate::syntax::{Kind, Node};
use crate::target::{Layout, Llvm};

pub(super) struct Registers<'f> {
    function: &'f Function,
    llvm: &'static Llvm,
    homes: Vec<Home>,
}

/// Where a register lies.
struct Home {
    cells: Cells,
    offset: u32,
    bits: u32,
    is_zero: bool,
    is_ordered: bool,
}

enum Cells {
    One([u32; 1]),
    Tuple(Vec<u32>),
}

/// What an operand names of its register.
enum Part<'f> {
    All,
    Bits {
        offset: u32,
        bits: u32,
        keeps_rest: bool,
    },
    /// A sub-register index that the target's description lacks.
    Unknown(&'f [u8]),
}

impl Home {
    fn cells(&self) -> impl ExactSizeIterator<Item = Cell> {
        let cells = match &self.cells {
            Cells::One(cell) => &cell[..],
            Cells::Tuple(cells) => cells,
        };
        cells.iter().map(|&cell| Cell(cell))
    }

    fn hard(llvm: &Llvm, name: &[u8]) -> Option<Self> {
        let layout = llvm.layout(name)?;
        let (is_zero, is_ordered) = (llvm.is_zero(name), llvm.is_ordered(&layout));
        let Layout { cells, offset, bits } = layout;
        let cells = cells.try_into().map_or_else(Cells::Tuple, Cells::One);
        Some(Self { cells, offset, bits, is_zero, is_ordered })
    }
}

impl<'f> Registers<'f> {
    pub(super) fn new(function: &'f Function, llvm: &'static Llvm, keys: &Keys<'f>) -> Self {
        let mention = |register: RegId| function.tree.node(function[register].node);
        let home = |register| {
            let name = mention(register).child(Kind::HardRegister);
            name.and_then(|name| Home::hard(llvm, &name.text()[1..])).unwrap_or_else(|| Home {
                cells: Cells::One([function.units(register)[0].index() as u32]),
                offset: 0,
                bits: WHOLE,
                is_zero: false,
                is_ordered: false,
            })
        };
        let mut homes: Vec<_> = function.registers().map(home).collect();
        // A class stands at a definition. One that has none shows it only in the table.
        for operand in function.operands().map(|operand| &function[operand]) {
            let home = &mut homes[operand.register.index()];
            if home.bits == WHOLE
                && let Some(class) = function.tree.node(operand.node).child(Kind::Class)
            {
                home.bits = llvm.class_bits(&class.text()[1..]).unwrap_or(WHOLE);
            }
        }
        if homes.iter().any(|home| home.bits == WHOLE) {
            let row = |row| Some((id(row)?.text(), llvm.class_bits(field(row, "class")?.text())?));
            let listed: FxHashMap<_, _> = keys.rows("registers").filter_map(row).collect();
            for (register, home) in function.registers().zip(&mut homes) {
                let name = mention(register).child(Kind::Register).map(Node::text);
                home.bits = name.and_then(|name| listed.get(name).copied()).unwrap_or(home.bits);
            }
        }
        // Every x87 instruction sets the status word. Once they work on a stack, most move it too.
        let name = |register| mention(register).child(Kind::HardRegister).map(Node::text);
        let is_flat =
            |register| matches!(name(register), None | Some([b'$', b'f', b'p', b'0'..=b'7']));
        if let Some(status) = function.registers().find(|&it| name(it) == Some(b"$fpsw")) {
            homes[status.index()].is_ordered = !function.registers().any(is_flat);
        }
        Self { function, llvm, homes }
    }

    fn home(&self, operand: OperandId) -> &Home {
        &self.homes[self.function[operand].register.index()]
    }

    fn part(&self, operand: OperandId) -> Part<'f> {
        let node = self.function.tree.node(self.function[operand].node);
        let index = (node.tag() & PART != 0).then(|| node.child(Kind::SubRegister)).flatten();
        let Some(index) = index.map(|index| &index.text()[1..]) else { return Part::All };
        self.llvm.part(index).map_or(Part::Unknown(index), |(offset, bits, keeps_rest)| {
            Part::Bits { offset, bits, keeps_rest }
        })
    }

    /// A register's cells, each with how many of its bits the register reaches.
    pub(super) fn cells(&self, register: RegId) -> impl Iterator<Item = (Cell, u32)> {
        let home = &self.homes[register.index()];
        home.cells().map(|cell| (cell, home.offset + home.bits / home.cells().len() as u32))
    }

    /// The same for all the hard registers that the function mentions.
    pub(super) fn hard_cells(&self) -> Vec<(Cell, u32)> {
        let cells = self.function.registers().flat_map(|register| self.cells(register));
        let mut cells: Vec<_> = cells.filter(|(cell, _)| cell.is_hard()).collect();
        cells.sort_unstable_by(|a, b| b.cmp(a));
        cells.dedup_by_key(|&mut (cell, _)| cell);
        cells
    }

    pub(super) fn bits(&self, operand: OperandId) -> u32 {
        match self.part(operand) {
            Part::All => self.home(operand).bits,
            Part::Bits { bits, .. } => bits,
            Part::Unknown(_) => WHOLE,
        }
    }

    pub(super) fn is_ordered(&self, operand: OperandId) -> bool {
        self.home(operand).is_ordered
    }

    pub(super) fn share_a_cell(&self, a: OperandId, b: OperandId) -> bool {
        self.home(a).cells().any(|cell| self.home(b).cells().any(|other| other == cell))
    }

    /// Whether two operands start at one bit of one hard register.
    pub(super) fn are_one(&self, a: OperandId, b: OperandId) -> bool {
        let (a, b) = (self.home(a), self.home(b));
        a.offset == b.offset && a.cells().eq(b.cells()) && a.cells().all(Cell::is_hard)
    }

    pub(super) fn read(&self, operand: OperandId, terms: &mut Terms) -> Slice {
        let home = self.home(operand);
        if self.function[operand].access.contains(Access::UNDEFINED) {
            return Slice::low(Terms::UNDEFINED, self.bits(operand));
        } else if home.is_zero {
            return Slice::low(Terms::ZERO, home.bits);
        }
        let term = terms.read_cells(home.cells(), home.bits, Some(operand));
        let whole = Slice { term, offset: home.offset, bits: home.bits };
        match self.part(operand) {
            Part::All => whole,
            Part::Bits { offset, bits, .. } => whole.part(offset, bits),
            Part::Unknown(index) => Slice::whole(terms.operation(Name::of(index), &[whole])),
        }
    }

    /// What a copy gives its destination.
    pub(super) fn copy(&self, to: OperandId, from: OperandId, terms: &mut Terms) -> TermId {
        let (source, bits) = (self.read(from, terms), self.bits(to));
        let is_virtual =
            |operand: OperandId| self.function[self.function[operand].register].is_virtual;
        let is_whole = |operand| is_virtual(operand) && matches!(self.part(operand), Part::All);
        match () {
            () if is_whole(to) && is_whole(from) && source.bits == bits => source.term,
            () if is_virtual(to) || source.bits < bits => terms.alone(source.at_most(bits)),
            () => terms.moved(source.at_most(bits), source.at_most(bits)),
        }
    }

    pub(super) fn write(
        &self,
        operand: OperandId,
        value: TermId,
        terms: &mut Terms,
        meaning: &mut Meaning,
    ) {
        let (home, access) = (self.home(operand), self.function[operand].access);
        let Some(cell) = home.cells().next().filter(|_| !home.is_zero) else { return };
        let mut was = || match access.contains(Access::UNDEFINED) && !cell.is_hard() {
            true => Terms::UNDEFINED,
            false => terms.read(cell, None),
        };
        let is_field = home.offset > 0 || home.bits <= self.llvm.anatomy.widest_field;
        let value = match self.part(operand) {
            Part::All if is_field && cell.is_hard() => {
                let was = was();
                terms.splice(was, home.offset, Slice::low(value, home.bits))
            }
            Part::Bits { offset, bits, keeps_rest: true } => {
                let was = was();
                terms.splice(was, offset, Slice::low(value, bits))
            }
            Part::Unknown(index) => {
                let inputs = [Slice::low(was(), home.bits), Slice::whole(value)];
                terms.operation(Name::of(index).with(b"="), &inputs)
            }
            _ => value,
        };
        terms.write_cells(home.cells(), Slice::low(value, home.bits), &mut meaning.writes);
    }
}
