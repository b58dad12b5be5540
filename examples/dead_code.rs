//! A pass of one's own, for RTL and MIR alike: deletes instructions whose results nothing reads.
//!
//!     cargo run --example dead_code -- fixtures/rtl/loops.x86_64.expand > new.rtl

use regraft::analysis::Liveness;
use regraft::model::Effects;
use regraft::passes::{Counters, Skip};
use regraft::{Dump, Edits, Function, Pass, Pipeline};

struct DeadCode;

impl Pass for DeadCode {
    fn name(&self) -> &str {
        "dead-code"
    }

    fn run(&self, function: &Function, counters: &mut Counters) -> Result<Edits, Skip> {
        let liveness = Liveness::new(function);
        let mut edits = Edits::new();
        for block in function.blocks() {
            liveness.walk_back(function, block, |insn, live| {
                let results = || function.operands_of(insn).filter(|operand| operand.writes());
                let is_pure = (function[insn].effects - Effects::COPY).is_empty();
                let has_value = results().any(|result| function[result.register].is_virtual);
                if is_pure && has_value && results().all(|it| !live.touches(function, it.register))
                {
                    edits.delete(insn);
                    counters.add("deleted", 1);
                }
            });
        }
        Ok(edits)
    }
}

fn main() -> regraft::Result<()> {
    let dump = Dump::open(std::env::args_os().nth(1).unwrap_or("/dev/stdin".into()))?;
    Pipeline::default().with(DeadCode).rewrite(&dump, std::io::stdout(), |_, _, reports| {
        reports
            .iter()
            .for_each(|it| eprintln!("{}: {:?} {:?}", it.function, it.outcome, it.counters));
        Ok(())
    })
}
