//! Writes the edit script that turns a live function into a wanted one.
//!
//! A script is words, each followed by a space; `TEXT` is MIR, after its length. Every step has a
//! `PLACE` after its name, the offset in the wanted text that a refusal will name. Blocks go by
//! their wanted numbers. Instructions go by position, and new ones come after the live ones.
//!
//! ```text
//! verify                                  run LLVM's verifier at the end
//! metadata | globals | symbols            let TEXT name these as the live text does
//! blocks COUNT (PLACE BLOCK LIVE TEXT?)…  all blocks in order; LIVE is a position, or -1 and a header
//! leave-ssa                               let a register have several definitions
//! register ID CLASS HINT                  declare a register, or change it
//! slot ID SIZE ALIGNMENT IS-SPILL         add a stack object
//! constant ID ALIGNMENT TEXT              add a constant, or change it
//! table ID COUNT BLOCK…                   set a jump table
//! lists BLOCK TEXT                        set a block's successors and live-ins
//! insn LOCATION MEMORY IS-NOMERGE TEXT    make an instruction; two name live ones to copy from
//! block BLOCK COUNT (INSN IS-BUNDLED)…    fill a block; what no block takes is deleted
//! ```

mod blocks;
mod declarations;
mod insns;

use super::super::session::Script;
use crate::model::Function;
use crate::source::Fault;
use crate::syntax::Node;
use blocks::Blocks;
use insns::Insns;

/// The script, which is empty if the two functions are the same.
pub(super) fn write(
    live: &Function,
    wanted: &Function,
    is_foreign: bool,
) -> Result<Vec<u8>, Fault> {
    let blocks = Blocks::new(live, wanted)?;
    let insns = Insns::new(&blocks)?;
    let mut edits = Script::default();
    declarations::write(&blocks, &mut edits)?;
    blocks.write_lists(&mut edits);
    if edits.0.is_empty() && blocks.are_as_they_were() && insns.are_as_they_were() {
        return Ok(Vec::new());
    }
    let mut script = Script::default();
    if is_foreign {
        let mut faults = Vec::new();
        crate::mir::verify(wanted, &mut faults);
        faults.into_iter().next().map_or(Ok(()), Err)?;
        script.words(["verify", "0"]);
    }
    insns.write_numberings(&mut script);
    blocks.write_order(&mut script);
    script.0.extend(edits.0);
    insns.write(&mut script);
    Ok(script.0)
}

impl Script {
    fn step(&mut self, name: &str, place: Node<'_>) -> &mut Self {
        self.words([name]).words([place.span().start])
    }
}
