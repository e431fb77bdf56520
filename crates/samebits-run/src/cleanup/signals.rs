//! Cleaning up before a signal ends the process.

use std::ffi::c_int;
use std::time::Duration;
use std::{fs, io, thread};

use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use signal_hook::iterator::Signals;

/// A program that was just killed may still be making a file.
const REMOVALS: u32 = 20;

#[allow(unsafe_code)]
fn has_default_action(signal: c_int) -> bool {
    // SAFETY: all zeros is a valid `sigaction`, and with no new action the call only fills that in.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut action) == 0
            && action.sa_sigaction == libc::SIG_DFL
    }
}

pub(super) fn watch() -> io::Result<()> {
    let mut wanted = vec![SIGINT, SIGTERM, SIGHUP];
    wanted.retain(|&it| has_default_action(it));
    if wanted.is_empty() {
        return Ok(());
    }
    let mut signals = Signals::new(wanted)?;
    thread::Builder::new().spawn(move || signals.forever().for_each(end_by)).map(drop)
}

fn end_by(signal: c_int) {
    let pending = super::hold();
    pending.processes.iter().copied().for_each(super::process::kill);
    for folder in &pending.folders {
        for _ in
            (0..REMOVALS).take_while(|_| fs::remove_dir_all(folder).is_err() && folder.exists())
        {
            thread::sleep(Duration::from_millis(10));
        }
    }
    let _ = signal_hook::low_level::emulate_default_handler(signal);
}
