//! How often each block runs, after Wu and Larus ("Static Branch Frequency and Program Profile
//! Analysis", 1994).
//!
//! One sweep of each loop, innermost first, finds the chance `p` of coming back to its header, which
//! then runs `1 / (1 - p)` times for each entry. That is exact for reducible loops. Flow that enters
//! an irreducible loop from the side reaches the header too late for its sweep, so the whole
//! function is swept again until that flow settles.

use super::graph::Adjacency;
use super::{Graph, LoopId, Loops};
use crate::model::{BlockId, EdgeId, EdgeKind, Function};

/// How many times a loop that never ends is taken to run.
const MAX_TRIPS: f64 = 4096.0;
/// The odds of staying in a loop, where the dump gives no probability.
const STAY_ODDS: f64 = 7.0;
const MAX_SWEEPS: usize = 256;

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
            late: vec![0.0; function.blocks().len()],
            blocks: vec![0.0; function.blocks().len()],
        };
        let order = graph.reverse_postorder();
        let members =
            order.iter().flat_map(|&block| loops.around(block).map(move |id| (id.index(), block)));
        let members =
            Adjacency::group(loops.iter().count(), members.collect::<Vec<_>>().into_iter());
        loops.iter().for_each(|id| flow.measure(loops, id, members.get(id.index())));
        flow.settle(loops);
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
    /// For the header of an irreducible loop, the arrivals by way of its other entries.
    late: Vec<f64>,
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
                (arriving + self.late[block.index()]) * self.trips[block.index()];
        }
    }

    fn measure(&mut self, loops: &Loops, id: LoopId, members: &[BlockId]) {
        let header = loops[id].header;
        self.sweep(members);
        self.trips[header.index()] = 1.0 / (1.0 - self.arriving(header, true)).max(1.0 / MAX_TRIPS);
        members.iter().for_each(|block| self.blocks[block.index()] = 0.0);
    }

    fn settle(&mut self, loops: &Loops) {
        let has_late_flow = loops.iter().any(|id| loops[id].is_irreducible);
        for _ in 0..MAX_SWEEPS {
            self.sweep(self.graph.reverse_postorder());
            let mut settled = true;
            // The loops around an irreducible one were measured without its late flow too.
            for header in loops.iter().filter(|_| has_late_flow).map(|id| loops[id].header) {
                let (runs, trips) = (self.blocks[header.index()], self.trips[header.index()]);
                let late = (self.arriving(header, true) - runs * (1.0 - 1.0 / trips)).max(0.0);
                settled &= (late - self.late[header.index()]).abs() <= 1e-6 * runs / trips;
                self.late[header.index()] = late;
            }
            if settled {
                break;
            }
        }
    }
}
