// The probe's list of visited BVH nodes. It follows the rays in `ray_records`, with one record per visit, because the
// largest kernel variant can bind no further buffer.

var<private> recorded_visit_count: u32;

// `instance` is NONE in the TLAS. A ray is recorded after its traversal, so `record_count` is its index.
fn record_node_visit(node_index: u32, instance: u32) {
    if PROBE_ENABLED {
        if recorded_visit_count < MAX_PROBE_RECORDS {
            let index = MAX_PROBE_RECORDS + recorded_visit_count;
            ray_records[index].kind = NODE_VISIT_RECORD;
            ray_records[index].parent = record_count;
            ray_records[index].instance = instance;
            ray_records[index].part = node_index;
        }
        recorded_visit_count++;
    }
}
