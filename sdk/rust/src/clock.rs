//! The CPU time that a turn takes.

use std::time::{Duration, Instant};

/// Windows' CPU clock moves in ticks of this length, and would call most turns free.
const TICK: Duration = Duration::from_micros(if cfg!(windows) { 15_625 } else { 0 });

/// Measures the CPU time of the whole process, which is what the referee counts.
///
/// Start one as a turn begins, and stop thinking once it reads [`View::cpu_budget`](crate::View::cpu_budget).
/// [`Instant`] would also count the time that other programs ran, and so waste a busy machine's turns.
#[derive(Clone, Copy, Debug)]
pub struct Stopwatch(Instant, Duration);

impl Stopwatch {
    /// Starts counting from now.
    pub fn start() -> Self {
        Self(Instant::now(), cpu_time())
    }

    /// The CPU time since the start. This is a system call, so do many playouts between readings.
    ///
    /// Windows counts CPU time in ticks of about 16 ms. Within the first of those, this is the wall time.
    pub fn read(&self) -> Duration {
        match self.0.elapsed() {
            wall if wall < TICK => wall,
            _ => cpu_time() - self.1,
        }
    }
}

/// The CPU time of the whole process.
#[cfg(unix)]
fn cpu_time() -> Duration {
    // SAFETY: all zeros is a valid timespec, and the call writes only to that one.
    let time = unsafe {
        let mut time: libc::timespec = std::mem::zeroed();
        libc::clock_gettime(libc::CLOCK_PROCESS_CPUTIME_ID, &mut time);
        time
    };
    Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
}

/// The CPU time of the whole process.
#[cfg(windows)]
fn cpu_time() -> Duration {
    use std::os::windows::raw::HANDLE;

    #[link(name = "kernel32")]
    unsafe extern "system" {
        fn GetCurrentProcess() -> HANDLE;
        fn GetProcessTimes(
            process: HANDLE,
            created: &mut u64,
            exited: &mut u64,
            kernel: &mut u64,
            user: &mut u64,
        ) -> i32;
    }
    let mut times = [0; 4];
    let [created, exited, kernel, user] = &mut times;
    // SAFETY: a FILETIME is laid out as a little-endian u64, and the call writes only these four.
    unsafe { GetProcessTimes(GetCurrentProcess(), created, exited, kernel, user) };
    Duration::from_nanos((*kernel + *user) * 100)
}
