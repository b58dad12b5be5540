//! The steps of a script that order items and blocks, and change edges.

use rustc_hash::FxHashMap;

use super::Script;
use super::origins::Origins;
use crate::model::{BlockId, EdgeKind, Effects, Function};
use crate::rtl::Code;
use crate::rtl::chain::{item_of, items};
use crate::source::Fault;

/// GCC's entry block, which no edge leads to, stands for "none".
const NONE: i64 = 0;
const EXIT: i64 = 1;

/// A wanted block's name in the script. It is a live block if it has that block's note.
fn block_id(origins: &Origins<'_>, block: BlockId) -> i64 {
    let note =
        item_of(origins.wanted, block, Code::BlockNote).and_then(|note| origins.of(note.id()));
    let number =
        note.filter(|note| !note.is_new()).and_then(|note| note.origin?.block_number()?.number());
    number.map_or(-1 - block.index() as i64, i64::from)
}

/// A block's edges, by the ids of their destinations.
fn successors(
    function: &Function,
    block: BlockId,
    id: impl Fn(BlockId) -> i64,
) -> Vec<(i64, EdgeKind)> {
    let edges =
        function[block].successors().map(|edge| function[edge]).filter(|edge| !edge.is_guess);
    let returns = function.terminators(block).any(|insn| function[insn].is(Effects::RETURN));
    let exit = function[block]
        .exits
        .then_some((EXIT, if returns { EdgeKind::Branch } else { EdgeKind::Fallthrough }));
    edges.map(|edge| (id(edge.to), edge.kind)).chain(exit).collect()
}

/// The steps for the edges that differ. They are redirected where possible, to keep their counts.
pub(super) fn edges(origins: &Origins<'_>) -> Result<Script, Fault> {
    let (live, wanted) = (origins.live, origins.wanted);
    let number = |block: BlockId| live[block].number.map_or(NONE, i64::from);
    let by_number: FxHashMap<_, _> = live.blocks().map(|block| (number(block), block)).collect();
    let ids: Vec<_> = wanted.blocks().map(|block| block_id(origins, block)).collect();
    if ids.first().copied() != live.blocks().next().map(number) {
        return Err(Fault::new(0, "the function must still start with its first block"));
    }
    let mut script = Script::default();
    for (block, &id) in wanted.blocks().zip(&ids) {
        let mut old: FxHashMap<_, _> =
            by_number.get(&id).into_iter().flat_map(|&own| successors(live, own, number)).collect();
        let ends_itself = wanted.last_insn(block).is_some_and(|last| {
            wanted[last]
                .is(Effects::CALL | Effects::MAY_TRAP | Effects::VOLATILE | Effects::TERMINATOR)
        });
        if !old.is_empty()
            && wanted[block].successors().len() == 0
            && !wanted[block].exits
            && !ends_itself
        {
            let message = "control would run off the end of this block; if a jump was \
                deleted, delete its barrier too";
            return Err(wanted.tree.node(wanted[block].last).fault(message));
        }
        let mut added = Vec::new();
        let mut step = |old: i64, new: i64, kind| {
            _ = script.words(["edge"]).words([
                id,
                old,
                new,
                i64::from(kind == EdgeKind::Fallthrough),
            ])
        };
        for (to, kind) in successors(wanted, block, |to| ids[to.index()]) {
            match old.remove(&to) {
                Some(own) if (own == EdgeKind::Fallthrough) != (kind == EdgeKind::Fallthrough) => {
                    step(to, to, kind)
                }
                Some(_) => {}
                None => added.push((to, kind)),
            }
        }
        for (to, kind) in added {
            if matches!(kind, EdgeKind::Exception | EdgeKind::Abnormal | EdgeKind::Indirect) {
                return Err(wanted
                    .tree
                    .node(wanted[block].last)
                    .fault("GCC takes no new edge for an exception or a computed jump"));
            }
            // A new block on an edge leads to where the edge led.
            let mut beyond = (to < 0)
                .then(|| BlockId::from((-1 - to) as usize))
                .into_iter()
                .flat_map(|new| wanted[new].successors());
            let split = beyond
                .next()
                .map(|edge| ids[wanted[edge].to.index()])
                .filter(|beyond| old.get(beyond) == Some(&kind));
            let replaced = split
                .or_else(|| old.iter().filter(|&(_, &own)| own == kind).map(|(&to, _)| to).min());
            step(
                replaced.filter(|replaced| old.remove(replaced).is_some()).unwrap_or(NONE),
                to,
                kind,
            );
        }
        let mut removed: Vec<_> = old.into_iter().collect();
        removed.sort_unstable_by_key(|&(to, _)| to);
        removed.into_iter().for_each(|(to, kind)| step(to, NONE, kind));
    }
    Ok(script)
}

/// Makes a stand-in for the note of each block that has none, as after a jump added by hand.
pub(super) fn fillers(origins: &Origins<'_>, script: &mut Script) -> FxHashMap<BlockId, i64> {
    let bare = origins
        .wanted
        .blocks()
        .filter(|&block| item_of(origins.wanted, block, Code::BlockNote).is_none());
    let ids = bare
        .zip(1..)
        .map(|(block, count): (_, i64)| (block, -(origins.items.len() as i64) - count));
    ids.inspect(|&(_, id)| _ = script.words(["filler"]).words([0, id])).collect()
}

pub(super) fn arrange(
    origins: &Origins<'_>,
    fillers: &FxHashMap<BlockId, i64>,
    has_cfg: bool,
    edges: Script,
    script: &mut Script,
) {
    let wanted = origins.wanted;
    let mut chain: Vec<_> = origins.items.iter().map(|each| (each.item.id(), 1, each.id)).collect();
    let mut extents = Vec::new();
    for block in wanted.blocks() {
        let mut members: Vec<_> = items(wanted.roots_of(block))
            .take_while(|item| item.code() != Code::Barrier)
            .filter_map(|item| origins.of(item.id()))
            .map(|each| (each.item, each.id))
            .collect();
        let Some(&(first, _)) = members.first() else { continue };
        if let Some(&filler) = fillers.get(&block) {
            let is_labelled = first.code() == Code::Label;
            chain.push((first.id(), if is_labelled { 2 } else { 0 }, filler));
            members.insert(usize::from(is_labelled), (first, filler));
        }
        let note = fillers
            .get(&block)
            .or(members.iter().find(|(item, _)| item.code() == Code::BlockNote).map(|(_, id)| id));
        extents.push([
            block_id(origins, block),
            members[0].1,
            note.copied().unwrap_or(NONE),
            members[members.len() - 1].1,
        ]);
    }
    chain.sort_unstable();
    script.words(["chain"]).words([chain.len()]).words(chain.iter().map(|&(.., id)| id));
    if has_cfg {
        script.words(["blocks"]).words([extents.len()]).words(extents.as_flattened());
        script.0.extend(edges.0);
        for number in origins.deleted().filter_map(|gone| gone.block_number()?.number()) {
            script.words(["remove"]).words([number]);
        }
    }
}
