//! Chooses the lines that are shown, and gives them their text.

use std::cell::{Cell, OnceCell};

use memchr::memchr_iter;

use super::order::{Entry, Order};
use crate::analysis::{Graph, Loops};
use crate::diff::align::{NEW, OLD, SIDES};
use crate::diff::grade::Grade;
use crate::diff::outline::{Holder, Outline, Printer, Subject, Verbosity};
use crate::diff::{Change, Detail, Hidden, Hunk, Line, Options, Row, Sketch};

pub(super) struct Writer<'w, 'f> {
    pub outlines: [&'w Outline<'f>; 2],
    /// Absent if only one side has the function.
    pub order: Option<&'w Order<'w, 'f>>,
    options: Options,
    loops: [OnceCell<Loops>; 2],
    /// For each side, the last offset that was asked about and its line.
    counted: [Cell<(usize, usize)>; 2],
}

impl<'w, 'f> Writer<'w, 'f> {
    pub(super) fn new(
        outlines: [&'w Outline<'f>; 2],
        order: Option<&'w Order<'w, 'f>>,
        options: Options,
    ) -> Self {
        Self {
            outlines,
            order,
            options,
            loops: Default::default(),
            counted: SIDES.map(|_| Cell::new((0, 1))),
        }
    }

    pub(super) fn hunks(&self, declarations: &[Entry], body: &[Entry]) -> Vec<Hunk> {
        let context = match self.options.detail {
            Detail::Counts => return Vec::new(),
            Detail::Context(lines) => Some(lines),
            Detail::Whole => None,
        };
        let differs = |entry: &Entry| entry.change != Change::Same;
        let declared: Vec<_> = declarations
            .iter()
            .copied()
            .filter(|entry| context.is_none() || differs(entry))
            .collect();
        let mut hunks: Vec<_> =
            (!declared.is_empty()).then(|| self.hunk(&declared)).into_iter().collect();
        // Blocks that come and go together stay in one hunk.
        let goes_on = |last: &Entry, next: &Entry| {
            self.header(*next).is_none() || differs(last) && differs(next) && context.is_some()
        };
        for block in body.chunk_by(goes_on) {
            let Some(context) = context else {
                hunks.push(self.hunk(block));
                continue;
            };
            // The hunk's own title stands for a header that is unchanged.
            let block =
                &block[usize::from(self.header(block[0]).is_some() && !differs(&block[0]))..];
            let changes: Vec<_> = (0..block.len()).filter(|&at| differs(&block[at])).collect();
            for run in changes
                .chunk_by(|last, next| next - last <= context.saturating_mul(2).saturating_add(1))
            {
                let end = run[run.len() - 1].saturating_add(context).min(block.len() - 1);
                hunks.push(self.hunk(&block[run[0].saturating_sub(context)..=end]));
            }
        }
        hunks
    }

    fn header(&self, entry: Entry) -> Option<u32> {
        let (side, line) = entry.line();
        self.block_started(side, line)
    }

    pub(super) fn block_started(&self, side: usize, line: u32) -> Option<u32> {
        match self.outlines[side].line(line).subject {
            Subject::Header(block) => Some(block.index() as u32),
            _ => None,
        }
    }

    fn hunk(&self, entries: &[Entry]) -> Hunk {
        let (side, line) = entries[0].line();
        let block = self.outlines[side].block_of(line);
        Hunk {
            block: block.map(|block| self.block_name(side, block)),
            loop_depth: block.map_or(0, |block| self.loop_depth(side, block)),
            rows: entries.iter().map(|&entry| self.row(entry)).collect(),
        }
    }

    pub(super) fn loop_depth(&self, side: usize, block: u32) -> u32 {
        let loops =
            self.loops[side].get_or_init(|| Loops::new(&Graph::new(self.outlines[side].function)));
        loops.depth((block as usize).into())
    }

    pub(super) fn block_name(&self, side: usize, block: u32) -> String {
        self.print(side, |printer| printer.name("bb.", block))
    }

    /// Calls `print` with a printer that gives the new side the old side's names.
    pub(super) fn print<T>(&self, side: usize, print: impl FnOnce(Printer<'_, 'f>) -> T) -> T {
        let [old, new] = self.outlines;
        let rename = |id: u32, out: &mut Vec<u8>| match self
            .order
            .filter(|_| side == NEW && !self.options.shown.contains(Hidden::NUMBERING))
        {
            None => self.outlines[side].names.get(id).write(out),
            Some(order) => match order.alignment.names.partner(NEW, id) {
                Some(partner) => old.names.get(partner).write(out),
                None => {
                    new.names.get(id).write(out);
                    out.extend(old.names.find(new.names.get(id)).map(|_| b'\''));
                }
            },
        };
        print(Printer { outline: self.outlines[side], rename: &rename })
    }

    pub(super) fn verbosity(&self) -> Verbosity {
        if self.options.is_verbatim || !self.options.shown.is_empty() {
            Verbosity::Full
        } else {
            Verbosity::Brief
        }
    }

    fn text(&self, side: usize, line: u32, verbosity: Verbosity) -> String {
        self.print(side, |printer| printer.line(line, verbosity))
    }

    /// The texts of two lines that differ, with as much of them as it takes to see that.
    pub(super) fn contrast(&self, pair: [u32; 2]) -> [String; 2] {
        let texts = |verbosity| SIDES.map(|side| self.text(side, pair[side], verbosity));
        let ladder = [Verbosity::Brief, Verbosity::Full, Verbosity::Everything]
            .into_iter()
            .filter(|&step| step >= self.verbosity());
        ladder.map(texts).find(|[old, new]| old != new).unwrap_or_else(|| texts(self.verbosity()))
    }

    fn row(&self, entry: Entry) -> Row {
        let (side, line) = entry.line();
        let pair = self.order.and_then(|order| {
            let partner = order.alignment.lines.partner(side, line)?;
            let pair = if side == OLD { [line, partner] } else { [partner, line] };
            Some((pair, order.grades.of(pair[OLD])))
        });
        let mut texts = match pair {
            Some((pair, Grade::Changed)) => self.contrast(pair),
            Some((pair, Grade::Reassigned)) => {
                SIDES.map(|side| self.text(side, pair[side], self.verbosity()))
            }
            _ => {
                let text = self.text(side, line, self.verbosity());
                if entry.lines[1 - side].is_some() {
                    [text.clone(), text]
                } else if side == OLD {
                    [text, String::new()]
                } else {
                    [String::new(), text]
                }
            }
        };
        let lines = SIDES.map(|side| {
            let line = entry.lines[side]?;
            let text = std::mem::take(&mut texts[side]);
            Some(Line {
                text,
                number: self.line_number(side, line),
                block: self.block_started(side, line),
            })
        });
        Row { change: entry.change, lines, remark: self.remark(entry, pair) }
    }

    /// Rows come nearly in the order of the text, so this counts from the last one.
    fn line_number(&self, side: usize, line: u32) -> usize {
        let (text, offset) =
            (self.outlines[side].function.text(), self.outlines[side].offset(line) as usize);
        let (last, number) = self.counted[side].get();
        let between = memchr_iter(b'\n', &text[last.min(offset)..last.max(offset)]).count();
        let number = if offset < last { number - between } else { number + between };
        self.counted[side].set((offset, number));
        number
    }

    pub(super) fn sketch(&self, side: usize) -> Sketch {
        let outline = self.outlines[side];
        let function = outline.function;
        let mut registers = vec![None; function.registers().len()];
        for line in 0..outline.body as u32 {
            for &place in outline
                .places(line)
                .iter()
                .filter(|place| matches!(place.holder, Holder::Register(_)))
            {
                if let Some(register) = outline.operand(line, place).map(|operand| operand.register)
                {
                    let unit =
                        function.units(register).first().map_or(0, |unit| unit.index() as u32);
                    registers[register.index()].get_or_insert_with(|| {
                        (self.print(side, |printer| printer.place(line, place)), unit)
                    });
                }
            }
        }
        let edges = function.edges().map(|edge| function[edge]);
        Sketch {
            edges: edges
                .map(|edge| (edge.from.index() as u32, edge.to.index() as u32, edge.kind))
                .collect(),
            registers: registers.into_iter().flatten().collect(),
        }
    }
}
