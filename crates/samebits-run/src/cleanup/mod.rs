//! What must not outlive this process: other programs, temporary folders and half-written files.

mod folder;
#[cfg(unix)]
mod fork;
mod process;
#[cfg(unix)]
mod signals;

use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};

pub(crate) use folder::Folder;
#[cfg(unix)]
pub(crate) use fork::Fork;
pub(crate) use process::Process;

/// What an interruption has to clean up.
pub struct Pending {
    processes: Vec<u32>,
    folders: Vec<PathBuf>,
}

/// An interruption waits while this is held. Once one has begun, asking for it never returns.
pub fn hold() -> MutexGuard<'static, Pending> {
    static PENDING: Mutex<Pending> =
        Mutex::new(Pending { processes: Vec::new(), folders: Vec::new() });
    PENDING.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Makes Ctrl-C, `kill` and a hang-up first stop the compilers and programs that this crate has
/// started, remove its temporary folders, and finish a report that it is writing. The process then ends
/// as it would have.
///
/// Call it at the start of `main`. It leaves alone a signal that is ignored or has a handler, so a
/// second call does nothing. Only Unix has these signals.
pub fn clean_up_on_interrupt() -> std::io::Result<()> {
    #[cfg(unix)]
    signals::watch()?;
    Ok(())
}
