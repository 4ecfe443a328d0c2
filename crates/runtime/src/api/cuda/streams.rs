//! Streams, which are queues with handles, and events.

use super::{Code, Context, Out, answer, on_current};
use crate::devices::cuda::{Error, Event, Result, require};
use crate::queue::Queue;
use crate::{lock, select};
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::ffi::{c_int, c_uint};
use std::sync::{Arc, Mutex};

/// `cudaStreamLegacy` and `cudaStreamPerThread`.
const LEGACY: usize = 1;
const PER_THREAD: usize = 2;
const NON_BLOCKING: c_uint = 1;
const BLOCKING_SYNC: c_uint = 1;
const DISABLE_TIMING: c_uint = 2;

#[derive(Clone, Copy)]
pub(super) struct Stream {
    pub context: &'static Context,
    pub queue: Queue,
    flags: c_uint,
    priority: c_int,
}

struct Timed {
    context: &'static Context,
    event: Event,
    flags: c_uint,
}

/// By handle. One that was destroyed is `None`, so that it is not taken for another library's.
static STREAMS: Mutex<BTreeMap<usize, Option<Stream>>> = Mutex::new(BTreeMap::new());
static EVENTS: Mutex<BTreeMap<usize, Arc<Timed>>> = Mutex::new(BTreeMap::new());

thread_local! {
    /// The handles of the thread's own default stream on each device.
    static OWN_STREAMS: RefCell<Vec<usize>> = const { RefCell::new(Vec::new()) };
}

fn create_on(context: &'static Context, flags: c_uint, priority: c_int) -> Result<usize> {
    require(flags <= NON_BLOCKING, Error::INVALID_VALUE)?;
    let [least, greatest] = context.cuda().stream_priorities();
    let (queue, priority) = (Queue::for_new_stream(), priority.min(least).max(greatest));
    let handle = context.run(|| Ok(context.cuda().create_stream(queue, flags, priority)))?;
    lock(&STREAMS).insert(handle, Some(Stream { context, queue, flags, priority }));
    Ok(handle)
}

pub(super) fn find(context: &'static Context, handle: usize) -> Result<Stream> {
    let plain = |queue| Stream { context, queue, flags: 0, priority: 0 };
    let known = |handle| lock(&STREAMS).get(&handle).copied();
    match handle {
        0 | LEGACY => Ok(plain(Queue::SYNC)),
        PER_THREAD => {
            let own = |handles: &RefCell<Vec<usize>>| {
                let is_here = |stream: &Stream| stream.context.is(context);
                let found = handles.borrow().iter().find_map(|it| known(*it)?.filter(is_here));
                found.map(Ok).unwrap_or_else(|| {
                    let handle = create_on(context, 0, 0)?;
                    handles.borrow_mut().push(handle);
                    find(context, handle)
                })
            };
            OWN_STREAMS.try_with(own).unwrap_or(Ok(plain(Queue::SYNC)))
        }
        _ => match known(handle) {
            Some(Some(stream)) => Some(stream),
            // The driver may have given the address to one of OpenACC's queues since.
            Some(None) => context.cuda().queue_of(handle, false).map(plain),
            None => context.cuda().queue_of(handle, true).map(plain),
        }
        .ok_or(Error::INVALID_HANDLE),
    }
}

/// Does work on `owner`, which need not be the current device.
fn on<T>(owner: &Context, work: impl FnOnce() -> Result<T>) -> Result<T> {
    let result = owner.run(work);
    if !Context::current()?.is(owner) {
        select::enter_current();
    }
    result
}

pub(super) fn on_stream(handle: usize, work: impl FnOnce(Stream) -> Result) -> Code {
    answer(|| {
        let current = Context::current()?;
        let stream = current.run(|| find(current, handle))?;
        on(stream.context, || work(stream))
    })
}

pub fn create(stream: Out<usize>) -> Code {
    create_with_priority(stream, 0, 0)
}

pub fn create_with_flags(stream: Out<usize>, flags: c_uint) -> Code {
    create_with_priority(stream, flags, 0)
}

pub fn create_with_priority(stream: Out<usize>, flags: c_uint, priority: c_int) -> Code {
    on_current(|context| stream.fill(|| create_on(context, flags, priority)))
}

pub fn destroy(handle: usize) -> Code {
    on_stream(handle, |stream| {
        lock(&STREAMS).get_mut(&handle).and_then(Option::take).ok_or(Error::INVALID_HANDLE)?;
        stream.context.cuda().destroy_stream(stream.queue);
        Ok(())
    })
}

pub(super) fn destroy_all(context: &Context) {
    let is_own = |stream: &mut Stream| stream.context.is(context);
    for stream in lock(&STREAMS).values_mut().filter_map(|stream| stream.take_if(is_own)) {
        context.cuda().destroy_stream(stream.queue);
    }
    lock(&EVENTS).retain(|_, timed| {
        timed.context.is(context).then(|| context.cuda().destroy_event(&timed.event)).is_none()
    });
}

/// The default stream is not done before the work that it would have to wait for.
fn awaited(stream: Stream) -> Option<Queue> {
    let is_card = stream.context.device.id.kind == gangway_abi::DeviceKind::Nvidia;
    (is_card || stream.queue.is_async()).then_some(stream.queue)
}

pub(super) fn wait_for(stream: Stream) {
    stream.context.device.wait(awaited(stream));
}

pub fn synchronize(handle: usize) -> Code {
    on_stream(handle, |stream| {
        wait_for(stream);
        Ok(())
    })
}

pub fn query(handle: usize) -> Code {
    on_stream(handle, |it| require(it.context.device.is_idle(awaited(it)), Error::NOT_READY))
}

pub fn get_flags(handle: usize, flags: Out<c_uint>) -> Code {
    on_stream(handle, |stream| flags.set(stream.flags))
}

pub fn get_priority(handle: usize, priority: Out<c_int>) -> Code {
    on_stream(handle, |stream| priority.set(stream.priority))
}

pub fn get_priority_range(least: Out<c_int>, greatest: Out<c_int>) -> Code {
    on_current(|context| {
        let wanted = [least, greatest].into_iter().zip(context.cuda().stream_priorities());
        wanted.filter(|(out, _)| !out.is_null()).try_for_each(|(out, value)| out.set(value))
    })
}

fn call(handle: usize, work: Option<impl FnOnce() + Send + 'static>) -> Code {
    on_stream(handle, |stream| {
        let work = work.ok_or(Error::INVALID_VALUE)?;
        if !stream.queue.is_async() && awaited(stream).is_none() {
            wait_for(stream);
        }
        stream.context.cuda().call(stream.queue, Box::new(work));
        Ok(())
    })
}

pub type HostFunction = Option<extern "C" fn(usize)>;

pub fn launch_host_function(handle: usize, function: HostFunction, data: usize) -> Code {
    call(handle, function.map(|function| move || function(data)))
}

pub type Callback = Option<extern "C" fn(usize, Code, usize)>;

pub fn add_callback(handle: usize, callback: Callback, data: usize, flags: c_uint) -> Code {
    let callback = callback.filter(|_| flags == 0);
    call(handle, callback.map(|callback| move || callback(handle, 0, data)))
}

fn event_of(handle: usize) -> Result<Arc<Timed>> {
    lock(&EVENTS).get(&handle).cloned().ok_or(Error::INVALID_HANDLE)
}

fn on_event(handle: usize, work: impl FnOnce(&Timed) -> Result) -> Code {
    answer(|| {
        let timed = event_of(handle)?;
        on(timed.context, || work(&timed))
    })
}

pub fn create_event(event: Out<usize>) -> Code {
    create_event_with_flags(event, 0)
}

pub fn create_event_with_flags(event: Out<usize>, flags: c_uint) -> Code {
    on_current(|context| {
        require(flags <= BLOCKING_SYNC | DISABLE_TIMING, Error::INVALID_VALUE)?;
        event.fill(|| {
            let event = context.run(|| Ok(context.cuda().create_event(flags)))?;
            let handle = event.handle;
            lock(&EVENTS).insert(handle, Arc::new(Timed { context, event, flags }));
            Ok(handle)
        })
    })
}

pub fn destroy_event(handle: usize) -> Code {
    on_event(handle, |timed| {
        lock(&EVENTS).remove(&handle);
        timed.context.cuda().destroy_event(&timed.event);
        Ok(())
    })
}

pub fn record_event(event: usize, handle: usize) -> Code {
    on_stream(handle, |stream| {
        let timed = event_of(event)?;
        require(timed.context.is(stream.context), Error::INVALID_HANDLE)?;
        stream.context.cuda().record(stream.queue, &timed.event);
        Ok(())
    })
}

pub fn query_event(handle: usize) -> Code {
    on_event(handle, |it| require(it.context.cuda().has_occurred(&it.event), Error::NOT_READY))
}

pub fn synchronize_event(handle: usize) -> Code {
    on_event(handle, |timed| {
        timed.context.cuda().await_event(&timed.event);
        Ok(())
    })
}

pub fn wait_event(handle: usize, event: usize, flags: c_uint) -> Code {
    on_stream(handle, |stream| {
        require(flags == 0, Error::INVALID_VALUE)?;
        let timed = event_of(event)?;
        // Emulated devices know nothing of each other's queues.
        if !timed.context.is(stream.context) && lock(&timed.event.stamp).is_some() {
            timed.context.cuda().await_event(&timed.event);
        } else {
            stream.context.cuda().hold(stream.queue, &timed.event);
        }
        Ok(())
    })
}

pub fn elapsed_time(milliseconds: Out<f32>, start: usize, end: usize) -> Code {
    on_event(start, |start| {
        let end = event_of(end)?;
        let is_timed = (start.flags | end.flags) & DISABLE_TIMING == 0;
        require(is_timed && start.context.is(end.context), Error::INVALID_HANDLE)?;
        milliseconds.fill(|| start.context.cuda().milliseconds(&start.event, &end.event))
    })
}
