//! The checker on what real compilers made.

use regraft::prove::{Verdict, equivalent};
use regraft::{Dump, Pipeline};

use crate::common::{dumps, fixture, functions, parse, text};
use crate::renumber::renumber;

#[track_caller]
fn assert_equivalent(before: &Dump, after: &Dump) {
    assert_eq!(before.listings().len(), after.listings().len());
    for (old, new) in functions(before).zip(functions(after)) {
        let verdict = equivalent(&old, &new);
        assert!(
            verdict == Verdict::Equivalent,
            "`{}` of {}: {verdict}",
            old.name,
            before.source().name()
        );
    }
}

/// Equal texts are not examined at all, so each function is given other numbers.
#[test]
fn every_function_is_itself() {
    let symbols = regex::Regex::new(r#"(\*\.LC|CSWTCH\.|calls\.|@\.str\.)\d+"#).unwrap();
    for dump in dumps().iter().map(|path| Dump::open(path).unwrap()) {
        // Symbols go by their names, so those are put back.
        let original = text(dump.source().text());
        let mut names = symbols.find_iter(&original).map(|name| name.as_str());
        let renumbered = text(renumber(&dump));
        let renumbered =
            symbols.replace_all(&renumbered, |_: &regex::Captures<'_>| names.next().unwrap());
        assert_equivalent(&dump, &parse(dump.source().name(), &*renumbered).unwrap());
    }
}

#[test]
fn llvms_own_passes_are_proven() {
    for [before, after] in [
        ["pressure.x86_64.greedy", "pressure.x86_64.virtregrewriter"],
        ["loops.x86_64.greedy", "loops.x86_64.virtregrewriter"],
    ] {
        let [before, after] =
            [before, after].map(|name| Dump::open(fixture(&format!("mir/{name}.mir"))).unwrap());
        assert_equivalent(&before, &after);
    }
}

#[test]
fn no_pass_is_rejected() {
    for (passes, least) in
        [("split-critical-edges", 100), ("lower-phis", 20), ("resequence-moves", 1)]
    {
        let (pipeline, mut changed) = (passes.parse::<Pipeline>().unwrap(), 0);
        for dump in dumps().iter().map(|path| Dump::open(path).unwrap()).filter(|it| !it.is_log()) {
            for (result, reports) in functions(&dump).map(|function| pipeline.run(&function)) {
                changed += usize::from(result.is_some());
                let report = &reports[0];
                assert!(
                    report.outcome != regraft::passes::Outcome::Rejected,
                    "{report:?} in {}",
                    dump.source().name()
                );
            }
        }
        assert!(changed >= least, "{passes} changed {changed}");
    }
}

#[test]
fn an_insn_that_describes_the_frame_must_go_on_doing_so() {
    let whole = text(std::fs::read(fixture("rtl/pressure.x86_64.final")).unwrap());
    let [before, after] = [whole.clone(), whole.replacen("(insn/f", "(insn", 1)]
        .map(|text| functions(&parse("f.final", text).unwrap()).next().unwrap());
    assert_ne!(equivalent(&before, &after), Verdict::Equivalent);
}

#[test]
fn gccs_allocation_is_never_said_to_differ() {
    let [before, after] = ["asmcons", "reload"]
        .map(|pass| Dump::open(fixture(&format!("rtl/loops.x86_64.{pass}"))).unwrap());
    let verdicts =
        Vec::from_iter(functions(&before).zip(functions(&after)).map(|(a, b)| equivalent(&a, &b)));
    assert!(verdicts.contains(&Verdict::Equivalent));
    assert!(!verdicts.iter().any(|it| matches!(it, Verdict::Differs(_))), "{verdicts:?}");
}
