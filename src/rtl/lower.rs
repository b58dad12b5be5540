//! From a listing's tree to a [`Function`]: its blocks and instructions, and what holds for it all.

use bytes::Bytes;
use memchr::memmem;

use super::chain::{Item, is_x87};
use super::effects::Scanner;
use super::flow::{Ending, Flow};
use super::jump::Jump;
use super::{Code, listing};
use crate::model::{BlockId, Builder, Dialect, Effects, Facts, Form, Function, RegisterSet};
use crate::source::Fault;
use crate::syntax::parser::{decimal, line};
use crate::syntax::{Kind, Node, Tree};
use crate::target::Target;

/// What a listing's own text does not say.
#[derive(Clone, Copy)]
pub(crate) struct Context<'c> {
    pub target: Option<&'static Target>,
    /// Whether it is known to come from before the x87 registers became a stack.
    pub is_before_stack: bool,
    /// Whether the file may have been cut off in this listing.
    pub may_be_cut: bool,
    /// What is known of the function, unless the listing records its own facts.
    pub facts: Option<&'c Facts>,
}

/// Opens the line of a function's recorded [`Facts`].
pub(crate) const FACTS: &str = ";; regraft facts ";

/// Reads a function's section of a dump.
pub(crate) fn read(text: Bytes, name: &str, context: Context<'_>) -> Result<Function, Fault> {
    let start = listing::start(&text).ok_or(Fault::new(0, "the function has no insns"))?;
    let log = text.slice(..start);
    let facts = facts(&log)?.or_else(|| context.facts.cloned()).unwrap_or_default();
    let tree = listing::parse(text, start)?;

    let mut blocks = Blocks {
        scanner: Scanner::new(Builder::new(tree.len()), context.target),
        flow: Flow::new(&tree),
        open: None,
        header: None,
        label: None,
    };
    let mut last = None;
    for root in tree.roots() {
        blocks.root(root)?;
        last = (root.kind() == Kind::Insn).then_some(Item(root)).or(last);
    }
    check_end(&tree, last, context)?;
    let Blocks { scanner: Scanner { mut builder, .. }, flow, .. } = blocks;
    let is_cfglayout = flow.is_cfglayout;
    flow.connect(&mut builder)?;
    let form = facts.form.unwrap_or_else(|| form(&builder, &tree, context));
    set_implicit_uses(&mut builder, &facts, &log, context.target, form);
    let mut function = builder.finish(name, Dialect::Rtl, context.target, form, tree);
    (function.is_cfglayout, function.facts) = (is_cfglayout, facts);
    Ok(function)
}

fn facts(log: &[u8]) -> Result<Option<Facts>, Fault> {
    let Some(at) = memmem::find(&log[..log.len().min(1 << 16)], FACTS.as_bytes()) else {
        return Ok(None);
    };
    serde_json::from_slice(line(&log[at + FACTS.len()..]))
        .map_err(|cause| Fault::new(at as u32, format!("the recorded facts are damaged: {cause}")))
}

/// A last item that names a next one is all that shows a cut at a line's end, or a garbled line.
fn check_end(tree: &Tree, last: Option<Item<'_>>, context: Context<'_>) -> Result<(), Fault> {
    let Some(last) = last else { return Ok(()) };
    let Some(next @ 1..) = last.next_uid() else { return Ok(()) };
    let end = last.span().end;
    let lines = tree.text()[end as usize..].split_inclusive(|&byte| byte == b'\n');
    let skipped: usize = lines
        .take_while(|line| matches!(line.trim_ascii(), [] | [b';', ..]))
        .map(<[u8]>::len)
        .sum();
    if end as usize + skipped < tree.text().len() {
        return Err(Fault::new(end + skipped as u32, format!("expected insn {next}")));
    }
    match context.may_be_cut {
        true => {
            Err(Fault::new(end, format!("the dump is cut short: insn {next} should come next")))
        }
        false => Ok(()),
    }
}

/// Divides the chain into blocks. Their notes do not suffice: passes that run after GCC has freed
/// its CFG add labels and jumps without them.
struct Blocks<'t> {
    scanner: Scanner,
    flow: Flow<'t>,
    /// The block that the next insn would join.
    open: Option<BlockId>,
    /// The comment that opens the next block.
    header: Option<Node<'t>>,
    /// A label that may turn out to be a table's, and so start no block.
    label: Option<Item<'t>>,
}

impl<'t> Blocks<'t> {
    fn root(&mut self, root: Node<'t>) -> Result<(), Fault> {
        let item = Item(root);
        if item.code() == Code::JumpTable {
            self.flow.add_table(self.label.take(), item);
            return Ok(());
        }
        if let Some(label) = self.label.take() {
            let block = self
                .open
                .filter(|&block| self.is_only_labels(block))
                .unwrap_or_else(|| self.start(*label));
            self.extend(block, *label);
            self.flow.add_label(label, block);
        }
        match (root.kind(), item.code()) {
            (Kind::BlockHeader, _) => (self.header, self.open) = (Some(root), None),
            (Kind::Successors, _) => self.annotate(root),
            (_, Code::Label) => self.label = Some(item),
            (_, Code::BlockNote) => {
                let block = self
                    .open
                    .filter(|&block| self.is_only_labels(block))
                    .unwrap_or_else(|| self.start(root));
                let number = item.block_number().and_then(Node::number);
                self.scanner.builder.block_mut(block).number = number;
                self.flow.add_number(number, block, root)?;
                self.extend(block, root);
            }
            (_, Code::Barrier) => {
                self.open = None;
                self.flow
                    .endings
                    .last_mut()
                    .into_iter()
                    .for_each(|ending| ending.has_barrier = true);
            }
            (_, Code::Note | Code::DeletedLabel) => {
                if let Some(block) = self.open.filter(|_| root.child(Kind::Block).is_some()) {
                    self.extend(block, root);
                }
            }
            _ => self.insn(item)?,
        }
        Ok(())
    }

    fn is_only_labels(&self, block: BlockId) -> bool {
        let block = self.scanner.builder.block(block);
        block.number.is_none() && block.insns().len() == 0
    }

    fn start(&mut self, first: Node<'t>) -> BlockId {
        let block =
            self.scanner.builder.start_block(None, self.header.take().unwrap_or(first).id());
        self.flow.endings.push(Ending::default());
        *self.open.insert(block)
    }

    fn extend(&mut self, block: BlockId, root: Node<'t>) {
        self.scanner.builder.block_mut(block).last = root.id();
    }

    fn annotate(&mut self, successors: Node<'t>) {
        if let Some(block) = self.scanner.builder.blocks().next_back() {
            self.flow.endings[block.index()].successors = Some(successors);
            self.extend(block, successors);
        }
    }

    fn insn(&mut self, item: Item<'t>) -> Result<(), Fault> {
        let block = self.open.unwrap_or_else(|| self.start(*item));
        let mut effects = self.scanner.insn(item)?;
        let ending = &mut self.flow.endings[block.index()];
        if !effects.contains(Effects::DEBUG) {
            ending.last = Some((item, effects));
        }
        if effects.contains(Effects::TERMINATOR) {
            ending.jump = Jump::of(item);
            if let Some(jump) = &ending.jump {
                effects.set(Effects::BARRIER, !jump.falls_through);
                effects.set(Effects::INDIRECT, jump.is_computed);
            }
            self.open = None;
        }
        self.scanner.builder.add_insn(block, item.id(), effects);
        self.extend(block, *item);
        Ok(())
    }
}

fn form(builder: &Builder, tree: &Tree, context: Context<'_>) -> Form {
    let names = || {
        builder
            .registers()
            .iter()
            .map(|register| tree.node(register.node).child(Kind::HardRegister))
    };
    let is_virtual = |name: Node<'_>| {
        matches!(name.text(), b"argp" | b"frame" | b"sfp") || name.text().starts_with(b"virtual-")
    };
    if names().any(|name| name.is_none_or(is_virtual)) {
        Form::Virtual
    } else if !context.is_before_stack && names().flatten().any(is_x87) {
        Form::Stack
    } else {
        Form::Allocated
    }
}

/// Takes each set from the recorded facts, else from the log's dataflow summary, else from the ABI.
fn set_implicit_uses(
    builder: &mut Builder,
    facts: &Facts,
    log: &[u8],
    target: Option<&Target>,
    form: Form,
) {
    let gcc = target.map(|target| &target.gcc);
    let known = |recorded: &Option<RegisterSet>, title: &str| -> Option<Vec<u32>> {
        recorded.as_ref().map(|set| set.numbers().collect()).or_else(|| {
            let at = memmem::find_iter(log, title.as_bytes()).last()?;
            Some(line(&log[at..]).split(u8::is_ascii_whitespace).filter_map(decimal).collect())
        })
    };
    let always = known(&facts.always_live, ";;  regular block artificial uses").or_else(|| {
        let frame = if form.is_allocated() { &[][..] } else { gcc?.frame };
        Some(frame.iter().copied().chain([gcc?.stack_pointer]).collect())
    });
    let at_exit = known(&facts.live_at_exit, ";;  exit block uses").or_else(|| {
        let preserved = if form.is_allocated() { gcc?.preserved } else { &[] };
        Some(gcc?.results.iter().chain(preserved).cloned().flatten().collect())
    });
    builder.set_always_live(
        always.into_iter().flatten().chain(gcc.into_iter().flat_map(|gcc| gcc.global).copied()),
    );
    builder.set_live_at_exit(at_exit.unwrap_or_default());
    builder.set_by_unwinder(gcc.into_iter().flat_map(|gcc| gcc.exception.clone()));
}
