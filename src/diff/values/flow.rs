//! Which value a register or a slot holds at an instruction, seen through copies.
//!
//! This is SSA construction on demand, after Braun et al. ("Simple and Efficient Construction of
//! Static Single Assignment Form", 2013), with a work list in the place of recursion. Copies and
//! joins that yield only one value are removed at the end, all at once: in the graph of what flows
//! into what, they are exactly the nodes that another one dominates.

use rustc_hash::FxHashMap;

use crate::analysis::{Dominators, Graph};
use crate::model::{BlockId, Function, InsnId};

/// A register unit or a spill slot.
pub(super) type Variable = u32;

/// A value's number, among those of one function.
pub(super) type ValueId = u32;

/// What an instruction puts in a variable.
#[derive(Clone, Copy, Debug)]
pub(super) enum Write<T> {
    New(T),
    Copy(Variable),
    /// The instruction is a phi.
    Phi,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Value<T> {
    /// What a variable holds when the function or a landing pad is entered.
    Initial(Variable),
    New(T),
    /// One of several values, by the way in which a block was entered.
    Join(BlockId),
    /// Another value, which [`Flow::settle`] puts in its place.
    Copy,
}

/// Where a value still has to be looked for.
enum Task {
    Before(InsnId, Variable),
    Predecessors(BlockId, Variable),
    Phi(InsnId),
}

pub(super) struct Flow<'f, T> {
    function: &'f Function,
    /// For each unit, whether it is a virtual register.
    is_virtual: Vec<bool>,
    /// Sorted by variable and then instruction.
    writes: Vec<(Variable, InsnId, Write<T>)>,
    /// The value of each write that has been asked for.
    written: Vec<Option<ValueId>>,
    known: FxHashMap<Value<T>, ValueId>,
    at_start: FxHashMap<(BlockId, Variable), ValueId>,
    tasks: Vec<(ValueId, Task)>,
    values: Vec<Value<T>>,
    /// A join or a copy, the block that an input comes from, and the input.
    inputs: Vec<(ValueId, Option<BlockId>, ValueId)>,
}

impl<'f, T: Copy + Eq + std::hash::Hash> Flow<'f, T> {
    /// If an instruction writes a variable twice, the first counts.
    pub(super) fn new(
        function: &'f Function,
        mut writes: Vec<(Variable, InsnId, Write<T>)>,
    ) -> Self {
        writes.sort_by_key(|&(variable, insn, _)| (variable, insn));
        writes.dedup_by_key(|&mut (variable, insn, _)| (variable, insn));
        let (known, at_start, tasks, values, inputs) = Default::default();
        let mut is_virtual = vec![false; function.unit_count()];
        for register in function.registers().filter(|&register| function[register].is_virtual) {
            function.units(register).iter().for_each(|unit| is_virtual[unit.index()] = true);
        }
        Self {
            function,
            is_virtual,
            written: vec![None; writes.len()],
            writes,
            known,
            at_start,
            tasks,
            values,
            inputs,
        }
    }

    /// What a variable holds just before an instruction.
    pub(super) fn before(&mut self, insn: InsnId, variable: Variable) -> ValueId {
        self.find(self.function[insn].block, Some(insn), variable)
    }

    /// What a variable holds just after an instruction.
    pub(super) fn after(&mut self, insn: InsnId, variable: Variable) -> ValueId {
        self.find(self.function[insn].block, Some((insn.index() + 1).into()), variable)
    }

    /// What a variable holds when a block ends.
    pub(super) fn at_end(&mut self, block: BlockId, variable: Variable) -> ValueId {
        self.find(block, None, variable)
    }

    fn find(&mut self, block: BlockId, end: Option<InsnId>, variable: Variable) -> ValueId {
        let function = self.function;
        let is_earlier = |insn: InsnId| end.map_or(function[insn].block <= block, |end| insn < end);
        let after = self.writes.partition_point(|&(other, insn, _)| {
            other < variable || other == variable && is_earlier(insn)
        });
        let is_ours =
            |&index: &usize| self.writes.get(index).is_some_and(|write| write.0 == variable);
        let last = after.checked_sub(1).filter(is_ours);
        if let Some(write) = last.filter(|&write| function[self.writes[write].1].block == block) {
            return self.value_of(write);
        }
        // A virtual register with one definition has that value wherever it has any.
        let mut all = (after.saturating_sub(2)..after + 2).filter(is_ours);
        match (all.next(), all.next()) {
            (Some(only), None) if self.is_virtual.get(variable as usize) == Some(&true) => {
                self.value_of(only)
            }
            _ => self.at_start(block, variable),
        }
    }

    fn add(&mut self, value: Value<T>, task: Option<Task>) -> ValueId {
        let id = self.values.len() as ValueId;
        self.values.push(value);
        self.tasks.extend(task.map(|task| (id, task)));
        id
    }

    fn shared(&mut self, value: Value<T>) -> ValueId {
        let id = *self.known.entry(value).or_insert(self.values.len() as ValueId);
        if id as usize == self.values.len() { self.add(value, None) } else { id }
    }

    fn value_of(&mut self, write: usize) -> ValueId {
        let id = self.written[write].unwrap_or_else(|| match self.writes[write] {
            (_, _, Write::New(what)) => self.shared(Value::New(what)),
            (_, insn, Write::Copy(source)) => {
                self.add(Value::Copy, Some(Task::Before(insn, source)))
            }
            (_, insn, Write::Phi) => {
                self.add(Value::Join(self.function[insn].block), Some(Task::Phi(insn)))
            }
        });
        *self.written[write].insert(id)
    }

    fn at_start(&mut self, block: BlockId, variable: Variable) -> ValueId {
        let function = self.function;
        let is_unwinders = function[block].is_landing_pad
            && function.set_by_unwinder().contains(&(variable as usize).into());
        if is_unwinders || function.predecessors(block).is_empty() {
            return self.shared(Value::Initial(variable));
        }
        let id = *self.at_start.entry((block, variable)).or_insert(self.values.len() as ValueId);
        if id as usize == self.values.len() {
            self.add(Value::Join(block), Some(Task::Predecessors(block, variable)));
        }
        id
    }

    fn run(&mut self, id: ValueId, task: Task) {
        let function = self.function;
        let input = |flow: &mut Self, from, value| flow.inputs.push((id, from, value));
        match task {
            Task::Before(insn, variable) => {
                let value = self.before(insn, variable);
                input(self, None, value);
            }
            Task::Predecessors(block, variable) => {
                for from in function.predecessors(block).iter().map(|&edge| function[edge].from) {
                    let value = self.at_end(from, variable);
                    input(self, Some(from), value);
                }
                if block.index() == 0 {
                    let value = self.shared(Value::Initial(variable));
                    input(self, None, value);
                }
            }
            Task::Phi(insn) => {
                for operand in function.operands_of(insn) {
                    if let Some((from, unit)) =
                        operand.incoming.zip(function.units(operand.register).first())
                    {
                        let value = self.at_end(from, unit.index() as Variable);
                        input(self, Some(from), value);
                    }
                }
            }
        }
    }

    /// Follows all that has been asked for to its end.
    pub(super) fn settle(mut self) -> Values<T> {
        while let Some((id, task)) = self.tasks.pop() {
            self.run(id, task);
        }
        // Node 0 is a root above every value that has no inputs.
        let node = |id: ValueId| BlockId::from(id as usize + 1);
        let is_source =
            |&id: &ValueId| matches!(self.values[id as usize], Value::Initial(_) | Value::New(_));
        let sources =
            (0..self.values.len() as ValueId).filter(is_source).map(|id| (0.into(), node(id)));
        let edges = self.inputs.iter().map(|&(id, _, input)| (node(input), node(id)));
        let graph = Graph::from_edges(self.values.len() + 1, sources.chain(edges));
        let dominators = Dominators::new(&graph);
        let mut same_as: Vec<_> = (0..self.values.len() as ValueId).collect();
        for &below in &graph.reverse_postorder()[1..] {
            if let Some(above) = dominators.immediate(below).filter(|above| above.index() > 0) {
                same_as[below.index() - 1] = same_as[above.index() - 1];
            }
        }
        self.inputs.retain(|&(id, ..)| same_as[id as usize] == id);
        self.inputs.sort_unstable();
        Values { values: self.values, same_as, inputs: self.inputs }
    }
}

/// The values of a [`Flow`], with no two that are known to be one.
pub(super) struct Values<T> {
    values: Vec<Value<T>>,
    same_as: Vec<ValueId>,
    inputs: Vec<(ValueId, Option<BlockId>, ValueId)>,
}

impl<T: Copy> Values<T> {
    pub(super) fn len(&self) -> usize {
        self.values.len()
    }

    pub(super) fn resolve(&self, id: ValueId) -> ValueId {
        self.same_as[id as usize]
    }

    pub(super) fn get(&self, id: ValueId) -> Value<T> {
        self.values[self.resolve(id) as usize]
    }

    /// The values that a join chooses from, each with the block that it comes from.
    pub(super) fn inputs(&self, join: ValueId) -> impl Iterator<Item = (Option<BlockId>, ValueId)> {
        let from_first = &self.inputs[self.inputs.partition_point(|&(id, ..)| id < join)..];
        from_first
            .iter()
            .take_while(move |&&(id, ..)| id == join)
            .map(|&(_, from, input)| (from, self.resolve(input)))
    }
}
