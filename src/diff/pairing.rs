//! Pairs the functions of two units.
//!
//! A symbol decides, unless the compiler made it up: which clone is `f.constprop.0` and which is
//! `f.constprop.1` depends on the order in which it came upon them. Those are paired by their code.

use rustc_hash::FxHashMap;

use super::Hidden;
use super::align::sequence::{Keyed, unique};
use super::align::{NEW, OLD, Pairs, SIDES, shared};
use super::hash::mix;
use super::outline::{Module, Outline, View, stem};
use crate::dump::Listing;
use crate::source::Result;

/// In a larger group, only equal code and equal names are paired.
const MOST_COMPARED: usize = 64;
/// How alike two different kinds of clone of one function must be.
const LEAST_LIKENESS: f32 = 0.3;

/// Each function of the new side with its old one, and then the old ones that are left.
pub(super) fn pair<'d>(listings: [&[Listing<'d>]; 2]) -> Result<Vec<[Option<Listing<'d>>; 2]>> {
    let mut pairs = Pairs::new(listings.map(<[_]>::len));
    let name = |side: usize, index: u32| listings[side][index as usize].name();
    for group in
        groups(&pairs, |side, index| stem(name(side, index).as_bytes()).collect::<Vec<_>>())
    {
        let has_one_name = || {
            SIDES.iter().all(|&side| {
                group[side].iter().all(|&index| name(side, index) == name(OLD, group[OLD][0]))
            })
        };
        if group.iter().all(|members| members.len() == 1) || has_one_name() {
            group[OLD].iter().zip(&group[NEW]).for_each(|(&old, &new)| _ = pairs.add([old, new]));
        } else {
            by_code(listings, &group, 0.0, &mut pairs)?;
        }
    }
    for group in groups(&pairs, |side, index| stem(name(side, index).as_bytes()).next()) {
        by_code(listings, &group, LEAST_LIKENESS, &mut pairs)?;
    }
    let listing = |side: usize, index: u32| listings[side][index as usize];
    let new = (0..listings[NEW].len() as u32)
        .map(|new| [pairs.partner(NEW, new).map(|old| listing(OLD, old)), Some(listing(NEW, new))]);
    Ok(new.chain(pairs.free(OLD).map(|old| [Some(listing(OLD, old)), None])).collect())
}

/// The unpaired functions by their keys, where both sides have some.
fn groups<K: Eq + std::hash::Hash>(
    pairs: &Pairs,
    key: impl Fn(usize, u32) -> K,
) -> Vec<[Vec<u32>; 2]> {
    let mut groups = FxHashMap::<K, [Vec<u32>; 2]>::default();
    for side in SIDES {
        pairs
            .free(side)
            .for_each(|index| groups.entry(key(side, index)).or_default()[side].push(index));
    }
    groups.into_values().filter(|group| group.iter().all(|members| !members.is_empty())).collect()
}

fn by_code(
    listings: [&[Listing<'_>]; 2],
    group: &[Vec<u32>; 2],
    least: f32,
    pairs: &mut Pairs,
) -> Result<()> {
    let [old, new] = SIDES.map(|side| {
        group[side]
            .iter()
            .map(|&index| contents(listings[side][index as usize]))
            .collect::<Result<Vec<_>>>()
    });
    let contents = [old?, new?];
    let pair = |[old, new]: [usize; 2]| [group[OLD][old], group[NEW][new]];
    let name = |side: usize, member: usize| listings[side][group[side][member] as usize].name();
    if group.iter().all(|members| members.len() <= MOST_COMPARED) {
        let all =
            (0..group[OLD].len()).flat_map(|old| (0..group[NEW].len()).map(move |new| [old, new]));
        let mut ranked: Vec<_> = all
            .map(|[old, new]| {
                let (ours, theirs) = (&contents[OLD][old], &contents[NEW][new]);
                let likeness =
                    (2 * shared(ours, theirs)) as f32 / (ours.len() + theirs.len()).max(1) as f32;
                (likeness, name(OLD, old) == name(NEW, new), [old, new])
            })
            .collect();
        ranked.sort_by(|a, b| b.0.total_cmp(&a.0).then(b.1.cmp(&a.1)));
        ranked
            .into_iter()
            .filter(|&(likeness, ..)| likeness >= least)
            .for_each(|(.., members)| _ = pairs.add(pair(members)));
        return Ok(());
    }
    let code = |side: usize, member: usize| contents[side][member].iter().copied().fold(0, mix);
    let named =
        |side: usize, member: usize| xxhash_rust::xxh3::xxh3_64(name(side, member).as_bytes());
    for key in [&code as &dyn Fn(usize, usize) -> u64, &named] {
        let [old, new] = SIDES.map(|side| {
            (0..group[side].len())
                .map(|member| Keyed { key: key(side, member), id: 0 })
                .collect::<Vec<_>>()
        });
        unique(&old, &new)
            .into_iter()
            .for_each(|members| _ = pairs.add(pair(members.map(|member| member as usize))));
    }
    Ok(())
}

/// The sorted keys of a function's lines, with their registers and without.
fn contents(listing: Listing<'_>) -> Result<Vec<u64>> {
    let (function, module) = (listing.function()?, Module::default());
    let outline = Outline::new(
        &function,
        &module,
        View::new([&function; 2], Hidden::empty(), Hidden::empty()),
    );
    let mut keys: Vec<_> = outline.lines.iter().flat_map(|line| [line.shape, line.loose]).collect();
    keys.sort_unstable();
    Ok(keys)
}
