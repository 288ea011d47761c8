# shellcheck shell=bash
# shellcheck disable=SC2016,SC2154  # jq programs; variables that harness.sh sets
# What the tests of the task schedulers share.

# SCHEDULER_LIBRARIES names a folder with other builds of the runtimes.
export LD_LIBRARY_PATH=${SCHEDULER_LIBRARIES:-}

truth_of() {
    sed -n "s/^$1 //p" truth
}

# Takes the subject, whose three rounds are traced with the options in $task_options.
profile_tasks() {
    start_subject "$@"
    attach --tasks "${task_options[@]}"
    go
    go
    finish
}

expect_work() {
    expect '.schedulers[0].work_ns | within(0.05; $truth)' --argjson truth "$(truth_of work)"
}

# Takes a command that makes the profile. No stall can make the work too short.
profile_work() {
    "$@"
    expect '.schedulers[0].work_ns > 0.95 * $truth' --argjson truth "$(truth_of work)"
}

has_true_span() {
    expect '.schedulers[0].span_ns | within(0.1; $truth)' --argjson truth "$(truth_of span)"
}

profile_span() {
    profile_tasks "$@"
    expect_no_gaps
    expect '.schedulers[0].span_ns > 0.9 * $truth' --argjson truth "$(truth_of span)"
}

expect_work_and_span() {
    despite_stalls 'has_true_span && expect_work' profile_span "$@"
}

# With two threads on CPUs of their own, and with four on one.
expect_work_and_span_on_any_cpus() {
    PIN=1 expect_work_and_span "$@"
    expect_work_and_span taskset -c "$(first_cpu)" "$@"
}

# Takes a pattern for the reason, and the subject.
expect_no_span() {
    profile_tasks "${@:2}"
    expect '.schedulers[0] | .span_ns == null and .parallelism == null and
        any(.regions[]; .span_ns == null and (.span_unknown | test($reason)))' --arg reason "$1"
    grep -q 'No span for' summary
}

expect_work_but_no_span() {
    despite_stalls expect_work profile_work expect_no_span "$@"
}

expect_exact_tasks() {
    expect ".schedulers[0] | .tasks == $(truth_of tasks) and .migrated_tasks == $(truth_of steal | wc -l)"
}
