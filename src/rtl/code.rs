//! RTL's codes, grouped by how they are read and what they do.

use crate::syntax::Node;

macro_rules! codes {
    ($($code:ident $(= $($name:literal)|+)?,)*) => {
        /// The tag of an item or an expression.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(crate) enum Code {
            $($code,)*
        }

        impl Code {
            const ALL: &[Self] = &[$(Self::$code,)*];

            #[inline]
            pub(super) fn named(name: &[u8]) -> Self {
                match name {
                    $($($($name)|+ => Self::$code,)?)*
                    _ => Self::Unknown,
                }
            }
        }
    };
}

codes! {
    // Nodes of other kinds have the tag 0.
    None,
    Unknown,

    Insn = b"insn",
    JumpInsn = b"jump_insn",
    CallInsn = b"call_insn",
    DebugInsn = b"debug_insn",
    JumpTable = b"jump_table_data",
    Barrier = b"barrier",
    Label = b"code_label",
    Note = b"note",
    // The two kinds of note that edges lead to.
    BlockNote,
    DeletedLabel,

    Set = b"set",
    Use = b"use",
    Clobber = b"clobber",
    Call = b"call",
    Parallel = b"parallel",
    Sequence = b"sequence",
    CondExec = b"cond_exec",
    Return = b"return" | b"simple_return",
    EhReturn = b"eh_return",
    TrapIf = b"trap_if",
    AsmInput = b"asm_input",
    AsmOperands = b"asm_operands",
    Unspec = b"unspec",
    UnspecVolatile = b"unspec_volatile",
    Addresses = b"addr_vec" | b"addr_diff_vec",
    VarLocation = b"var_location",

    Reg = b"reg",
    Subreg = b"subreg",
    Mem = b"mem",
    Pc = b"pc",
    StrictLowPart = b"strict_low_part",
    Extract = b"zero_extract" | b"sign_extract",
    Step = b"pre_inc" | b"pre_dec" | b"post_inc" | b"post_dec",
    Modify = b"pre_modify" | b"post_modify",
    IfThenElse = b"if_then_else",

    Nil = b"nil",
    ConstInt = b"const_int",
    LabelRef = b"label_ref",
    SymbolRef = b"symbol_ref",
    Number = b"const_double" | b"const_wide_int" | b"const_poly_int" | b"const_fixed",
    DebugName = b"debug_expr" | b"debug_implicit_ptr" | b"debug_parameter_ref" | b"value",
    List = b"expr_list" | b"insn_list" | b"int_list",
    Mixed = b"const_vector" | b"const_string" | b"concatn" | b"address",
    Nullary = b"scratch" | b"debug_marker" | b"cc0",
    Unary = b"const" | b"high" | b"neg" | b"not" | b"abs" | b"sqrt" | b"entry_value"
        | b"sign_extend" | b"zero_extend" | b"truncate" | b"float_extend" | b"float_truncate"
        | b"float" | b"unsigned_float" | b"fix" | b"unsigned_fix" | b"vec_duplicate"
        | b"bswap" | b"bitreverse" | b"ffs" | b"clrsb" | b"clz" | b"ctz" | b"popcount" | b"parity"
        | b"ss_neg" | b"us_neg" | b"ss_abs" | b"ss_truncate" | b"us_truncate"
        | b"fract_convert" | b"unsigned_fract_convert" | b"sat_fract" | b"unsigned_sat_fract",
    Binary = b"plus" | b"minus" | b"mult" | b"div" | b"udiv" | b"mod" | b"umod" | b"compare"
        | b"and" | b"ior" | b"xor" | b"ashift" | b"ashiftrt" | b"lshiftrt" | b"rotate" | b"rotatert"
        | b"eq" | b"ne" | b"lt" | b"le" | b"gt" | b"ge" | b"ltu" | b"leu" | b"gtu" | b"geu"
        | b"ordered" | b"unordered" | b"ltgt" | b"uneq" | b"unlt" | b"unle" | b"ungt" | b"unge"
        | b"smin" | b"smax" | b"umin" | b"umax" | b"copysign" | b"lo_sum" | b"concat"
        | b"vec_select" | b"vec_concat" | b"vec_series" | b"smul_highpart" | b"umul_highpart"
        | b"ss_plus" | b"us_plus" | b"ss_minus" | b"us_minus" | b"ss_mult" | b"us_mult"
        | b"ss_div" | b"us_div" | b"ss_ashift" | b"us_ashift",
    Ternary = b"fma" | b"vec_merge" | b"prefetch",
}

impl Code {
    #[inline]
    pub(crate) fn of(node: Node<'_>) -> Self {
        Self::ALL[usize::from(node.tag())]
    }

    /// How many operands the code takes, if they are all expressions.
    #[inline]
    pub(super) fn arity(self) -> Option<usize> {
        match self {
            Self::Nil | Self::Pc | Self::Return | Self::EhReturn | Self::Nullary => Some(0),
            Self::Use | Self::Clobber | Self::StrictLowPart | Self::Step | Self::Unary => Some(1),
            Self::Set
            | Self::Call
            | Self::CondExec
            | Self::TrapIf
            | Self::Modify
            | Self::Binary => Some(2),
            Self::Extract | Self::IfThenElse | Self::Ternary => Some(3),
            _ => None,
        }
    }

    /// Whether it has a pattern that runs, or that the debugger reads.
    pub(crate) fn is_insn(self) -> bool {
        matches!(self, Self::Insn | Self::JumpInsn | Self::CallInsn | Self::DebugInsn)
    }

    /// Whether it can be a link of the chain.
    pub(super) fn is_item(self) -> bool {
        self.is_insn() || matches!(self, Self::JumpTable | Self::Barrier | Self::Label | Self::Note)
    }
}

/// The text that opens an expression: `reg/v/f:DI` is the name `reg`, two flags and the mode `DI`.
#[derive(Clone, Copy)]
pub(crate) struct Head<'t>(pub &'t [u8]);

impl<'t> Head<'t> {
    #[inline]
    pub(crate) fn of(node: Node<'t>) -> Self {
        Self(node.children().next().map_or(&[][..], Node::text))
    }

    pub(crate) fn name(self) -> &'t [u8] {
        self.0.split(|byte| b"/:".contains(byte)).next().unwrap_or(self.0)
    }

    /// The flags, each with its slash.
    pub(crate) fn flags(self) -> &'t [u8] {
        self.0[self.name().len()..].split(|&byte| byte == b':').next().unwrap_or_default()
    }

    /// The mode, or the kind of a note. It is empty for `VOIDmode`.
    #[inline]
    pub(crate) fn mode(self) -> &'t [u8] {
        self.0.iter().rposition(|&byte| byte == b':').map_or(&[], |colon| &self.0[colon + 1..])
    }

    #[inline]
    pub(crate) fn has_flag(self, flag: u8) -> bool {
        self.0.windows(2).any(|pair| pair == [b'/', flag])
    }
}
