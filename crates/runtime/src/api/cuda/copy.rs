//! Copies and fills. Each has a form that is queued on a stream, and one that the host waits for.

use super::memory::{self, Home};
use super::streams::{self, Stream, on_stream};
use super::{Code, identify};
use crate::devices::Direction;
use crate::devices::backend::Patch;
use crate::devices::cuda::{Error, Result, Rows, require};
use crate::error::Place;
use crate::events::{self, Activity, Event};
use crate::host::{self, Text};
use crate::queue::Queue;
use std::ffi::c_int;

/// `cudaMemcpyKind`.
const HOST_TO_DEVICE: c_int = 1;
const DEVICE_TO_HOST: c_int = 2;
const DEVICE_TO_DEVICE: c_int = 3;
const DEFAULT: c_int = 4;

/// The routine's name, and its stream unless it is synchronous.
#[derive(Clone, Copy)]
struct Call(&'static str, Option<usize>);

impl Call {
    fn run(self, work: impl FnOnce(Stream) -> Result) -> Code {
        on_stream(self.1.unwrap_or(0), work)
    }
}

/// The start of the first row, and the distance between rows.
type Side = (usize, usize);

fn rows_at(
    stream: Stream,
    (start, pitch): Side,
    [width, count]: [usize; 2],
    is_device: Option<bool>,
) -> Result<(Rows, Home)> {
    let bytes = pitch.checked_mul(count - 1).and_then(|last| last.checked_add(width));
    let range = (start, bytes.ok_or(Error::INVALID_VALUE)?);
    let home = memory::locate(stream.context, range, is_device)?;
    let (width, count) = if pitch == width { (width * count, 1) } else { (width, count) };
    Ok((Rows { start, pitch, width, count, is_pageable: matches!(home, Home::Pageable) }, home))
}

fn queue_copy(stream: Stream, to: Rows, from: Rows) {
    let (device, queue) = (stream.context.device, stream.queue);
    let upload = Patch::whole(from.start, to.start, to.width);
    let download = Patch::whole(to.start, from.start, to.width);
    match (to.is_pageable, from.is_pageable) {
        (true, true) => {
            streams::wait_for(stream);
            to.starts()
                .zip(from.starts())
                .for_each(|(row, source)| host::copy(row, source, to.width));
        }
        _ if to.count > 1 => stream.context.cuda().copy_rows(queue, to, from),
        (false, false) => device.backend.copy(queue, to.start, from.start, to.width),
        (false, true) => device.backend.transfer(queue, Direction::ToDevice, upload),
        (true, false) => device.backend.transfer(queue, Direction::ToHost, download),
    }
}

fn copy_on(call: Call, stream: Stream, sides: [Side; 2], shape: [usize; 2], kind: c_int) -> Result {
    require((0..=DEFAULT).contains(&kind), Error::INVALID_DIRECTION)?;
    let ([to, from], [width, count]) = (sides, shape);
    if width == 0 || count == 0 {
        return Ok(());
    }
    require(width <= to.1 && width <= from.1, Error::INVALID_PITCH)?;
    let says =
        |device_kind| (kind != DEFAULT).then_some(kind == device_kind || kind == DEVICE_TO_DEVICE);
    let (to_rows, to_home) = rows_at(stream, to, shape, says(HOST_TO_DEVICE))?;
    let (from_rows, from_home) = rows_at(stream, from, shape, says(DEVICE_TO_HOST))?;
    // Rows without gaps are one run, but only if they are so on both sides.
    let [to, from] = [to_rows, from_rows].map(|rows| {
        if to_rows.count == from_rows.count { rows } else { Rows { width, count, ..rows } }
    });
    let is_synchronous = call.1.is_none();
    for home in [to_home, from_home] {
        if let Home::Device(owner) = home
            && is_synchronous
            && !owner.is(stream.context)
        {
            owner.device.wait(None);
        }
    }
    let device = stream.context.device;
    let (is_local, direction) = match (to_home, from_home) {
        (Home::Device(to), Home::Device(from)) => (to.is(stream.context) && from.is(to), None),
        (Home::Device(_), _) => (false, Some(Direction::ToDevice)),
        (_, Home::Device(_)) => (false, Some(Direction::ToHost)),
        _ => (false, None),
    };
    let copy = || {
        queue_copy(stream, to, from);
        if is_synchronous && !is_local {
            device.wait(Some(Queue::SYNC));
        }
    };
    let patch = |direction| {
        let (host, card) = if direction == Direction::ToDevice { (from, to) } else { (to, from) };
        let Rows { start, pitch, width, count, .. } = host;
        Patch { host: start, device: card.start, width, rows: count, pitch }
    };
    match direction {
        None => copy(),
        Some(direction) => events::observe(
            || Event {
                place: Place::Routine(call.0),
                device: device.id,
                queue: stream.queue,
                activity: Activity::Copy { direction, name: Text::NONE, patch: patch(direction) },
            },
            copy,
            || device.wait(Some(stream.queue)),
        ),
    }
    Ok(())
}

fn copy(call: Call, to: usize, from: usize, bytes: usize, kind: c_int) -> Code {
    call.run(|stream| copy_on(call, stream, [(to, bytes), (from, bytes)], [bytes, 1], kind))
}

pub fn memcpy(to: usize, from: usize, bytes: usize, kind: c_int) -> Code {
    copy(Call("cudaMemcpy", None), to, from, bytes, kind)
}

pub fn memcpy_async(to: usize, from: usize, bytes: usize, kind: c_int, stream: usize) -> Code {
    copy(Call("cudaMemcpyAsync", Some(stream)), to, from, bytes, kind)
}

pub fn memcpy_2d(
    to: usize,
    to_pitch: usize,
    from: usize,
    from_pitch: usize,
    width: usize,
    height: usize,
    kind: c_int,
) -> Code {
    let (call, sides) = (Call("cudaMemcpy2D", None), [(to, to_pitch), (from, from_pitch)]);
    call.run(|stream| copy_on(call, stream, sides, [width, height], kind))
}

#[allow(clippy::too_many_arguments, reason = "the signature is CUDA's")]
pub fn memcpy_2d_async(
    to: usize,
    to_pitch: usize,
    from: usize,
    from_pitch: usize,
    width: usize,
    height: usize,
    kind: c_int,
    stream: usize,
) -> Code {
    let (call, sides) =
        (Call("cudaMemcpy2DAsync", Some(stream)), [(to, to_pitch), (from, from_pitch)]);
    call.run(|stream| copy_on(call, stream, sides, [width, height], kind))
}

fn copy_peer(call: Call, [to, from]: [(usize, c_int); 2], bytes: usize) -> Code {
    call.run(|stream| {
        identify(to.1).and(identify(from.1))?;
        copy_on(call, stream, [(to.0, bytes), (from.0, bytes)], [bytes, 1], DEVICE_TO_DEVICE)
    })
}

pub fn memcpy_peer(
    to: usize,
    to_device: c_int,
    from: usize,
    from_device: c_int,
    bytes: usize,
) -> Code {
    copy_peer(Call("cudaMemcpyPeer", None), [(to, to_device), (from, from_device)], bytes)
}

pub fn memcpy_peer_async(
    to: usize,
    to_device: c_int,
    from: usize,
    from_device: c_int,
    bytes: usize,
    stream: usize,
) -> Code {
    let call = Call("cudaMemcpyPeerAsync", Some(stream));
    copy_peer(call, [(to, to_device), (from, from_device)], bytes)
}

/// `usual` is the kind of a copy between the variable and the host.
fn copy_symbol(
    call: Call,
    (shadow, offset): (usize, usize),
    other: usize,
    bytes: usize,
    [kind, usual]: [c_int; 2],
) -> Code {
    call.run(|stream| {
        require([usual, DEVICE_TO_DEVICE, DEFAULT].contains(&kind), Error::INVALID_DIRECTION)?;
        let (start, size) = memory::variable(stream.context, shadow)?;
        require(offset <= size && bytes <= size - offset, Error::INVALID_VALUE)?;
        let (own, other) = ((start + offset, bytes), (other, bytes));
        let sides = if usual == HOST_TO_DEVICE { [own, other] } else { [other, own] };
        copy_on(call, stream, sides, [bytes, 1], kind)
    })
}

pub fn to_symbol(shadow: usize, from: usize, bytes: usize, offset: usize, kind: c_int) -> Code {
    let call = Call("cudaMemcpyToSymbol", None);
    copy_symbol(call, (shadow, offset), from, bytes, [kind, HOST_TO_DEVICE])
}

pub fn to_symbol_async(
    shadow: usize,
    from: usize,
    bytes: usize,
    offset: usize,
    kind: c_int,
    stream: usize,
) -> Code {
    let call = Call("cudaMemcpyToSymbolAsync", Some(stream));
    copy_symbol(call, (shadow, offset), from, bytes, [kind, HOST_TO_DEVICE])
}

pub fn from_symbol(to: usize, shadow: usize, bytes: usize, offset: usize, kind: c_int) -> Code {
    let call = Call("cudaMemcpyFromSymbol", None);
    copy_symbol(call, (shadow, offset), to, bytes, [kind, DEVICE_TO_HOST])
}

pub fn from_symbol_async(
    to: usize,
    shadow: usize,
    bytes: usize,
    offset: usize,
    kind: c_int,
    stream: usize,
) -> Code {
    let call = Call("cudaMemcpyFromSymbolAsync", Some(stream));
    copy_symbol(call, (shadow, offset), to, bytes, [kind, DEVICE_TO_HOST])
}

fn fill(
    stream: Option<usize>,
    side: Side,
    value: c_int,
    shape @ [width, height]: [usize; 2],
) -> Code {
    let is_synchronous = stream.is_none();
    on_stream(stream.unwrap_or(0), |stream| {
        if width == 0 || height == 0 {
            return Ok(());
        }
        require(width <= side.1, Error::INVALID_VALUE)?;
        let (rows, home) = rows_at(stream, side, shape, Some(true))?;
        let owner = match home {
            Home::Device(owner) if is_synchronous => owner,
            _ => stream.context,
        };
        owner.cuda().fill(stream.queue, rows, value as u8);
        if is_synchronous && !matches!(home, Home::Device(owner) if owner.is(stream.context)) {
            owner.device.wait(Some(stream.queue));
            stream.context.device.backend.enter();
        }
        Ok(())
    })
}

pub fn memset(start: usize, value: c_int, bytes: usize) -> Code {
    fill(None, (start, bytes), value, [bytes, 1])
}

pub fn memset_async(start: usize, value: c_int, bytes: usize, stream: usize) -> Code {
    fill(Some(stream), (start, bytes), value, [bytes, 1])
}

pub fn memset_2d(start: usize, pitch: usize, value: c_int, width: usize, height: usize) -> Code {
    fill(None, (start, pitch), value, [width, height])
}

pub fn memset_2d_async(
    start: usize,
    pitch: usize,
    value: c_int,
    width: usize,
    height: usize,
    stream: usize,
) -> Code {
    fill(Some(stream), (start, pitch), value, [width, height])
}
