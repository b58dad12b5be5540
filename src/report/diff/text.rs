//! A diff for a terminal, in one column or two.

use std::borrow::Cow;
use std::fmt::Write as _;

use anstyle::{AnsiColor, Effects, Style};
use unicode_width::UnicodeWidthStr;

use super::marks::{Marked, marks};
use super::summary::{summary, title};
use crate::diff::{Change, FunctionDiff, Hunk, LiveRange, Row, Status};
use crate::report::printable;

/// How the two sides are set out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Layout {
    /// One below the other.
    Unified,
    /// Beside each other, in this many columns in all. Long lines are wrapped, never cut.
    SideBySide(usize),
}

/// Prints one function after another, and names the files whenever they change.
#[derive(Clone, Debug)]
pub struct DiffText {
    layout: Layout,
    is_coloured: bool,
    files: [Option<String>; 2],
    out: String,
}

const SIDE_COLOURS: [AnsiColor; 2] = [AnsiColor::Red, AnsiColor::Green];
const DIM: Style = Style::new().dimmed();

/// The sign and the colour of one side of a row.
fn look(change: Change, side: usize) -> (char, Style) {
    match change {
        Change::Same => (' ', Style::new()),
        Change::Reassigned => ('~', AnsiColor::Yellow.on_default()),
        Change::MovedAway => ('<', AnsiColor::Magenta.on_default()),
        Change::MovedHere => ('>', AnsiColor::Cyan.on_default()),
        Change::Changed | Change::Added | Change::Removed => {
            (['-', '+'][side], SIDE_COLOURS[side].on_default())
        }
    }
}

impl DiffText {
    /// With `is_coloured`, the text has a terminal's escape codes.
    pub fn new(layout: Layout, is_coloured: bool) -> Self {
        Self { layout, is_coloured, files: [None, None], out: String::new() }
    }

    /// The text for a function, which is empty if it is the same. `names_pass` puts that in its title.
    pub fn function(&mut self, diff: &FunctionDiff, names_pass: bool) -> &str {
        self.out.clear();
        if diff.status == Status::Same && diff.ranges.is_empty() {
            return &self.out;
        }
        let bold = Style::new().bold();
        let is_new_file =
            |side: usize| diff.files[side].is_some() && diff.files[side] != self.files[side];
        if is_new_file(0) || is_new_file(1) {
            self.files.clone_from(&diff.files);
            for (marker, file) in ["---", "+++"].into_iter().zip(&diff.files) {
                self.put(
                    bold,
                    &format!("{marker} {}", printable(file.as_deref().unwrap_or("(none)"))),
                );
                self.out.push('\n');
            }
        }
        let pass = diff
            .pass
            .as_deref()
            .filter(|_| names_pass)
            .map(|pass| format!(", {}", printable(pass)));
        self.put(bold, &format!("=== {}{}", title(diff.name()), pass.unwrap_or_default()));
        _ = writeln!(self.out, ": {}", summary(diff));
        diff.hunks.iter().for_each(|hunk| self.hunk(hunk));
        diff.ranges.iter().for_each(|range| self.range(range));
        if diff.status == Status::Changed && diff.hunks.is_empty() && diff.ranges.is_empty() {
            self.out.push_str("  every value is held as it was\n");
        }
        &self.out
    }

    fn put(&mut self, style: Style, text: &str) {
        match self.is_coloured && !style.is_plain() {
            true => _ = write!(self.out, "{style}{text}{style:#}"),
            false => self.out.push_str(text),
        }
    }

    fn hunk(&mut self, hunk: &Hunk) {
        let mut title = "@@".to_owned();
        for (side, sign) in ['-', '+'].into_iter().enumerate() {
            let first = hunk.rows.iter().find_map(|row| row.lines[side].as_ref());
            first.into_iter().for_each(|line| _ = write!(title, " {sign}{}", line.number));
        }
        _ = write!(title, " @@ {}", hunk.block.as_deref().unwrap_or("outside the blocks"));
        if hunk.loop_depth > 0 {
            _ = write!(title, ", loop depth {}", hunk.loop_depth);
        }
        self.put(AnsiColor::Cyan.on_default(), &title);
        self.out.push('\n');
        hunk.rows.iter().for_each(|row| self.row(row));
    }

    fn row(&mut self, row: &Row) {
        let texts: [Option<Cow<'_, str>>; 2] =
            row.lines.each_ref().map(|line| Some(printable(&line.as_ref()?.text)));
        let pieces = match &texts {
            [Some(old), Some(new)] if self.is_coloured && row.change != Change::Same => {
                marks([old, new]).map(Some)
            }
            _ => texts.each_ref().map(|text| Some(vec![(text.as_deref()?, false)])),
        };
        let remark = row.remark.as_deref().map(|remark| format!("  ; {}", printable(remark)));
        let last = if pieces[1].is_some() { 1 } else { 0 };
        let styled = |side: usize| {
            let (sign, style) = look(row.change, side);
            let remark = remark.as_deref().filter(|_| side == last).map(|remark| (remark, DIM));
            let styled = move |pieces: &Marked<'_>, at: usize| {
                if pieces[at].1 { style | Effects::INVERT } else { style }
            };
            pieces[side].as_ref().map(|pieces| {
                (
                    sign,
                    style,
                    (0..pieces.len())
                        .map(move |at| (pieces[at].0, styled(pieces, at)))
                        .chain(remark),
                )
            })
        };
        let Layout::SideBySide(width) = self.layout else {
            let sides = if row.change == Change::Changed { 0..=1 } else { last..=last };
            for (sign, style, pieces) in sides.filter_map(styled) {
                self.put(style, sign.encode_utf8(&mut [0; 4]));
                self.out.push(' ');
                pieces.for_each(|(text, style)| self.put(style, text));
                self.out.push('\n');
            }
            return;
        };
        let width = (width.saturating_sub(7) / 2).max(10);
        let columns = [0, 1].map(|side| {
            styled(side).map(|(sign, style, pieces)| (sign, style, wrap(pieces, width)))
        });
        for line in 0..columns.iter().flatten().map(|(.., lines)| lines.len()).max().unwrap_or(0) {
            for (side, column) in columns.iter().enumerate() {
                let mut used = 0;
                if let Some((sign, style, lines)) =
                    column.as_ref().filter(|(.., lines)| line < lines.len())
                {
                    self.put(*style, &format!("{} ", if line == 0 { *sign } else { ' ' }));
                    lines[line].pieces.iter().for_each(|&(text, style)| self.put(style, text));
                    used = lines[line].width + 2;
                }
                if side == 0 {
                    _ = write!(self.out, "{:1$}", "", (width + 3).saturating_sub(used));
                    self.put(
                        DIM,
                        if columns[1].as_ref().is_some_and(|(.., lines)| line < lines.len()) {
                            "│ "
                        } else {
                            "│"
                        },
                    );
                }
            }
            self.out.push('\n');
        }
    }

    fn range(&mut self, range: &LiveRange) {
        let [old, new] = range.pieces.each_ref().map(|pieces| {
            pieces.iter().map(|(name, _)| name.as_str()).collect::<Vec<_>>().join(", ")
        });
        self.put(AnsiColor::Cyan.on_default(), &printable(&format!("{old} → {new}")));
        self.put(DIM, &printable(&format!("  ; {}", range.first)));
        self.out.push('\n');
        for (name, blocks) in range.pieces[1].iter().filter(|_| range.pieces[1].len() > 1) {
            _ = writeln!(self.out, "    {} in {}", printable(name), blocks.join(", "));
        }
        for (side, split) in
            (0..2).flat_map(|side| range.splits[side].iter().map(move |split| (side, split)))
        {
            let depth = if split.loop_depth > 0 {
                format!(", loop depth {}", split.loop_depth)
            } else {
                String::new()
            };
            let (sign, style) = look(Change::Changed, side);
            self.put(
                style,
                &printable(&format!(
                    "  {sign} {} in {}{depth}: {}",
                    split.kind, split.block, split.text
                )),
            );
            self.out.push('\n');
        }
    }
}

#[derive(Default)]
struct Wrapped<'t> {
    pieces: Vec<(&'t str, Style)>,
    width: usize,
}

/// Breaks lines between words, and within a word only if no line would hold it.
fn wrap<'t>(pieces: impl Iterator<Item = (&'t str, Style)>, width: usize) -> Vec<Wrapped<'t>> {
    const INDENT: &str = "  ";
    let (mut lines, mut line) = (Vec::new(), Wrapped::default());
    let words =
        pieces.flat_map(|(text, style)| text.split_inclusive(' ').map(move |word| (word, style)));
    for (word, style) in words {
        let is_long = word.width() + INDENT.len() > width;
        for part in word.split_inclusive(|_| is_long) {
            if line.width + part.trim_end().width() > width {
                let next = Wrapped { pieces: vec![(INDENT, Style::new())], width: INDENT.len() };
                lines.push(std::mem::replace(&mut line, next));
            }
            line.pieces.push((part, style));
            line.width += part.width();
        }
    }
    lines.push(line);
    lines
}
