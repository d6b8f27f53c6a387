//! Converts to errors the panics that dependencies raise for external failures, such as a lost device or a
//! corrupt file.

use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

thread_local! {
    static IS_EXPECTED: Cell<fn(&str) -> bool> = const { Cell::new(|_| false) };
}

/// A panic whose message satisfies `is_expected` becomes an `Err` and bypasses the panic hook. Others
/// propagate.
pub(crate) fn catch_expected_panic<Output>(
    is_expected: fn(&str) -> bool,
    operation: impl FnOnce() -> Output,
) -> Result<Output, String> {
    static INSTALL_HOOK: Once = Once::new();
    INSTALL_HOOK.call_once(|| {
        let previous_hook = panic::take_hook();
        panic::set_hook(Box::new(move |panic_info| {
            if !panic_info.payload_as_str().is_some_and(IS_EXPECTED.get()) {
                previous_hook(panic_info);
            }
        }));
    });
    let previous_predicate = IS_EXPECTED.replace(is_expected);
    let result = panic::catch_unwind(AssertUnwindSafe(operation));
    IS_EXPECTED.set(previous_predicate);
    result.map_err(|payload| {
        let message =
            payload.downcast_ref::<String>().map(String::as_str).or(payload.downcast_ref().copied());
        message
            .filter(|message| is_expected(message))
            .map(str::to_owned)
            .unwrap_or_else(|| panic::resume_unwind(payload))
    })
}
