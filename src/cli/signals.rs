//! Termination by a signal, without leaving a temporary file.

use std::sync::atomic::{AtomicI32, Ordering};

use libc::SIGINT;

use crate::formats::OutputFile;

static RECEIVED_SIGNAL: AtomicI32 = AtomicI32::new(SIGINT);

/// On SIGINT, SIGTERM or SIGHUP the process completes the current write, and exits with 128 plus the signal
/// number, as shells report it.
pub(super) fn install_handlers() {
    _ = ctrlc::set_handler(|| {
        let _write_guard = OutputFile::lock_writes();
        // SAFETY: `_exit` only terminates the process. `exit` would run a driver's exit handlers while it is
        // in use.
        unsafe { libc::_exit(128 + RECEIVED_SIGNAL.load(Ordering::SeqCst)) }
    });
    // The `termination` feature of `ctrlc` does not report the signal number, and would override `nohup`.
    #[cfg(unix)]
    // SAFETY: `forward_signal` is async-signal-safe.
    unsafe {
        for signal in [libc::SIGTERM, libc::SIGHUP] {
            if libc::signal(signal, libc::SIG_IGN) != libc::SIG_IGN {
                libc::signal(signal, forward_signal as *const () as libc::sighandler_t);
            }
        }
        // A write beyond `ulimit -f` then fails with an error instead of terminating the process.
        libc::signal(libc::SIGXFSZ, libc::SIG_IGN);
    }
}

#[cfg(unix)]
extern "C" fn forward_signal(signal: libc::c_int) {
    RECEIVED_SIGNAL.store(signal, Ordering::SeqCst);
    // SAFETY: `raise` has no preconditions.
    unsafe { libc::raise(SIGINT) };
}
