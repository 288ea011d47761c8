# shellcheck shell=bash
# shellcheck disable=SC2016,SC2154  # jq programs; variables that harness.sh sets

expect_exact_opencl() {
    expect_exact_calls
    expect_exact_launches
    expect_exact_transfers
    expect_no_gaps
    expect '(.threads | length) == 4'
}

test_opencl_is_exact_after_a_late_attach() {
    profile_late opencl_counts
    expect_exact_opencl
    expect 'all(.kernels[]; .api == "opencl" and .device_ns > 0 and .timed_launches == .launches)'
    expect 'all(.transfers[]; .device_ns > 0 and .timed_count == .count)'
    expect 'all(.functions[]; .min_ns <= .p50_ns and .p50_ns <= .p99_ns and .p99_ns <= .max_ns)'
    expect '.allocation_ns == (.functions[] | select(.name == "clCreateBuffer").total_ns)'
    [[ $(grep -c '^bpfprof: profiling' stderr) == 1 ]]
}

test_opencl_is_exact_with_multi_links() {
    BPFPROF_LINK=multi profile_late opencl_counts
    expect_exact_opencl
}

test_opencl_is_exact_with_perf_events() {
    BPFPROF_LINK=perf profile_late opencl_counts
    expect_exact_opencl
}

test_opencl_call_passed_on_by_a_shim_counts_once() {
    profile_late env LD_PRELOAD="$BUILD/tests/subjects/opencl_shim.so" opencl_counts
    [[ $(grep -c 'found OpenCL' stderr) == 2 ]]
    expect_exact_opencl
}

test_opencl_from_the_start_misses_no_call() {
    profile_from_start env opencl_counts
    expect_exact_launches
    expect_exact_transfers
    expect '.functions[] | select(.name == "clGetPlatformIDs").calls == 1'
    expect '.program == "opencl_counts"'
    expect_no_gaps
}

test_only_the_target_is_counted() {
    start_subject opencl_counts
    attach
    opencl_counts >/dev/null
    finish
    expect_exact_opencl
}

test_a_forked_child_is_neither_counted_nor_harmed() {
    profile_late opencl_stacks fork 13
    expect_exact_calls
}

test_times_match_the_subjects_clock() {
    profile_late opencl_stacks wait 23
    expect '
        def near($truth): (. - $truth | fabs) <= 0.05 * $truth;
        ($waits | sort) as $sorted | ($waits | add / length) as $mean |
        .functions[] | select(.name == "clWaitForEvents") |
        .calls == 23 and (.total_ns | near($waits | add)) and (.mean_ns | near($mean)) and
        (.min_ns | near($sorted[0])) and (.max_ns | near($sorted[-1])) and
        (.p50_ns | near($sorted[11])) and (.p99_ns | near($sorted[-1])) and
        (.stddev_ns | near($waits | map(pow(. - $mean; 2)) | add / length | sqrt))' \
        --argjson waits "$(sed -n 's/^waited //p' truth | jq -s .)"
}

test_nested_calls_give_depth_and_self_time() {
    profile_late opencl_stacks nest 7
    expect_exact_calls
    expect '.threads[0].max_depth == 7'
    # Six levels of recursion sleep 1 ms each; the total is that of the outermost call alone.
    expect '.functions[] | select(.name == "clSetEventCallback") |
        .total_ns == .max_ns and .self_ns + .wait_ns >= 6000000 and .child_ns > 0 and
        .total_ns == .self_ns + .wait_ns + .child_ns'
}

test_calls_past_the_depth_limit_are_counted_and_reported() {
    profile_late opencl_stacks nest 70
    expect_exact_calls
    expect '.threads[0].max_depth >= 64 and .lost.too_deep > 0 and .lost.total == .lost.too_deep'
    grep -q 'Lost: .*too_deep' summary
}

test_stack_bytes_match_what_the_subject_used() {
    local tid bytes
    profile_late opencl_stacks stacks 0
    [[ $(grep -c '^stack' truth) == 2 ]]
    while read -r _ tid bytes; do
        expect ".threads[] | select(.tid == $tid).max_stack_bytes - $bytes | . >= 0 and . < 8192"
    done < <(grep '^stack' truth)
    expect ".threads[] | select(.tid == $(sed -n 's/^fiber //p' truth)).max_stack_bytes == null"
}

test_longjmp_out_of_a_call_spoils_no_other() {
    profile_late opencl_stacks unwind 11
    expect_exact_calls
    expect '.threads[0].max_depth == 1 and .lost.unwound == 11'
    expect '.functions[] | select(.name == "clSetEventCallback").total_ns == null'
}

test_a_target_killed_inside_a_call_still_gives_a_report() {
    start_subject opencl_stacks hang 0
    attach
    go
    await grep -qx waiting truth
    sleep 0.3
    kill -KILL "$subject"
    wait "$profiler"
    expect '.duration_ns as $run | .functions[] | select(.name == "clWaitForEvents") |
        .calls == 1 and .open_calls == 1 and .total_ns > 2e8 and .total_ns < $run and
        .mean_ns == null'
}
