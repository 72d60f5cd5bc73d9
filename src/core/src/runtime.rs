//! Threads, progress and cancellation.

use crate::{Error, Result};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;

const POLL_INTERVAL: Duration = Duration::from_millis(50);
/// Progress is counted in fixed point, so that threads can add to it.
const WHOLE: f64 = (1u64 << 52) as f64;
/// Tree sweeps recurse once for each level. Pages are only touched when used.
const STACK_BYTES: usize = 32 << 20;

/// The program that runs a job. It is only ever called on the thread that started the job.
pub trait Host {
    /// Reports the share of the work that is done. An error cancels the job.
    fn poll(&self, done: f64) -> Result<()>;
}

/// What worker threads share with the thread that waits for them.
#[derive(Default)]
pub struct Progress {
    done: AtomicU64,
    cancelled: AtomicBool,
}

impl Progress {
    /// Records a finished share of the job, and fails once the job is cancelled.
    pub fn advance(&self, share: f64) -> Result<()> {
        self.done.fetch_add((share * WHOLE) as u64, Relaxed);
        self.check()
    }

    pub fn check(&self) -> Result<()> {
        if self.cancelled.load(Relaxed) { Err(Error::Stopped) } else { Ok(()) }
    }
}

pub struct Runtime<'a> {
    // rayon's global pool would hang in a forked child, so each job has its own.
    pool: rayon::ThreadPool,
    host: &'a dyn Host,
    progress: Progress,
}

impl<'a> Runtime<'a> {
    pub fn new(threads: usize, host: &'a dyn Host) -> Result<Self> {
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(threads)
            .stack_size(STACK_BYTES)
            .build()
            .map_err(|error| Error::Internal(error.to_string()))?;
        Ok(Self { pool, host, progress: Progress::default() })
    }

    /// Records a share of the job that this thread finished, and lets the host cancel.
    pub fn advance(&self, share: f64) -> Result<()> {
        self.progress.advance(share)?;
        self.host.poll((self.progress.done.load(Relaxed) as f64 / WHOLE).min(1.0))
    }

    /// Runs `work` on the pool while this thread keeps polling the host.
    pub fn parallel<T: Send>(&self, work: impl FnOnce(&Progress) -> Result<T> + Send) -> Result<T> {
        let (sender, receiver) = channel();
        let progress = &self.progress;
        self.pool.in_place_scope(|scope| {
            // Sending fails only after a cancellation, when nobody wants the result.
            scope.spawn(move |_| drop(sender.send(work(progress))));
            loop {
                match receiver.recv_timeout(POLL_INTERVAL) {
                    Ok(result) => return result,
                    // The worker panicked; the scope passes that on.
                    Err(RecvTimeoutError::Disconnected) => return Err(Error::Stopped),
                    Err(RecvTimeoutError::Timeout) => self
                        .advance(0.0)
                        .inspect_err(|_| progress.cancelled.store(true, Relaxed))?,
                }
            }
        })
    }
}

/// The cores that this process may use, after affinity masks and container quotas.
pub fn available_threads() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}
