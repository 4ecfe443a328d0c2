//! What `-Minfo` says of each loop's schedule.

use crate::schedule::{Band, Mapping, Schedule};
use crate::segment::Segment;
use gangway_directives::diagnostic::Diagnostic;
use gangway_middle::analysis::{Analysis, Assumption, Flow};
use indexmap::IndexSet;
use std::collections::BTreeMap;

fn reductions(band: &Band) -> Vec<String> {
    let scalars = band.parallel.carried.iter().filter_map(|carried| match carried.flow {
        Flow::Reduction { combiner, stated } => Some(format!(
            "{}reduction({}:{})",
            if stated { "" } else { "implicit " },
            combiner.operator.symbol(),
            carried.name
        )),
        Flow::Product => Some(format!("reduction(*:{})", carried.name)),
        Flow::Private | Flow::Last { .. } => None,
    });
    let arrays = band.parallel.arrays.iter().map(|(_, array)| {
        format!("reduction({}:{})", array.parts[0].combiner.operator.symbol(), array.name)
    });
    let mut all: Vec<_> = scalars.chain(arrays).collect();
    all.dedup();
    all
}

fn tests(analysis: &Analysis, band: &Band) -> Vec<String> {
    let describe = |assumption: &Assumption| match assumption {
        Assumption::Apart(first, second) => format!(
            "if {} and {} do not overlap",
            analysis.name_of(*first),
            analysis.name_of(*second)
        ),
        Assumption::Sizes(_) => "if the sizes at run time keep iterations apart".into(),
    };
    band.parallel.assumptions.iter().map(describe).collect::<IndexSet<_>>().into_iter().collect()
}

fn describe_schedule(
    analysis: &Analysis,
    schedule: &Schedule,
    texts: &mut BTreeMap<usize, Vec<String>>,
) {
    let (_, usual) = schedule.mappings.last().expect("a schedule has a mapping");
    let mut describe = |band: &Band, level: &dyn Fn(usize, usize) -> String| {
        for (rank, position) in band.order.iter().enumerate() {
            texts.insert(band.loops[*position], vec![level(rank, *position)]);
        }
        let text = texts.entry(band.loops[0]).or_default();
        text.extend(
            (band.order[0] + 1 != band.loops.len())
                .then(|| "interchanged so that accesses coalesce".into()),
        );
        text.extend(reductions(band).into_iter().chain(tests(analysis, band)));
    };
    match usual {
        Mapping::Flat(_)
        | Mapping::Columns
        | Mapping::Transposing(_)
        | Mapping::Tallying(_)
        | Mapping::Wide(_)
        | Mapping::Windows(_)
        | Mapping::Panels(_)
        | Mapping::OnChip(_)
        | Mapping::Structs(_) => describe(&schedule.band, &|rank, position| {
            let levels = ["gang, vector", "gang, worker", "gang"][rank.min(2)];
            match usual.jam().factor(position) {
                1 => levels.into(),
                factor => format!("{levels}, {factor} iterations to a thread"),
            }
        }),
        Mapping::Teams { width, .. } => {
            describe(&schedule.band, &|_, _| {
                if *width > crate::schedule::WARP { "gang" } else { "gang, worker" }.into()
            });
            schedule
                .inner
                .iter()
                .for_each(|band| describe(band, &|_, _| format!("vector({width})")));
        }
    }
    if matches!(usual, Mapping::Flat(_)) && schedule.mappings.iter().any(|(_, it)| it.has_teams()) {
        for band in &schedule.inner {
            let text =
                "split among threads if the loops around it are short, else in order".to_owned();
            texts.extend(
                band.loops
                    .iter()
                    .map(|index| (*index, [vec![text.clone()], reductions(band)].concat())),
            );
        }
    }
    if let Mapping::Transposing(loads) = usual {
        let staged =
            analysis.accesses.all.iter().filter(|access| loads.contains(&access.instruction));
        let tiles = staged.map(|access| {
            format!("{} transposed through shared memory", analysis.name_of(access.base))
        });
        texts.entry(schedule.band.loops[0]).or_default().extend(tiles);
    }
    let first = texts.entry(schedule.band.loops[0]).or_default();
    match &schedule.mappings[0].1 {
        Mapping::Wide(wide) => {
            first.push(format!(
                "{} neighbours to a thread with wide accesses if large and aligned",
                wide.width
            ));
            let kept: IndexSet<_> = wide.kept.iter().map(|(chunk, _)| chunk.base).collect();
            first
                .extend(kept.iter().map(|it| {
                    format!("{} kept in registers along a sweep", analysis.name_of(*it))
                }));
        }
        Mapping::Structs(arrays) => first.extend(
            arrays
                .iter()
                .map(|it| format!("{} moved through shared memory", analysis.name_of(it.base))),
        ),
        Mapping::Windows(slides) => {
            let bases: IndexSet<_> =
                slides.iter().flat_map(|it| &it.windows).map(|it| it.base).collect();
            first.extend(bases.iter().map(|it| {
                format!("rows of {} moved through shared memory", analysis.name_of(*it))
            }));
        }
        Mapping::OnChip(own) => first.extend(
            own.arrays
                .keys()
                .map(|it| format!("{} kept in shared memory if it fits", analysis.name_of(*it))),
        ),
        Mapping::Panels(panels) => {
            let bases: IndexSet<_> = panels.all.iter().map(|it| it.base).collect();
            first.extend(
                bases
                    .iter()
                    .map(|it| format!("{} tiled in shared memory if large", analysis.name_of(*it))),
            );
        }
        _ => {}
    }
    first.extend(
        schedule.strips.as_ref().map(|_| "inner loops run for a strip at a time on a CPU".into()),
    );
    if schedule.cpu_jam.is_of_rows(&schedule.band) {
        first.push(format!("{} rows share their loads on a CPU", schedule.cpu_jam.lanes()));
    }
    if !schedule.sparse_rows(analysis).is_empty() {
        first.push("only long rows use a CPU's vectors".into());
    }
    if !schedule.colliding.is_empty() && !usual.has_teams() {
        first.push("neighbours' atomic sums at one address merged".into());
    }
    let tallies = schedule.tallies.iter().map(|tally| {
        format!("atomic sums of {} gathered in each gang", analysis.name_of(tally.base))
    });
    texts.entry(schedule.band.loops[0]).or_default().extend(tallies);
}

pub fn describe(analysis: &Analysis, segments: &[Segment], diagnostics: &mut Vec<Diagnostic>) {
    let mut texts = BTreeMap::new();
    for schedule in segments.iter().filter_map(|segment| segment.schedule.as_ref()) {
        describe_schedule(analysis, schedule, &mut texts);
    }
    for product in
        segments.iter().filter_map(|segment| segment.after_product.as_ref()?.product.as_ref())
    {
        let [left, right] = product.factors.each_ref().map(|factor| analysis.name_of(factor.base));
        texts.insert(
            product.index,
            vec![format!("matrix product of {left} and {right}, in tiles if it is large")],
        );
    }
    diagnostics.extend(analysis.remarks.iter().cloned());
    let unrolled = analysis.unrolled.iter().filter(|at| at.is_users());
    diagnostics.extend(unrolled.map(|location| {
        Diagnostic::remark(location, "loop: sequential: it is short, and unrolled")
    }));
    let is_gangs =
        |index: usize| analysis.tree.loops[index].hint.as_ref().is_some_and(|hint| hint.over_gangs);
    let is_among_gangs = |index| analysis.tree.outward(Some(index)).any(is_gangs);
    for (index, found) in
        analysis.tree.loops.iter().enumerate().filter(|(_, found)| found.location.is_users())
    {
        if analysis.is_fallback(index) {
            continue;
        }
        let is_in_parallel = |segment: &Segment| {
            segment.schedule.is_some()
                && segment.root.is_some_and(|root| analysis.tree.encloses(root, index))
        };
        let text = match (texts.get(&index), analysis.verdict(index)) {
            (Some(parts), _) => parts.join(", "),
            (None, Err(reason)) => {
                let mut batches =
                    segments.iter().flat_map(|it| &it.schedule).flat_map(|it| &it.batches);
                let own = batches.find(|batch| batch.band.loops[0] == index);
                let ahead =
                    own.map(|batch| format!("; loads made {} iterations at a time", batch.size));
                format!("sequential: {reason}{}", ahead.unwrap_or_default())
            }
            (None, Ok(_))
                if found.hint.as_ref().is_some_and(|hint| hint.levels.gang)
                    && is_among_gangs(index) =>
            {
                "gang".into()
            }
            (None, Ok(_)) if segments.iter().any(is_in_parallel) => {
                "sequential: other loops of its nest use the threads better".into()
            }
            (None, Ok(_)) => {
                "sequential: it is too short to launch, or cannot be tested before it starts".into()
            }
        };
        let subject = match &found.hint {
            Some(hint) if hint.over_gangs => "region",
            Some(hint) if hint.is_interior => "loop without its edges, if it is large",
            _ => "loop",
        };
        diagnostics.push(Diagnostic::remark(&found.location, format!("{subject}: {text}")));
    }
}
