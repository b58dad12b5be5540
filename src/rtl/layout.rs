//! Breaks and indents one item's lines as GCC does.

use super::Code;
use super::expr::Parser;
use crate::edit::Splices;
use crate::source::{Fault, Span};
use crate::syntax::parser::{Builder, expected};
use crate::syntax::{Kind, Node, Tree};

/// Parses one item, or one expression.
pub(super) fn parse_one(text: &[u8]) -> Result<Tree, Fault> {
    let mut parser = Parser { tree: Builder::new(text, text) };
    let rest = parser.expr(text, 0).and_then(|rest| match rest.trim_ascii_start() {
        [] => Ok(rest),
        more => Err(expected(more, "one insn, and nothing after it")),
    });
    rest.map_err(|error| error.into_fault(text))?;
    Ok(parser.tree.finish(text.to_vec().into()))
}

/// An item's text, laid out afresh.
pub(super) fn lay_out(text: &[u8]) -> Result<Vec<u8>, Fault> {
    let tree = parse_one(text)?;
    let mut layout = Layout { text, splices: Splices::default() };
    tree.roots().for_each(|root| layout.children(root, 1));
    Ok(layout.splices.apply(text)?.0)
}

struct Layout<'t> {
    text: &'t [u8],
    splices: Splices,
}

impl Layout<'_> {
    /// Lays out the nodes under `parent`, which are `depth` levels in.
    fn children(&mut self, parent: Node<'_>, depth: usize) {
        for (position, child) in parent.children().enumerate() {
            let start = child.span().start;
            match child.kind() {
                Kind::Expr | Kind::Insn if parent.kind() == Kind::Vector => {
                    self.space_before(start, Some(depth), "")
                }
                Kind::Expr | Kind::Insn => self.space_after_close(start, depth, ""),
                Kind::Vector => self.space_after_close(start, depth, " "),
                Kind::List
                    if parent
                        .children_of(Kind::List)
                        .next()
                        .is_some_and(|notes| notes.id() == child.id()) =>
                {
                    self.space_before(start, Some(depth), " ")
                }
                Kind::List => self.space_before(start, Some(depth), ""),
                // Each entry of a list is inside the one before.
                Kind::Entry | Kind::Word if parent.kind() == Kind::List && position > 0 => {
                    self.space_after_close(start, depth + position - 1, "")
                }
                Kind::Edge => self.space_before(start, Some(0), " "),
                _ => {}
            }
            let inner = if parent.kind() == Kind::List { depth + position } else { depth + 1 };
            self.children(child, if Code::of(child) == Code::VarLocation { depth } else { inner });
            if child.kind() == Kind::Vector && !child.is_leaf() {
                self.space_before(child.span().end - 1, Some(depth), "");
            }
        }
    }

    /// GCC starts a new line for whatever follows a closing bracket.
    fn space_after_close(&mut self, offset: u32, depth: usize, then: &str) {
        match self.text[..offset as usize].trim_ascii_end() {
            [.., b')' | b']'] => self.space_before(offset, Some(depth), then),
            _ => self.space_before(offset, None, " "),
        }
    }

    fn space_before(&mut self, offset: u32, depth: Option<usize>, then: &str) {
        let start = self.text[..offset as usize].trim_ascii_end().len() as u32;
        let line = depth.map_or(String::new(), |depth| format!("\n{}", "    ".repeat(depth)));
        self.splices.replace(Span::new(start, offset), line + then);
    }
}

#[cfg(test)]
mod tests {
    use crate::rtl::{chain::chain, listing, split};

    #[test]
    fn insns_on_one_line_are_laid_out_as_gcc_printed_them() {
        let mut count = 0;
        for name in [
            "loops.x86_64.sched2",
            "exceptions.x86_64.asmcons",
            "ipa-ra.x86_64-debug.asmcons",
            "loops.aarch64-details.asmcons",
        ] {
            let text = std::fs::read(format!("{}/fixtures/rtl/{name}", env!("CARGO_MANIFEST_DIR")))
                .unwrap();
            for section in split::sections(&text) {
                let text = text[section.range].to_vec();
                let start = listing::start(&text).unwrap();
                let tree = listing::parse(text.into(), start).unwrap();
                for item in chain(&tree).filter(|item| item.code().is_insn()) {
                    let flat = item.string().lines().map(str::trim).collect::<Vec<_>>().join(" ");
                    assert_eq!(
                        String::from_utf8(super::lay_out(flat.as_bytes()).unwrap()).unwrap(),
                        item.string()
                    );
                    count += 1;
                }
            }
        }
        assert!(count > 500);
    }
}
