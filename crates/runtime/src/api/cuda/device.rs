//! Counting, choosing, describing and resetting devices.

use super::{Code, Context, LAST_ERROR, Out, answer, identify, memory, on_current, streams};
use crate::devices::backend::Native;
use crate::devices::cuda::{Error, Result, require};
use crate::devices::{self, DeviceId, emulator, nvidia};
use crate::error::Place;
use crate::select;
use gangway_abi::DeviceKind;
use std::ffi::{c_int, c_uint};
use std::sync::atomic::Ordering::Relaxed;

/// The headers' `CUDART_VERSION`.
const VERSION: c_int = 12090;
const MAP_HOST: c_uint = 8;
/// `cudaDeviceAttr`s of features that are missing whatever the card has: cooperative launches,
/// memory pools, and clusters.
const MISSING_FEATURES: [c_int; 4] = [95, 96, 115, 120];

pub fn get_count(count: Out<c_int>) -> Code {
    answer(|| {
        count.set(0)?;
        count.set(super::device_count()? as c_int)
    })
}

pub fn get(number: Out<c_int>) -> Code {
    answer(|| {
        super::require_device()?;
        number.set(select::current_number(select::current_kind()) as c_int)
    })
}

pub fn set(number: c_int) -> Code {
    answer(|| {
        let kind = identify(number)?.kind;
        select::choose(kind, Some(number.into()), Place::Routine("cudaSetDevice"));
        Ok(())
    })
}

pub fn synchronize() -> Code {
    on_current(|context| {
        context.device.wait(None);
        Ok(())
    })
}

/// Frees what the program made through CUDA. What directives have mapped stays.
pub fn reset() -> Code {
    answer(|| {
        let context = Context::current()?;
        // A card that has faulted fails these too, and will go on saying so.
        let _ = devices::cuda::catching(|| {
            context.device.wait(None);
            streams::destroy_all(context);
            memory::free_all(context);
            Ok(())
        });
        context.cuda().recover();
        context.fault.store(0, Relaxed);
        LAST_ERROR.set(0);
        Ok(())
    })
}

fn attribute_of(id: DeviceId, attribute: c_int) -> Result<c_int> {
    match id.kind {
        _ if MISSING_FEATURES.contains(&attribute) => Ok(0),
        DeviceKind::Nvidia => nvidia::cuda::attribute(id.number, attribute),
        _ => emulator::cuda::attribute(id, attribute),
    }
}

pub fn get_attribute(value: Out<c_int>, attribute: c_int, number: c_int) -> Code {
    answer(|| value.fill(|| attribute_of(identify(number)?, attribute)))
}

/// For `cudaGetDeviceProperties`: zero if the driver does not know the attribute.
pub fn property(attribute: c_int, number: c_int) -> c_int {
    identify(number).and_then(|id| attribute_of(id, attribute)).unwrap_or(0)
}

/// The properties that are no attributes.
pub fn describe(
    name: Out<[u8; 256]>,
    uuid: Out<[u8; 16]>,
    memory: Out<usize>,
    number: c_int,
) -> Code {
    answer(|| {
        let id = identify(number)?;
        let description = devices::describe(id).map_err(|_| Error::NO_DEVICE)?;
        let is_card = id.kind == DeviceKind::Nvidia;
        let maker: &[u8] = if is_card { b"" } else { b"Gangway " };
        let text = [maker, description.name.as_bytes()].concat();
        name.set(std::array::from_fn(|at| text.get(at).copied().unwrap_or(0)))?;
        uuid.set(if is_card { nvidia::cuda::uuid(id.number)? } else { [id.number as u8; 16] })?;
        memory.set(description.memory)
    })
}

pub fn runtime_version(version: Out<c_int>) -> Code {
    answer(|| version.set(VERSION))
}

pub fn driver_version(version: Out<c_int>) -> Code {
    answer(|| match identify(0) {
        Ok(id) if id.kind == DeviceKind::Nvidia => version.fill(nvidia::cuda::driver_version),
        Ok(_) => version.set(VERSION),
        Err(_) => version.set(0),
    })
}

/// They choose how the host waits, which changes no result.
pub fn set_flags(flags: c_uint) -> Code {
    on_current(|context| {
        require(flags <= 0xff, Error::INVALID_VALUE)?;
        context.flags.store(flags, Relaxed);
        Ok(())
    })
}

pub fn get_flags(flags: Out<c_uint>) -> Code {
    on_current(|context| flags.set(context.flags.load(Relaxed) | MAP_HOST))
}

/// A preference, which the device need not follow.
pub fn set_cache_config(preference: c_int) -> Code {
    on_current(|context| {
        require((0..=3).contains(&preference), Error::INVALID_VALUE)?;
        context.cache_preference.store(preference, Relaxed);
        Ok(())
    })
}

pub fn get_cache_config(preference: Out<c_int>) -> Code {
    on_current(|context| preference.set(context.cache_preference.load(Relaxed)))
}

/// Every card that Gangway drives has banks of four bytes, whatever is asked for.
pub fn set_shared_config(bank_size: c_int) -> Code {
    answer(|| require((0..=2).contains(&bank_size), Error::INVALID_VALUE))
}

pub fn set_limit(limit: c_int, value: usize) -> Code {
    on_current(|context| context.cuda().limit(limit, Some(value)).map(drop))
}

pub fn get_limit(value: Out<usize>, limit: c_int) -> Code {
    on_current(|context| value.fill(|| context.cuda().limit(limit, None)))
}

pub fn can_access_peer(can: Out<c_int>, number: c_int, peer: c_int) -> Code {
    answer(|| {
        let (own, peer) = (identify(number)?, identify(peer)?);
        let is_card = own.kind == DeviceKind::Nvidia;
        let reaches =
            own != peer && (!is_card || nvidia::cuda::can_access_peer(own.number, peer.number)?);
        can.set(reaches.into())
    })
}

fn set_peer_access(context: &Context, number: c_int, is_enabled: bool) -> Result {
    let peer = Context::numbered(number)?;
    require(!peer.is(context), Error::INVALID_DEVICE)?;
    let bit = 1 << number;
    let already = if is_enabled { Error::PEER_ALREADY_ENABLED } else { Error::PEER_NOT_ENABLED };
    require((context.peers.load(Relaxed) & bit != 0) != is_enabled, already)?;
    context.run(|| {
        context.cuda().set_peer_access(peer.device.backend.native(Native::Context), is_enabled);
        Ok(())
    })?;
    context.peers.fetch_xor(bit, Relaxed);
    Ok(())
}

pub fn enable_peer_access(peer: c_int, flags: c_uint) -> Code {
    on_current(|context| {
        require(flags == 0, Error::INVALID_VALUE)?;
        set_peer_access(context, peer, true)
    })
}

pub fn disable_peer_access(peer: c_int) -> Code {
    on_current(|context| set_peer_access(context, peer, false))
}

/// `cudaProfilerStart` and `cudaProfilerStop`: `gangway profile` records the whole run.
pub fn mark_profile() -> Code {
    on_current(|_| Ok(()))
}
