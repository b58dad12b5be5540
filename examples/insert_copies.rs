//! A filter for `regraft cc`, for RTL and MIR alike: has instructions read their operands through
//! new copies. That keeps a function's meaning, and changes most of its text.
//!
//!     cargo build --example insert_copies
//!     regraft cc --filter target/debug/examples/insert_copies -- gcc -O2 -c f.c

use regraft::edit::{At, NewInsn};
use regraft::model::{Access, Effects, InsnId};
use regraft::passes::{Counters, Skip};
use regraft::{Dump, Edits, Error, Function, Pass, Pipeline};

struct InsertCopies;

impl Pass for InsertCopies {
    fn name(&self) -> &str {
        "insert-copies"
    }

    fn run(&self, function: &Function, _: &mut Counters) -> Result<Edits, Skip> {
        let mut edits = Edits::new();
        for insn in function.insns().filter(|&insn| is_plain(function, insn)) {
            for id in function[insn].operands() {
                let register = function[id].register;
                let mentions = function.operands_of(insn).filter(|it| it.register == register);
                if function[register].is_virtual && !function[id].writes() && mentions.count() == 1
                {
                    let copy = edits.add_register(register);
                    let source = register.into();
                    edits.insert(At::Before(insn), NewInsn::Copy { to: copy, from: source });
                    edits.replace_register(id, copy);
                }
            }
        }
        Ok(edits)
    }
}

/// Whether an instruction only computes, loads or stores, and on whole registers.
fn is_plain(function: &Function, insn: InsnId) -> bool {
    let odd = Access::PARTIAL | Access::UNDEFINED;
    (function[insn].effects - Effects::COPY - Effects::LOAD - Effects::STORE).is_empty()
        && function.operands_of(insn).all(|operand| !operand.access.intersects(odd))
}

fn main() -> regraft::Result<()> {
    let mut dump = Dump::open("/dev/stdin")?;
    if let Some(target) = std::env::var("REGRAFT_TARGET").ok().and_then(|name| name.parse().ok()) {
        dump.set_target(target);
    }
    Pipeline::default().with(InsertCopies).rewrite(&dump, std::io::stdout(), |_, _, reports| {
        reports.into_iter().find_map(|it| it.reason).map_or(Ok(()), |why| Err(Error::new(why)))
    })
}
