//! Where LLVM's registers and sub-registers lie, to the bit.
//!
//! Units do not say that: `eax` and `rax` have the same ones. So each register is placed in *cells*,
//! the largest registers that are not tuples. A cell goes by the number of its first unit.

use rustc_hash::FxHashMap;

use super::Llvm;

/// What a target's generated tables leave out.
#[derive(Debug)]
pub(crate) struct Anatomy {
    /// The classes whose members are cells. Any other unit is a cell of its own.
    pub cells: &'static [&'static str],
    /// Sub-register indexes with their bits. Writing one changes the whole register.
    pub low_parts: &'static [(&'static str, u32)],
    /// Those where writing one keeps the rest, with their offsets and bits.
    pub fields: &'static [(&'static str, u32, u32)],
    /// Writing a register of up to so many bits keeps the rest of its cell.
    pub widest_field: u32,
    /// The classes in which one instruction copies any register to any other.
    pub movable: &'static [&'static str],
    /// The registers that read as zero and ignore writes.
    pub zero: &'static [&'static str],
    /// The registers that no call changes, although no mask lists them.
    pub constant: &'static [&'static str],
    /// The registers that calls may change unless the platform has reserved them.
    pub platform: &'static [&'static str],
    /// The registers whose every write matters, whether or not anything reads it.
    pub ordered: &'static [&'static str],
    /// Whether an address is five operands, and any instruction can have one in a register's place.
    pub has_x86_addresses: bool,
}

/// Where a hard register lies.
#[derive(Debug)]
pub(crate) struct Layout {
    /// Several for a tuple, each with an equal share of the bits.
    pub cells: Vec<u32>,
    pub offset: u32,
    pub bits: u32,
}

/// What the `[classes]` of a table say.
#[derive(Debug)]
pub(super) struct Sizes {
    classes: FxHashMap<&'static [u8], u32>,
    registers: FxHashMap<&'static [u8], u32>,
    cell_of_unit: FxHashMap<u32, u32>,
    /// Each register's position in [`Anatomy::movable`].
    banks: FxHashMap<&'static [u8], usize>,
}

impl Llvm {
    fn sizes(&self) -> &Sizes {
        self.tables.sizes.get_or_init(|| {
            let (classes, registers, cell_of_unit, banks) = Default::default();
            let mut sizes = Sizes { classes, registers, cell_of_unit, banks };
            for (class, least, members) in self.tables.classes() {
                // A scalable vector has up to 16 times its least size.
                let bits = if class.starts_with(b"zpr") { 16 * least } else { least };
                sizes.classes.insert(class, bits);
                let is_cell = self.anatomy.cells.iter().any(|cells| cells.as_bytes() == class);
                let bank = self.anatomy.movable.iter().position(|it| it.as_bytes() == class);
                for member in members.split(' ').map(str::as_bytes) {
                    sizes.banks.extend(bank.map(|bank| (member, bank)));
                    let widest = sizes.registers.entry(member).or_default();
                    *widest = bits.max(*widest);
                    let units = || self.tables.units(member).into_iter().flatten();
                    if let Some(first) = is_cell.then(|| units().next()).flatten() {
                        sizes.cell_of_unit.extend(units().map(|unit| (unit, first)));
                    }
                }
            }
            sizes
        })
    }

    pub(crate) fn class_bits(&self, class: &[u8]) -> Option<u32> {
        self.sizes().classes.get(class).copied()
    }

    /// The movable class that has both registers, unless one of them is more than a register.
    pub(crate) fn bank(&self, registers: [&[u8]; 2]) -> Option<usize> {
        let [to, from] = registers.map(|name| {
            let is_special =
                self.is_zero(name) || self.layout(name).is_none_or(|it| self.is_ordered(&it));
            self.sizes().banks.get(name).copied().filter(|_| !is_special)
        });
        to.filter(|_| to == from)
    }

    pub(crate) fn is_zero(&self, register: &[u8]) -> bool {
        self.anatomy.zero.iter().any(|zero| zero.as_bytes() == register)
    }

    pub(crate) fn is_ordered(&self, layout: &Layout) -> bool {
        let first = |name: &&str| self.tables.units(name.as_bytes())?.next();
        self.anatomy.ordered.iter().filter_map(first).any(|cell| layout.cells.contains(&cell))
    }

    pub(crate) fn cell_of(&self, unit: u32) -> u32 {
        self.sizes().cell_of_unit.get(&unit).copied().unwrap_or(unit)
    }

    pub(crate) fn layout(&self, register: &[u8]) -> Option<Layout> {
        let mut cells = Vec::new();
        for cell in self.tables.units(register)?.map(|unit| self.cell_of(unit)) {
            cells.extend((!cells.contains(&cell)).then_some(cell));
        }
        let bits = self.sizes().registers.get(register).copied().unwrap_or(64);
        // What does not start its cell is the upper half of something that does, as `ah` is.
        let offset =
            if self.tables.units(register)?.next() == cells.first().copied() { 0 } else { bits };
        Some(Layout { cells, offset, bits })
    }

    /// A sub-register's offset and bits, and whether writing it keeps the rest.
    pub(crate) fn part(&self, index: &[u8]) -> Option<(u32, u32, bool)> {
        let low = self.anatomy.low_parts.iter().map(|&(name, bits)| (name, (0, bits, false)));
        let fields = self.anatomy.fields.iter().map(|&(name, at, bits)| (name, (at, bits, true)));
        low.chain(fields).find(|(name, _)| name.as_bytes() == index).map(|(_, part)| part)
    }

    /// How many low bits of each cell a call with this register mask keeps.
    pub(crate) fn kept_bits(&self, mask: &[u8]) -> FxHashMap<u32, u32> {
        let mut kept = FxHashMap::<u32, u32>::default();
        let names = self.tables.preserved(mask).chain(self.anatomy.constant.iter().copied());
        for layout in names.filter_map(|name| self.layout(name.as_bytes())) {
            let share = layout.bits / layout.cells.len().max(1) as u32;
            for cell in layout.cells.into_iter().filter(|_| layout.offset == 0) {
                let bits = kept.entry(cell).or_default();
                *bits = share.max(*bits);
            }
        }
        kept
    }
}

pub(super) const X86: Anatomy = Anatomy {
    cells: &["gr64", "vr512"],
    low_parts: &[("sub_32bit", 32), ("sub_xmm", 128), ("sub_ymm", 256)],
    fields: &[("sub_8bit", 0, 8), ("sub_8bit_hi", 8, 8), ("sub_16bit", 0, 16)],
    widest_field: 16,
    movable: &["gr64_nosp", "gr32_nosp", "vr128", "vr256"],
    zero: &[],
    constant: &["rip", "fs", "gs"],
    platform: &[],
    ordered: &["rsp"],
    has_x86_addresses: true,
};

pub(super) const AARCH64: Anatomy = Anatomy {
    cells: &["gpr64all", "zpr"],
    low_parts: &[
        ("sub_32", 32),
        ("bsub", 8),
        ("hsub", 16),
        ("ssub", 32),
        ("dsub", 64),
        ("zsub", 128),
    ],
    fields: &[
        ("dsub0", 0, 64),
        ("dsub1", 64, 64),
        ("dsub2", 128, 64),
        ("dsub3", 192, 64),
        ("qsub0", 0, 128),
        ("qsub1", 128, 128),
        ("qsub2", 256, 128),
        ("qsub3", 384, 128),
    ],
    widest_field: 0,
    movable: &["gpr64common", "gpr32common", "fpr32", "fpr64", "fpr128"],
    zero: &["xzr", "wzr"],
    constant: &[],
    platform: &["x18"],
    ordered: &["sp"],
    has_x86_addresses: false,
};

pub(super) const RISCV: Anatomy = Anatomy {
    cells: &[],
    low_parts: &[("sub_16", 16), ("sub_32", 32)],
    fields: &[],
    widest_field: 0,
    movable: &["gprnox0x2", "fpr32", "fpr64"],
    zero: &["x0"],
    constant: &["x3", "x4"],
    platform: &["x3", "x4"],
    ordered: &["x2"],
    has_x86_addresses: false,
};

pub(super) const POWERPC: Anatomy = Anatomy {
    cells: &["vsrc"],
    low_parts: &[("sub_32", 32), ("sub_64", 64)],
    // In the order of their units.
    fields: &[("sub_eq", 0, 8), ("sub_gt", 8, 8), ("sub_lt", 16, 8), ("sub_un", 24, 8)],
    widest_field: 0,
    movable: &["g8rc", "gprc", "f8rc", "vsrc"],
    zero: &["zero", "zero8"],
    constant: &["x2", "x13"],
    platform: &["x2", "x13"],
    ordered: &["x1"],
    has_x86_addresses: false,
};
