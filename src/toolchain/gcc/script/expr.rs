//! The expressions of a script.
//!
//! Whatever the live function already has is taken by reference, since text lacks declarations,
//! alias information and NaN payloads. Only what an edit made is built from its text:
//!
//! ```text
//! live UID ROOT COUNT STEP…     ROOT 0 is the pattern, and the others are notes and usage
//! int VALUE | nil | variable EXPR EXPR
//! hard HEAD NUMBER NAME | pseudo HEAD NUMBER | fresh HEAD NUMBER
//! mem HEAD ALIGNMENT SPACE EXPR | symbol HEAD BYTES FLAGS | label HEAD ID | real HEAD DIGITS
//! code HEAD NAME OPERAND… end   OPERAND is EXPR, vector COUNT EXPR…, string BYTES or word WORD
//! ```

use std::cell::OnceCell;

use rustc_hash::{FxHashMap, FxHashSet};

use super::origins::Origins;
use super::{Script, same};
use crate::rtl::chain::{Item, chain, unquoted};
use crate::rtl::{Code, Head};
use crate::source::{Fault, lossy};
use crate::syntax::parser::{after, leading_number};
use crate::syntax::{Canonical, Kind, Node, Tree};

/// More elements than any vector has.
const MAX_REPEATS: u32 = 1 << 16;

/// A live expression, and the way to it.
#[derive(Clone)]
struct Reference<'a> {
    node: Node<'a>,
    uid: u32,
    path: Vec<usize>,
}

pub(super) struct Exprs<'a> {
    live: &'a Tree,
    /// The expressions that mean the same wherever they stand.
    constants: OnceCell<FxHashMap<Vec<u8>, Reference<'a>>>,
    pseudos: OnceCell<FxHashSet<&'a [u8]>>,
    labels: FxHashMap<Option<u32>, i64>,
}

fn is_constant(node: Node<'_>) -> bool {
    matches!(Code::of(node), Code::SymbolRef | Code::Number | Code::DebugName | Code::Mixed)
        || Code::of(node) == Code::Reg && node.child(Kind::HardRegister).is_some()
}

impl<'a> Exprs<'a> {
    pub(super) fn new(origins: &Origins<'a>) -> Self {
        let labels = origins
            .items
            .iter()
            .filter(|each| each.item.code() == Code::Label)
            .map(|each| (each.item.uid(), each.id))
            .collect();
        Self {
            live: &origins.live.tree,
            constants: OnceCell::new(),
            pseudos: OnceCell::new(),
            labels,
        }
    }

    fn constant(&self, expr: Node<'_>) -> Option<&Reference<'a>> {
        let index = || {
            let mut constants = FxHashMap::default();
            for item in chain(self.live).filter(|item| item.code().is_insn()) {
                visit(item, &mut |node, path| {
                    if is_constant(node) {
                        let entry = constants.entry(Canonical::as_written(node));
                        entry.or_insert_with(|| reference(item, node, path));
                    }
                });
            }
            constants
        };
        is_constant(expr)
            .then(|| self.constants.get_or_init(index).get(&Canonical::as_written(expr)))?
    }

    fn has_pseudo(&self, number: &[u8]) -> bool {
        let numbers =
            || self.live.nodes().filter(|node| node.kind() == Kind::Register).map(Node::text);
        self.pseudos.get_or_init(|| numbers().collect()).contains(number)
    }

    /// Writes an expression of an insn that came from `origin`.
    pub(super) fn write(
        &self,
        expr: Node<'_>,
        origin: Option<Item<'a>>,
        script: &mut Script,
    ) -> Result<(), Fault> {
        let mut own = Vec::new();
        origin.into_iter().for_each(|origin| {
            visit(origin, &mut |node, path| own.push(reference(origin, node, path)))
        });
        Writer { exprs: self, own: &own, script }
            .expr(expr, own.first().map(|pattern| pattern.node))
    }

    /// Writes notes, or a call's usage.
    pub(super) fn write_list(
        &self,
        entries: &[Node<'_>],
        origin: Option<Item<'a>>,
        script: &mut Script,
    ) -> Result<(), Fault> {
        script.words([entries.len()]);
        for &entry in entries {
            let own = origin.and_then(|origin| {
                Some((
                    origin.uid()?,
                    origin.list(0).chain(origin.list(1)).position(|own| same(entry, own))?,
                ))
            });
            match (own, entry.children().nth(1)) {
                (Some((uid, position)), _) => {
                    _ = script.words(["entry"]).words([uid as usize, position])
                }
                (None, Some(value)) if value.kind() == Kind::Integer => {
                    _ = script.words(["number"]).mode(Head::of(entry)).words([value.string()])
                }
                (None, Some(value)) if value.kind() == Kind::Expr => {
                    self.write(value, origin, script.words(["value"]).mode(Head::of(entry)))?
                }
                _ => return Err(entry.fault("GCC takes no new note that names an insn")),
            }
        }
        Ok(())
    }
}

fn reference<'a>(item: Item<'a>, node: Node<'a>, path: &[usize]) -> Reference<'a> {
    Reference { node, uid: item.uid().unwrap_or(0), path: path.to_vec() }
}

/// Calls `each` with every expression of an insn, and its path.
fn visit<'a>(item: Item<'a>, each: &mut dyn FnMut(Node<'a>, &[usize])) {
    fn descend<'a>(
        node: Node<'a>,
        path: &mut Vec<usize>,
        each: &mut dyn FnMut(Node<'a>, &[usize]),
    ) {
        each(node, path);
        for (step, operand) in operands(node)
            .into_iter()
            .enumerate()
            .filter(|(_, operand)| operand.kind() == Kind::Expr)
        {
            path.push(step);
            descend(operand, path, each);
            path.pop();
        }
    }
    let entries = item.list(0).chain(item.list(1)).map(|entry| entry.child(Kind::Expr));
    for (root, expr) in [item.pattern()].into_iter().chain(entries).enumerate() {
        expr.into_iter().for_each(|expr| descend(expr, &mut vec![root], each));
    }
}

/// An expression's operands as GCC counts them. A scalable vector is printed in another shape.
fn operands(expr: Node<'_>) -> Vec<Node<'_>> {
    let children = expr
        .children()
        .filter(|_| !Head::of(expr).mode().starts_with(b"VNx") || Code::of(expr) != Code::Mixed);
    children
        .flat_map(|child| if child.kind() == Kind::Vector { elements(child) } else { vec![child] })
        .filter(|child| matches!(child.kind(), Kind::Expr | Kind::Insn))
        .collect()
}

/// A vector's elements, with `repeated x3` spelled out.
fn elements(vector: Node<'_>) -> Vec<Node<'_>> {
    let mut all: Vec<Node<'_>> = Vec::new();
    for child in vector.children().filter(|child| child.text() != b"repeated") {
        match (child.text().strip_prefix(b"x").and_then(leading_number), all.last().copied()) {
            (Some(times @ 1..MAX_REPEATS), Some(last)) => {
                all.extend(std::iter::repeat_n(last, times as usize - 1))
            }
            _ => all.push(child),
        }
    }
    all
}

struct Writer<'w, 'a> {
    exprs: &'w Exprs<'a>,
    /// The expressions of the insn's origin.
    own: &'w [Reference<'a>],
    script: &'w mut Script,
}

impl<'a> Writer<'_, 'a> {
    /// `counterpart` is what stood in this place in the origin.
    fn expr(&mut self, expr: Node<'_>, counterpart: Option<Node<'a>>) -> Result<(), Fault> {
        let in_place = counterpart
            .filter(|&own| same(expr, own))
            .and_then(|own| self.own.iter().find(|each| each.node.id() == own.id()));
        let elsewhere = || {
            self.own.iter().find(|each| same(expr, each.node)).or_else(|| self.exprs.constant(expr))
        };
        match in_place.or_else(elsewhere).filter(|_| expr.kind() == Kind::Expr) {
            Some(found) => {
                self.script
                    .words(["live"])
                    .words([found.uid as usize, found.path[0], found.path.len() - 1])
                    .words(&found.path[1..]);
                Ok(())
            }
            None => self.build(expr, counterpart.filter(|&own| Code::of(own) == Code::of(expr))),
        }
    }

    fn build(&mut self, expr: Node<'_>, counterpart: Option<Node<'a>>) -> Result<(), Fault> {
        let (head, leaf) = (Head::of(expr), |kind| expr.child(kind).map_or(&[][..], Node::text));
        let inner = |node: Node<'a>| node.child(Kind::Expr);
        match Code::of(expr) {
            Code::Nil => self.script.words(["nil"]),
            Code::ConstInt => self.script.words(["int"]).words([integer(expr)?]),
            Code::Reg if expr.child(Kind::HardRegister).is_some() => self
                .script
                .words(["hard"])
                .head(head)
                .words([Kind::Register, Kind::HardRegister].map(|kind| lossy(leaf(kind)))),
            Code::Reg => self
                .script
                .words([if self.exprs.has_pseudo(leaf(Kind::Register)) {
                    "pseudo"
                } else {
                    "fresh"
                }])
                .head(head)
                .words([lossy(leaf(Kind::Register))]),
            Code::SymbolRef => {
                let flags = after(leaf(Kind::Flag), b"0x")
                    .and_then(|hex| nom::number::complete::hex_u32::<_, ()>(hex).ok());
                self.script
                    .words(["symbol"])
                    .head(head)
                    .bytes(unquoted(leaf(Kind::String)))
                    .words([flags.map_or(0, |(_, flags)| flags)])
            }
            Code::LabelRef => {
                let uid = expr.child(Kind::Label).and_then(Node::number);
                self.script.words(["label"]).head(head).words([self
                    .exprs
                    .labels
                    .get(&uid)
                    .copied()
                    .unwrap_or(uid.unwrap_or(0).into())])
            }
            Code::Number if head.name() == b"const_double" => {
                self.script.words(["real"]).head(head).words([real(expr, counterpart)?])
            }
            Code::Mem => {
                let layout = expr
                    .child(Kind::Memory)
                    .and_then(|memory| memory.child(Kind::Word))
                    .map_or(&[][..], Node::text);
                let number = |mark: &[u8]| {
                    layout
                        .split(|&byte| byte == b' ')
                        .find_map(|word| leading_number(word.strip_prefix(mark)?))
                        .unwrap_or(0)
                };
                self.script.words(["mem"]).head(head).words([number(b"A"), number(b"AS")]);
                return expr
                    .child(Kind::Expr)
                    .map_or(Ok(()), |address| self.expr(address, counterpart.and_then(inner)));
            }
            Code::VarLocation => {
                let own = counterpart
                    .filter(|own| own.child(Kind::Word).map(Node::text) == Some(leaf(Kind::Word)));
                let own =
                    own.ok_or_else(|| expr.fault("the variable is not the one that the insn had"))?;
                self.script.words(["variable"]);
                self.expr(own, Some(own))?;
                return expr.child(Kind::Expr).map_or(Ok(()), |value| self.expr(value, inner(own)));
            }
            Code::Number | Code::DebugName | Code::Sequence => {
                return Err(expr
                    .fault("GCC cannot be given this, unless the function already has the same"));
            }
            _ => return self.operation(expr, counterpart),
        };
        Ok(())
    }

    fn operation(&mut self, expr: Node<'_>, counterpart: Option<Node<'a>>) -> Result<(), Fault> {
        self.script.words(["code"]).head(Head::of(expr)).words([lossy(Head::of(expr).name())]);
        let mut own = counterpart.map(operands).unwrap_or_default().into_iter();
        for child in expr.children().skip(1).filter(|child| child.role().matters()) {
            match child.kind() {
                Kind::Expr | Kind::Insn => self.expr(child, own.next())?,
                Kind::Vector => {
                    let elements = elements(child);
                    self.script.words(["vector"]).words([elements.len()]);
                    elements.into_iter().try_for_each(|element| self.expr(element, own.next()))?;
                }
                Kind::String => _ = self.script.words(["string"]).bytes(unquoted(child.text())),
                _ if child.text().contains(&b' ') => {
                    return Err(child
                        .fault("GCC cannot be given this, unless the insn already has the same"));
                }
                _ => _ = self.script.words(["word"]).words([child.string()]),
            }
        }
        self.script.words(["end"]);
        Ok(())
    }
}

fn integer(constant: Node<'_>) -> Result<i64, Fault> {
    let value = constant.child(Kind::Integer).and_then(|digits| digits.string().parse().ok());
    value.ok_or_else(|| constant.fault("a `const_int` is a signed number of 64 bits"))
}

/// GCC prints a number in decimal and in hexadecimal. The one that was edited counts.
fn real(constant: Node<'_>, counterpart: Option<Node<'_>>) -> Result<String, Fault> {
    let spellings = |node: Node<'_>| -> Vec<String> {
        node.child(Kind::Word)
            .iter()
            .flat_map(|word| {
                word.string()
                    .split([' ', '[', ']'])
                    .filter(|part| !part.is_empty())
                    .map(str::to_owned)
                    .collect::<Vec<_>>()
            })
            .collect()
    };
    let (new, old) = (spellings(constant), counterpart.map(spellings).unwrap_or_default());
    let edited = new.iter().find(|spelling| !old.contains(spelling)).or(new.first());
    let is_number = |text: &&String| {
        text.parse::<f64>().is_ok_and(f64::is_finite)
            || text.trim_start_matches('-').starts_with("0x")
            || ["+Inf", "-Inf"].contains(&text.as_str())
    };
    let digits = edited
        .filter(is_number)
        .ok_or_else(|| constant.fault("expected a decimal or hexadecimal number"))?;
    Ok(digits.replace("+Inf", "Inf"))
}
