//! How often each block runs, after Wu and Larus ("Static Branch Frequency and Program Profile
//! Analysis", 1994).
//!
//! One sweep of each loop, innermost first, finds the chance `p` of coming back to its header, which
//! then runs `1 / (1 - p)` times for each entry. That fails for a loop that can be entered from the
//! side, and for those around it. The flow back to their headers is left unknown instead: a sweep
//! of the function is linear in those unknowns, which gives a small system of equations.

use super::graph::Adjacency;
use super::{Graph, LoopId, Loops};
use crate::model::{BlockId, EdgeId, EdgeKind, Function};

/// How many times a loop that never ends is taken to run.
const MAX_TRIPS: f64 = 4096.0;
/// The odds of staying in a loop, where the dump gives no probability.
const STAY_ODDS: f64 = 7.0;
/// How many loops the equations may have. Any more are estimated as if they had one entry.
const MAX_UNKNOWNS: usize = 128;
/// How many levels of a nest are estimated, from the inside. Loops around those are taken to run once.
const MAX_LEVELS: usize = 256;

/// The expected number of times that blocks and edges run, for each call of the function.
#[derive(Clone, Debug)]
pub struct Frequencies {
    blocks: Vec<f64>,
    edges: Vec<f64>,
}

impl Frequencies {
    /// Estimates from the dump's branch probabilities, and from the loops where it has none.
    pub fn new(function: &Function, graph: &Graph, loops: &Loops) -> Self {
        let mut flow = Flow {
            function,
            graph,
            chances: function.blocks().flat_map(|block| chances(function, loops, block)).collect(),
            trips: vec![1.0; function.blocks().len()],
            returns: vec![0.0; function.blocks().len()],
            blocks: vec![0.0; function.blocks().len()],
        };
        let order = graph.reverse_postorder();
        let members = order.iter().flat_map(|&block| {
            loops.around(block).take(MAX_LEVELS).map(move |id| (id.index(), block))
        });
        let members =
            Adjacency::group(loops.iter().count(), members.collect::<Vec<_>>().into_iter());
        let mut is_tangled = vec![false; loops.iter().count()];
        let mut unknowns = Vec::new();
        let mut levels = vec![1; loops.iter().count()];
        for id in loops.iter() {
            if let Some(outer) = loops[id].parent {
                levels[outer.index()] = levels[outer.index()].max(levels[id.index()] + 1);
            }
            if (loops[id].is_irreducible || is_tangled[id.index()]) && unknowns.len() < MAX_UNKNOWNS
            {
                unknowns.push(loops[id].header);
                loops[id].parent.into_iter().for_each(|outer| is_tangled[outer.index()] = true);
            } else if levels[id.index()] <= MAX_LEVELS {
                flow.measure(loops, id, members.get(id.index()));
            }
        }
        flow.solve(&unknowns);
        let edges = function.edges().map(|edge| flow.along(edge)).collect();
        Self { blocks: flow.blocks, edges }
    }

    /// How often a block runs. The entry, if no loop holds it, runs once.
    pub fn block(&self, block: BlockId) -> f64 {
        self.blocks[block.index()]
    }

    /// How often an edge is taken.
    pub fn edge(&self, edge: EdgeId) -> f64 {
        self.edges[edge.index()]
    }
}

/// The probabilities of a block's edges. Those that the dump lacks share what the others leave.
fn chances(function: &Function, loops: &Loops, block: BlockId) -> Vec<f64> {
    let edges = function[block].successors().map(|edge| function[edge]);
    let weight = |edge: &crate::model::Edge| match edge.kind {
        _ if edge.probability.is_some() => 0.0,
        EdgeKind::Exception | EdgeKind::Abnormal => 1e-6,
        _ if loops.innermost(block).is_some_and(|id| loops.contains(id, edge.to)) => STAY_ODDS,
        _ => 1.0,
    };
    let known: f64 = edges.clone().filter_map(|edge| edge.probability).map(f64::from).sum();
    let weights =
        edges.clone().map(|edge| weight(&edge)).sum::<f64>() + f64::from(function[block].exits);
    let chance = |edge: crate::model::Edge| match edge.probability {
        // Printed probabilities are rounded, and must not make flow out of nothing in a loop.
        Some(probability) if weights == 0.0 && known > 0.0 => f64::from(probability) / known,
        Some(probability) => f64::from(probability) / known.max(1.0),
        None => (1.0 - known).max(0.0) * weight(&edge) / weights,
    };
    edges.clone().map(chance).collect()
}

struct Flow<'a> {
    function: &'a Function,
    graph: &'a Graph,
    chances: Vec<f64>,
    /// For a header, how often it runs for each arrival from outside.
    trips: Vec<f64>,
    /// For a header whose trips are not measured, the flow that comes back to it.
    returns: Vec<f64>,
    blocks: Vec<f64>,
}

impl Flow<'_> {
    fn along(&self, edge: EdgeId) -> f64 {
        self.blocks[self.function[edge].from.index()] * self.chances[edge.index()]
    }

    /// The flow into a block along the edges that close a loop, or along the others.
    fn arriving(&self, block: BlockId, back: bool) -> f64 {
        let edges = self.function.predecessors(block).iter();
        let edges =
            edges.filter(|&&edge| self.graph.is_ancestor(block, self.function[edge].from) == back);
        edges.fold(0.0, |sum, &edge| sum + self.along(edge))
    }

    /// Sends one unit of flow into the first of `blocks`, and on through the rest.
    fn sweep(&mut self, blocks: &[BlockId]) {
        for (position, &block) in blocks.iter().enumerate() {
            let arriving = if position == 0 { 1.0 } else { self.arriving(block, false) };
            self.blocks[block.index()] =
                (arriving + self.returns[block.index()]) * self.trips[block.index()];
        }
    }

    fn measure(&mut self, loops: &Loops, id: LoopId, members: &[BlockId]) {
        let header = loops[id].header;
        self.sweep(members);
        self.trips[header.index()] = 1.0 / (1.0 - self.arriving(header, true)).max(1.0 / MAX_TRIPS);
        members.iter().for_each(|block| self.blocks[block.index()] = 0.0);
    }

    /// Finds the flow back to each of `headers`, and with it the flow everywhere.
    fn solve(&mut self, headers: &[BlockId]) {
        let mut returning = |given: &dyn Fn(usize) -> f64| -> Vec<f64> {
            headers
                .iter()
                .enumerate()
                .for_each(|(i, header)| self.returns[header.index()] = given(i));
            self.sweep(self.graph.reverse_postorder());
            headers.iter().map(|&header| self.arriving(header, true)).collect()
        };
        // With x the unknowns, x = b + Ax. These are the columns of I - A, and then b.
        let base = returning(&|_| 0.0);
        let mut columns: Vec<Vec<f64>> = (0..headers.len())
            .map(|j| {
                let flows = returning(&|i| f64::from(i == j));
                (0..headers.len()).map(|i| f64::from(i == j) - (flows[i] - base[i])).collect()
            })
            .collect();
        columns.push(base);
        let solution = eliminate(columns);
        if !headers.is_empty() {
            returning(&|i| solution[i]);
        }
    }
}

/// Gauss-Jordan elimination. Probabilities need no pivoting, and only an endless loop has a zero pivot.
fn eliminate(mut columns: Vec<Vec<f64>>) -> Vec<f64> {
    for step in 0..columns.len() - 1 {
        let (done, rest) = columns.split_at_mut(step + 1);
        let pivots = &done[step];
        for column in rest {
            let scaled = column[step] / pivots[step].max(1.0 / MAX_TRIPS);
            column.iter_mut().zip(pivots).for_each(|(value, pivot)| *value -= pivot * scaled);
            column[step] = scaled;
        }
    }
    columns.pop().unwrap_or_default()
}
