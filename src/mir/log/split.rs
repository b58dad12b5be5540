//! Finds the listings in a log, the pass that each belongs to, and the target.

use memchr::{memmem, memrchr};
use rustc_hash::FxHashMap;

use super::{END, START};
use crate::model::{Point, Section, Side};
use crate::source::lossy;
use crate::syntax::parser::{after, contains, line, next_line};
use crate::target::Target;

const BANNER: &str = "*** IR Dump ";
const OMITTED: &str = " omitted because no change ***";

/// Whether a line announces a listing, of IR or of machine code.
pub(crate) fn is_banner(line: &[u8]) -> bool {
    let marked = line.strip_prefix(b"# ").or_else(|| line.strip_prefix(b"; "));
    marked.unwrap_or(line).starts_with(BANNER.as_bytes())
}

/// The listings of machine code, each from its banner to its last line. Fails with the offset of
/// one that does not end.
pub(crate) fn sections(text: &[u8]) -> Result<Vec<Section>, usize> {
    let mut log = Log::default();
    let (starts, ends) = (memmem::Finder::new(START), memmem::Finder::new(END));
    let mut done = 0;
    while let Some(start) = at_line_start(&starts, text, done) {
        log.note_omissions(&text[done..start]);
        let name = function_name(line(&text[start + START.len()..]));
        let end = at_line_start(&ends, text, start).ok_or(start)?;
        if at_line_start(&starts, &text[..end], start + 1).is_some() {
            return Err(start);
        }
        let above = memrchr(b'\n', &text[..start.saturating_sub(1)]).map_or(0, |at| at + 1);
        let banner = banner(line(&text[above..start]), name);
        done = text.len() - next_line(&text[end..]).len();
        let range = if banner.is_some() { above..done } else { start..done };
        log.latest.insert(name, log.sections.len());
        log.sections.push(Section::new(lossy(name).into_owned(), range));
        banner.into_iter().for_each(|banner| log.add_point(name, banner));
    }
    log.note_omissions(&text[done..]);
    Ok(log.sections)
}

fn at_line_start(finder: &memmem::Finder<'_>, text: &[u8], from: usize) -> Option<usize> {
    let mut found = finder.find_iter(&text[from..]).map(|at| from + at);
    found.find(|&at| at == 0 || text[at - 1] == b'\n')
}

/// The name in `f: IsSSA, TracksLiveness`. It is not quoted, and may hold a colon itself.
fn function_name(rest: &[u8]) -> &[u8] {
    &rest[..memrchr(b':', rest).unwrap_or(rest.len())]
}

#[derive(Default)]
struct Log<'t> {
    sections: Vec<Section>,
    /// Each function's newest section.
    latest: FxHashMap<&'t [u8], usize>,
    /// How often each function has met each pass.
    runs: FxHashMap<(&'t [u8], Side, &'t [u8]), u32>,
}

impl<'t> Log<'t> {
    fn add_point(&mut self, function: &'t [u8], (side, pass): (Side, &'t [u8])) {
        let Some(&section) = self.latest.get(function) else { return };
        let run = *self.runs.entry((function, side, pass)).and_modify(|run| *run += 1).or_default();
        let (pass, instance) = (lossy(pass).into_owned(), (run > 0).then_some(run));
        self.sections[section].points.push(Point { side, pass, instance });
    }

    /// `-print-changed` names the passes after which the last listing still holds.
    fn note_omissions(&mut self, text: &'t [u8]) {
        for end in memmem::find_iter(text, OMITTED) {
            let said = &text[memrchr(b'\n', &text[..end]).map_or(0, |at| at + 1)..end];
            let function = memmem::rfind(said, b" on ").map_or(&[][..], |at| &said[at + 4..]);
            banner(said, function).into_iter().for_each(|point| self.add_point(function, point));
        }
    }
}

/// Reads `*** IR Dump After Greedy Register Allocator (greedy) on f ***`, or `# After Legalizer`.
fn banner<'t>(line: &'t [u8], function: &[u8]) -> Option<(Side, &'t [u8])> {
    let said = if is_banner(line) { after(line, BANNER.as_bytes()) } else { line.get(2..) }?;
    let (side, title) = match said.strip_prefix(b"After ") {
        Some(title) => (Side::After, title),
        None => (Side::Before, said.strip_prefix(b"Before ")?),
    };
    let length = title.iter().rposition(|byte| !b":* \r".contains(byte))? + 1;
    let title = &title[..length];
    let title = title.strip_suffix(function).and_then(|t| t.strip_suffix(b" on ")).unwrap_or(title);
    // From version 13 on, the name that options take follows in parentheses.
    let short = title.strip_suffix(b")").and_then(|open| Some(&open[memrchr(b'(', open)? + 1..]));
    Some((side, short.filter(|short| !short.contains(&b' ')).unwrap_or(title)))
}

/// The target whose tables know the opcodes in the first listings.
pub(crate) fn target(text: &[u8], sections: &[Section]) -> Option<&'static Target> {
    const SAMPLE: usize = 400;
    let listings = || sections.iter().map(|section| &text[section.range.clone()]);
    let lines = listings().flat_map(|listing| listing.split(|&byte| byte == b'\n'));
    let opcodes: Vec<_> = lines.filter_map(opcode).take(SAMPLE).collect();
    let known = |target: &Target| {
        opcodes.iter().filter(|name| target.llvm.tables.opcode(name).is_some()).count()
    };
    let is_32_bit = || {
        let marks =
            |listing| ["$rsp", "$rip", "gr64", "RET64"].map(|m| contains(listing, m.as_bytes()));
        !listings().take(SAMPLE).flat_map(marks).any(|is_wide| is_wide)
    };
    let family = Target::all().find(|target| known(target) * 20 > opcodes.len() * 19)?;
    let narrow = Target::all().find(|target| {
        target.word == 4 && std::ptr::eq(target.llvm.tables, family.llvm.tables) && is_32_bit()
    });
    narrow.or(Some(family))
}

/// The opcode of an instruction with a result, unless every target has it.
fn opcode(line: &[u8]) -> Option<&[u8]> {
    let mut words = after(line, b" = ")?.split(|&byte| byte == b' ');
    let opcode = words.find(|word| word.first().is_some_and(u8::is_ascii_uppercase))?;
    (!matches!(opcode, b"COPY" | b"PHI" | [b'G', b'_', ..])).then_some(opcode)
}
