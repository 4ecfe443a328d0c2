//! The loops over a gang's share of a band.

use super::extremes::Extremes;
use super::strips::{self, Room};
use crate::emit::tile::{NO_UNROLLING, Point, Tiler};
use crate::schedule::Jam;
use gangway_llvm::Value;

/// How a gang runs a row of a band.
pub enum Form<'a> {
    Jammed(Jam),
    Strips(Room<'a>),
}

/// Runs a gang's share of the band: some whole rows, or some columns of every row if rows are few.
pub fn run(tiler: &Tiler, form: &Form, gang: Value, gangs: Value) -> Vec<Value> {
    let jam = if let Form::Jammed(jam) = form { jam } else { &Jam::default() };
    let (b, order) = (tiler.copier.b, &tiler.band.order);
    let (column, outer) = (order[0], &order[1..]);
    let one = Value::i64(1);
    let groups = |position: usize| {
        let factor = Value::i64(jam.factor(position).into());
        b.udiv(b.add(tiler.trip(position), b.sub(factor, one)), factor)
    };
    let part = |count: Value, number: Value| b.udiv(b.mul(count, number), gangs);
    let own = |count: Value| [part(count, gang), part(count, b.add(gang, one))];
    let rows =
        outer.iter().map(|position| groups(*position)).fold(one, |all, more| b.mul(all, more));
    let is_short = tiler.trip(column).as_int().is_some_and(|trip| trip <= 64);
    let splits_rows = match outer {
        [] => Value::bool(false),
        _ if is_short => Value::bool(true),
        _ => b.not(b.below(rows, b.min(b.mul(gangs, Value::i64(4)), tiler.trip(column)))),
    };
    let pick = |yes: [Value; 2], no: [Value; 2]| {
        [0, 1].map(|end| b.select(splits_rows, yes[end], no[end]))
    };
    let [first_row, end_row] = pick(own(rows), [Value::i64(0), rows]);
    let width = Value::i64(jam.factor(column).into());
    let columns = own(groups(column)).map(|group| b.min(b.mul(group, width), tiler.trip(column)));
    let columns = pick([Value::i64(0), tiler.trip(column)], columns);

    b.count([first_row, end_row, one], &tiler.accumulators().identity(), |mut row, state| {
        let mut point = tiler.origin();
        for (rank, position) in outer.iter().enumerate() {
            let group = if rank + 1 == outer.len() { row } else { b.urem(row, groups(*position)) };
            point.numbers[*position] = b.mul(group, Value::i64(jam.factor(*position).into()));
            row = b.udiv(row, groups(*position));
        }
        if let Form::Strips(room) = form {
            return strips::run(tiler, room, &point, columns, &state);
        } else if jam.lanes() == 1 {
            return one_row(tiler, &point, columns, &state);
        } else if jam.is_of_rows(tiler.band) {
            return several_rows(tiler, jam, &point, columns, &state);
        }
        let ends: Vec<_> = jam
            .factors
            .iter()
            .map(|(at, _)| if *at == column { columns[1] } else { tiler.trip(*at) })
            .collect();
        b.count([columns[0], columns[1], width], &state, |number, state| {
            tiler.clipped(
                &tiler.moved(&point, &[column], number),
                jam,
                &vec![one; ends.len()],
                &ends,
                &state,
            )
        })
    })
}

pub fn one_row(tiler: &Tiler, row: &Point, columns: [Value; 2], state: &[Value]) -> Vec<Value> {
    let extremes = Extremes::new(tiler);
    along_row(tiler, row, columns, None, state, |point, state| {
        extremes.step(state, |state| tiler.one(point, state))
    })
}

/// A jam's rows in one loop, or one by one if too few are left.
fn several_rows(
    tiler: &Tiler,
    jam: &Jam,
    first: &Point,
    columns: [Value; 2],
    state: &[Value],
) -> Vec<Value> {
    let (b, one, (position, factor)) = (tiler.copier.b, Value::i64(1), jam.factors[0]);
    let (start, end) = (first.numbers[position], tiler.trip(position));
    let together = || {
        along_row(tiler, first, columns, None, state, |point, state| {
            tiler.together(point, jam, &[one], state)
        })
    };
    let one_by_one = || {
        b.count_with(NO_UNROLLING, [start, end, one], state, |number, state| {
            one_row(tiler, &tiler.moved(first, &[position], number), columns, &state)
        })
    };
    b.choose(b.at_most(b.add(start, Value::i64(factor.into())), end), together, one_by_one)
}

/// A loop whose indices step as the source's do, which is the form that vectorises.
pub fn along_row(
    tiler: &Tiler,
    row: &Point,
    [first, end]: [Value; 2],
    property: Option<&str>,
    state: &[Value],
    body: impl FnOnce(&Point, &[Value]) -> Vec<Value>,
) -> Vec<Value> {
    let (tree, column) = (&tiler.copier.analysis.tree, tiler.band.order[0]);
    let (index, outermost) = (tiler.band.loops[column], &tree.loops[tiler.band.loops[0]]);
    let inductions = tree
        .counted(index)
        .inductions
        .iter()
        .filter(|it| !outermost.defines(it.start) && !outermost.defines(it.step));
    let inductions: Vec<_> = inductions.collect();
    let starts: Vec<_> =
        inductions.iter().map(|induction| tiler.value_at(induction, first)).collect();
    let last = tiler.copier.b.count_with(
        property,
        [first, end, Value::i64(1)],
        &[&starts, state].concat(),
        |number, all| {
            let (indices, state) = all.split_at(starts.len());
            let mut point = tiler.moved(row, &[column], number);
            point.stepped = inductions
                .iter()
                .map(|induction| induction.phi)
                .zip(indices.iter().copied())
                .collect();
            let state = body(&point, state);
            let next = inductions
                .iter()
                .zip(indices)
                .map(|(induction, value)| tiler.advanced(index, induction, *value, Value::i64(1)));
            next.chain(state).collect()
        },
    );
    last[starts.len()..].to_vec()
}
