//! Mends what LLVM prints but does not read. Every line stays where it was.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::Path;

use memchr::memmem;
use rustc_hash::FxHashSet;

use super::super::launch::label;
use super::limits;
use crate::dump::{Dump, Listing};
use crate::edit::{Edits, Splices};
use crate::mir::document::{Keys, id};
use crate::mir::is_plain_name;
use crate::mir::yaml::{field, unquoted};
use crate::model::{Function, InsnId, Point};
use crate::source::{Error, Fault, Result, Span, lossy};
use crate::syntax::parser::contains;
use crate::syntax::{Kind, Node, Noise, Role};

const NO_LABEL: &[u8] = b"<mcsymbol >";

/// Writes the dump as `llc` needs it. Returns whether any function lists call sites.
pub(super) fn write(dump: &Dump, point: &Point, path: &Path) -> Result<bool> {
    let file =
        File::create(path).map_err(|cause| Error::io("cannot write a scratch file", cause))?;
    let mut out = BufWriter::new(file);
    let text = dump.source().text();
    let head = dump.listings().next().map_or(text.len(), |first| first.range().start);
    out.write_all(&module(&text[..head], &dump.listings().map(Listing::name).collect()))?;
    let mut has_call_sites = false;
    let work = |listing: Listing<'_>| {
        let function = listing.function()?;
        limits::check_form(&function, &label(point)).map_err(|fault| listing.error(fault))?;
        match limits::obstacle(&function) {
            Some((fault, help)) => Err(listing.error(fault).help(help)),
            None => mend(function).map_err(|fault| listing.error(fault)),
        }
    };
    dump.for_each(work, |_, (text, has_sites)| {
        has_call_sites |= has_sites;
        Ok(out.write_all(&text)?)
    })?;
    out.flush()?;
    Ok(has_call_sites)
}

fn mend(mut function: Function) -> Result<(Vec<u8>, bool), Fault> {
    let has_call_sites = Keys::of(&function.tree).rows("callSites").next().is_some();
    if has_call_sites {
        // The repair of any edit numbers the blocks as `callSites` needs them.
        function = function.apply(&Edits::new())?;
    }
    let keys = Keys::of(&function.tree);
    let mut splices = Splices::default();
    merged_variables(&keys, &mut splices);
    zero_vectors(&keys, &mut splices);
    let unnamed = keys
        .rows("stack")
        .filter(|&slot| field(slot, "name").is_none_or(|name| unquoted(name.text()).is_empty()));
    let unnamed: FxHashSet<_> = unnamed.filter_map(id).map(Node::text).collect();
    // Stack colouring crashes on a slot with no variable. Without markers, it is not shared.
    let is_dropped = |&insn: &InsnId| {
        function.opcode(insn).starts_with("LIFETIME_")
            && function
                .syntax(insn)
                .subtree()
                .any(|leaf| leaf.kind() == Kind::Integer && unnamed.contains(leaf.text()))
    };
    function
        .insns()
        .filter(is_dropped)
        .for_each(|insn| splices.replace(function.syntax(insn).span(), ""));
    for (block, offset) in keys
        .rows("callSites")
        .filter_map(|site| field(site, "bb")?.number().zip(field(site, "offset")))
    {
        let before = function
            .blocks()
            .nth(block as usize)
            .into_iter()
            .flat_map(|block| function[block].insns());
        let kept =
            before.take(offset.number().unwrap_or(0) as usize).filter(|insn| !is_dropped(insn));
        splices.replace(offset.span(), kept.count().to_string());
    }
    function
        .insns()
        .for_each(|insn| x87_compare(function.syntax(insn), &function.opcode(insn), &mut splices));
    for name in keys
        .rows("stack")
        .filter_map(|slot| field(slot, "name"))
        .filter(|name| name.text().contains(&b',') && unquoted(name.text()) == name.text())
    {
        splices.replace(name.span(), format!("'{}'", name.string().replace('\'', "''")));
    }
    // Some unwinding directives print a label that has no name.
    for directive in function
        .insns()
        .filter(|&insn| function.opcode(insn) == "CFI_INSTRUCTION")
        .map(|insn| function.syntax(insn))
    {
        if let Some(at) =
            memmem::find(directive.text(), NO_LABEL).map(|at| directive.span().start + at as u32)
        {
            splices.replace(Span::new(at, at + NO_LABEL.len() as u32), "");
        }
    }
    // A name that LLVM should have quoted is only a remark after the number.
    let names = function.tree.nodes().filter(|node| node.role() == Role::Noise(Noise::SourceName));
    names
        .filter(|name| !is_plain_name(name.text()))
        .for_each(|name| splices.replace(name.span(), ""));
    Ok((splices.apply(function.text())?.0, has_call_sites))
}

/// The stackifier leaves out an operand that the reader insists on.
pub(in super::super) fn x87_compare(insn: Node<'_>, opcode: &str, splices: &mut Splices) {
    let is_compare =
        (opcode.starts_with("UCOM_F") || opcode.starts_with("COM_FI")) && !opcode.contains("_Fp");
    if is_compare
        && !contains(insn.text(), b"implicit $st0")
        && !contains(insn.text(), b"implicit killed $st0")
    {
        let last = insn.children().filter(|child| child.role().matters()).last().unwrap_or(insn);
        splices.insert(
            last.span().end,
            if last.kind() == Kind::Head { " implicit $st0" } else { ", implicit $st0" },
        );
    }
}

/// A slot that several variables share prints them all, as in `'!17!21'`.
fn merged_variables(keys: &Keys<'_>, splices: &mut Splices) {
    for slot in keys.rows("stack").chain(keys.rows("fixedStack")) {
        for value in ["debug-info-variable", "debug-info-expression", "debug-info-location"]
            .iter()
            .filter_map(|key| field(slot, key))
        {
            let mut depth = 0;
            let second = value.text().iter().enumerate().skip(2).find(|&(_, &byte)| {
                depth += i32::from(byte == b'(') - i32::from(byte == b')');
                byte == b'!' && depth == 0
            });
            if let Some((at, _)) = second {
                splices
                    .replace(Span::new(value.span().start + at as u32, value.span().end - 1), "");
            }
        }
    }
}

fn zero_vectors(keys: &Keys<'_>, splices: &mut Splices) {
    for value in keys.rows("constants").filter_map(|constant| field(constant, "value")) {
        let text = lossy(unquoted(value.text()));
        let shape = text
            .strip_suffix("> zeroinitializer")
            .and_then(|shape| shape.strip_prefix('<')?.split_once(" x "));
        if let Some((count, element)) =
            shape.and_then(|(count, element)| Some((count.parse::<u16>().ok()?, element)))
        {
            let elements = vec![format!("{element} zeroinitializer"); count.into()].join(", ");
            splices.replace(value.span(), format!("'<{count} x {element}> <{elements}>'"));
        }
    }
}

/// The text above the functions, in which each IR function that has no MIR is only declared.
fn module(text: &[u8], listed: &FxHashSet<&str>) -> Vec<u8> {
    let mut result = Vec::with_capacity(text.len());
    let (mut is_in_module, mut is_dropping) = (false, false);
    for line in text.split_inclusive(|&byte| byte == b'\n') {
        is_in_module |= line.starts_with(b"---");
        let declaration = line
            .strip_prefix(b"  define ")
            .filter(|_| is_in_module)
            .and_then(|header| declaration(&lossy(header), listed));
        if let Some(declaration) = declaration {
            result.extend(format!("  declare {declaration}\n").as_bytes());
            is_dropping = !line.trim_ascii_end().ends_with(b"}");
        } else if is_dropping || !is_in_module {
            result.push(b'\n');
            is_dropping &= line.trim_ascii_end() != b"  }";
        } else {
            result.extend(line);
        }
    }
    result
}

/// What declares a function that is defined by `header`, unless it has MIR or needs none.
fn declaration(header: &str, listed: &FxHashSet<&str>) -> Option<String> {
    let (before, named) = header.split_once('@')?;
    let name = match named.strip_prefix('"') {
        Some(quoted) => quoted.split('"').next()?,
        None => named.split('(').next()?,
    };
    // A name with escapes, or none at all, is spelled differently in the function's own document.
    if listed.contains(name)
        || name.contains('\\')
        || name.parse::<u32>().is_ok()
        || before.contains("available_externally")
    {
        return None;
    }
    let mut depth = 0;
    let end = named.char_indices().skip(name.len()).find(|&(_, c)| {
        depth += i32::from(c == '(') - i32::from(c == ')');
        c == ')' && depth == 0
    })?;
    let is_linkage = |word: &&str| {
        matches!(*word, "internal" | "private" | "weak" | "weak_odr" | "linkonce" | "linkonce_odr")
    };
    let before: Vec<_> = before.split(' ').filter(|word| !is_linkage(word)).collect();
    Some(format!("{}@{}", before.join(" "), &named[..=end.0]))
}
