// Counts the lanes that would be active in each node test if a group of pixels ran in lockstep; see `frame/lanes.rs`.
//
// The traversals of a group that have the same position in the kernel's loops run together, step by step. The group
// executes the node test in each step in which any lane needs it. A hash table holds the union of the lanes' steps, so
// the order in which pixels really run has no effect.

// Offsets are in 64-bit entries of `counter_buffer`.
struct LaneBufferLayout {
    // The tile's `LaneCounts`, row-major.
    groups_offset: u32,
    groups_per_row: u32,
    // Each entry of the table is a nonzero key and its value, or zeros.
    table_offset: u32,
    table_size: u32,
}

// The loops around a traversal, outermost first. The stages are the ray tree, then a shadow catcher's shadow rays,
// then its reflection. A ray's closest-hit traversals precede the first iteration of its light loop.
const STAGE_LOOP = 0u;
const RAY_LOOP = 1u;
const LIGHT_LOOP = 2u;
const TRAVERSAL_LOOP = 3u;

const MAX_LANE_TABLE_PROBES = 64u;
// The first 256 steps of a traversal have one bit each. Later node tests, and grid steps, are only counted, and the
// group executes their maximum.
const STEP_WORD_COUNT = 8u;

struct LaneState {
    group_index: u32,
    // The iteration of each loop.
    iterations: vec4u,
    // The sample's contribution to its group's `LaneCounts`.
    test_count: u32,
    execution_count: u32,
    // The number of steps in the current traversal.
    step_count: u32,
    // One bit for each step of the current word, set if it tests a node.
    step_word: u32,
}

var<private> lane_state: LaneState;
var<private> step_words: array<u32, STEP_WORD_COUNT>;

fn begin_lane_sample(tile_pixel: vec2u) {
    if COUNTS_LANES {
        let group = tile_pixel / vec2u(LANE_GROUP_WIDTH, LANE_GROUP_HEIGHT);
        lane_state = LaneState(group.y * dispatch.lane_layout.groups_per_row + group.x, vec4u(), 0u, 0u, 0u, 0u);
    }
}

// Starts the next iteration of a `*_LOOP`, at which the lanes of its inner loops reconverge.
fn advance_lockstep_loop(level: u32) {
    if COUNTS_LANES {
        let levels = vec4u(STAGE_LOOP, RAY_LOOP, LIGHT_LOOP, TRAVERSAL_LOOP);
        lane_state.iterations = lane_state.iterations * vec4u(levels <= vec4u(level)) + vec4u(levels == vec4u(level));
    }
}

// Returns the index in `counter_buffer` of one of the current traversal's values, or NONE if the table is full.
fn find_or_insert_lockstep_entry(word_index: u32) -> u32 {
    let iterations = lane_state.iterations + vec4u(word_index << 16u, 0u, 0u, 0u);
    let position_hash = hash_pcg(hash_pcg(hash_pcg(hash_pcg(iterations.x) + iterations.y) + iterations.z) + iterations.w);
    let group_hash = hash_pcg(hash_pcg(dispatch.sample_index) + lane_state.group_index);
    // The key and the slot are different functions of both hashes, so that two traversals do not collide in both.
    let key = (position_hash + hash_pcg(group_hash)) | 1u;
    var slot = hash_pcg(position_hash ^ group_hash);
    var value_index = NONE;
    for (var probe = 0u; (probe < MAX_LANE_TABLE_PROBES) & (value_index == NONE); probe++) {
        let index = 2u * (dispatch.lane_layout.table_offset + (slot & (dispatch.lane_layout.table_size - 1u)));
        let result = atomicCompareExchangeWeak(&counter_buffer[index], 0u, key);
        value_index = select(NONE, index + 1u, result.exchanged | (result.old_value == key));
        // After a spurious failure the same slot is tried again.
        slot += u32(result.old_value != 0u);
    }
    return value_index;
}

// Records one iteration of the BVH traversal loop.
fn record_lockstep_step(is_node_test: bool) {
    if COUNTS_LANES && lane_state.step_count < 32u * STEP_WORD_COUNT {
        lane_state.step_word |= u32(is_node_test) << (lane_state.step_count % 32u);
        lane_state.step_count++;
        if lane_state.step_count % 32u == 0u {
            step_words[lane_state.step_count / 32u - 1u] = lane_state.step_word;
            lane_state.step_word = 0u;
        }
    }
}

// Merges a word of steps into the group's, or a count if `word_index` is `STEP_WORD_COUNT`. Returns by how many
// executions that increases the group's total, and these increases have the same sum in any order of the lanes.
fn merge_lockstep_value(word_index: u32, value: u32) -> u32 {
    let value_index = find_or_insert_lockstep_entry(word_index);
    let is_count = word_index == STEP_WORD_COUNT;
    var previous = 0u;
    if value_index == NONE {
        if has_loop_budget() {
            report_overflow(OVERFLOW_LANE_TABLE);
        }
    } else if is_count {
        previous = atomicMax(&counter_buffer[value_index], value);
    } else {
        previous = atomicOr(&counter_buffer[value_index], value);
    }
    return select(countOneBits(value & ~previous), value - min(previous, value), is_count);
}

// Records the traversal that has just ended. A grid step counts as a node test.
fn record_lockstep_traversal() {
    if COUNTS_LANES {
        let test_count = counters[NODE_VISITS] + counters[GRID_STEPS];
        let word_count = (lane_state.step_count + 31u) / 32u;
        for (var index = 0u; (index <= word_count) & (lane_state.test_count < test_count); index++) {
            let is_count = index == word_count;
            let word = select(lane_state.step_word, step_words[index % STEP_WORD_COUNT], index < lane_state.step_count / 32u);
            let value = select(word, test_count - lane_state.test_count, is_count);
            lane_state.execution_count += merge_lockstep_value(select(index, STEP_WORD_COUNT, is_count), value);
            lane_state.test_count += select(countOneBits(value), value, is_count);
        }
        lane_state.step_count = 0u;
        lane_state.step_word = 0u;
        advance_lockstep_loop(TRAVERSAL_LOOP);
    }
}

fn write_lane_counts() {
    if COUNTS_LANES {
        let index = dispatch.lane_layout.groups_offset + 2u * lane_state.group_index;
        add_to_counter_buffer(index, lane_state.test_count);
        add_to_counter_buffer(index + 1u, lane_state.execution_count);
    }
}
