# shellcheck shell=bash
# shellcheck disable=SC2016,SC2154  # jq programs; variables that harness.sh sets

test_opencl_contexts_are_exact_on_two_devices() {
    local name tid queue
    POCL_DEVICES='pthread pthread' profile_late opencl_contexts
    expect_no_gaps
    diff <(awk '$1 == "work" { count[$2 " " $3]++; bytes[$2 " " $3] += $4 }
                END { for (key in count) print key, count[key], bytes[key] }' truth | sort) \
        <(jq -r '.contexts[] | .kernels[0].name as $name | "\($name) launch \(.kernels[0].launches) 0",
            (.transfers[] | select(.count > 0) | "\($name) \(.kind) \(.count) \(.bytes)")' profile.json | sort)
    expect '(.contexts | length) == 4 and all(.contexts[];
        .queues == 1 and .buffers == 3 and .images == 1 and .live_bytes == 0 and
        .whole_life == (.kernels[0].name | startswith("late")) and
        .peak_bytes == if .whole_life then 3 * 4096 else 4096 end)'
    expect '.kernels | map({(.name): .device}) | add |
        .early_a == .late_a and .early_b == .late_b and .early_a != .early_b and
        all(.[]; test("^(pthread|cpu)-"))'
    expect 'all(.findings[]; .rule != "leaked_objects") and (.longest_transfers | length) == 10'
    expect 'all(.kernels[]; .timed_launches == .launches)'
    while read -r _ name tid queue; do
        expect "any(.longest_kernels[]; .name == \"$name\" and .grid == \"7x3x1\" and
            .block == \"1x3x1\" and .tid == $tid and .queue == \"$queue\" and .duration_ns > 1e7)"
    done < <(grep '^longest' truth)
}

test_hip_shapes_streams_and_memory_are_exact_on_two_devices() {
    profile_late "${hip_subject[@]}" hip_devices devices "$BUILD/tests/subjects/hip_module.co"
    expect_no_gaps
    expect_counts shape '.launch_shapes[] |
        "\(.launches) \(.name) \(.device) \(.grid) \(.block) \(.shared_bytes) \(.queue)"'
    expect '.contexts | map([.id, .queues, .buffers, .peak_bytes, .live_bytes, ([.kernels[].launches] | add)]) ==
        [[0, 2, 4, 7063, 3040, 56], [1, 2, 4, 14126, 6067, 67]]'
    expect '.waits | map({(.kind): .count}) | add == {queue: 2, device: 1}'
}

test_hip_default_copies_get_the_direction_that_can_be_known() {
    profile_late "${hip_subject[@]}" hip_devices directions
    expect_exact_transfers
    expect '(.longest_transfers | map(.bytes) | sort) == [3, 5, 7, 11, 13, 17, 19, 23, 42]'
    # Its thread's first two calls allocate.
    expect '.longest_transfers[] | select(.bytes == 3).call_index == 3'
}

test_hip_launches_are_credited_to_roctx_ranges() {
    profile_late "${hip_subject[@]}" hip_devices ranges "$BUILD/tests/subjects/roctx.so"
    expect '.ranges | map([.depth, .name, .count, .launches]) ==
        [[1, "epoch", 1, null], [1, "step", 7, 28], [2, "layer", 21, 21], [2, "done", 7, null]]'
    expect '.ranges | .[0].total_ns >= .[1].total_ns and .[1].total_ns > .[2].total_ns and
        .[2].total_ns >= 21e6'
}

test_hip_event_intervals_are_gpu_timers() {
    start_subject "${hip_subject[@]}" hip_devices timers
    attach -o run.perf
    finish
    expect ".gpu_timers[0] | .count == 7 and (.name | startswith(\"time_kernels+\")) and
        (.device_ns - $(awk '$1 == "elapsed" { ns += $2 } END { printf "%.0f", ns }' truth) | fabs) < 10"
    grep -q '^GPU, ELAPSED:time_kernels+0x[0-9a-f]*, ACCUM, ' run.perf
}

test_hip_replays_go_to_their_kernels_only_if_the_capture_was_seen() {
    profile_late "${hip_subject[@]}" hip_devices graphs
    expect_exact_launches
    expect_exact_transfers
}

test_hip_stacks_are_unwound_without_frame_pointers() {
    start_subject "${hip_subject[@]}" hip_devices stacks
    attach --stacks
    finish
    expect '.stacks | sort_by(.depth) | length == 2 and .[1].depth == .[0].depth + 5 and
        all(.[]; .function == "hipDeviceSynchronize" and .count == 31 and (.truncated | not) and
            any(.frames[]; .name | startswith("main+")) and (.frames[-1].name | startswith("_start+"))) and
        (.[1].frames | map(select(.name | startswith("recurse+"))) | length) == 6'
    grep -q '^recurse+0x.* < ' summary
}

test_hip_in_a_frameworks_own_copy_with_many_stripped_kernels() {
    cp "$(library_of hip_devices libamdhip64)" libamdhip64-4f1c9e.so
    strip "$BUILD/tests/subjects/hip_devices" -o framework
    profile_late env LD_PRELOAD="$BUILD/tests/hsa/libhsa-runtime64.so.1 $PWD/libamdhip64-4f1c9e.so" \
        ./framework many
    grep -q 'found HIP in .*4f1c9e' stderr
    expect_exact_launches
}
