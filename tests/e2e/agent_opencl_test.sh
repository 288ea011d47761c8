# shellcheck shell=bash
# shellcheck disable=SC2016,SC2154  # jq programs; variables that harness.sh sets

profile_with_agent() {
    start_subject "$@"
    attach --agent
    finish
}

expect_all_timed() {
    expect 'all(.findings[]; .rule | test("agent|untimed") | not)'
    expect '(.kernels | length) > 0 and all(.kernels[]; .device_time_source == "agent" and
        .timed_launches == .launches and .start_delay_ns >= .max_start_delay_ns and .device != null)'
    expect 'all(.transfers[]; .timed_count == .count and .device_time_source == "agent")'
    expect '.lost.total == 0 and all(.findings[]; .rule | test("loaded_late|unnamed") | not)'
}

test_agent_on_opencl_is_exact_with_no_trap() {
    start_subject opencl_counts
    attach --agent
    # A launch's entry has no breakpoint.
    local library start entry
    read -r start library < <(awk '$3 == "00000000" && /libOpenCL/ { print $1, $6; exit }' "/proc/$subject/maps")
    entry=$(nm -D "$library" | awk '$3 ~ /^clEnqueueNDRangeKernel/ { print $1 }')
    cmp -n 64 "/proc/$subject/mem" "$library" $((0x${start%-*} + 0x$entry)) $((0x$entry))
    finish
    expect_exact_calls
    expect_exact_launches
    expect_exact_transfers
    expect_all_timed
    expect '(.threads | length) == 4 and all(.functions[]; .wait_ns == null)'
}

test_agent_on_opencl_from_the_start_counts_what_the_probes_do() {
    local calls='[.functions[] | [.name, .calls]], [.contexts[] | del(.kernels, .transfers)] | sort'
    profile_from_start opencl_counts
    jq "$calls" profile.json >by_probes
    bpfprof --agent -o profile.json -- env opencl_counts >truth 2>stderr
    diff by_probes <(jq "$calls" profile.json)
    expect_exact_launches
    expect_all_timed
}

test_agent_on_opencl_leaves_call_trees_to_the_probes() {
    start_subject opencl_counts
    attach --agent --exact --stacks
    finish
    expect_exact_calls
    expect_exact_launches
    expect_all_timed
    expect '(.stacks | length) > 0 and all(.functions[]; .wait_ns != null)'
}

# The shortest of each is compared, since others' use of the CPU only ever adds.
expect_times_of_a_profiling_queue() {
    expect_all_timed
    expect '(.kernels | INDEX(.name)) as {$plain, $profiled} |
        $profiled.device_ns == ($told | map(.[0]) | add) and
        $profiled.start_delay_ns == ($told | map(.[1]) | add) and
        $profiled.device_min_ns >= 100000 and
        ($plain.device_min_ns / $profiled.device_min_ns - 1 | fabs) < $tolerance' \
        --argjson tolerance "$1" --argjson told "$(awk '/^device/ { print "[" $2 "," $3 "]" }' truth | jq -s .)"
    expect '([.kernels[].device_ns] | add) as $sum | .duration_ns as $run | .devices | length == 1 and (.[0] |
        (.busy_ns / $sum - 1 | fabs) < 0.01 and .idle_gaps <= 81 and .idle_gaps > 70 and
        .longest_idle_ns >= 3e8 and .busy_ns + .idle_ns < $run)'
}

test_agent_on_opencl_times_a_plain_queue_as_a_profiling_one() {
    profile_with_agent opencl_queues compare 300000
    expect_times_of_a_profiling_queue 0.02
}

test_agent_times_and_names_a_second_vendors_kernels() {
    use_second_vendor
    profile_with_agent opencl_queues compare 10000
    # It simulates the device, at a speed that varies.
    expect_times_of_a_profiling_queue 0.5
}

test_agent_on_opencl_leaves_an_unordered_queue_alone() {
    profile_with_agent opencl_queues unordered 0
    expect '.kernels[0] | .launches == 17 and .device_ns == null'
    expect '.devices == [] and (.findings[] | select(.rule == "untimed_work").count == 17)'
}

test_agent_on_opencl_leaves_queues_that_an_extension_may_reach() {
    profile_with_agent opencl_extension
    expect '.kernels[0] | .launches == 17 and .timed_launches == 17 - 17 * $has' \
        --argjson has "$(sed -n 's/^extension //p' truth)"
}

test_agent_on_opencl_keeps_an_open_call() {
    start_subject opencl_stacks hang 0
    attach --agent
    go
    await grep -qx waiting truth
    sleep 0.3
    kill -INT "$profiler"
    wait "$profiler"
    expect '.duration_ns as $run | .functions[] | select(.name == "clWaitForEvents") |
        .calls == 1 and .open_calls == 1 and .total_ns > 2e8 and .total_ns < $run'
}

test_agent_nests_and_unwinds() {
    profile_with_agent opencl_stacks nest 7
    expect_exact_calls
    expect '.threads[0].max_depth == 7'
    profile_with_agent opencl_stacks unwind 11
    expect_exact_calls
    expect '.threads[0].max_depth == 1 and .lost.unwound == 11'
    profile_with_agent opencl_stacks fork 13
    expect_exact_calls
}

test_agent_on_opencl_counts_nothing_in_a_pause() {
    start_subject opencl_counts
    attach --agent --paused
    finish
    expect '.kernels == [] and .devices == [] and all(.functions[]; .calls == 0)'
}

test_agent_on_opencl_works_in_a_container() {
    start_subject unshare --pid --fork --mount-proc opencl_counts
    local outer=$subject
    subject=$(pgrep -P "$outer")
    attach --agent
    go
    exec 3>&-
    wait "$outer" "$profiler"
    expect_exact_launches
    expect_all_timed
    expect "any(.threads[]; .tid == $subject) and ([.threads[].tid] - [.thread_times[].tid]) == []"
}

test_agent_leaves_ffmpegs_output_as_it_was() {
    local filter=(ffmpeg -nostdin -v error -init_hw_device opencl=o:0.0 -filter_hw_device o
        -f rawvideo -s 320x240 -pix_fmt yuv420p -i - -vf 'hwupload,avgblur_opencl=3,hwdownload,format=yuv420p'
        -flush_packets 1 -f framemd5 -)
    ffmpeg -v error -f lavfi -i testsrc=s=320x240:d=4 -pix_fmt yuv420p -f rawvideo video
    "${filter[@]}" <video >alone
    mkfifo frames
    "${filter[@]}" <frames >entered &
    subject=$!
    exec 3>frames
    head -c 8000000 video >&3
    await grep -q '^0, *5,' entered
    attach --agent
    tail -c +8000001 video >&3
    finish
    cmp alone entered
    expect_all_timed
    expect 'any(.kernels[]; .name == "avgblur_horiz" and .launches >= 90)'
}

test_agent_leaves_the_start_of_opencl_to_the_program() {
    start_subject opencl_dlopen libOpenCL.so.1
    attach --agent
    go
    await grep -q 'was not used' stderr
    finish
    expect_exact_calls
    absent PoCL stderr
    expect '.findings[] | select(.rule == "agent_refused").message | test("had not begun")'
}

test_nonsense_in_the_agents_memory_still_gives_a_report() {
    local seed refused=0
    for seed in 1 2 3 4 5 6; do
        start_subject opencl_queues scribble $seed
        attach --agent --timeline -o page.html -o stacks.folded
        finish
        ((refused += $(jq .lost.agent_nonsense profile.json))) || true
    done
    ((refused > 0))
}
