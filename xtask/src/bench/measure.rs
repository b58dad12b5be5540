//! Times two commands against each other, and reads their peak memory.

use std::io::{self, BufRead, BufReader};
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};

/// Rounds go on until there are this many and they have taken this long.
const LEAST_ROUNDS: usize = 3;
const LEAST_TIME: Duration = Duration::from_secs(3);

#[derive(Clone, Copy)]
pub struct Cost {
    pub time: Duration,
    /// The largest resident set of the process or of any child that it waited for.
    pub peak_bytes: u64,
}

/// Runs the commands by turns, so that a change in the machine's load falls on both.
pub fn compare(ours: &mut Command, peer: &mut Command, may_differ: bool) -> Result<(Cost, Cost)> {
    // These fill the page cache, and show a command that fails before much time is spent.
    once(ours, may_differ)?;
    once(peer, may_differ)?;

    let (mut our_costs, mut peer_costs) = (Vec::new(), Vec::new());
    let start = Instant::now();
    while our_costs.len() < LEAST_ROUNDS || start.elapsed() < LEAST_TIME {
        our_costs.push(once(ours, may_differ)?);
        peer_costs.push(once(peer, may_differ)?);
    }
    Ok((summarize(our_costs), summarize(peer_costs)))
}

/// The total time and the highest peak of the first commands of some pairs, and of the second.
pub fn add_up(pairs: &mut [[Command; 2]]) -> Result<[Cost; 2]> {
    // This builds the plugin.
    pairs.iter_mut().take(1).flatten().try_for_each(|command| once(command, false).map(drop))?;
    let mut totals = [Cost { time: Duration::ZERO, peak_bytes: 0 }; 2];
    for pair in pairs {
        for (command, total) in pair.iter_mut().zip(&mut totals) {
            let Cost { time, peak_bytes } = once(command, false)?;
            *total = Cost { time: total.time + time, peak_bytes: total.peak_bytes.max(peak_bytes) };
        }
    }
    Ok(totals)
}

/// The median time and the highest peak.
fn summarize(mut costs: Vec<Cost>) -> Cost {
    costs.sort_by_key(|cost| cost.time);
    Cost {
        time: costs[costs.len() / 2].time,
        peak_bytes: costs.iter().map(|cost| cost.peak_bytes).fold(0, u64::max),
    }
}

/// How many lines a command prints. They are not kept, since a child starts with its parent's peak.
pub fn lines(command: &mut Command) -> Result<usize> {
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
    let lines = child.stdout.take().map_or(0, |out| BufReader::new(out).split(b'\n').count());
    child.wait()?;
    Ok(lines)
}

/// With `may_differ`, an exit status of 1 is no failure.
pub fn once(command: &mut Command, may_differ: bool) -> Result<Cost> {
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    let start = Instant::now();
    let child = command.spawn().with_context(|| format!("cannot run {command:?}"))?;
    let (status, peak_bytes) = wait(child)?;
    let time = start.elapsed();
    ensure!(
        status.success() || may_differ && status.code() == Some(1),
        "{command:?} ended with {status}"
    );
    Ok(Cost { time, peak_bytes })
}

/// `Child::wait`, with the peak memory that it throws away.
fn wait(child: Child) -> io::Result<(ExitStatus, u64)> {
    let mut status = 0;
    // SAFETY: `rusage` is plain integers, for which zero is valid.
    let mut usage: libc::rusage = unsafe { std::mem::zeroed() };
    // SAFETY: both pointers are to live locals. We own `child`, so nothing else has reaped it.
    if unsafe { libc::wait4(child.id().cast_signed(), &mut status, 0, &mut usage) } < 0 {
        return Err(io::Error::last_os_error());
    }
    let kibibytes = usage.ru_maxrss as u64;
    Ok((ExitStatus::from_raw(status), kibibytes * 1024))
}
