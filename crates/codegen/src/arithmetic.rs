//! The liberties that kernels take with floating-point arithmetic.

use crate::Options;
use crate::gpu::legality::reached;
use crate::schedule::{Mapping, Schedule};
use crate::segment::Segment;
use gangway_llvm::{FastMath, Type, Value};
use gangway_middle::analysis::{Analysis, Flow};

/// None of them assumes that infinities and NaNs are absent.
pub fn loosen(analysis: &Analysis, segments: &[Segment], options: &Options) {
    let schedules = || segments.iter().filter_map(|segment| segment.schedule.as_ref());
    // LLVM regroups a sum by moving it past all its terms, which must then wait in registers.
    let is_filter = |schedule: &&Schedule| matches!(&schedule.mappings[0].1, Mapping::Wide(wide) if wide.is_large_filter);
    let filters: Vec<_> = schedules().filter(is_filter).map(|it| it.band.loops[0]).collect();
    for instruction in
        reached(analysis.function).into_keys().flat_map(|function| function.instructions())
    {
        // The approximations that LLVM would choose for doubles have only a float's precision.
        let approximate = options.fast_math && instruction.ty() == Type::f32();
        instruction.allow(FastMath {
            contract: options.fma,
            reorder: options.fast_math
                && !filters.iter().any(|root| analysis.tree.loops[*root].defines(instruction)),
            approximate,
            no_nans: false,
        });
    }
    // A reduction's own additions may always be reordered, which lets them be vectorised.
    for index in schedules()
        .flat_map(|schedule| schedule.inner.iter().chain([&schedule.band]))
        .flat_map(|band| &band.loops)
    {
        let carried = analysis.verdict(*index).iter().flat_map(|parallel| &parallel.carried);
        let mut pending: Vec<Value> = carried
            .filter(|it| matches!(it.flow, Flow::Reduction { .. }))
            .flat_map(|it| it.phis.clone())
            .collect();
        let mut seen = std::collections::HashSet::new();
        while let Some(value) = pending.pop() {
            value.allow(FastMath { reorder: true, ..FastMath::default() });
            let is_next = |user: &Value| {
                analysis.tree.loops[*index].defines(*user) && user.ty() == value.ty()
            };
            pending.extend(
                value.users().into_iter().filter(is_next).filter(|user| seen.insert(*user)),
            );
        }
    }
}
