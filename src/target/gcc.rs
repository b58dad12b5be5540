//! A target as GCC numbers it, and the sizes of GCC's machine modes.

use std::ops::RangeInclusive;

use crate::syntax::parser::leading_number;

type Numbers = &'static [RangeInclusive<u32>];

/// GCC's hard registers on one target, under its default ABI.
#[derive(Clone, Debug)]
pub(crate) struct Gcc {
    /// Registers, by number and name, that only this family of targets has.
    pub signs: &'static [&'static str],
    /// Where a large value continues into the next register.
    pub banks: &'static [Bank],
    /// Sets in which one instruction copies any register to any other.
    pub movable: &'static [Numbers],
    pub stack_pointer: u32,
    /// What every call reads and writes, so that it is live everywhere.
    pub global: &'static [u32],
    /// Live everywhere until registers are allocated, because the frame is not laid out yet.
    pub frame: &'static [u32],
    /// Where the unwinder leaves its data for a landing pad.
    pub exception: RangeInclusive<u32>,
    /// Where a function's result may be.
    pub results: Numbers,
    /// What a callee must keep, with the return address.
    pub preserved: Numbers,
    /// What a call may change.
    pub clobbered: Numbers,
}

/// Consecutive registers of one kind.
#[derive(Debug)]
pub(crate) struct Bank {
    pub numbers: RangeInclusive<u32>,
    /// How many bytes of a scalar one register holds.
    pub scalar: u32,
    /// How many bytes of a vector or an opaque value one register holds.
    pub vector: u32,
}

impl Gcc {
    pub(crate) fn is_vector(&self, number: u32) -> bool {
        self.banks.iter().any(|bank| bank.numbers.contains(&number) && bank.vector > 8)
    }

    /// How many registers, from `number` on, hold a value of `mode`.
    pub(crate) fn registers_needed(&self, number: u32, mode: &[u8], word: u32) -> u32 {
        let Some(bank) = self.banks.iter().find(|bank| bank.numbers.contains(&number)) else {
            return 1;
        };
        // A tuple of vectors, such as V2x8QI, and a complex number take whole registers a part.
        if let Some((parts, _)) = tuple(mode) {
            return parts;
        }
        let size = mode_size(mode, word).unwrap_or(1);
        let is_vector = matches!(mode, [b'V', ..] | b"KF" | b"OO" | b"XO");
        let capacity = if is_vector { bank.vector } else { bank.scalar };
        let parts =
            if matches!(mode, [_, b'C']) && mode != b"CC" && capacity > word { 2 } else { 1 };
        (size / parts).div_ceil(capacity).max(1) * parts
    }
}

fn tuple(mode: &[u8]) -> Option<(u32, &[u8])> {
    match mode {
        [b'V', parts @ b'2'..=b'4', b'x', vector @ ..] => Some((u32::from(parts - b'0'), vector)),
        _ => None,
    }
}

/// The size of a mode in bytes. Blocks and scalable vectors have none.
pub(crate) fn mode_size(mode: &[u8], word: u32) -> Option<u32> {
    let counted = |elements: &[u8]| {
        let digits = elements.iter().take_while(|byte| byte.is_ascii_digit()).count();
        leading_number(elements)?.checked_mul(scalar_size(&elements[digits..], word)?)
    };
    match (tuple(mode), mode) {
        (Some((parts, vector)), _) => counted(vector)?.checked_mul(parts),
        (None, [b'V', elements @ ..]) => counted(elements),
        (None, _) => scalar_size(mode, word),
    }
}

fn scalar_size(mode: &[u8], word: u32) -> Option<u32> {
    let extended = if word == 4 { 12 } else { 16 };
    Some(match mode {
        b"BI" | b"QI" => 1,
        b"HI" | b"HF" | b"BF" | b"CQI" => 2,
        b"SI" | b"SF" | b"SD" | b"HC" | b"CHI" | [b'C', b'C', ..] => 4,
        b"DI" | b"DF" | b"DD" | b"SC" | b"CSI" => 8,
        b"XF" => extended,
        b"XC" => 2 * extended,
        b"TI" | b"TF" | b"TD" | b"IF" | b"KF" | b"DC" | b"CDI" | b"PTI" => 16,
        b"OI" | b"OO" | b"TC" | b"IC" | b"KC" | b"CTI" => 32,
        b"CI" => 48,
        b"XI" | b"XO" => 64,
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use crate::target::Target;

    #[test]
    fn large_values_take_several_registers() {
        for (target, number, mode, count) in [
            ("x86-64", 0, "DI", 1),
            ("x86-64", 0, "TI", 2),
            ("x86-64", 20, "V8DF", 1),
            ("x86-64", 8, "XC", 2),
            ("i686", 0, "DI", 2),
            ("i686", 0, "XF", 3),
            ("i686", 8, "XF", 1),
            ("aarch64", 32, "V3x8QI", 3),
            ("aarch64", 32, "OI", 2),
            ("aarch64", 32, "TF", 1),
            ("riscv64", 10, "TF", 2),
            ("powerpc64", 33, "TF", 2),
            ("powerpc64", 33, "V2DF", 1),
            ("powerpc64", 100, "CCUNS", 1),
        ] {
            let target = Target::from_triple(target).unwrap();
            let found = target.gcc.registers_needed(number, mode.as_bytes(), target.word);
            assert_eq!(found, count, "{mode} in register {number} of {target}");
        }
    }
}
