//! The `rayscope` binary.

use std::alloc::{GlobalAlloc, Layout, System};
use std::io::Write;

#[global_allocator]
static ALLOCATOR: ExitingAllocator = ExitingAllocator;

/// The system allocator, but a failed allocation exits with an error and status 1 instead of aborting.
struct ExitingAllocator;

// SAFETY: each method forwards its arguments to `System`, and none unwinds.
unsafe impl GlobalAlloc for ExitingAllocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's contract is that of `System`.
        exit_if_null(unsafe { System.alloc(layout) }, layout.size())
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: as in `alloc`.
        exit_if_null(unsafe { System.alloc_zeroed(layout) }, layout.size())
    }

    unsafe fn realloc(&self, pointer: *mut u8, layout: Layout, new_size: usize) -> *mut u8 {
        // SAFETY: as in `alloc`.
        exit_if_null(unsafe { System.realloc(pointer, layout, new_size) }, new_size)
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: as in `alloc`.
        unsafe { System.dealloc(pointer, layout) }
    }
}

fn exit_if_null(pointer: *mut u8, byte_count: usize) -> *mut u8 {
    if pointer.is_null() {
        // The lock is never released, so only one thread reports. Writing does not allocate.
        let mut stderr = std::io::stderr().lock();
        let hint = "use a smaller scene or --size, or raise the memory limit";
        _ = writeln!(stderr, "error: out of memory: cannot allocate {byte_count} bytes ({hint})");
        // SAFETY: `_exit` only terminates the process. `exit` would run exit handlers, which may allocate.
        unsafe { libc::_exit(1) }
    }
    pointer
}

fn main() -> std::process::ExitCode {
    // Without a desktop session, Mesa's device selection layer prints a spurious error.
    if cfg!(target_os = "linux") && std::env::var_os("XDG_RUNTIME_DIR").is_none() {
        // SAFETY: no other thread exists yet.
        unsafe { std::env::set_var("NODEVICE_SELECT", "1") };
    }
    rayscope::run_command_line()
}
