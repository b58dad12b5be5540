//! What a dump omits and `regraft dump` records beside it, as JSON in comments.
//!
//! Users keep these files, so fields may be added here but never renamed or given a new meaning.

use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::{Dialect, Form};
use crate::source::Error;

/// How a whole dump was captured.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Capture {
    /// The version of this record and of the functions' [`Facts`].
    pub format: u32,
    /// The compiler's name and version.
    pub compiler: String,
    /// The target's triple.
    pub target: String,
    /// Where in the pipeline the functions were printed.
    pub point: Point,
    /// The options that `llc` needs in order to go on as the compiler would have.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub options: Vec<String>,
}

impl Capture {
    /// The format that this version writes, and the newest that it reads.
    pub const FORMAT: u32 = 1;
}

/// Which side of a pass a [`Point`] is on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Side {
    /// Just before the pass runs.
    Before,
    /// Just after the pass has run.
    After,
}

impl fmt::Display for Side {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Before => "before",
            Self::After => "after",
        })
    }
}

/// A place in a compiler's pipeline.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Point {
    /// Before or after.
    pub side: Side,
    /// The pass, by the name that the compiler's dumps use.
    pub pass: String,
    /// Which run of a repeated pass, as the compiler counts: from 0 in LLVM, from 1 in GCC.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub instance: Option<u32>,
}

impl Point {
    /// The point before a pass's first run, or after its last.
    pub fn new(side: Side, pass: &str) -> Self {
        Self { side, pass: pass.to_owned(), instance: None }
    }

    /// Reads `NAME` or `NAME,N`.
    pub fn parse(side: Side, text: &str) -> Result<Self, Error> {
        let (pass, instance) = match text.split_once(',') {
            Some((pass, number)) => match number.parse() {
                Ok(number) => (pass, Some(number)),
                Err(_) => return Err(Error::new(format!("`{text}` is not NAME or NAME,NUMBER"))),
            },
            None => (text, None),
        };
        Ok(Self { side, pass: pass.to_owned(), instance })
    }

    /// The last point at which a compiler still has virtual registers, and takes edits.
    pub fn before_allocation(dialect: Dialect) -> Self {
        match dialect {
            Dialect::Rtl => Self::new(Side::After, "asmcons"),
            Dialect::Mir => Self::new(Side::After, "machine-scheduler"),
        }
    }

    /// Whether `name` is this pass, or this run of it as `NAME,N`.
    pub fn is_named(&self, name: &str) -> bool {
        Self::parse(self.side, name).is_ok_and(|named| {
            named.pass == self.pass
                && named.instance.is_none_or(|run| run == self.instance.unwrap_or(0))
        })
    }

    /// The pass with its instance, as [`Point::parse`] reads them.
    pub fn name(&self) -> String {
        match self.instance {
            Some(instance) => format!("{},{instance}", self.pass),
            None => self.pass.clone(),
        }
    }
}

impl fmt::Display for Point {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} `{}`", self.side, self.name())
    }
}

/// What GCC knew of one function. Where a fact is missing, assume the worst.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Facts {
    /// A digest of the function as it was captured, by which `inject` knows it again.
    pub hash: Option<String>,
    /// The labels, alias sets and temporaries that GCC numbers across the unit, in the order of the text. The
    /// hash leaves their numbers out.
    pub numbered: Vec<String>,
    /// The function's form.
    pub form: Option<Form>,
    /// The bytes of locals and spill slots so far.
    pub frame_size: Option<u64>,
    /// The number that the next new pseudo would get.
    pub next_register: Option<u32>,
    /// The hard registers that the allocator may use.
    pub allocatable: Option<RegisterSet>,
    /// For the mode of each pseudo, the allocatable registers that can hold it.
    pub classes: BTreeMap<String, RegisterSet>,
    /// The hard registers that a call under the default ABI may change.
    pub clobbered: Option<RegisterSet>,
    /// For each callee that `-fipa-ra` knew, the hard registers that it uses.
    pub callees: BTreeMap<String, RegisterSet>,
    /// The hard registers that are live in every block.
    pub always_live: Option<RegisterSet>,
    /// The hard registers that are live when the function returns.
    pub live_at_exit: Option<RegisterSet>,
    /// The floating-point options that are on, such as `associative-math`.
    pub float: Option<Vec<String>>,
    /// How often the function was entered, if there is a profile.
    pub count: Option<u64>,
    /// The strings, pool constants and switch tables that the function mentions, by symbol. Each character of a
    /// string stands for one byte.
    pub constants: BTreeMap<String, String>,
    /// In cfglayout mode, the UIDs of the labels in each jump table, by the UID of its jump.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub tables: BTreeMap<u32, Vec<u32>>,
}

/// Hard register numbers, written as in `0-5,36`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct RegisterSet(Vec<u16>);

impl RegisterSet {
    /// The numbers.
    pub fn numbers(&self) -> impl Iterator<Item = u32> {
        self.0.iter().map(|&number| u32::from(number))
    }
}

impl FromIterator<u32> for RegisterSet {
    fn from_iter<I: IntoIterator<Item = u32>>(numbers: I) -> Self {
        Self(numbers.into_iter().filter_map(|number| number.try_into().ok()).collect())
    }
}

impl TryFrom<String> for RegisterSet {
    type Error = <u16 as FromStr>::Err;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let mut numbers = Vec::new();
        for run in text.split_terminator(',') {
            let (first, last) = run.split_once('-').unwrap_or((run, run));
            let floor = numbers.last().map_or(0, |&last: &u16| last.saturating_add(1));
            numbers.extend(first.parse::<u16>()?.max(floor)..=last.parse()?);
        }
        Ok(Self(numbers))
    }
}

impl From<RegisterSet> for String {
    fn from(set: RegisterSet) -> Self {
        let runs = set.0.chunk_by(|&a, &b| a.checked_add(1) == Some(b)).map(|run| match run {
            [first, .., last] => format!("{first}-{last}"),
            _ => run[0].to_string(),
        });
        runs.collect::<Vec<_>>().join(",")
    }
}
