//! What is said of iterations, threads and queues that race.

use super::Explanation;
use crate::check::Actor;
use crate::check::device::is_nowait;
use crate::check::order::Level;
use crate::check::report::Message;
use crate::check::shadow::Touch;
use crate::check::streams::default_stream;
use crate::check::threads::BLOCKS;
use crate::queue::Queue;
use gangway_abi::check::probe_flags::*;

impl Explanation<'_> {
    pub(super) fn queue(&self, queue: Queue) -> String {
        match queue.stream_number() {
            Some(number) => format!("stream {number}"),
            None if queue == default_stream() => "the default stream".into(),
            None if is_nowait(queue) => "a construct with 'nowait'".into(),
            None => format!("queue {}", queue.number()),
        }
    }

    pub(super) fn wait(&self, queue: Queue) -> String {
        let number = queue.number();
        let is_stream = queue.stream_number().is_some() || queue == default_stream();
        match self.subject.is_on_device {
            true if is_stream => "order the two with 'cudaEventRecord' and 'cudaStreamWaitEvent', \
                                  or put both on one stream"
                .into(),
            false if is_stream => {
                "call 'cudaStreamSynchronize' or 'cudaDeviceSynchronize' before this line".into()
            }
            _ if is_nowait(queue) => {
                "write 'taskwait' before this line, or order the two with 'depend' clauses".into()
            }
            true => format!(
                "add the clause 'wait({number})' to the later directive, or put both on one queue"
            ),
            false => format!("write the directive 'wait({number})' before this line"),
        }
    }

    pub(super) fn race(&self, level: Level, other: Touch, has_written: bool) -> Message {
        let Self { subject, variable, block, .. } = self;
        let (element, verb) = (subject.element(self.made.name), subject.verb);
        let does = if has_written { "writes" } else { "reads" };
        if level.flags & CUDA != 0 {
            let (whom, fix) = match level.key {
                BLOCKS => (
                    "a thread of another block",
                    "give each block its own elements, or split the kernel in two",
                ),
                _ => (
                    "another thread of its block",
                    "call '__syncthreads()' between the two accesses",
                ),
            };
            let hint = match subject.has(UPDATES) {
                true => format!("use an atomic function such as 'atomicAdd', or {fix}"),
                false => fix.into(),
            };
            return Message {
                text: format!("race: this thread {verb} {element}, which {whom} {does}"),
                notes: vec![
                    self.at(other, &format!("the other thread {does} it here")),
                    (level.place, "the kernel is launched here".into()),
                ],
                hint,
            };
        }
        let who = if level.flags & OVER_GANGS != 0 { "gang" } else { "iteration" };
        let is_scalar = block.flags & STAND_IN != 0;
        let is_atomic = self.checker.origins.get(other.origin).actor == Actor::Atomic;
        let in_order = match self.flags & OPENMP {
            0 => "run the loop in order with 'seq'",
            _ => "take the directive off the loop",
        };
        let hint = match (verb, has_written) {
            _ if is_atomic || subject.has(ATOMIC) => {
                format!("make both accesses 'atomic', or {in_order}")
            }
            _ if subject.has(UPDATES) && is_scalar => {
                format!(
                    "add a clause such as 'reduction(+:{variable})' to the loop, or write 'atomic' before this statement"
                )
            }
            _ if subject.has(UPDATES) => {
                format!(
                    "write 'atomic' before this statement, or add a clause such as 'reduction(+:{variable})' to the loop"
                )
            }
            ("writes", true) => format!(
                "if it is a temporary, add 'private({variable})' to the loop; otherwise {in_order}"
            ),
            _ if is_scalar => {
                format!("add a 'reduction' clause for '{variable}' to the loop, or {in_order}")
            }
            _ => format!(
                "the iterations are not independent: write the results to another array, or {in_order}"
            ),
        };
        let promise = match who {
            "gang" => "every gang runs this region, and none waits for another",
            _ => "this directive lets the iterations run at the same time",
        };
        Message {
            text: format!("race: this {who} {verb} {element}, which another {does}"),
            notes: vec![
                self.at(other, &format!("the other {who} {does} it here")),
                (level.place, promise.into()),
            ],
            hint,
        }
    }
}
