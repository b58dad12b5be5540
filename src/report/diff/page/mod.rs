//! Differences as one HTML file that needs nothing else.
//!
//! The markup is fixed. All that comes from a dump is in it as JSON, and the script puts that on the
//! page as text nodes, so no name can become markup.

use std::io::Write;

use rustc_hash::FxHashMap;
use serde::Serialize;

use super::marks::marks;
use super::summary::{summary, title};
use crate::diff::{Change, FunctionDiff, Hunk, Row, Sketch, Status};
use crate::report::printable;
use crate::source::{Error, Result};

/// The size past which a page is refused, since browsers give up on it.
pub const MOST_PAGE_BYTES: usize = 256 << 20;

const MARKUP: &str = include_str!("page.html");
const STYLE: &str = include_str!("page.css");
const SCRIPTS: [&str; 3] =
    [include_str!("graph.js"), include_str!("table.js"), include_str!("page.js")];

/// Writes each difference as it comes, and the list of them last.
pub struct Page<W> {
    out: W,
    written: usize,
    functions: Vec<Listed>,
    /// The position of each function, by its unit and symbol.
    positions: FxHashMap<(String, String), usize>,
    steps: usize,
}

#[derive(Serialize)]
struct Listed {
    name: String,
    symbol: String,
    unit: String,
    status: Status,
    steps: Vec<ListedStep>,
}

#[derive(Serialize)]
struct ListedStep {
    /// Names the element that holds its [`Step`].
    id: usize,
    pass: Option<String>,
    summary: String,
    lines: usize,
}

#[derive(Serialize)]
struct Step<'a> {
    files: &'a [Option<String>; 2],
    sketches: &'a [Option<Sketch>; 2],
    rows: Vec<StepRow<'a>>,
}

/// The change, the two sides, and any remark.
type StepRow<'a> = (Change, [Option<Side>; 2], Option<Remark<'a>>);
/// The line's number, the block that it starts, and its text in pieces, of which every second one
/// is marked. The new side of an unchanged row has no pieces.
type Side = (usize, Option<u32>, Vec<String>);
type Remark<'a> = std::borrow::Cow<'a, str>;

impl<W: Write> Page<W> {
    /// Starts a page.
    pub fn new(out: W) -> Result<Self> {
        let mut page = Self {
            out,
            written: 0,
            functions: Vec::new(),
            positions: FxHashMap::default(),
            steps: 0,
        };
        page.write(&MARKUP.replace("/* style */", STYLE))?;
        Ok(page)
    }

    /// Adds a function's difference, which must be [whole](crate::diff::Detail::Whole). Those of one
    /// function in one unit become its steps.
    pub fn add(&mut self, unit: &str, diff: &FunctionDiff) -> Result<()> {
        if diff.status == Status::Same {
            return Ok(());
        }
        let rows = diff
            .hunks
            .iter()
            .flat_map(|hunk| hunk.rows.iter().map(move |row| step_row(hunk, row)))
            .collect();
        self.data(
            &format!("step-{}", self.steps),
            &Step { files: &diff.files, sketches: &diff.sketches, rows },
        )?;
        let position =
            *self.positions.entry((unit.to_owned(), diff.name().to_owned())).or_insert_with(|| {
                let (name, symbol, unit) =
                    (title(diff.name()), diff.name().to_owned(), unit.to_owned());
                self.functions.push(Listed {
                    name,
                    symbol,
                    unit,
                    status: diff.status,
                    steps: Vec::new(),
                });
                self.functions.len() - 1
            });
        let lines = diff.counts.columns().iter().map(|(_, count)| count).sum();
        self.functions[position].steps.push(ListedStep {
            id: self.steps,
            pass: diff.pass.clone(),
            summary: summary(diff),
            lines,
        });
        self.steps += 1;
        Ok(())
    }

    /// Ends the page with a title and a line below it, and returns the output.
    pub fn finish(mut self, title: &str, subtitle: &str) -> Result<W> {
        let index = serde_json::json!({
            "title": title,
            "subtitle": subtitle,
            "functions": self.functions,
        });
        self.data("index", &index)?;
        self.write(&format!(
            "<script>\n\"use strict\";\n{}</script>\n</body>\n</html>\n",
            SCRIPTS.join("\n")
        ))?;
        Ok(self.out)
    }

    fn data(&mut self, id: &str, data: &impl Serialize) -> Result<()> {
        // Without a `<`, nothing can end the element or start a comment in it.
        let json = serde_json::to_string(data).unwrap_or_default().replace('<', "\\u003c");
        self.write(&format!("<script type=\"application/json\" id=\"{id}\">{json}</script>\n"))
    }

    fn write(&mut self, text: &str) -> Result<()> {
        self.written += text.len();
        if self.written > MOST_PAGE_BYTES {
            let error = Error::new(format!("the page would be over {} MiB", MOST_PAGE_BYTES >> 20));
            return Err(error.help("choose functions with `-f`, or a pass with `--pass`"));
        }
        Ok(self.out.write_all(text.as_bytes())?)
    }
}

fn step_row<'a>(hunk: &Hunk, row: &'a Row) -> StepRow<'a> {
    let texts = row.lines.each_ref().map(|line| line.as_ref().map(|line| printable(&line.text)));
    let mut pieces = match &texts {
        [Some(old), Some(_)] if row.change == Change::Same => [vec![old.to_string()], Vec::new()],
        [Some(old), Some(new)] => marks([old, new]).map(|pieces| {
            let lead = pieces.first().filter(|(_, is_marked)| *is_marked).map(|_| String::new());
            lead.into_iter().chain(pieces.iter().map(|(text, _)| text.to_string())).collect()
        }),
        _ => texts.each_ref().map(|text| text.iter().map(|text| text.to_string()).collect()),
    };
    let sides = [0, 1].map(|side| {
        row.lines[side]
            .as_ref()
            .map(|line| (line.number, line.block, std::mem::take(&mut pieces[side])))
    });
    let is_header = row.lines.iter().flatten().any(|line| line.block.is_some());
    let depth = (is_header && hunk.loop_depth > 0)
        .then(|| format!("loop depth {}", hunk.loop_depth).into());
    (row.change, sides, row.remark.as_deref().map(printable).or(depth))
}
