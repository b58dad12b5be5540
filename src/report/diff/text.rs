//! A diff for a terminal, in one column or two.

use std::fmt::Write as _;

use anstyle::{AnsiColor, Style};

use super::cell::{Cell, look};
use super::marks::marks;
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

const DIM: Style = Style::new().dimmed();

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
        let texts = row.lines.each_ref().map(|line| Some(printable(&line.as_ref()?.text)));
        let marked = match &texts {
            [Some(old), Some(new)] if self.is_coloured && row.change != Change::Same => {
                marks([old, new]).map(Some)
            }
            _ => texts.each_ref().map(|text| Some(vec![(text.as_deref()?, false)])),
        };
        let mut cells =
            [0, 1].map(|side| Some(Cell::new(row.change, side, marked[side].as_ref()?)));
        let remark = row.remark.as_deref().map(|remark| format!("  ; {}", printable(remark)));
        if let Some((last, remark)) = cells.iter_mut().flatten().last().zip(remark.as_deref()) {
            last.pieces.push((remark, DIM));
        }
        match (self.layout, &cells) {
            (Layout::SideBySide(width), _) => {
                self.beside(&cells, (width.saturating_sub(7) / 2).max(10))
            }
            (Layout::Unified, [Some(_), Some(new)]) if row.change != Change::Changed => {
                self.alone(new)
            }
            (Layout::Unified, _) => cells.iter().flatten().for_each(|cell| self.alone(cell)),
        }
    }

    fn alone(&mut self, cell: &Cell<'_>) {
        self.cell(cell);
        self.out.push('\n');
    }

    fn cell(&mut self, cell: &Cell<'_>) {
        self.put(cell.style, cell.sign.encode_utf8(&mut [0; 4]));
        self.out.push(' ');
        cell.pieces.iter().for_each(|&(text, style)| self.put(style, text));
    }

    fn beside(&mut self, cells: &[Option<Cell<'_>>; 2], width: usize) {
        let [left, right] = cells
            .each_ref()
            .map(|cell| cell.iter().flat_map(|cell| cell.wrap(width)).collect::<Vec<_>>());
        for line in 0..left.len().max(right.len()) {
            let used =
                left.get(line).inspect(|cell| self.cell(cell)).map_or(0, |cell| cell.width() + 2);
            _ = write!(self.out, "{:1$}", "", (width + 3).saturating_sub(used));
            self.put(DIM, "│");
            self.out.push(' ');
            right.get(line).into_iter().for_each(|cell| self.cell(cell));
            self.out.truncate(self.out.trim_end_matches(' ').len());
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
