//! The library that is preloaded into a spawned server. It answers every question about the time
//! of day from a file that the harness writes, and leaves the monotonic clocks alone.
//!
//! build.rs compiles it on its own; it is no module of the harness.

#![no_std]

use core::ffi::{c_char, c_int, c_long, c_void};
use core::ptr::null_mut;
use core::sync::atomic::{AtomicI64, AtomicPtr, Ordering::Relaxed};

/// `timespec` or `timeval`: seconds and a fraction.
type Time = [c_long; 2];
type ClockGettime = unsafe extern "C" fn(c_int, *mut Time) -> c_int;

/// A server that keeps time as a float would round the very start of a millisecond into the last.
const INTO_MILLISECOND_NS: c_long = 250_000;

const CLOCK_REALTIME: c_int = 0;
const CLOCK_REALTIME_COARSE: c_int = 5;
const RTLD_NEXT: *mut c_void = -1isize as *mut c_void;
const MAP_FAILED: *mut c_void = -1isize as *mut c_void;
const O_RDONLY: c_int = 0;
const PROT_READ: c_int = 1;
const MAP_SHARED: c_int = 1;

#[link(name = "c")]
#[link(name = "dl")]
unsafe extern "C" {
    fn dlsym(handle: *mut c_void, name: *const c_char) -> *mut c_void;
    fn getenv(name: *const c_char) -> *const c_char;
    fn open(path: *const c_char, flags: c_int, ...) -> c_int;
    fn mmap(at: *mut c_void, len: usize, prot: c_int, flags: c_int, fd: c_int, offset: c_long) -> *mut c_void;
    fn close(fd: c_int) -> c_int;
    fn abort() -> !;
}

/// The mapped file: Unix time in milliseconds, or 0 for the real time.
/// Null until `map_clock` has run, or if it failed.
static NOW_MS: AtomicPtr<AtomicI64> = AtomicPtr::new(null_mut());
static REAL_CLOCK_GETTIME: AtomicPtr<c_void> = AtomicPtr::new(null_mut());

#[used]
#[unsafe(link_section = ".init_array")]
static AT_LOAD: unsafe extern "C" fn() = map_clock;

unsafe extern "C" fn map_clock() {
    // SAFETY: plain libc calls on C strings, with each result checked before it is used.
    unsafe {
        let path = getenv(c"STREAMCHECK_CLOCK".as_ptr());
        let file = if path.is_null() { -1 } else { open(path, O_RDONLY) };
        if file >= 0 {
            let page = mmap(null_mut(), size_of::<i64>(), PROT_READ, MAP_SHARED, file, 0);
            close(file);
            if page != MAP_FAILED {
                NOW_MS.store(page.cast(), Relaxed);
            }
        }
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn clock_gettime(clock: c_int, time: *mut Time) -> c_int {
    // SAFETY: the mapping is never removed, the caller passes a valid `time`, and the next
    // `clock_gettime` in the search order is libc's, which has this signature.
    unsafe {
        let ms = NOW_MS.load(Relaxed).as_ref().map_or(0, |now| now.load(Relaxed));
        if ms != 0 && matches!(clock, CLOCK_REALTIME | CLOCK_REALTIME_COARSE) {
            *time = [ms / 1000, ms % 1000 * 1_000_000 + INTO_MILLISECOND_NS];
            return 0;
        }
        if REAL_CLOCK_GETTIME.load(Relaxed).is_null() {
            REAL_CLOCK_GETTIME.store(dlsym(RTLD_NEXT, c"clock_gettime".as_ptr()), Relaxed);
        }
        core::mem::transmute::<*mut c_void, ClockGettime>(REAL_CLOCK_GETTIME.load(Relaxed))(clock, time)
    }
}

fn time_of_day() -> Time {
    let mut now = [0; 2];
    // SAFETY: `now` is a valid place to write to.
    unsafe { clock_gettime(CLOCK_REALTIME, &mut now) };
    now
}

#[unsafe(no_mangle)]
extern "C" fn gettimeofday(time: Option<&mut Time>, zone: Option<&mut [c_int; 2]>) -> c_int {
    let [seconds, nanos] = time_of_day();
    time.into_iter().for_each(|time| *time = [seconds, nanos / 1000]);
    zone.into_iter().for_each(|zone| *zone = [0, 0]);
    0
}

#[unsafe(no_mangle)]
extern "C" fn time(copy: Option<&mut c_long>) -> c_long {
    let [seconds, _] = time_of_day();
    copy.into_iter().for_each(|copy| *copy = seconds);
    seconds
}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    // SAFETY: it takes no arguments and has no preconditions.
    unsafe { abort() }
}
