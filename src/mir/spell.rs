//! Writes new registers, instructions and blocks in MIR.

use std::fmt::Write as _;

use rustc_hash::FxHashMap;

use super::document::{Keys, attributes, block_leaves, id};
use super::operand::DEFINES;
use super::yaml::{self, Parser, field};
use crate::edit::{Bridge, Identity, Reg, Spell, Splices};
use crate::model::{BlockId, Edge, EdgeKind, Effects, Function, InsnId, OperandId, RegId};
use crate::source::{Fault, Span, lossy};
use crate::syntax::parser::blanks;
use crate::syntax::{Kind, Node};

pub(crate) struct Speller<'f> {
    function: &'f Function,
    keys: Keys<'f>,
    /// Each new register's name, and the register that it is like.
    new_registers: Vec<(String, RegId)>,
    /// For each register, the class and type that its definition shows.
    kinds: Vec<String>,
    last_block: u32,
    /// The indentation of a block's header.
    indent: String,
    is_generic: bool,
}

impl<'f> Speller<'f> {
    pub(crate) fn new(function: &'f Function) -> Self {
        let header =
            function.blocks().next().map(|block| function.tree.node(function[block].first));
        let mut kinds = vec![String::new(); function.registers().len()];
        for operand in function.operands().map(|operand| function[operand]) {
            let kind = &mut kinds[operand.register.index()];
            if kind.is_empty() && operand.writes() {
                *kind = kind_of(function.tree.node(operand.node)).map(Node::string).collect();
            }
        }
        Self {
            function,
            keys: Keys::of(&function.tree),
            new_registers: Vec::new(),
            kinds,
            last_block: function
                .blocks()
                .filter_map(|block| function[block].number)
                .max()
                .unwrap_or(0),
            indent: " ".repeat(
                header.map_or(2, |header| (header.span().start - header.lines().start) as usize),
            ),
            is_generic: function.insns().any(|insn| {
                function
                    .syntax(insn)
                    .child(Kind::Head)
                    .is_some_and(|head| head.text().starts_with(b"G_"))
            }),
        }
    }

    fn name(&self, register: Reg) -> String {
        match register {
            Reg::Old(register) => self.function.register_name(register),
            Reg::New(position) => self.new_registers[position as usize].0.clone(),
        }
    }

    /// What follows a register's name: its class and type where it is defined, else its type.
    fn kind(&self, register: Reg, is_defined: bool) -> &str {
        let like = match register {
            Reg::Old(register) => register,
            Reg::New(position) => self.new_registers[position as usize].1,
        };
        let kind = &self.kinds[like.index()];
        if is_defined { kind } else { &kind[kind.find('(').unwrap_or(kind.len())..] }
    }

    fn number(&self, block: BlockId) -> u32 {
        self.function[block].number.unwrap_or(0)
    }

    fn after_lines(&self, block: BlockId) -> u32 {
        self.function.tree.node(self.function[block].last).lines().end
    }

    fn jump(&self, to: BlockId) -> Result<String, Fault> {
        let target = self.function.target.ok_or_else(|| {
            Fault::new(0, "there is no description of the target, so its jump is not known")
        })?;
        Ok(format!(
            "{}  {} %bb.{}\n",
            self.indent,
            if self.is_generic { "G_BR" } else { target.llvm.jump },
            self.number(to)
        ))
    }

    /// Puts block `number` in the place of each end of an edge, as the other end names it.
    fn retarget(&self, edge: Edge, number: u32, splices: &mut Splices) {
        let function = self.function;
        let mut rename = |node: Node<'_>, block: BlockId| {
            for leaf in block_leaves(node).filter(|leaf| leaf.number() == function[block].number) {
                // A name after the number would be the old block's.
                let name = node.subtree().find(|next| {
                    next.kind() == Kind::String && next.span().start == leaf.span().end
                });
                splices.replace(
                    Span::new(leaf.span().start, name.unwrap_or(leaf).span().end),
                    number.to_string(),
                );
            }
        };
        function
            .roots_of(edge.from)
            .take_while(|line| line.kind() != Kind::Insn)
            .filter(|line| line.kind() == Kind::Successors)
            .for_each(|list| rename(list, edge.to));
        function.terminators(edge.from).for_each(|insn| rename(function.syntax(insn), edge.to));
        let phis = function[edge.to]
            .insns()
            .take_while(|&insn| function[insn].is(Effects::PHI | Effects::DEBUG));
        phis.for_each(|phi| rename(function.syntax(phi), edge.from));
        if edge.kind == EdgeKind::Table {
            let mut successors: Vec<_> = function[edge.from]
                .successors()
                .map(|edge| function[function[edge].to].number)
                .collect();
            successors.sort_unstable();
            let is_own = |&table: &Node<'_>| {
                block_leaves(table).all(|entry| successors.binary_search(&entry.number()).is_ok())
            };
            self.keys.rows("jumpTable").filter(is_own).for_each(|table| rename(table, edge.to));
        }
    }
}

/// The leaves with a register operand's class and type.
fn kind_of(operand: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    operand.children().filter(|leaf| {
        leaf.kind() == Kind::Class
            || leaf.text().starts_with(b"(") && !leaf.text().starts_with(b"(tied-def")
    })
}

impl Spell for Speller<'_> {
    fn declare(&mut self, likes: &[RegId], splices: &mut Splices) -> Result<(), Fault> {
        if likes.is_empty() {
            return Ok(());
        }
        let (function, rows) = (self.function, self.keys.rows("registers").collect::<Vec<_>>());
        let names = function
            .tree
            .nodes()
            .filter(|node| node.kind() == Kind::Register)
            .chain(rows.iter().copied().filter_map(id));
        let first = names.filter_map(Node::number).max().map_or(0, |last| u64::from(last) + 1);
        let by_name: FxHashMap<_, _> =
            rows.iter().filter_map(|&row| Some((id(row)?.text(), (row, id(row)?)))).collect();
        for (&like, number) in likes.iter().zip(first..) {
            let mention = function.tree.node(function[like].node);
            let name = mention
                .child(Kind::Register)
                .ok_or_else(|| mention.fault("a new register must be like a virtual one"))?;
            self.new_registers.push((format!("%{number}"), like));
            if let Some((&(row, id), last)) = by_name
                .get(name.text())
                .zip(rows.last())
                .filter(|((row, _), _)| row.text().starts_with(b"{"))
            {
                let mut changes = Splices::default();
                changes.replace(id.span(), number.to_string());
                splices.insert(
                    last.lines().end,
                    changes.apply_within(function.tree.text(), row.lines())?.0,
                );
                if self.kinds[like.index()].is_empty() {
                    self.kinds[like.index()] = field(row, "class")
                        .map_or(String::new(), |class| format!(":{}", class.string()));
                }
            }
        }
        Ok(())
    }

    fn register(&self, operand: OperandId, register: Reg) -> (Span, Vec<u8>) {
        let node = self.function.tree.node(self.function[operand].node);
        let name = node.children().find(|leaf| leaf.kind() != Kind::Flag).unwrap_or(node);
        let start = name.span().start - u32::from(name.kind() == Kind::Register);
        let part = node.child(Kind::SubRegister);
        let end = kind_of(node).last().or(part).unwrap_or(name).span().end;
        let kind = if kind_of(node).next().is_some() || node.tag() & DEFINES != 0 {
            self.kind(register, node.tag() & DEFINES != 0)
        } else {
            ""
        };
        (
            Span::new(start, end),
            format!("{}{}{kind}", self.name(register), part.map(Node::string).unwrap_or_default())
                .into(),
        )
    }

    fn copy(&self, to: Reg, from: Reg, like: Option<OperandId>) -> Vec<u8> {
        let function = self.function;
        let part =
            like.and_then(|like| function.tree.node(function[like].node).child(Kind::SubRegister));
        let owner =
            like.map(|like| function.owner(like)).filter(|&it| function[it].is(Effects::COPY));
        format!(
            "{}{} = {} {}{}{}",
            self.name(to),
            self.kind(to, true),
            owner.map_or("COPY".into(), |owner| function.opcode(owner)),
            self.name(from),
            part.map(Node::string).unwrap_or_default(),
            self.kind(from, false)
        )
        .into()
    }

    fn undefine(&self, register: Reg) -> Vec<u8> {
        format!("{}{} = IMPLICIT_DEF", self.name(register), self.kind(register, true)).into()
    }

    fn leave_ssa(&self, splices: &mut Splices) {
        self.keys.get("isSSA").into_iter().for_each(|claim| splices.replace(claim.span(), "false"));
    }

    fn insn(
        &mut self,
        text: &[u8],
        identity: Identity,
        _: Option<InsnId>,
    ) -> Result<Vec<u8>, Fault> {
        let tree = yaml::parse_with(text.to_vec().into(), Parser::lone_instruction)?;
        // Debug values name an instruction by this number, so a second one must not have it.
        let mut splices = Splices::default();
        for operand in
            tree.nodes().filter(|node| node.kind() == Kind::Operand && identity == Identity::Fresh)
        {
            if operand.children().next().is_some_and(|word| word.text() == b"debug-instr-number") {
                let has_comma = blanks(operand.text()).starts_with(b",");
                let next_comma =
                    !has_comma && text[operand.span().end as usize..].starts_with(b",");
                splices.replace(
                    Span::new(operand.span().start, operand.span().end + u32::from(next_comma)),
                    "",
                );
            }
        }
        Ok([self.indent.as_bytes(), b"  ", &splices.apply(text)?.0, b"\n"].concat())
    }

    fn block_start(&self, block: BlockId) -> u32 {
        let function = self.function;
        let is_pad_label =
            |insn| function[block].is_landing_pad && function.opcode(insn) == "EH_LABEL";
        let first = function[block]
            .insns()
            .find(|&insn| !function[insn].is(Effects::PHI) && !is_pad_label(insn));
        first.map_or_else(|| self.after_lines(block), |insn| function.syntax(insn).lines().start)
    }

    fn block_end(&self, block: BlockId) -> Result<u32, Fault> {
        let function = self.function;
        let Some(branch) = function.terminators(block).next() else {
            return Ok(self.after_lines(block));
        };
        let head = function[block]
            .insns()
            .rfind(|&insn| insn <= branch && !function[insn].is(Effects::BUNDLED));
        Ok(function.syntax(head.unwrap_or(branch)).lines().start)
    }

    fn can_append_jump(&self, _: BlockId) -> bool {
        true
    }

    fn get_past(&mut self, from: BlockId, to: BlockId, splices: &mut Splices) -> Result<(), Fault> {
        let is_empty = self.function[from].insns().len() == 0;
        let blank = if is_empty { format!("{}\n", self.indent) } else { String::new() };
        splices.insert(self.after_lines(from), blank + &self.jump(to)?);
        Ok(())
    }

    fn bridge(
        &mut self,
        Bridge { edge, insns }: &Bridge,
        is_last: bool,
        splices: &mut Splices,
    ) -> Result<Vec<u8>, Fault> {
        self.last_block = self.last_block.wrapping_add(1);
        self.retarget(*edge, self.last_block, splices);
        let (function, indent) = (self.function, &self.indent);
        let in_call = attributes(function.tree.node(function[edge.to].first))
            .find(|word| word.starts_with(b"call-frame-size"));
        let attributes = in_call.map_or(String::new(), |size| format!(" ({})", lossy(size)));
        let mut text = format!("{indent}bb.{}{attributes}:\n", self.last_block);
        _ = writeln!(text, "{indent}  successors: %bb.{}(0x80000000)", self.number(edge.to));
        for live_ins in function.roots_of(edge.to).filter(|line| line.kind() == Kind::LiveIns) {
            _ = writeln!(text, "{indent}  {}", live_ins.string());
        }
        let (blank, jump) =
            (format!("{indent}\n"), if is_last { String::new() } else { self.jump(edge.to)? });
        let gap = if insns.is_empty() && is_last { "" } else { &blank };
        Ok([text.as_bytes(), gap.as_bytes(), insns, jump.as_bytes(), blank.as_bytes()].concat())
    }
}
