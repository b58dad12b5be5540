//! The opcodes that have a known sense.

use super::Row::{
    AgainstZero, Cancels, Commutative, Folded, Load, Opposite, Reversible, Store, Sum, Swap,
};
use super::{Forms, Senses};

pub(in crate::target) static X86: Senses = Senses::new(&[
    Sum(8, "MOV8rr MOV8rr_NOREX MOV8ri", "a"),
    Sum(16, "MOV16rr MOV16ri", "a"),
    Sum(32, "MOV32rr MOV32ri MOV32ri64 LEA32r LEA64_32r MOVDI2SSrr MOVSS2DIrr", "a"),
    Sum(64, "MOV64rr MOV64ri MOV64ri32 LEA64r MOV64toSDrr MOVSDto64rr", "a"),
    Sum(128, "MOVAPSrr MOVAPDrr MOVDQArr VMOVAPSrr VMOVAPDrr VMOVDQArr", "a"),
    Sum(256, "VMOVAPSYrr VMOVAPDYrr VMOVDQAYrr", "a"),
    Sum(32, "MOV32r0", ""),
    Sum(32, "MOV32r1", "1"),
    Sum(32, "MOV32r_1", "-1"),
    Sum(32, "ADD32rr ADD32ri ADD32ri8", "a b"),
    Sum(64, "ADD64rr ADD64ri32 ADD64ri8", "a b"),
    Sum(32, "SUB32rr SUB32ri SUB32ri8", "a -b"),
    Sum(64, "SUB64rr SUB64ri32 SUB64ri8", "a -b"),
    Sum(32, "INC32r", "a 1"),
    Sum(64, "INC64r", "a 1"),
    Sum(32, "DEC32r", "a -1"),
    Sum(64, "DEC64r", "a -1"),
    Sum(32, "NEG32r", "-a"),
    Sum(64, "NEG64r", "-a"),
    Sum(32, "SHL32ri", "a<<b"),
    Sum(64, "SHL64ri", "a<<b"),
    Sum(32, "IMUL32rri IMUL32rri8", "a*b"),
    Sum(64, "IMUL64rri32 IMUL64rri8", "a*b"),
    Load(
        &[("?", "a")],
        "MOV8rm=1 MOV8rm_NOREX=1 MOV16rm=2 MOV64rm=8 LD_Fp32m=4 LD_Fp64m=8 LD_Fp80m=10
        MOVSSrm=4 MOVSSrm_alt=4 MOVSDrm=8 MOVSDrm_alt=8 MOVAPSrm=16 MOVUPSrm=16
        VMOVSSrm=4 VMOVSSrm_alt=4 VMOVSDrm=8 VMOVSDrm_alt=8 VMOVAPSrm=16 VMOVUPSrm=16
        VMOVAPSYrm=32 VMOVUPSYrm=32 VMOVAPSZrm=64 VMOVUPSZrm=64 KMOVWkm=2 KMOVDkm=4 KMOVQkm=8",
    ),
    Store(&[("MOV?mr", "a"), ("MOV?mi", "a")], "8=1 16=2 32=4"),
    Store(&[("MOV?mr", "a"), ("MOV?mi32", "a")], "64=8"),
    Store(
        &[("?", "a")],
        "MOV8mr_NOREX=1 ST_Fp32m=4 ST_Fp64m=8 ST_FpP80m=10 MOVSSmr=4 MOVSDmr=8 MOVAPSmr=16 MOVUPSmr=16
        VMOVSSmr=4 VMOVSDmr=8 VMOVAPSmr=16 VMOVUPSmr=16
        VMOVAPSYmr=32 VMOVUPSYmr=32 VMOVAPSZmr=64 VMOVUPSZmr=64 KMOVWmk=2 KMOVDmk=4 KMOVQmk=8",
    ),
    Commutative(
        "ADD8rr ADD16rr ADD32rr ADD64rr AND8rr AND16rr AND32rr AND64rr OR8rr OR16rr OR32rr OR64rr
        XOR8rr XOR16rr XOR32rr XOR64rr TEST8rr TEST16rr TEST32rr TEST64rr IMUL16rr IMUL32rr IMUL64rr
        ADDSSrr ADDSDrr ADDPSrr ADDPDrr MULSSrr MULSDrr MULPSrr MULPDrr
        PANDrr PORrr PXORrr PADDDrr PADDQrr",
    ),
    Swap("XCHG8rr XCHG16rr XCHG32rr XCHG64rr"),
    Cancels("XOR32rr"),
    Folded("PUSH32r PUSH32rmm PUSH64r PUSH64rmm"),
    Reversible(1, "JCC_1"),
    AgainstZero("TEST8rr CMP8ri TEST16rr CMP16ri TEST32rr CMP32ri TEST64rr CMP64ri32"),
]);

const AARCH64_LOADS: Forms = &[
    ("LDR?ui", "a b*n"),
    ("LDUR?i", "a b"),
    ("LDR?roX", "a b c=0 d=0"),
    ("LDR?roX", "a b*n c=0 d=1"),
];

const AARCH64_STORES: Forms = &[
    ("STR?ui", "b c*n"),
    ("STUR?i", "b c"),
    ("STR?roX", "b c d=0 e=0"),
    ("STR?roX", "b c*n d=0 e=1"),
];

const AARCH64_SIZES: &str = "BB=1 HH=2 W=4 X=8 B=1 H=2 S=4 D=8 Q=16";

// A shifter's other kinds are numbers from 64 on, which no shift of a sum can be.
pub(in crate::target) static AARCH64: Senses = Senses::new(&[
    Sum(32, "MOVi32imm FMOVSr", "a"),
    Sum(64, "MOVi64imm FMOVDr", "a"),
    Sum(32, "ORRWrs", "b<<c a=0"),
    Sum(64, "ORRXrs", "b<<c a=0"),
    Sum(32, "ORRWrr", "b a=0"),
    Sum(64, "ORRXrr", "b a=0"),
    Sum(128, "ORRv16i8", "a a=b"),
    Sum(32, "MOVZWi", "a<<b"),
    Sum(64, "MOVZXi", "a<<b"),
    Sum(32, "ADDWrr", "a b"),
    Sum(64, "ADDXrr", "a b"),
    Sum(32, "SUBWrr SUBSWrr", "a -b"),
    Sum(64, "SUBXrr SUBSXrr", "a -b"),
    Sum(32, "ADDWri ADDWrs ADDSWri", "a b<<c"),
    Sum(64, "ADDXri ADDXrs ADDSXri", "a b<<c"),
    Sum(32, "SUBWri SUBWrs SUBSWri", "a -b<<c"),
    Sum(64, "SUBXri SUBXrs SUBSXri", "a -b<<c"),
    Load(AARCH64_LOADS, AARCH64_SIZES),
    Load(AARCH64_LOADS, "SBW=1 SBX=1 SHW=2 SHX=2 SW=4"),
    Store(AARCH64_STORES, AARCH64_SIZES),
    Commutative("ANDWrr ANDXrr ORRWrr ORRXrr EORWrr EORXrr MADDWrrr MADDXrrr"),
    Reversible(1, "Bcc"),
    Opposite("CBZW CBNZW CBZX CBNZX TBZW TBNZW TBZX TBNZX"),
]);

pub(in crate::target) static RISCV: Senses = Senses::new(&[
    Sum(64, "ADD ADDI", "a b"),
    Sum(64, "SUB", "a -b"),
    Sum(64, "SLLI", "a<<b"),
    Sum(64, "SH1ADD", "a*2 b"),
    Sum(64, "SH2ADD", "a*4 b"),
    Sum(64, "SH3ADD", "a*8 b"),
    Sum(64, "FSGNJ_D", "a a=b"),
    Load(&[("?", "a b")], "LB=1 LBU=1 LH=2 LHU=2 LW=4 LWU=4 LD=8 FLW=4 FLD=8"),
    Store(&[("?", "b c")], "SB=1 SH=2 SW=4 SD=8 FSW=4 FSD=8"),
    Commutative("AND OR XOR MUL ADDW MULW BEQ BNE"),
    Opposite("BEQ BNE BLT BGE BLTU BGEU"),
]);

pub(in crate::target) static POWERPC: Senses = Senses::new(&[
    Sum(64, "LI8 FMR", "a"),
    Sum(64, "OR8", "a a=b"),
    Sum(64, "ADD8 ADDI8", "a b"),
    Sum(64, "SUBF8", "-a b"),
    Load(&[("?", "a b"), ("?X", "a b")], "LBZ=1 LHZ=2 LHA=2 LWZ=4 LWA=4 LD=8 LFD=8"),
    Load(&[("?8", "a b"), ("?X8", "a b")], "LBZ=1 LHZ=2 LHA=2 LWZ=4"),
    Load(&[("?", "a b")], "DFLOADf64=8 XFLOADf64=8 RESTORE_CR=4 LXV=16"),
    Store(&[("?", "b c"), ("?X", "b c")], "STB=1 STH=2 STW=4 STD=8 STFD=8"),
    Store(&[("?8", "b c"), ("?X8", "b c")], "STB=1 STH=2 STW=4"),
    Store(&[("?", "b c")], "DFSTOREf64=8 XFSTOREf64=8 SPILL_CR=4 STXV=16"),
    Commutative("ADD4 AND AND8 OR OR8 XOR XOR8 MULLW MULLD"),
    Reversible(8, "BCC"),
    Opposite("BC BCn BDZ8 BDNZ8"),
]);
