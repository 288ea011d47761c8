# shellcheck shell=bash
# shellcheck disable=SC2016,SC2154  # jq programs; variables that harness.sh sets

# Takes the subject's command, then --, then pairs of a rule and its count. Each bad habit must
# trip its own rule and no other, and good habits none.
expect_each_habit_found() {
    local command=()
    while [[ $1 != -- ]]; do command+=("$1") && shift; done
    shift
    profile_late "${command[@]}" good
    expect '.findings == []'
    for (( ; $#; )); do
        profile_late "${command[@]}" "$1"
        expect ".findings | map([.rule, .count]) == [[\"$1\", $2]]"
        shift 2
    done
}

test_opencl_findings() {
    expect_each_habit_found opencl_habits -- leaked_objects 101 deprecated_calls 101 \
        blocking_writes 101 wait_after_every_launch 101 needless_waits 101 tiny_transfers 101 \
        allocation_in_loop 101 failed_calls 101
    grep -q 'clCreateBuffer with CL_INVALID_BUFFER_SIZE' summary
}

test_hip_findings() {
    expect_each_habit_found "${hip_subject[@]}" hip_habits -- leaked_objects 101 \
        deprecated_calls 101 blocking_writes 101 small_launches 303 odd_group_size 303 \
        wait_after_every_launch 101 needless_waits 101 tiny_transfers 101 \
        pageable_async_copies 101 allocation_in_loop 101 failed_calls 101
    grep -q 'hipSetDevice with hipErrorInvalidDevice' summary
}
