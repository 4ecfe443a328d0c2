//! A directive that stands among statements: finds the statement that it applies to, and puts
//! markers around that.

use super::statement::{Position, Statement};
use super::{Frame, Region, Walk, Walker};
use crate::c_family::declaration;
use crate::c_family::lexer::{Kind as TokenKind, is_word_part};
use gangway_directives::diagnostic::Location;
use gangway_directives::directive::{Directive, Meaning, Nest, Plan, Variable};
use gangway_directives::unit::{Kind, Movement, Role};

impl Walker<'_> {
    pub(super) fn directive(&mut self, at: usize, position: Position) -> Walk<Statement> {
        if self.source.is_openmp(at) {
            return self.openmp_directive(at, position);
        }
        let Some(Directive { name, location, meaning }) = self.parse(at) else {
            return self.without_statement(at, position);
        };
        match meaning {
            Meaning::Block(plan) => self.block_construct(at, name, *plan),
            Meaning::Loop { compute, plan, nest } => {
                self.loop_construct(at, name, compute, plan, nest)
            }
            Meaning::Atomic { kind, condition } => self.atomic(at, &location, kind, condition),
            Meaning::Cache(variables) => self.cache(at, &location, &variables, position),
            Meaning::Routine(clauses) => {
                self.routine(at, &location, clauses);
                self.without_statement(at, position)
            }
            Meaning::Executable(_) | Meaning::Declare(_) if position == Position::Governed => {
                let message =
                    format!("'{name}' cannot be the body of an 'if', a loop or a directive");
                self.error(&location, message, "put braces around it");
                self.without_statement(at, position)
            }
            Meaning::Executable(plan) => {
                let site = self.add_construct(name, &plan);
                self.replace(at, |writer| _ = writer.write("{ ").begin(site, &plan).write("}"));
                Ok(Statement::ending(at + 1))
            }
            Meaning::Declare(plan) => {
                self.declare_in_function(at, *plan);
                Ok(Statement::ending(at + 1))
            }
        }
    }

    /// Goes on after a directive that neither is a statement nor has one.
    pub(super) fn without_statement(&mut self, at: usize, position: Position) -> Walk<Statement> {
        match position {
            Position::InBlock => Ok(Statement::nothing(at + 1)),
            Position::Governed => self.statement(at + 1, position),
        }
    }

    pub(super) fn add_construct(&mut self, name: &str, plan: &Plan) -> usize {
        let mut construct = plan.construct.clone();
        construct.parent = self.function.parent;
        self.check_nesting(name, &mut construct);
        self.unit.constructs.push(construct);
        self.unit.constructs.len() - 1
    }

    /// Reports a directive at `at` that no statement follows.
    pub(super) fn has_statement(&mut self, at: usize, name: &str, location: &Location) -> bool {
        let next = self.source.spelling(at + 1);
        let problem = match self.source.kind(at + 1) {
            TokenKind::End | TokenKind::Mark(b'}') => "its block ends there",
            _ if next == "else" => "'else' follows it",
            _ if declaration::is_specifier(next) => "a declaration follows it",
            _ => return true,
        };
        let message = format!("'{name}' needs a statement, but {problem}");
        self.error(location, message, "put a loop, or a block in braces, after the directive");
        false
    }

    fn block_construct(&mut self, at: usize, name: &'static str, plan: Plan) -> Walk<Statement> {
        if !self.has_statement(at, name, &plan.construct.location) {
            return Ok(Statement::ending(at + 1));
        }
        Ok(Statement::ending(self.enclose(at, name, &[plan], 0)?.end))
    }

    /// Makes the statement after `at` the body of `plans`, the first of them outermost.
    fn enclose(
        &mut self,
        at: usize,
        name: &'static str,
        plans: &[Plan],
        loops: usize,
    ) -> Walk<Statement> {
        let (parent, frames) = (self.function.parent, self.function.frames.len());
        let first = self.unit.constructs.len();
        for plan in plans {
            let site = self.add_construct(name, plan);
            let parallel_loops = if self.must_run_every_iteration(site) { loops } else { 0 };
            self.function.frames.push(Frame::Region(Region { site, name, parallel_loops }));
            self.function.parent = Some(site);
        }
        self.replace(at, |writer| {
            for (index, plan) in plans.iter().enumerate() {
                writer.write("{ ").begin(first + index, plan);
            }
        });
        let body = self.statement(at + 1, Position::Governed)?;
        self.append(body.end, |writer| {
            for site in (first..first + plans.len()).rev() {
                writer.end(site).write("} ");
            }
        });
        self.function.frames.truncate(frames);
        self.function.parent = parent;
        Ok(body)
    }

    fn loop_construct(
        &mut self,
        at: usize,
        name: &'static str,
        compute: Option<Box<Plan>>,
        plan: Box<Plan>,
        nest: Nest,
    ) -> Walk<Statement> {
        let location = plan.construct.location.clone();
        let site = self.unit.constructs.len() + usize::from(compute.is_some());
        let plans: Vec<_> = compute.into_iter().chain([plan]).map(|plan| *plan).collect();
        let body = self.enclose(at, name, &plans, nest.depth.unwrap_or(1))?;
        let next = self.source.spelling(at + 1);
        if body.loops == 0 || body.crowded {
            let hint = match next {
                "while" | "do" => {
                    format!("a '{next}' loop has no count of iterations: write it with 'for'")
                }
                _ if body.inner_construct.is_some() => {
                    "a loop takes one 'loop' directive".to_owned()
                }
                _ => match name.strip_suffix(" loop") {
                    Some(compute) => {
                        format!("move it to just before the loop, or write '{compute}' alone")
                    }
                    None => "move it to just before the loop".to_owned(),
                },
            };
            self.error(&location, format!("'{name}' must be followed by a 'for' loop"), hint);
            return Ok(Statement::ending(body.end));
        }
        if self.source.is(at + 1, b'{') {
            self.warn(
                &location,
                format!("braces stand between '{name}' and its loop"),
                "remove them",
            );
        }
        self.check_depth(&location, nest, body);
        Ok(Statement { inner_construct: Some(site), ..Statement::ending(body.end) })
    }

    pub(super) fn check_depth(&mut self, location: &Location, nest: Nest, body: Statement) {
        let Nest { depth: Some(depth), clause, force } = nest else { return };
        if body.loops >= depth {
            if body.tight_loops < depth && !force {
                let message =
                    format!("other statements stand between the loops that '{clause}' covers");
                let hint = "move them into the innermost loop, or write 'collapse(force:n)'";
                self.warn(location, message, hint);
            }
        } else if let Some(inner) = body.inner_construct {
            let inner = self.unit.constructs[inner].location.clone();
            let message =
                format!("the '{clause}' on line {} already covers this loop", location.line);
            self.error(&inner, message, "remove this directive, or cover fewer loops");
        } else {
            let found = if body.loops == 1 {
                "is only 1".into()
            } else {
                format!("are only {}", body.loops)
            };
            let message = format!("'{clause}' needs {depth} nested 'for' loops, but there {found}");
            self.error(location, message, "each loop but the last must hold exactly one loop");
        }
    }

    fn cache(
        &mut self,
        at: usize,
        location: &Location,
        variables: &[Variable],
        position: Position,
    ) -> Walk<Statement> {
        if !self.function.frames.iter().any(|frame| matches!(frame, Frame::Loop)) {
            self.warn(
                location,
                "'cache' is not inside a loop",
                "move it to the top of a loop's body",
            );
        }
        let statement = self.without_statement(at, position)?;
        // Among other statements it is a declaration, so that in C89 more may follow it.
        let (opening, closing) = match position {
            Position::InBlock => {
                ("typedef __typeof__(({ ", format!("0; }})) __gangway_cache_{at};"))
            }
            Position::Governed => ("{ ", String::new()),
        };
        self.replace(at, |writer| {
            writer.write(opening);
            variables.iter().for_each(|variable| _ = writer.mention(variable));
            writer.write(&closing);
        });
        if position == Position::Governed {
            self.append(statement.end, |writer| _ = writer.write("}"));
        }
        Ok(statement)
    }

    pub(super) fn run_at_start(&mut self, at: usize, name: &str, plan: &Plan) {
        let site = self.add_construct(name, plan);
        self.replace(at, |writer| _ = writer.constructor(site, plan));
    }

    pub(super) fn declare_in_file(&mut self, at: usize, mut plan: Plan) {
        plan.construct.kind = Kind::Declare;
        for operand in &plan.construct.operands {
            if let Role::Data(movement) = operand.role
                && (movement.to_host || movement.must_be_present)
            {
                let message = format!(
                    "'declare' cannot use this clause for '{}' outside a function",
                    operand.text
                );
                let hint = "write 'create', 'copyin', 'deviceptr', 'device_resident' or 'link'";
                self.error(&operand.location, message, hint);
            }
        }
        self.run_at_start(at, "declare", &plan);
    }

    /// Static variables stay on the device; the others leave it with their scope.
    fn declare_in_function(&mut self, at: usize, plan: Plan) {
        let mut scoped = Plan { variables: Vec::new(), ..plan };
        let operands = std::mem::take(&mut scoped.construct.operands);
        let mut lasting = scoped.clone();
        lasting.construct.kind = Kind::Declare;
        for (operand, variable) in operands.into_iter().zip(plan.variables) {
            let name = variable.text.split(|c: char| c.is_ascii() && !is_word_part(c as u8)).next();
            let is_static = name.is_some_and(|name| self.function.statics.contains(name));
            let stays = matches!(
                operand.role,
                Role::Data(Movement { to_host: false, must_be_present: false, .. })
            );
            let part = if is_static && stays { &mut lasting } else { &mut scoped };
            part.construct.operands.push(operand);
            part.variables.push(variable);
        }
        let mut parts = Vec::new();
        for part in [lasting, scoped].into_iter().filter(|part| !part.variables.is_empty()) {
            let site = self.add_construct("declare", &part);
            if part.construct.kind != Kind::Declare {
                self.function.parent = Some(site);
            }
            parts.push((site, part));
        }
        self.replace(at, |writer| {
            parts.iter().for_each(|(site, part)| _ = writer.declare_in_function(*site, part));
        });
    }
}
