//! The spans of a recording. Their number grows only with the logarithm of a run's length.

use super::log::{At, Log};
use gangway_abi::profile::{Span, Total, lane};
use rustc_hash::FxHashMap;
use std::io;

/// This many events have a span each.
const EXACT_SPANS: usize = 20_000;
/// After them, a lane's events share a span until it covers this part of the run so far.
const PARTS: u64 = 4096;
/// Each further this many spans make that part twice as large.
const SPANS_FOR_EACH_HALVING: usize = 20_000;
const MOST_LANES: usize = 128;

#[derive(Default)]
pub struct Timeline {
    /// By device, activity and lane: the latest span, and the time of its longest event.
    latest: FxHashMap<[u64; 3], (At<Span>, u64)>,
    spans: usize,
}

impl Timeline {
    /// Adds an event that has ended to its total, and to its lane.
    pub fn add(
        &mut self,
        log: &mut Log,
        at: At<Total>,
        lane: u64,
        [start, end]: [u64; 2],
    ) -> io::Result<()> {
        let (total, time) = (log.get(at), end.saturating_sub(start));
        total.shortest = if total.timed == 0 { time } else { total.shortest.min(time) };
        total.longest = total.longest.max(time);
        total.time += time;
        total.timed += 1;
        let mut key = [total.device, total.activity, lane];
        if self.latest.len() >= MOST_LANES && !self.latest.contains_key(&key) {
            key[2] = lane::OTHERS;
        }
        let header = log.header();
        header.latest = header.latest.max(end);

        if let Some(coarse) = self.spans.checked_sub(EXACT_SPANS)
            && let Some((latest, longest)) = self.latest.get_mut(&key)
        {
            let parts = PARTS >> (coarse / SPANS_FOR_EACH_HALVING).min(PARTS.ilog2() as usize);
            let span = log.get(*latest);
            if end.saturating_sub(span.start) <= end / parts {
                (span.end, span.count, span.busy) =
                    (span.end.max(end), span.count + 1, span.busy + time);
                if time > *longest {
                    (span.total, *longest) = (at.offset(), time);
                }
                return Ok(());
            }
        }
        let span = Span { total: at.offset(), lane: key[2], start, end, count: 1, busy: time };
        self.latest.insert(key, (log.push(span, &[])?, time));
        self.spans += 1;
        Ok(())
    }
}
