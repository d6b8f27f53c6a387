// The few bytes that the host reads back after every submission. `gpu/commands.rs` declares the flags.

struct Status {
    // Written by the host.
    serial_number: u32,
    finished_workgroup_count: atomic<u32>,
    // `OVERFLOW_*` bits. The host enlarges what overflowed, and renders the frame again.
    overflow_flags: atomic<u32>,
    // The tile's pixels that lack a sample, because they reached the driver's loop iteration cap.
    incomplete_pixel_count: atomic<u32>,
    // The maximum number of transparent hits of a raycast column.
    max_layer_count: atomic<u32>,
}

@group(0) @binding(31) var<storage, read_write> status: Status;

fn report_overflow(flag: u32) {
    atomicOr(&status.overflow_flags, flag);
}

// Every kernel that binds `status` ends with this call, so that the host detects dropped work.
fn report_finished(lane: u32) {
    if lane == 0u {
        atomicAdd(&status.finished_workgroup_count, 1u);
    }
}
