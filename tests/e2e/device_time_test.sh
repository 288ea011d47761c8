# shellcheck shell=bash
# shellcheck disable=SC2016  # jq and awk programs are not for the shell to expand

# What the subject was told for one kernel or kind of transfer, as {count, ns}.
told() {
    awk -v name="$1" '$1 == "device" && $2 == name { count++; ns += $3 }
        END { printf "{\"count\": %d, \"ns\": %.0f}", count, ns }' truth
}

test_device_time_on_pocl_matches_a_profiling_queue() {
    local near='.device_time_source == "pocl" and (.device_ns / $told.ns - 1 | fabs) < 0.05'
    profile_late opencl_events 1000000
    expect_exact_launches
    expect 'all(.kernels[]; .timed_launches == 37 and .device_min_ns * 37 <= .device_ns)'
    expect '([.kernels[].device_max_ns] | max) == .longest_kernels[0].duration_ns'
    expect ".kernels[] | select(.name == \"early\") | $near" --argjson told "$(told early)"
    expect ".transfers[0] | .timed_count == 37 and $near" --argjson told "$(told write)"
}

test_device_time_on_another_vendor_is_what_the_program_was_told() {
    local same='.device_time_source == "clGetEventProfilingInfo" and .device_ns == $told.ns'
    use_second_vendor
    profile_late opencl_events 100
    expect ".kernels[] | select(.name == \"asked\") | .launches == 37 and .timed_launches == 19 and
        $same" --argjson told "$(told asked)"
    expect ".transfers[0] | .timed_count == 37 and $same" --argjson told "$(told write)"
    expect '.kernels[] | select(.name == "unasked") | .timed_launches == 0 and .device_ns == null'
    grep -q 'no device time' summary

    # This vendor's objects can't be read, so a kernel from before the attach keeps its handle.
    expect ".kernels[] | select(.name == \"cl_kernel $(sed -n 's/^handle //p' truth)\") | $same" \
        --argjson told "$(told early)"
    expect '.findings[] | select(.rule == "unnamed_kernels").count == 37'
}
