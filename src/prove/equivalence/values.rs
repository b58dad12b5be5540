//! Which term a cell holds, anywhere in the graph of stretches.
//!
//! This is the SSA form of Cytron et al., built on demand. A read that its own stretch does not
//! answer waits until it is asked about. Only then are the cell's joins placed, and the nearest
//! dominating write or join is found by a binary search. So the cost does not grow with how far a
//! value is carried.

use rustc_hash::FxHashMap;

use crate::analysis::{Dominators, Graph};
use crate::model::meaning::{Cell, Slice, Term, TermId, Terms};
use crate::model::{BlockId, InsnId};

/// A node of the graph. It has a block's type, so that the analyses of graphs apply.
pub(super) type Stretch = BlockId;

/// A cell of one side.
type Variable = u32;

fn variable(side: usize, cell: Cell) -> Variable {
    2 * cell.0 + side as u32
}

/// Where a term was made.
#[derive(Clone, Copy)]
pub(super) struct Origin {
    pub stretch: Stretch,
    pub insn: Option<InsnId>,
    pub side: u8,
    pub link: Link,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Link {
    /// The term stands for itself.
    Own,
    Same(TermId),
    /// It reads what its cell held when the stretch began, which has not been looked up.
    Waiting,
    /// It is what its cell holds at the start of a stretch where several values meet.
    Join,
    /// It is what its cell held when the function was entered.
    Initial,
}

pub(super) struct Values {
    pub terms: Terms,
    origins: Vec<Origin>,
    stretch: Stretch,
    /// For each variable, the position in `writes` of its latest.
    latest: Vec<Option<u32>>,
    /// Each stretch's last write of each variable.
    writes: Vec<Write>,
    flow: Option<Flow>,
    initial: FxHashMap<Cell, TermId>,
}

#[derive(Clone, Copy)]
struct Write {
    stretch: Stretch,
    value: TermId,
    /// The variable's write in the stretch that had one before.
    previous: Option<u32>,
}

struct Flow {
    graph: Graph,
    dominators: Dominators,
    frontiers: Vec<Vec<Stretch>>,
    /// For each variable that has been asked about, what it holds at the ends of stretches. Each
    /// entry is good from a position in the dominator tree's preorder until the next entry.
    reaching: FxHashMap<Variable, Vec<(u32, Option<TermId>)>>,
    joins: FxHashMap<(Variable, Stretch), TermId>,
}

impl Values {
    pub(super) fn new(cells: [usize; 2], insns: usize) -> Self {
        let mut values = Self {
            terms: Terms::with_capacity(5 * insns),
            origins: Vec::with_capacity(5 * insns),
            stretch: 0.into(),
            latest: vec![None; 2 * cells[0].max(cells[1])],
            writes: Vec::with_capacity(insns),
            flow: None,
            initial: FxHashMap::default(),
        };
        values.bind(0, None);
        values
    }

    pub(super) fn enter(&mut self, stretch: Stretch) {
        self.stretch = stretch;
    }

    /// The variable's write in the stretch at hand.
    fn local(&mut self, variable: Variable) -> Option<&mut Write> {
        let write = &mut self.writes[self.latest[variable as usize]? as usize];
        (write.stretch == self.stretch).then_some(write)
    }

    /// Takes in the terms that have been added since the last time, for one instruction.
    pub(super) fn bind(&mut self, side: usize, insn: Option<InsnId>) {
        for index in self.origins.len()..self.terms.all().len() {
            let link = match self.terms.all()[index] {
                Term::Read(cell, _) => self
                    .local(variable(side, cell))
                    .map_or(Link::Waiting, |it| Link::Same(it.value)),
                _ => Link::Own,
            };
            self.origins.push(Origin { stretch: self.stretch, insn, side: side as u8, link });
        }
    }

    pub(super) fn read(&mut self, side: usize, cell: Cell, insn: Option<InsnId>) -> TermId {
        let term = self.terms.read(cell, None);
        self.bind(side, insn);
        term
    }

    pub(super) fn assign(&mut self, side: usize, writes: &[(Cell, TermId)]) {
        for &(cell, value) in writes {
            let variable = variable(side, cell);
            if let Some(write) = self.local(variable) {
                write.value = value;
            } else {
                let previous = self.latest[variable as usize].replace(self.writes.len() as u32);
                self.writes.push(Write { stretch: self.stretch, value, previous });
            }
        }
    }

    pub(super) fn identify(&mut self, term: TermId, with: TermId) {
        self.origins[term.0 as usize].link = Link::Same(with);
    }

    pub(super) fn origin(&self, term: TermId) -> Origin {
        self.origins[term.0 as usize]
    }

    /// Ends the walk. From here on, reads can be looked up.
    pub(super) fn connect(&mut self, stretches: usize, mut edges: Vec<(Stretch, Stretch)>) {
        edges.sort_unstable();
        edges.dedup();
        let graph = Graph::from_edges(stretches, edges.iter().copied());
        let dominators = Dominators::new(&graph);
        let mut frontiers = vec![Vec::new(); graph.blocks().len()];
        for join in graph.blocks() {
            for &from in graph.predecessors(join) {
                let mut above = Some(from);
                while let Some(at) = above.filter(|_| above != dominators.immediate(join))
                    && frontiers[at.index()].last() != Some(&join)
                {
                    frontiers[at.index()].push(join);
                    above = dominators.immediate(at);
                }
            }
        }
        let (reaching, joins) = Default::default();
        self.flow = Some(Flow { graph, dominators, frontiers, reaching, joins });
    }

    fn flow(&self) -> &Flow {
        self.flow.as_ref().expect("the walk has ended")
    }

    pub(super) fn dominates(&self, dominator: Stretch, stretch: Stretch) -> bool {
        self.flow().dominators.dominates(dominator, stretch)
    }

    pub(super) fn predecessors(&self, stretch: Stretch) -> &[Stretch] {
        self.flow().graph.predecessors(stretch)
    }

    /// The same bits, in the term that made them or in the first splice that they straddle.
    pub(super) fn settle(&mut self, mut value: Slice) -> Slice {
        loop {
            value.term = self.resolve(value.term);
            let Term::Splice { base, at, part } = self.terms[value.term] else { return value };
            let end = value.offset + value.bits;
            if value.offset >= at && end <= at + part.bits {
                value = part.part(value.offset - at, value.bits);
            } else if end <= at || value.offset >= at + part.bits {
                value.term = base;
            } else {
                return value;
            }
        }
    }

    pub(super) fn resolve(&mut self, start: TermId) -> TermId {
        let mut found = start;
        loop {
            found = match self.origin(found).link {
                Link::Same(other) => other,
                Link::Waiting => {
                    let other = self.on_entry(found);
                    self.identify(found, other);
                    other
                }
                _ => break,
            };
        }
        let mut passed = start;
        while let Link::Same(next) = self.origin(passed).link {
            self.identify(passed, found);
            passed = next;
        }
        found
    }

    /// What a read's cell holds when its stretch begins.
    fn on_entry(&mut self, read: TermId) -> TermId {
        let (stretch, variable) = (self.origin(read).stretch, self.place_joins(read));
        let Flow { joins, dominators, .. } = self.flow();
        match (joins.get(&(variable, stretch)), dominators.immediate(stretch)) {
            (Some(&join), _) => join,
            (None, Some(above)) => self.on_leaving(read, above),
            (None, None) => self.initial(read),
        }
    }

    /// What the cell of a read or a join holds when a stretch ends.
    pub(super) fn on_leaving(&mut self, read: TermId, stretch: Stretch) -> TermId {
        let variable = self.place_joins(read);
        let Flow { reaching, dominators, .. } = self.flow();
        let (runs, position) = (&reaching[&variable], dominators.range(stretch).start);
        let run = runs.partition_point(|&(start, _)| start <= position).checked_sub(1);
        run.and_then(|run| runs[run].1).unwrap_or_else(|| self.initial(read))
    }

    fn cell(&self, read: TermId) -> Cell {
        match self.terms[read] {
            Term::Read(cell, _) => cell,
            _ => unreachable!("only a read waits or joins"),
        }
    }

    fn initial(&mut self, read: TermId) -> TermId {
        let cell = self.cell(read);
        if !cell.is_hard() {
            return Terms::UNDEFINED;
        }
        let known = self.initial.get(&cell).copied();
        let term = known.unwrap_or_else(|| self.like(read, 0.into(), Link::Initial));
        *self.initial.entry(cell).or_insert(term)
    }

    fn like(&mut self, read: TermId, stretch: Stretch, link: Link) -> TermId {
        self.origins.push(Origin { stretch, insn: None, link, ..self.origin(read) });
        self.terms.add(self.terms[read])
    }

    /// Puts joins for a read's variable on the iterated dominance frontier of its writes, once.
    fn place_joins(&mut self, read: TermId) -> Variable {
        let variable = variable(self.origin(read).side.into(), self.cell(read));
        let Some(mut flow) = self.flow.take_if(|flow| !flow.reaching.contains_key(&variable))
        else {
            return variable;
        };
        let chain = std::iter::successors(self.latest[variable as usize], |&write| {
            self.writes[write as usize].previous
        });
        let mut sites: Vec<_> = chain
            .map(|write| self.writes[write as usize])
            .map(|it| (it.stretch, it.value))
            .collect();
        let mut next = 0;
        while let Some(&(site, _)) = sites.get(next) {
            for &join in &flow.frontiers[site.index()] {
                flow.joins.entry((variable, join)).or_insert_with(|| {
                    let term = self.like(read, join, Link::Join);
                    sites.push((join, term));
                    term
                });
            }
            next += 1;
        }
        // The sort is stable, so a write hides the join at the start of its own stretch.
        sites.sort_by_key(|&(site, _)| flow.dominators.range(site).start);
        sites.dedup_by_key(|&mut (site, _)| site);
        flow.reaching.insert(variable, runs(&sites, &flow.dominators));
        self.flow = Some(flow);
        variable
    }
}

/// For each run of the dominator tree's preorder, the value of the innermost site that dominates it.
fn runs(sites: &[(Stretch, TermId)], dominators: &Dominators) -> Vec<(u32, Option<TermId>)> {
    let (mut runs, mut open) = (Vec::with_capacity(2 * sites.len()), Vec::<(u32, TermId)>::new());
    let starts = sites.iter().map(|&(site, value)| (dominators.range(site), Some(value)));
    for (range, value) in starts.chain([(u32::MAX..u32::MAX, None)]) {
        while let Some((end, _)) = open.pop_if(|&mut (end, _)| end <= range.start) {
            runs.push((end, open.last().map(|&(_, outer)| outer)));
        }
        runs.push((range.start, value));
        open.extend(value.map(|value| (range.end, value)));
    }
    runs
}
