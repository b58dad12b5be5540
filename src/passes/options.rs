//! The syntax of a list of passes: `first<key=value;other=value>,second`.

use crate::model::{Point, Side};
use crate::source::{Error, Result};

/// The options given to one pass. It takes those that it knows, and any that remain are an error.
pub(super) struct Options<'a> {
    pub pass: &'a str,
    given: Vec<(&'a str, &'a str)>,
}

impl<'a> Options<'a> {
    /// Each pass in a list, with its options.
    pub(super) fn parse_list(mut list: &'a str) -> Result<Vec<Self>> {
        let mut passes = Vec::new();
        loop {
            let (name, mut rest) = list.split_at(list.find([',', '<']).unwrap_or(list.len()));
            let mut given = Vec::new();
            if let Some(inside) = rest.strip_prefix('<') {
                let (options, after) = inside
                    .split_once('>')
                    .ok_or_else(|| Error::new(format!("the options of `{name}` have no `>`")))?;
                let options = options
                    .split(';')
                    .flat_map(split_at_commas)
                    .map(str::trim)
                    .filter(|option| !option.is_empty());
                given =
                    options.map(|option| option.split_once('=').unwrap_or((option, ""))).collect();
                rest = after;
            }
            passes.push(Self { pass: name.trim(), given });
            match rest.trim_start().strip_prefix(',') {
                Some(next) => list = next,
                None if rest.trim().is_empty() => return Ok(passes),
                None => return Err(Error::new(format!("expected `,` before `{rest}`"))),
            }
        }
    }

    /// Takes an option that has one of a few values.
    pub(super) fn choice<T: Copy>(
        &mut self,
        key: &str,
        choices: &[(&str, T)],
    ) -> Result<Option<T>> {
        let Some(position) = self.given.iter().position(|&(given, _)| given == key) else {
            return Ok(None);
        };
        let (_, value) = self.given.remove(position);
        choices
            .iter()
            .find(|&&(name, _)| name == value)
            .map(|&(_, choice)| Some(choice))
            .ok_or_else(|| {
                let names: Vec<_> = choices.iter().map(|&(name, _)| name).collect();
                Error::new(format!("`{key}` of `{}` cannot be `{value}`", self.pass))
                    .help(format!("it can be {}", names.join(" or ")))
            })
    }

    /// Takes `before=PASS` or `after=PASS`, which every pass has.
    pub(super) fn point(&mut self) -> Result<Option<Point>> {
        let side =
            |key| [Side::Before, Side::After].into_iter().find(|side| side.to_string() == key);
        let found = self
            .given
            .iter()
            .enumerate()
            .find_map(|(position, &(key, _))| Some((position, side(key)?)));
        found.map(|(position, side)| Point::parse(side, self.given.remove(position).1)).transpose()
    }

    pub(super) fn finish(self) -> Result<()> {
        match self.given.first() {
            Some((key, _)) => {
                Err(Error::new(format!("`{}` takes no further option `{key}`", self.pass))
                    .help("`regraft opt --list` names the options"))
            }
            None => Ok(()),
        }
    }
}

/// A comma separates options too, unless it is that of a point such as `greedy,1`.
fn split_at_commas(options: &str) -> impl Iterator<Item = &str> {
    let is_separator =
        |&(at, _): &(usize, &str)| !options[at + 1..].starts_with(|c: char| c.is_ascii_digit());
    let ends =
        options.match_indices(',').filter(is_separator).map(|(at, _)| at).chain([options.len()]);
    ends.scan(0, |start, end| Some(&options[std::mem::replace(start, end + 1)..end]))
}
