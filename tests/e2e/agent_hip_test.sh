# shellcheck shell=bash
# shellcheck disable=SC2016,SC2154  # jq programs; variables that harness.sh sets

start_timed() {
    start_subject "${hip_subject[@]}" hip_timed "$1"
    attach --agent --timeline
    : >dispatches
}

expect_times_as_dispatched() {
    diff <(c++filt <dispatches | awk '$2 ~ /^wait/ { count[$2]++; ns[$2] += $1 }
            END { for (name in count) print name, count[name], ns[name] }' | sort) \
        <(jq -r '.kernels | group_by(.name)[] |
            "\(.[0].name) \(map(.timed_launches) | add) \(map(.device_ns) | add)"' profile.json | sort)
    expect 'all(.kernels[]; .timed_launches == .launches and .device_time_source == "agent")'
    expect_no_gaps
}

test_hip_times_by_the_agent_equal_the_drivers() {
    start_timed streams
    finish
    expect_times_as_dispatched
    expect_counts_by_device 2
    expect '.transfers[0] | .kind == "fill" and .timed_count == .count'
    expect '[.devices[].device] | sort == [0, 1]'
    expect 'all(.kernels[]; .start_delay_ns > 0)'
}

# Takes the first line of the truth that counts.
expect_counts_by_device() {
    diff <(grep ^kernels truth | tail -n "+$1" |
        awk '{ count[$2] += $3 } END { for (device in count) print device, count[device] }' | sort) \
        <(jq -r '.kernels | group_by(.device)[] | "\(.[0].device) \(map(.timed_launches) | add)"' profile.json)
}

test_hip_times_by_the_agent_from_the_start() {
    bpfprof --agent -o profile.json -- "${hip_subject[@]}" hip_timed streams >truth 2>stderr
    expect_times_as_dispatched
    expect_counts_by_device 1
    expect 'all(.functions[]; .name | test("Callback") | not)'
}

test_hip_records_that_nothing_waits_for_are_flushed() {
    start_timed idle
    go
    await grep -qx launched truth
    kill -INT "$profiler"
    finish
    expect_times_as_dispatched
    expect 'all(.functions[]; .name | test("Synchronize|Host") | not) and .devices[0].busy_ns == 7 * 1100000'
    expect '.timeline.events | map(select(.kind == "kernel").command) as $kernels | ($kernels | unique | length) == 7 and
        $kernels == map(select(.name == "hipLaunchKernel").command)'
}

test_hip_graph_kernels_have_rows_and_no_wrong_time() {
    start_timed graph
    finish
    expect '[.kernels[] | [.name, .launches]] | sort == [["wait_300us()", 13], ["wait_70us()", 13]]'
    expect 'any(.findings[]; .rule == "untimed_work") as $says_why | all(.kernels[];
        if .device_ns then .device_ns == 13000 * (.name | scan("[0-9]+") | tonumber) else $says_why end)'
}

test_hip_tracer_at_work_is_not_displaced() {
    start_timed traced
    finish
    expect '.kernels[0] | .launches == 1 and .device_ns == null'
    expect '.findings[] | select(.rule == "agent_refused").message | test("another tracer")'
}
