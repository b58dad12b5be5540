//! What LLVM's commonest opcodes mean. Any other is a function of its operands, and no more is known.
//!
//! A formula is a sum, with blanks for its plus signs. Letters are the explicit inputs in order, and
//! an x86 address counts as one. `b*n` multiplies by the size of the access. A word such as `c=0` or
//! `a=b` is a condition, without which the row does not apply.

mod rows;

use std::sync::OnceLock;

use rustc_hash::FxHashMap;

pub(super) use rows::{AARCH64, POWERPC, RISCV, X86};

type Opcodes = &'static str;
/// Opcodes with `?` in the place of a variant, and their addresses.
type Forms = &'static [(&'static str, &'static str)];
/// Each is `VARIANT=BYTES`.
type Variants = &'static str;

#[derive(Debug)]
enum Row {
    /// The first result is a sum of so many bits. One of 32 clears the bits above it.
    Sum(u32, Opcodes, &'static str),
    /// Loads whose low bits are those in memory.
    Load(Forms, Variants),
    /// Stores of the low bits of the one input that is not in the address.
    Store(Forms, Variants),
    /// Each of two registers gets what the other had.
    Swap(Opcodes),
    /// With one register twice, the first result is zero.
    Cancels(Opcodes),
    Commutative(Opcodes),
    /// Pairs of branches, of which the second is taken exactly when the first is not.
    Opposite(Opcodes),
    /// Branches that this bit of their first input reverses.
    Reversible(u64, Opcodes),
    /// Pairs of opcodes, of which the first with one register twice is the second with it and zero.
    AgainstZero(Opcodes),
    /// Pairs, of which the second has memory where the first has a register. On x86, that is taken
    /// of any opcode with an `m` in the place of another's first `r`.
    Folded(Opcodes),
}

#[derive(Clone, Debug)]
pub(crate) enum Sense {
    Sum {
        bits: u32,
        formula: Formula,
    },
    /// Those of one `family` differ only in how they spell the address.
    Access {
        stores: bool,
        bits: u32,
        family: String,
        address: Formula,
    },
    Swap,
    Cancels,
    Commutative,
    OppositeOf(&'static str),
    Reversible(u64),
    AgainstZero(&'static str),
    FoldedFrom(&'static str),
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Formula {
    /// Each is added, or subtracted if the flag is set.
    pub addends: Vec<(bool, Atom, Scale)>,
    pub conditions: Vec<(Atom, Atom)>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Atom {
    Input(usize),
    Number(u64),
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Scale {
    Times(Atom),
    Shifted(Atom),
}

impl Formula {
    fn parse(text: &str, size: u64) -> Self {
        let atom = |word: &str| match word.as_bytes() {
            b"n" => Atom::Number(size),
            [letter @ b'a'..=b'e'] => Atom::Input(usize::from(letter - b'a')),
            _ => Atom::Number(word.parse().expect("a formula has letters and numbers")),
        };
        let mut formula = Self::default();
        for word in text.split_whitespace() {
            if let Some((left, right)) = word.split_once('=') {
                formula.conditions.push((atom(left), atom(right)));
                continue;
            }
            let unsigned = word.trim_start_matches('-');
            let (value, scale) = match (unsigned.split_once('*'), unsigned.split_once("<<")) {
                (Some((value, by)), _) => (value, Scale::Times(atom(by))),
                (_, Some((value, by))) => (value, Scale::Shifted(atom(by))),
                _ => (unsigned, Scale::Times(Atom::Number(1))),
            };
            formula.addends.push((unsigned != word, atom(value), scale));
        }
        formula
    }

    pub(crate) fn adds(&self, input: usize) -> bool {
        self.addends.iter().any(|&(_, atom, _)| atom == Atom::Input(input))
    }
}

/// One target's rows, indexed when they are first needed.
#[derive(Debug)]
pub(crate) struct Senses(&'static [Row], OnceLock<FxHashMap<Vec<u8>, Vec<Sense>>>);

impl Senses {
    const fn new(rows: &'static [Row]) -> Self {
        Self(rows, OnceLock::new())
    }

    pub(crate) fn of(&self, opcode: &[u8]) -> &[Sense] {
        self.index().get(opcode).map_or(&[], Vec::as_slice)
    }

    fn index(&self) -> &FxHashMap<Vec<u8>, Vec<Sense>> {
        self.1.get_or_init(|| {
            let mut index = FxHashMap::<_, Vec<_>>::default();
            for (opcode, sense) in self.0.iter().flat_map(Row::senses) {
                index.entry(opcode.into_bytes()).or_default().push(sense);
            }
            index
        })
    }
}

impl Row {
    fn senses(&self) -> Vec<(String, Sense)> {
        let each = |opcodes: Opcodes, sense: Sense| {
            opcodes.split_whitespace().map(|opcode| (opcode.to_owned(), sense.clone())).collect()
        };
        let pairs = |opcodes: Opcodes| {
            let words = opcodes.split_whitespace();
            words.clone().step_by(2).zip(words.skip(1).step_by(2))
        };
        match *self {
            Self::Sum(bits, opcodes, formula) => {
                each(opcodes, Sense::Sum { bits, formula: Formula::parse(formula, 0) })
            }
            Self::Load(forms, variants) => accesses(false, forms, variants).collect(),
            Self::Store(forms, variants) => accesses(true, forms, variants).collect(),
            Self::Swap(opcodes) => each(opcodes, Sense::Swap),
            Self::Cancels(opcodes) => each(opcodes, Sense::Cancels),
            Self::Commutative(opcodes) => each(opcodes, Sense::Commutative),
            Self::Reversible(bit, opcodes) => each(opcodes, Sense::Reversible(bit)),
            Self::Opposite(opcodes) => {
                pairs(opcodes).map(|(a, b)| (b.to_owned(), Sense::OppositeOf(a))).collect()
            }
            Self::Folded(opcodes) => {
                pairs(opcodes).map(|(a, b)| (b.to_owned(), Sense::FoldedFrom(a))).collect()
            }
            Self::AgainstZero(opcodes) => {
                pairs(opcodes).map(|(a, b)| (a.to_owned(), Sense::AgainstZero(b))).collect()
            }
        }
    }
}

fn accesses(
    stores: bool,
    forms: Forms,
    variants: Variants,
) -> impl Iterator<Item = (String, Sense)> {
    let variants = variants.split_whitespace().filter_map(|word| {
        let (variant, bytes) = word.split_once('=')?;
        Some((variant, bytes.parse::<u32>().ok()?))
    });
    variants.flat_map(move |(variant, bytes)| {
        forms.iter().map(move |(form, address)| {
            let family = forms[0].0.replace('?', variant);
            let address = Formula::parse(address, bytes.into());
            (form.replace('?', variant), Sense::Access { stores, bits: 8 * bytes, family, address })
        })
    })
}

#[cfg(test)]
mod tests {
    use super::Sense;
    use crate::target::{Target, Traits};

    #[test]
    fn llvm_has_every_opcode_and_agrees_on_which_load_and_store() {
        for llvm in Target::all().map(|target| &target.llvm) {
            for (opcode, senses) in llvm.senses.index() {
                let name = String::from_utf8_lossy(opcode);
                let traits = llvm.tables.opcode(opcode).expect(&name).traits;
                let expected = match senses[0] {
                    Sense::Access { stores: true, .. } => Traits::STORE,
                    Sense::Access { stores: false, .. } => Traits::LOAD,
                    Sense::FoldedFrom(_) => continue,
                    _ => Traits::empty(),
                };
                assert_eq!(traits & (Traits::LOAD | Traits::STORE), expected, "{name}");
            }
        }
    }
}
