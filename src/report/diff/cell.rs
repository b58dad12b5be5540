//! One side of a row, with its colours.

use anstyle::{AnsiColor, Effects, Style};
use unicode_width::UnicodeWidthStr;

use super::marks::Marked;
use crate::diff::Change;

const SIDE_COLOURS: [AnsiColor; 2] = [AnsiColor::Red, AnsiColor::Green];

/// The sign and the colour of one side of a row.
pub(super) fn look(change: Change, side: usize) -> (char, Style) {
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

pub(super) struct Cell<'t> {
    pub sign: char,
    pub style: Style,
    pub pieces: Vec<(&'t str, Style)>,
}

impl<'t> Cell<'t> {
    pub(super) fn new(change: Change, side: usize, text: &Marked<'t>) -> Self {
        let (sign, style) = look(change, side);
        let styled =
            |&(text, is_marked)| (text, if is_marked { style | Effects::INVERT } else { style });
        Self { sign, style, pieces: text.iter().map(styled).collect() }
    }

    pub(super) fn width(&self) -> usize {
        self.pieces.iter().map(|(text, _)| text.width()).sum()
    }

    /// Breaks the text between words, and within a word only if no line would hold it.
    pub(super) fn wrap(&self, width: usize) -> Vec<Self> {
        const INDENT: &str = "  ";
        let (mut lines, mut line, mut used) = (Vec::new(), Self { pieces: Vec::new(), ..*self }, 0);
        let words = self
            .pieces
            .iter()
            .flat_map(|&(text, style)| text.split_inclusive(' ').map(move |word| (word, style)));
        for (word, style) in words {
            let is_long = word.width() + INDENT.len() > width;
            for part in word.split_inclusive(|_| is_long) {
                if used + part.trim_end().width() > width {
                    let next = Self { sign: ' ', pieces: vec![(INDENT, Style::new())], ..*self };
                    lines.push(std::mem::replace(&mut line, next));
                    used = INDENT.len();
                }
                line.pieces.push((part, style));
                used += part.width();
            }
        }
        lines.push(line);
        lines
    }
}
