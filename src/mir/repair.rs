//! Brings what an edited function derives from its instructions up to date.

use rustc_hash::{FxHashMap, FxHashSet};

use super::document::Keys;
use super::yaml::field;
use crate::analysis::{LiveSet, Liveness};
use crate::edit::{Change, Splices};
use crate::model::{BlockId, Function, RegId, Unit};
use crate::source::Span;
use crate::syntax::{Kind, Node};

pub(crate) fn repair(change: &Change<'_>) -> Splices {
    let mut splices = Splices::default();
    let keys = Keys::of(&change.new.tree);
    if change.touches_registers() {
        let liveness = Liveness::new(change.new);
        kill_flags(change, &liveness, &mut splices);
        if keys.flag("tracksRegLiveness") == Some(true) {
            live_ins(change, &liveness, &mut splices);
        }
    }
    if keys.rows("callSites").next().is_some() {
        call_sites(change, &keys, &mut splices);
        number_blocks_by_position(change.new, &mut splices);
    }
    splices
}

/// Removes `killed` and `dead` from registers that are now read later. LLVM needs neither.
fn kill_flags(change: &Change<'_>, liveness: &Liveness, splices: &mut Splices) {
    let function = change.new;
    for block in function.blocks() {
        liveness.walk_back(function, block, |insn, live| {
            let touched = function
                .operands_of(insn)
                .filter(|operand| change.touches(function.units(operand.register)));
            for operand in touched.filter(|operand| live.touches(function, operand.register)) {
                let is_replaced = !operand.writes()
                    && function
                        .operands_of(insn)
                        .any(|other| other.overwrites() && other.register == operand.register);
                let flags = function
                    .tree
                    .node(operand.node)
                    .children()
                    .filter(|leaf| leaf.kind() == Kind::Flag && !leaf.role().matters());
                flags.filter(|_| !is_replaced).for_each(|flag| {
                    splices.replace(Span::new(flag.span().start, flag.span().end + 1), "")
                });
            }
        });
    }
}

/// The registers in a block's `liveins:`, with their units.
fn listed(function: &Function, block: BlockId) -> Vec<(Node<'_>, Vec<Unit>)> {
    let lists = function
        .roots_of(block)
        .take_while(|line| line.kind() != Kind::Insn)
        .filter(|line| line.kind() == Kind::LiveIns);
    let units = |register: Node<'_>| {
        let units =
            function.target?.llvm.tables.units(&register.child(Kind::HardRegister)?.text()[1..])?;
        Some(units.map(|unit| Unit::from(unit as usize)).collect())
    };
    lists
        .flat_map(|list| list.children_of(Kind::Operand))
        .map(|register| (register, units(register).unwrap_or_default()))
        .collect()
}

/// LLVM lists no reserved register, which shows as being live and yet not listed.
fn reserved(function: &Function) -> FxHashSet<String> {
    let liveness = Liveness::new(function);
    let mut names = FxHashSet::default();
    for block in function.blocks() {
        let listed: Vec<_> =
            listed(function, block).into_iter().flat_map(|(_, units)| units).collect();
        let live = LiveSet::from(liveness.live_in(block));
        let hard = function
            .registers()
            .filter(|&register| !function[register].is_virtual && live.touches(function, register));
        let unlisted = hard
            .filter(|&register| function.units(register).iter().all(|unit| !listed.contains(unit)));
        names.extend(unlisted.map(|register| function.register_name(register)));
    }
    names
}

fn live_ins(change: &Change<'_>, liveness: &Liveness, splices: &mut Splices) {
    let function = change.new;
    let is_touched_hard = |register: RegId| {
        !function[register].is_virtual && change.touches(function.units(register))
    };
    if function.target.is_none() || !function.registers().any(is_touched_hard) {
        return;
    }
    let reserved = reserved(change.old);
    for block in function.blocks() {
        let live = liveness.live_in(block);
        let mut kept = listed(function, block);
        let before = kept.len();
        // The caller and the unwinder set their registers whether or not anything reads them.
        let is_entered = block.index() == 0 || function[block].is_landing_pad;
        kept.retain(|(_, units)| {
            is_entered || !change.touches(units) || units.iter().any(|unit| live.contains(unit))
        });
        let is_covered = |unit: &Unit| kept.iter().any(|(_, units)| units.contains(unit));
        let wanted = LiveSet::from(live).registers(function).into_iter().filter(|&register| {
            is_touched_hard(register) && !function.units(register).iter().all(is_covered)
        });
        let added: Vec<_> = wanted
            .map(|register| function.register_name(register))
            .filter(|name| !reserved.contains(name))
            .collect();
        if kept.len() < before || !added.is_empty() {
            write_live_ins(
                function,
                block,
                kept.iter()
                    .map(|(register, _)| register.string().into_owned())
                    .chain(added)
                    .collect(),
                splices,
            );
        }
    }
}

fn write_live_ins(function: &Function, block: BlockId, names: Vec<String>, splices: &mut Splices) {
    let lines = || function.roots_of(block).take_while(|line| line.kind() != Kind::Insn);
    lines()
        .filter(|line| line.kind() == Kind::LiveIns)
        .for_each(|list| splices.replace(list.lines(), ""));
    let header = function.tree.node(function[block].first);
    let indent = (header.span().start - header.lines().start) as usize + 2;
    if !names.is_empty() {
        splices.insert(
            lines().last().unwrap_or(header).lines().end,
            format!("{:indent$}liveins: {}\n", "", names.join(", ")),
        );
    }
}

/// Makes each call site name the position that its call has now.
fn call_sites(change: &Change<'_>, keys: &Keys<'_>, splices: &mut Splices) {
    let (old, new) = (change.old, change.new);
    let blocks: FxHashMap<_, _> = old.blocks().map(|block| (old[block].number, block)).collect();
    for site in keys.rows("callSites") {
        let Some((block, offset)) = field(site, "bb").zip(field(site, "offset")) else { continue };
        let call = blocks
            .get(&block.number())
            .zip(offset.number())
            .and_then(|(&block, offset)| old[block].insns().nth(offset as usize));
        match call.and_then(|call| change.survivor(call)) {
            Some(call) => {
                let first = new[new[call].block].insns().next().unwrap_or(call);
                splices.replace(block.span(), new[call].block.index().to_string());
                splices.replace(offset.span(), (call.index() - first.index()).to_string());
            }
            None => splices.replace(site.lines(), ""),
        }
    }
}

/// LLVM prints a call site's block by its number, but reads it as a position, so the two must agree.
fn number_blocks_by_position(function: &Function, splices: &mut Splices) {
    let positions: FxHashMap<_, _> =
        function.blocks().map(|block| (function[block].number, block.index())).collect();
    for leaf in function.tree.nodes().filter(|leaf| leaf.kind() == Kind::Block) {
        if let Some(position) = positions.get(&leaf.number()) {
            splices.replace(leaf.span(), position.to_string());
        }
    }
}
