//! Checked clauses to the model that every directive set shares.

use super::clause::{Argument, Clause, Parsed};
use super::names::{ClauseName as C, DirectiveName as D};
use crate::directive::{
    AtomicKind, Count, Dimension, Directive, Expression, Meaning, Nest, Plan, RoutineClauses,
    Value, Variable,
};
use crate::unit::{
    Compute, ComputeKind, Construct, DefaultData, DeviceChoice, Kind, Levels, Loop, Movement,
    Operand, Order, Queue, Role, Slot, Wait,
};
use std::collections::{HashMap, HashSet};

pub fn lower(parsed: &Parsed) -> Directive {
    let whole = || Builder::new(parsed).with_shared_clauses();
    let meaning = match parsed.name {
        D::Parallel | D::Serial | D::Kernels => Meaning::Block(whole().compute(parsed.name)),
        D::Loop | D::ParallelLoop | D::SerialLoop | D::KernelsLoop => Meaning::Loop {
            compute: parsed.name.combined_with().map(|name| whole().compute(name)),
            plan: Builder::new(parsed).looping(),
            nest: nest(parsed),
        },
        D::Data => Meaning::Block(whole().finish(Kind::Data { default: default(parsed) })),
        D::HostData => Meaning::Block(whole().finish(Kind::HostData)),
        D::EnterData => Meaning::Executable(whole().finish(Kind::EnterData)),
        D::ExitData => Meaning::Executable(whole().finish(Kind::ExitData)),
        D::Update => Meaning::Executable(whole().finish(Kind::Update)),
        D::Wait => Meaning::Executable(whole().finish(Kind::Wait)),
        D::Init | D::Shutdown | D::Set => Meaning::Executable(whole().device_control()),
        D::Declare => Meaning::Declare(whole().finish(Kind::Data { default: None })),
        D::Cache => Meaning::Cache(parsed.argument.variables().to_vec()),
        D::Atomic => atomic(parsed),
        D::Routine => routine(parsed),
    };
    Directive { name: parsed.name.text(), location: parsed.location.clone(), meaning }
}

fn default(parsed: &Parsed) -> Option<DefaultData> {
    match parsed.argument_of(C::Default) {
        Argument::Default(default) => Some(*default),
        _ => None,
    }
}

fn levels(parsed: &Parsed) -> Levels {
    Levels {
        gang: parsed.has(C::Gang),
        worker: parsed.has(C::Worker),
        vector: parsed.has(C::Vector),
    }
}

fn nest(parsed: &Parsed) -> Nest {
    match (parsed.argument_of(C::Collapse), parsed.argument_of(C::Tile)) {
        (Argument::Collapse { depth, force }, _) => {
            let depth = depth.literal().and_then(|depth| usize::try_from(depth).ok());
            Nest { depth, clause: "collapse", force: *force }
        }
        (_, Argument::Tile(sizes)) => {
            Nest { depth: Some(sizes.len()), clause: "tile", force: false }
        }
        _ => Nest { depth: Some(1), clause: "loop", force: false },
    }
}

fn atomic(parsed: &Parsed) -> Meaning {
    let kinds = [
        (C::Read, AtomicKind::Read),
        (C::Write, AtomicKind::Write),
        (C::Capture, AtomicKind::Capture),
    ];
    let stated = kinds.into_iter().find(|(clause, _)| parsed.has(*clause));
    let kind = stated.map_or(AtomicKind::Update, |(_, kind)| kind);
    Meaning::Atomic { kind, condition: parsed.expression_of(C::If).cloned() }
}

fn routine(parsed: &Parsed) -> Meaning {
    Meaning::Routine(RoutineClauses {
        name: match &parsed.argument {
            Argument::Name(name) => Some(name.clone()),
            _ => None,
        },
        levels: levels(parsed),
        bind: parsed.expression_of(C::Bind).map(|name| name.text.clone()),
        nohost: parsed.has(C::NoHost),
    })
}

fn role(parsed: &Parsed, clause: &Clause) -> Option<Role> {
    let if_present = parsed.has(C::IfPresent);
    let zero = matches!(clause.argument, Argument::Variables { zero: true, .. });
    let plain =
        Movement { zero, if_present, finalize: parsed.has(C::Finalize), ..Movement::default() };
    Some(match (clause.name, &clause.argument) {
        (_, Argument::Reduction(operator, _)) => Role::Reduction(*operator),
        (C::Copy, _) => Role::Data(Movement { to_device: true, to_host: true, ..plain }),
        (C::CopyIn | C::Device, _) => Role::Data(Movement { to_device: true, ..plain }),
        (C::CopyOut | C::Host, _) => Role::Data(Movement { to_host: true, ..plain }),
        (C::Create | C::Delete | C::DeviceResident, _) => Role::Data(plain),
        (C::Present, _) => Role::Data(Movement { must_be_present: true, ..plain }),
        (C::NoCreate | C::Link, _) => Role::Data(Movement { if_present: true, ..plain }),
        (C::Attach | C::Detach, _) => Role::Attach,
        (C::DevicePtr, _) => Role::DevicePointer,
        (C::UseDevice, _) => Role::UseDevice { if_present },
        (C::Private, _) => Role::Private,
        (C::FirstPrivate, _) => Role::FirstPrivate,
        _ => return None,
    })
}

/// What two clauses of one construct that name the same data ask for together.
fn merge(a: Movement, b: Movement) -> Movement {
    Movement {
        to_device: a.to_device || b.to_device,
        to_host: a.to_host || b.to_host,
        must_be_present: a.must_be_present || b.must_be_present,
        if_present: a.if_present && b.if_present,
        zero: a.zero || b.zero,
        ..a
    }
}

fn compact(text: &str) -> String {
    text.replace(' ', "")
}

struct Builder<'a> {
    parsed: &'a Parsed,
    plan: Box<Plan>,
    /// The operands so far that name each variable.
    named: HashMap<String, Vec<usize>>,
}

impl<'a> Builder<'a> {
    fn new(parsed: &'a Parsed) -> Self {
        let construct = Construct {
            location: parsed.location.clone(),
            kind: Kind::Wait,
            parent: None,
            operands: Vec::new(),
            condition: None,
            queue: Queue::Sync,
            waits: Vec::new(),
        };
        let plan = Plan { construct, values: Vec::new(), variables: Vec::new(), hints: Vec::new() };
        Self { parsed, plan: Box::new(plan), named: HashMap::new() }
    }

    fn finish(mut self, kind: Kind) -> Box<Plan> {
        self.plan.construct.kind = kind;
        self.plan
    }

    fn slot(&mut self, value: Value) -> Slot {
        self.plan.values.push(value);
        (self.plan.values.len() - 1) as Slot
    }

    fn integer(&mut self, expression: &Expression) -> Slot {
        self.slot(Value::Integer(expression.clone()))
    }

    fn integer_of(&mut self, clause: C) -> Option<Slot> {
        self.parsed.expression_of(clause).map(|expression| self.integer(expression))
    }

    /// The condition, the queues and the operands: all but what a combined directive's loop takes.
    fn with_shared_clauses(mut self) -> Self {
        let parsed = self.parsed;
        let when = parsed.expression_of(C::If).cloned();
        let unless = parsed.find(C::Local).map(|clause| match &clause.argument {
            Argument::Expression(condition) => condition.clone(),
            _ => Expression { text: "1".to_owned(), location: clause.location.clone() },
        });
        if when.is_some() || unless.is_some() {
            self.plan.construct.condition = Some(self.slot(Value::Condition { when, unless }));
        }
        if parsed.has(C::Async) {
            self.plan.construct.queue =
                self.integer_of(C::Async).map_or(Queue::Default, Queue::Numbered);
        }
        if parsed.name == D::Wait {
            self.wait(&parsed.argument);
        }
        for clause in parsed.clauses.iter().filter(|clause| clause.name == C::Wait) {
            self.wait(&clause.argument);
        }
        let combined = parsed.name.combined_with().is_some();
        self.operands(|clause| !(combined && D::Loop.allows(clause)));
        self
    }

    fn wait(&mut self, argument: &Argument) {
        let (device, queues) = match argument {
            Argument::Wait(wait) => (wait.device.as_ref(), wait.queues.as_slice()),
            _ => (None, [].as_slice()),
        };
        let device_number = device.map(|number| self.integer(number));
        if queues.is_empty() {
            self.plan.construct.waits.push(Wait { device_number, queue: None });
        }
        for queue in queues {
            let queue = Some(self.integer(queue));
            self.plan.construct.waits.push(Wait { device_number, queue });
        }
    }

    fn operands(&mut self, wanted: impl Fn(C) -> bool) {
        for clause in self.parsed.clauses.iter().filter(|clause| wanted(clause.name)) {
            if let Some(role) = role(self.parsed, clause) {
                for variable in clause.argument.variables() {
                    self.operand(variable, role);
                }
            }
        }
    }

    fn operand(&mut self, variable: &Variable, role: Role) {
        let operands = &mut self.plan.construct.operands;
        // Each mention counts where it changes a reference count for good, or copies.
        if !matches!(self.parsed.name, D::EnterData | D::ExitData | D::Update) {
            let same_variable = self.named.entry(compact(&variable.text)).or_default();
            for &index in same_variable.iter() {
                match (&mut operands[index].role, role) {
                    (Role::Data(first), Role::Data(second)) => {
                        return *first = merge(*first, second);
                    }
                    (first, second) if *first == second => return,
                    _ => {}
                }
            }
            same_variable.push(operands.len());
        }
        let mut variable = variable.clone();
        // Code written for NVHPC says `copyin(this)` for the object.
        if variable.text == "this" && matches!(role, Role::Data(_)) {
            variable.dimensions.push(Dimension { lower: None, count: Count::One });
        }
        let location = variable.base.location.clone();
        operands.push(Operand { text: variable.text.clone(), location, role });
        self.plan.variables.push(variable);
    }

    fn compute(mut self, name: D) -> Box<Plan> {
        let combined = name != self.parsed.name;
        if combined {
            self.copy_reduction_variables();
        }
        let num_gangs = match self.parsed.argument_of(C::NumGangs) {
            Argument::Expressions(sizes) => sizes.iter().map(|size| self.integer(size)).collect(),
            _ => Vec::new(),
        };
        let compute = Compute {
            kind: match name {
                D::Parallel => ComputeKind::Parallel,
                D::Serial => ComputeKind::Serial,
                _ => ComputeKind::Kernels,
            },
            combined,
            default: default(self.parsed),
            num_gangs,
            num_workers: self.integer_of(C::NumWorkers),
            vector_length: self.integer_of(C::VectorLength),
        };
        self.finish(Kind::Compute(compute))
    }

    fn copy_reduction_variables(&mut self) {
        let name =
            |variable: &Variable| compact(variable.base.text.split('[').next().unwrap_or(""));
        let covered: HashSet<_> = self.plan.variables.iter().map(name).collect();
        let copy = Role::Data(Movement { to_device: true, to_host: true, ..Movement::default() });
        for clause in self.parsed.clauses.iter().filter(|clause| clause.name == C::Reduction) {
            for variable in clause.argument.variables() {
                if !covered.contains(&name(variable)) {
                    self.operand(variable, copy);
                }
            }
        }
    }

    fn looping(mut self) -> Box<Plan> {
        let parsed = self.parsed;
        self.operands(|clause| D::Loop.allows(clause));
        let orders = [
            (C::Seq, Order::Sequential),
            (C::Auto, Order::Auto),
            (C::Independent, Order::Independent),
        ];
        let stated = orders.into_iter().find(|(clause, _)| parsed.has(*clause));
        let mut schedule = Loop {
            order: stated.map_or(Order::Unstated, |(_, order)| order),
            levels: levels(parsed),
            num_workers: self.integer_of(C::Worker),
            vector_length: self.integer_of(C::Vector),
            ..Loop::default()
        };
        for clause in &parsed.clauses {
            match &clause.argument {
                Argument::Collapse { depth, .. } => schedule.depth = Some(self.integer(depth)),
                Argument::Tile(sizes) if !parsed.has(C::Collapse) => {
                    schedule.depth = Some(self.slot(Value::Constant(sizes.len() as i64)));
                    self.plan.hints.extend(sizes.iter().flatten().cloned());
                }
                Argument::Gang(gang) => {
                    schedule.num_gangs = gang.number.as_ref().map(|number| self.integer(number));
                    schedule.gang_dimension = gang.dimension.as_ref().map(|dim| self.integer(dim));
                    self.plan.hints.extend(gang.chunk.clone());
                }
                _ => {}
            }
        }
        self.finish(Kind::Loop(schedule))
    }

    fn device_control(mut self) -> Box<Plan> {
        let types = match self.parsed.argument_of(C::DeviceType) {
            Argument::DeviceTypes(types) => {
                types.iter().filter(|name| *name != "*").cloned().collect()
            }
            _ => Vec::new(),
        };
        let device = DeviceChoice { types, number: self.integer_of(C::DeviceNum) };
        let kind = match self.parsed.name {
            D::Init => Kind::Init(device),
            D::Shutdown => Kind::Shutdown(device),
            _ => Kind::Set { device, default_queue: self.integer_of(C::DefaultAsync) },
        };
        self.finish(kind)
    }
}
