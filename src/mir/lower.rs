//! From a document's tree to a [`Function`].

use bytes::Bytes;

use super::document::{Keys, attributes, spill_slots};
use super::effects::Scanner;
use super::flow::{self, Ending};
use super::log;
use super::yaml::{self, field, unquoted};
use crate::model::{Builder, Dialect, Effects, Form, Function};
use crate::source::Fault;
use crate::syntax::{Kind, Node, Tree};
use crate::target::Target;

/// Reads one function's document.
pub(crate) fn read(
    text: Bytes,
    name: &str,
    target: Option<&'static Target>,
) -> Result<Function, Fault> {
    lower(yaml::parse(text)?, name, target)
}

/// Reads one listing of a log.
pub(crate) fn read_logged(
    text: Bytes,
    name: &str,
    target: Option<&'static Target>,
) -> Result<Function, Fault> {
    let mut function = lower(log::parse(text)?, name, target)?;
    function.is_logged = true;
    Ok(function)
}

fn lower(tree: Tree, name: &str, target: Option<&'static Target>) -> Result<Function, Fault> {
    let keys = Keys::of(&tree);
    let mut scanner = Scanner::new(Builder::new(tree.len()), target);
    scanner.spill_slots = spill_slots(&tree, &keys);
    number_blocks(&tree, &mut scanner)?;
    let endings = blocks(&tree, &mut scanner)?;
    flow::connect(&mut scanner, &endings, &keys)?;

    let mut builder = scanner.builder;
    if let Some(target) = target {
        let units = |name: &[u8]| target.llvm.tables.units(name).into_iter().flatten();
        let slots = keys.rows("stack").chain(keys.rows("fixedStack"));
        let saved = slots.filter_map(|slot| {
            unquoted(field(slot, "callee-saved-register")?.text()).strip_prefix(b"$")
        });
        builder.set_live_at_exit(saved.flat_map(units));
        builder
            .set_by_unwinder(target.llvm.exception.iter().flat_map(|name| units(name.as_bytes())));
    }
    let form = form(&builder, &keys, &tree);
    Ok(builder.finish(name, Dialect::Mir, target, form, tree))
}

/// Lets an instruction name a block that comes later.
fn number_blocks<'t>(tree: &'t Tree, scanner: &mut Scanner<'t>) -> Result<(), Fault> {
    let numbers = tree
        .roots()
        .filter(|root| root.kind() == Kind::BlockHeader)
        .filter_map(|header| header.child(Kind::Block));
    for (position, leaf) in numbers.enumerate() {
        let number = leaf.number().ok_or_else(|| leaf.fault("the block's number is too large"))?;
        if scanner.blocks.insert(number, position.into()).is_some() {
            return Err(leaf.fault(format!("there is already a block {number}")));
        }
    }
    Ok(())
}

fn blocks<'t>(tree: &'t Tree, scanner: &mut Scanner<'t>) -> Result<Vec<Ending<'t>>, Fault> {
    let mut endings = Vec::with_capacity(scanner.blocks.len());
    let mut is_bundled = false;
    for root in tree.roots().filter(|root| root.kind() != Kind::Entry) {
        if root.kind() == Kind::BlockHeader {
            let block = scanner
                .builder
                .start_block(root.child(Kind::Block).and_then(Node::number), root.id());
            scanner.builder.block_mut(block).is_landing_pad =
                attributes(root).any(|word| word == b"landing-pad");
            endings.push(Ending::new(root));
        }
        let (Some(block), Some(ending)) =
            (scanner.builder.blocks().next_back(), endings.last_mut())
        else {
            return Err(root.fault("expected a block, such as `bb.0:`"));
        };
        scanner.builder.block_mut(block).last = root.id();
        match root.kind() {
            Kind::Successors => ending.lists.push(root),
            Kind::Bracket => is_bundled = false,
            Kind::Insn => {
                let before = ending.named.len();
                let mut effects = scanner.insn(root, &mut ending.named)?;
                effects.set(Effects::BUNDLED, is_bundled);
                is_bundled |= root.text().ends_with(b"{");
                ending.follow(effects, ending.named.len() > before);
                scanner.builder.add_insn(block, root.id(), effects);
            }
            _ => {}
        }
    }
    Ok(endings)
}

/// LLVM prints `isSSA` from version 20 on. Before that, it too infers the form when it reads.
fn form(builder: &Builder, keys: &Keys<'_>, tree: &Tree) -> Form {
    let registers = builder.registers();
    let logged = keys.is_log().then(|| keys.has_property("IsSSA"));
    let is_ssa = keys.flag("isSSA").or(logged).unwrap_or_else(|| {
        let mut is_defined = vec![false; registers.len()];
        let written = builder
            .operands()
            .iter()
            .filter(|operand| operand.writes() && registers[operand.register.index()].is_virtual);
        written.into_iter().all(|operand| {
            !operand.reads() && !std::mem::replace(&mut is_defined[operand.register.index()], true)
        })
    });
    let has_virtual = registers.iter().any(|register| register.is_virtual);
    let is_stack = |name: Node<'_>| matches!(name.text(), [b'$', b's', b't', b'0'..=b'7']);
    let is_flat = |name: Node<'_>| matches!(name.text(), [b'$', b'f', b'p', b'0'..=b'7']);
    let names = || {
        registers.iter().filter_map(|register| tree.node(register.node).child(Kind::HardRegister))
    };
    match (has_virtual || keys.flag("noVRegs") == Some(false), is_ssa) {
        (true, true) => Form::Ssa,
        (true, false) => Form::Virtual,
        _ if names().any(is_stack) && !names().any(is_flat) => Form::Stack,
        _ => Form::Allocated,
    }
}
