//! A pass that keeps a function's meaning while using every kind of edit, so that real compilers
//! can judge the edit layer.

use regraft::analysis::{LiveSet, Liveness};
use regraft::edit::{At, NewInsn};
use regraft::model::{Access, Dialect, Effects, InsnId};
use regraft::passes::{Counters, Outcome, Skip};
use regraft::{Dump, Edits, Function, Pass, Pipeline};

use crate::common::Sandbox;

struct Scramble;

/// Rewrites `from` as `to`, and requires that most functions change.
pub fn scramble(sandbox: &Sandbox, from: &str, to: &str) {
    let (dump, mut text, mut changed) = (Dump::open(sandbox.path(from)).unwrap(), Vec::new(), 0);
    let pipeline = Pipeline::default().with(Scramble);
    let count = |_, _: Option<&[u8]>, reports: Vec<regraft::passes::Report>| {
        assert_eq!(reports[0].reason, None, "in {}", reports[0].function);
        changed += usize::from(reports[0].outcome == Outcome::Changed);
        Ok(())
    };
    pipeline.rewrite(&dump, &mut text, count).unwrap();
    assert!(2 * changed > dump.listings().len());
    sandbox.write(to, text);
}

fn is_plain(function: &Function, insn: InsnId) -> bool {
    let is_whole = function
        .operands_of(insn)
        .all(|operand| !operand.access.intersects(Access::PARTIAL | Access::UNDEFINED));
    (function[insn].effects - Effects::COPY - Effects::LOAD - Effects::STORE).is_empty() && is_whole
}

impl Pass for Scramble {
    fn name(&self) -> &str {
        "scramble"
    }

    fn run(&self, function: &Function, _: &mut Counters) -> Result<Edits, Skip> {
        let mut edits = Edits::new();
        for insn in function.insns().filter(|&insn| is_plain(function, insn)) {
            match insn.index() % 3 {
                0 => read_through_copies(function, insn, &mut edits),
                1 => edits.replace(insn, NewInsn::Like(insn, Vec::new())),
                _ => edits.move_to(insn, At::After(insn)),
            }
        }
        if !function.form.is_allocated() {
            copy_on_edges(function, &mut edits);
        }
        Ok(edits)
    }
}

fn read_through_copies(function: &Function, insn: InsnId, edits: &mut Edits) {
    let is_written = |register| {
        function.operands_of(insn).any(|operand| operand.writes() && operand.register == register)
    };
    for id in function[insn].operands() {
        let register = function[id].register;
        if function[register].is_virtual
            && !is_written(register)
            && function.operands_of(insn).filter(|other| other.register == register).count() == 1
        {
            let copy = edits.add_register(register);
            edits.insert(At::Before(insn), NewInsn::Copy { to: copy, from: register.into() });
            edits.replace_register(id, copy);
        }
    }
}

/// Sends a live value through a new register and back, on each edge.
fn copy_on_edges(function: &Function, edits: &mut Edits) {
    let liveness = Liveness::new(function);
    for edge in function.edges().filter(|&edge| function[edge].is_editable) {
        let live = LiveSet::from(liveness.live_in(function[edge].to)).registers(function);
        if let Some(&register) = live.iter().find(|&&register| function[register].is_virtual) {
            let copy = edits.add_register(register);
            edits.insert(At::Edge(edge), NewInsn::Copy { to: copy, from: register.into() });
            // LLVM wants the definitions of one register to be connected by their uses.
            if function.dialect == Dialect::Rtl {
                edits.insert(At::Edge(edge), NewInsn::Copy { to: register.into(), from: copy });
            }
        }
    }
}
