# shellcheck shell=bash
# shellcheck disable=SC2016,SC2154  # jq programs; variables that harness.sh sets

module=$BUILD/tests/subjects/hip_module.co

# The stand-in's log is a second truth: what reached the device.
expect_launches_as_dispatched() {
    diff <(cut -d' ' -f2- dispatches | c++filt --no-recurse-limit | grep -v '^__amd_rocclr' | sort | uniq -c |
        sed 's/^ *//' | sort) \
        <(jq -r "$launches_by_name" profile.json | sort)
}

expect_exact_hip() {
    expect_exact_launches
    expect_launches_as_dispatched
    expect_exact_transfers
    expect 'all(.kernels[], .transfers[]; .device_ns == null and .device_time_source == null)'
    expect_no_gaps
}

test_hip_is_exact_after_a_late_attach() {
    profile_late "${hip_subject[@]}" hip_counts "$module"
    expect_exact_hip
    # The runtime calls a few of its own exports too, which the subject can't count.
    local inner='^hip(ModuleLaunchKernel|Memcpy|MemcpyAsync|GetDevice.*)$'
    jq --arg inner "$inner" 'del(.functions[], .threads[].functions[] | select(.name | test($inner)))' \
        profile.json >outer.json
    expect '.functions[] | select(.name == "hipModuleLaunchKernel").calls == 101 + 13'
    expect '.functions[] | select(.name == "hipLaunchByPtr").child_ns > 0'
    expect '[.threads[].max_depth] | max == 2'
    mv outer.json profile.json
    awk -v inner="$inner" '$3 !~ inner' truth >outer && mv outer truth
    expect_exact_calls
}

test_hip_names_kernels_in_a_stripped_program() {
    profile_late "${hip_subject[@]}" hip_counts_stripped "$module"
    expect_exact_hip
}

test_hip_names_kernels_in_a_stripped_program_without_pie() {
    profile_late "${hip_subject[@]}" hip_counts_stripped_no_pie "$module"
    expect_exact_hip
}

test_hip_names_kernels_in_a_stripped_library() {
    profile_late "${hip_subject[@]}" hip_counts_in_library "$module"
    expect_exact_hip
}

test_hip_from_the_start_sees_the_constructors() {
    profile_from_start "${hip_subject[@]}" hip_counts_stripped "$module"
    expect_exact_hip
    expect '.functions[] | select(.name == "__hipRegisterFunction").calls == 6'
}
