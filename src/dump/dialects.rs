//! What a [`Function`] can do that takes knowledge of its dialect.

use std::collections::BTreeSet;

use crate::edit::{Change, Edits, Finish, plan};
use crate::model::meaning::Interpreter;
use crate::model::{Dialect, Effects, Form, Function, InsnId, Move, OperandId, RegId};
use crate::source::{Fault, lossy};
use crate::syntax::parser::contains;
use crate::syntax::{Canonical, Kind, Node};
use crate::{mir, rtl};

impl Function {
    /// The listing's text, which [`Writer::replace`](super::Writer::replace) takes.
    pub fn text(&self) -> &[u8] {
        self.tree.text()
    }

    /// The function in its dialect's syntax, renumbered and without noise. Two functions that
    /// differ only in numbering, source locations or debug information print the same.
    pub fn canonical(&self) -> Vec<u8> {
        match self.dialect {
            Dialect::Rtl => rtl::canonical(self),
            Dialect::Mir => mir::canonical(self),
        }
    }

    /// An instruction as one readable line.
    pub fn brief(&self, insn: InsnId) -> String {
        match self.dialect {
            Dialect::Rtl => {
                let mut text = Vec::new();
                rtl::brief(rtl::chain::Item(self.syntax(insn)), &|_, _| false, &mut text);
                lossy(&text).into_owned()
            }
            Dialect::Mir => lossy(&Canonical::as_written(self.syntax(insn))).into_owned(),
        }
    }

    /// The MIR opcodes in it that the target's table does not list. They are assumed to do anything.
    pub fn unknown_opcodes(&self) -> BTreeSet<String> {
        // With no description of the target, no opcode is known.
        let unknown =
            self.insns().filter(|&insn| self.target.is_some() && self[insn].is(Effects::UNKNOWN));
        unknown.map(|insn| self.opcode(insn).into_owned()).collect()
    }

    /// The function that results from some edits, with its text as the compiler would print it.
    ///
    /// Fails, with an offset in this function's text, if an edit cannot be spelled.
    pub fn apply(&self, edits: &Edits) -> Result<Function, Fault> {
        self.apply_for(edits, Finish::Text)
    }

    pub(crate) fn apply_for(&self, edits: &Edits, finish: Finish) -> Result<Function, Fault> {
        if self.is_logged {
            return Err(Fault::new(0, "a function from a log cannot be edited"));
        }
        let splices = match self.dialect {
            Dialect::Rtl => plan(self, edits, &mut rtl::Speller::new(self))?,
            Dialect::Mir => plan(self, edits, &mut mir::Speller::new(self))?,
        };
        let (text, moves) = splices.apply(self.text())?;
        // An offset in the new text means nothing to someone who has only the old.
        let unplaced = |fault: Fault| Fault::new(0, format!("after the edits, {}", fault.message));
        let spliced = self.read_again(text).map_err(unplaced)?;
        let change = Change::new(self, &spliced, moves);
        let repairs = match self.dialect {
            Dialect::Rtl => rtl::repair(&change, finish).map_err(unplaced)?,
            Dialect::Mir => mir::repair(&change),
        };
        if repairs.is_empty() {
            return Ok(spliced);
        }
        let (text, _) = repairs.apply(&spliced.tree.into_text()).map_err(unplaced)?;
        self.read_again(text).map_err(unplaced)
    }

    /// A name for a call's convention, if the call surely destroys all that the convention lets it.
    /// Under `-fipa-ra`, a callee in the same unit may not.
    pub(crate) fn convention(&self, call: InsnId) -> Option<&[u8]> {
        match self.dialect {
            Dialect::Mir => self.register_mask(call),
            Dialect::Rtl => {
                let callee = rtl::chain::Item(self.syntax(call)).note(b"REG_CALL_DECL");
                let is_local = |callee: Node<'_>| {
                    callee.child(Kind::String).is_some() && !rtl::chain::is_external(callee)
                };
                (!callee.is_some_and(is_local)).then_some(b"default")
            }
        }
    }

    /// The hard registers that code elsewhere may read although liveness does not say so, such as
    /// a global register variable.
    pub(crate) fn reserved(&self) -> Vec<RegId> {
        match (self.dialect, self.target) {
            (Dialect::Mir, Some(target)) => mir::reserved(self, &target.llvm),
            // GCC keeps such registers live.
            _ => Vec::new(),
        }
    }

    /// The calls that may return again, as `setjmp` does, from within any later call.
    pub(crate) fn returning_twice(&self) -> Vec<InsnId> {
        let calls = || self.insns().filter(|&insn| self[insn].is(Effects::CALL));
        if self.dialect == Dialect::Rtl {
            return calls()
                .filter(|&it| rtl::chain::Item(self.syntax(it)).note(b"REG_SETJMP").is_some())
                .collect();
        }
        // MIR says only that the function has one.
        let has_one = mir::document::Keys::of(&self.tree).flag("exposesReturnsTwice");
        let is_known = |&call: &InsnId| {
            let names = ["setjmp", "vfork", "getcontext"];
            has_one != Some(false)
                && names.iter().any(|it| contains(self.syntax(call).text(), it.as_bytes()))
        };
        let known: Vec<_> = calls().filter(is_known).collect();
        if known.is_empty() && has_one == Some(true) { calls().collect() } else { known }
    }

    pub(crate) fn plain_move(&self, insn: InsnId) -> Option<Move> {
        let target = self.target.filter(|_| self[insn].is(Effects::COPY))?;
        match self.dialect {
            Dialect::Rtl => rtl::plain_move(self, target, insn),
            Dialect::Mir => mir::plain_move(self, &target.llvm, insn),
        }
    }

    /// How many bits of a hard register an operand names. If that is not known, all there may be.
    pub(crate) fn bits(&self, operand: OperandId) -> u32 {
        let known = self.target.and_then(|target| match self.dialect {
            Dialect::Rtl => rtl::bits(self, target, operand),
            Dialect::Mir => mir::bits(self, &target.llvm, operand),
        });
        known.unwrap_or(u32::MAX)
    }

    /// What gives the instructions their meanings, if the target is known.
    pub(crate) fn interpreter(&self) -> Option<Box<dyn Interpreter + '_>> {
        Some(match self.dialect {
            Dialect::Rtl => Box::new(rtl::Interpreter::new(self, self.target?)),
            Dialect::Mir => Box::new(mir::Interpreter::new(self, &self.target?.llvm)),
        })
    }

    pub(crate) fn read_again(&self, text: Vec<u8>) -> Result<Function, Fault> {
        match self.dialect {
            Dialect::Mir => mir::read(text.into(), &self.name, self.target),
            Dialect::Rtl => {
                let context = rtl::Context {
                    target: self.target,
                    is_before_stack: self.form != Form::Stack,
                    may_be_cut: false,
                    facts: Some(&self.facts),
                };
                rtl::read(text.into(), &self.name, context)
            }
        }
    }
}
