//! `-f REGEX`.

use std::cell::Cell;

use regex::Regex;
use regraft::dump::demangle;

use crate::{FAILED, output};

#[derive(clap::Args)]
pub struct Filter {
    /// Take only the functions whose symbol or demangled name matches
    #[arg(short, long, value_name = "REGEX")]
    function: Option<Regex>,

    #[arg(skip)]
    has_matched: Cell<bool>,
}

impl Filter {
    pub fn is_given(&self) -> bool {
        self.function.is_some()
    }

    pub fn takes(&self, symbol: &str) -> bool {
        let Some(pattern) = &self.function else { return true };
        let matches = pattern.is_match(symbol)
            || demangle(symbol).is_some_and(|name| pattern.is_match(&name));
        self.has_matched.set(self.has_matched.get() || matches);
        matches
    }

    pub fn has_failed(&self) -> bool {
        self.is_given() && !self.has_matched.get()
    }

    /// The exit status if the pattern has matched nothing, which this reports.
    pub fn nothing_found(&self) -> Option<u8> {
        let pattern = self.function.as_ref().filter(|_| self.has_failed())?;
        output::error(format_args!("no function matches `{pattern}`"));
        Some(FAILED)
    }
}
