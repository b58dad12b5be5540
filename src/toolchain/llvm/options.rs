//! The back-end options that MIR does not hold, and that `llc` must be given again.

use super::super::command::CommandLine;
use crate::source::{Error, Result};

/// Arguments of `clang -cc1` that stand alone, and what `llc` calls them.
const FLAGS: [(&str, &str); 10] = [
    ("-ffunction-sections", "-function-sections"),
    ("-fdata-sections", "-data-sections"),
    ("-fno-unique-section-names", "-unique-section-names=false"),
    ("-faddrsig", "-addrsig"),
    ("-femulated-tls", "-emulated-tls"),
    ("-fno-use-init-array", "-use-ctors"),
    ("-fstack-size-section", "-stack-size-section"),
    ("-fsplit-machine-functions", "-split-machine-functions"),
    ("-ffp-contract=fast", "-fp-contract=fast"),
    ("-enable-tlsdesc", "-enable-tlsdesc"),
];

/// Those that have a value, in the next argument or after `=`.
const VALUED: [(&str, &str); 8] = [
    ("-mrelocation-model", "-relocation-model"),
    ("-target-cpu", "-mcpu"),
    ("-target-abi", "-target-abi"),
    ("-mfloat-abi", "-float-abi"),
    ("-mcmodel", "-code-model"),
    ("-mtls-size", "-tls-size"),
    ("-debugger-tuning", "-debugger-tune"),
    ("-fbasic-block-sections", "-basic-block-sections"),
];

pub(super) fn of_clang(cc1: &CommandLine) -> Vec<String> {
    let (mut level, mut features, mut options) = ("-O0", Vec::new(), Vec::new());
    let mut words = cc1.words();
    while let Some(word) = words.next() {
        let (name, value) =
            word.split_once('=').map_or((word, None), |(name, value)| (name, Some(value)));
        match word {
            "-O0" | "-O1" | "-O2" | "-O3" => level = word,
            "-O" | "-Og" => level = "-O1",
            "-Os" | "-Oz" => level = "-O2",
            "-Ofast" => level = "-O3",
            "-target-feature" => features.extend(words.next()),
            "-mllvm" => options.extend(words.next().map(str::to_owned)),
            _ => {}
        }
        options.extend(
            FLAGS.iter().filter(|&&(flag, _)| flag == word).map(|&(_, option)| option.to_owned()),
        );
        if let Some((_, option)) = VALUED.iter().find(|&&(valued, _)| valued == name) {
            options.extend(value.or_else(|| words.next()).map(|value| format!("{option}={value}")));
        }
    }
    options.extend((!features.is_empty()).then(|| format!("-mattr={}", features.join(","))));
    options.insert(0, level.to_owned());
    options
}

pub(super) fn of_llc(llc: &CommandLine) -> Vec<String> {
    let mut options = Vec::new();
    let mut words = llc.words();
    while let Some(word) = words.next() {
        let takes_next = ["mtriple", "march", "mattr"]
            .into_iter()
            .chain(VALUED.map(|(_, option)| name(option)))
            .any(|valued| word.trim_start_matches('-') == valued);
        match word {
            _ if takes_next => options.extend(words.next().map(|value| format!("{word}={value}"))),
            _ if word.len() > 1 && word.starts_with('-') && !name(word).starts_with("start-") => {
                options.push(word.to_owned())
            }
            _ => {}
        }
    }
    options
}

fn name(option: &str) -> &str {
    match option.trim_start_matches('-') {
        level if level.starts_with('O') => "O",
        option => option.split('=').next().unwrap_or(option),
    }
}

pub(super) fn has(command: &CommandLine, option: &str) -> bool {
    command.words().any(|word| word.starts_with('-') && name(word) == name(option))
}

/// The recorded options that the user has not given anew.
pub(super) fn to_replay(llc: &CommandLine, mut recorded: Vec<String>) -> Result<Vec<String>> {
    recorded.retain(|option| !has(llc, option));
    match recorded.iter().find(|option| !is_harmless(option)) {
        Some(option) => Err(Error::new(format!(
            "the dump records the option `{option}`, which may read or write a file"
        ))
        .help("if you trust it, add it to the llc command yourself")),
        None => Ok(recorded),
    }
}

/// A dump may come from anyone, and must not be able to load a plugin or name an output.
fn is_harmless(option: &str) -> bool {
    let names_file = |word| {
        matches!(
            word,
            "o" | "load"
                | "plugin"
                | "file"
                | "filename"
                | "output"
                | "dir"
                | "directory"
                | "path"
                | "list"
        )
    };
    let value = option.split_once('=').map_or("", |(_, value)| value);
    option.starts_with('-')
        && !name(option).split('-').any(names_file)
        && !value.contains('/')
        && (!value.contains('.')
            || name(option) == "mattr"
            || name(option) == "mtriple"
            || value.parse::<f64>().is_ok())
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_dump_cannot_make_llc_touch_files() {
        for option in [
            "-load=x.so",
            "--load-pass-plugin=x",
            "-o=a",
            "@responses",
            "other.mir",
            "-pass-remarks-output=a",
            "-new=../x",
        ] {
            assert!(!super::is_harmless(option), "{option}");
        }
        for option in
            ["-O2", "-mattr=+sse4.2,-avx", "-relocation-model=pic", "-no-x86-call-frame-opt"]
        {
            assert!(super::is_harmless(option), "{option}");
        }
    }
}
