//! The described targets.

use super::gcc::Bank;
use super::{Gcc, Llvm, Tables, Target, layout, senses};

static X86: Tables = Tables::new(include_str!("llvm/x86.txt"));
static AARCH64: Tables = Tables::new(include_str!("llvm/aarch64.txt"));
static RISCV: Tables = Tables::new(include_str!("llvm/riscv.txt"));
static POWERPC: Tables = Tables::new(include_str!("llvm/powerpc.txt"));

const fn bank(first: u32, last: u32, scalar: u32, vector: u32) -> Bank {
    Bank { numbers: first..=last, scalar, vector }
}

const X86_SIGNS: &[&str] = &["0 ax", "1 dx", "5 di", "17 flags", "16 argp", "20 xmm0", "8 st"];

const X86_MOVES: &[&str] = &[
    "MOV8", "MOV16", "MOV32", "MOV64", "MOVAP", "MOVUP", "MOVDQ", "MOVSS", "MOVSD", "VMOVAP",
    "VMOVUP", "VMOVDQ", "VMOVSS", "VMOVSD", "VMOVSH", "KMOV", "LD_Fp", "ST_Fp",
];

#[expect(clippy::single_range_in_vec_init, reason = "a list of ranges may have only one")]
pub(super) static TARGETS: [Target; 5] = [
    Target {
        name: "x86-64",
        architectures: &["x86_64", "x86_64h", "amd64"],
        word: 8,
        gcc: Gcc {
            signs: X86_SIGNS,
            banks: &[bank(0, 7, 8, 8), bank(8, 15, 16, 16), bank(36, 43, 8, 8), bank(76, 91, 8, 8)],
            movable: &[&[0..=6, 36..=43], &[20..=27, 44..=51]],
            stack_pointer: 7,
            global: &[],
            frame: &[6, 16, 19],
            exception: 0..=1,
            results: &[0..=1, 8..=9, 20..=21],
            preserved: &[3..=3, 6..=6, 40..=43],
            clobbered: &[0..=2, 4..=5, 8..=15, 17..=18, 20..=39, 44..=91],
        },
        llvm: Llvm {
            tables: &X86,
            anatomy: &layout::X86,
            senses: &senses::X86,
            jump: "JMP_1",
            convention: "csr_64",
            exception: ["rax", "rdx"],
            plain_moves: X86_MOVES,
        },
    },
    Target {
        name: "i686",
        architectures: &["i386", "i486", "i586", "x86"],
        word: 4,
        gcc: Gcc {
            signs: X86_SIGNS,
            banks: &[bank(0, 7, 4, 4), bank(8, 15, 16, 16)],
            movable: &[&[0..=6], &[20..=27]],
            stack_pointer: 7,
            global: &[],
            frame: &[6, 16, 19],
            exception: 0..=1,
            results: &[0..=1, 8..=9, 20..=20],
            preserved: &[3..=6],
            clobbered: &[0..=2, 8..=15, 17..=18, 20..=75],
        },
        llvm: Llvm {
            tables: &X86,
            anatomy: &layout::X86,
            senses: &senses::X86,
            jump: "JMP_1",
            convention: "csr_32",
            exception: ["eax", "edx"],
            plain_moves: X86_MOVES,
        },
    },
    Target {
        name: "aarch64",
        architectures: &["aarch64_be", "arm64", "arm64e"],
        word: 8,
        gcc: Gcc {
            signs: &["0 x0", "66 cc", "32 v0", "30 x30", "64 sfp"],
            banks: &[bank(0, 30, 8, 8), bank(32, 63, 16, 16)],
            movable: &[&[0..=28, 30..=30], &[32..=63]],
            stack_pointer: 31,
            global: &[],
            frame: &[29, 64, 65],
            exception: 0..=3,
            results: &[0..=1, 32..=35],
            preserved: &[19..=30, 40..=47],
            // Only the low halves of v8 to v15 survive a call.
            clobbered: &[0..=18, 30..=30, 32..=63, 66..=85],
        },
        llvm: Llvm {
            tables: &AARCH64,
            anatomy: &layout::AARCH64,
            senses: &senses::AARCH64,
            jump: "B",
            convention: "csr_aarch64_aapcs",
            exception: ["x0", "x1"],
            plain_moves: &[],
        },
    },
    Target {
        name: "riscv64",
        architectures: &[],
        word: 8,
        gcc: Gcc {
            signs: &["10 a0", "1 ra", "42 fa0", "15 a5"],
            banks: &[bank(0, 63, 8, 8)],
            movable: &[&[5..=31], &[32..=63]],
            stack_pointer: 2,
            global: &[],
            frame: &[8, 64, 65],
            exception: 10..=13,
            results: &[10..=11, 42..=43],
            preserved: &[1..=1, 8..=9, 18..=27, 40..=41, 50..=59],
            clobbered: &[1..=1, 5..=7, 10..=17, 28..=39, 42..=49, 60..=63, 66..=127],
        },
        llvm: Llvm {
            tables: &RISCV,
            anatomy: &layout::RISCV,
            senses: &senses::RISCV,
            jump: "PseudoBR",
            convention: "csr_ilp32d_lp64d",
            exception: ["x10", "x11"],
            plain_moves: &[],
        },
    },
    Target {
        name: "powerpc64",
        architectures: &["powerpc64le", "ppc64", "ppc64le"],
        word: 8,
        gcc: Gcc {
            signs: &["96 lr", "110 sfp", "3 3", "33 1"],
            banks: &[bank(0, 31, 8, 8), bank(32, 63, 8, 16), bank(64, 95, 16, 16)],
            movable: &[&[0..=0, 3..=12, 14..=31], &[32..=63], &[64..=95]],
            stack_pointer: 1,
            global: &[109],
            frame: &[2, 31, 99, 110],
            exception: 3..=6,
            results: &[3..=10, 33..=40, 66..=73],
            preserved: &[2..=2, 14..=31, 46..=63, 84..=96, 102..=104, 108..=109],
            clobbered: &[0..=0, 3..=12, 32..=83, 96..=98, 100..=101, 105..=107, 109..=109],
        },
        llvm: Llvm {
            tables: &POWERPC,
            anatomy: &layout::POWERPC,
            senses: &senses::POWERPC,
            jump: "B",
            convention: "csr_ppc64_altivec",
            exception: ["x3", "x4"],
            plain_moves: &[],
        },
    },
];
