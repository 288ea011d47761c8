# shellcheck shell=bash
# shellcheck disable=SC2016,SC2154  # jq programs; variables that harness.sh sets

chase_lev_steals=(--steal steal --stolen-if 'int>=0')

test_a_named_scheduler_gets_the_whole_report() {
    # shellcheck disable=SC2034  # for tasks.sh
    task_options=("${chase_lev_steals[@]}" --spawn push@2 --run run --sync join)
    expect_work_and_span_on_any_cpus chase_lev
    expect_exact_tasks
    expect_exact_steals custom
    diff <(truth_of worker | cut -d' ' -f1-3 | sort) \
        <(jq -r '.schedulers[0].workers[] | "\(.tid) \(.steals + .failed_steals) \(.cas_ops)"' profile.json | sort)
}

profile_looking() {
    start_subject env PIN=1 chase_lev
    attach "${chase_lev_steals[@]}"
    finish
}

has_true_time_looking() {
    expect '.schedulers[0].steal_ns | . + $stolen > 0.8 * $truth and under(1.05 * $truth)' \
        --argjson truth "$(truth_of worker | awk '{ sum += $4 } END { print sum }')"
}

test_time_looking_for_work_is_the_subjects_own() {
    despite_stalls has_true_time_looking profile_looking
    expect '.schedulers[0] | .tasks == null and all(.steal_matrix[]; .victim == null)'
    expect 'any(.findings[]; .rule == "failing_steals")'
}

test_a_named_function_must_exist() {
    start_subject chase_lev
    expect_failure 1 "no function matches 'stael'.*steal" bpfprof -p "$subject" --steal stael
    expect_failure 2 'needed together' bpfprof -p "$subject" --spawn push
    expect_failure 2 'from 1 to 6' bpfprof -p "$subject" --run run@7
    expect_failure 2 'needs a type' bpfprof -p "$subject" --steal steal --stolen-if nonzero
}

test_rayon_steals_and_victims_are_exact() {
    profile_late rayon_steals
    expect_exact_steals rayon
    expect '.schedulers[0] | .cas_ops >= .steals and .failed_steals > 0'
}

test_stripped_rayon_gives_null() {
    strip "$(command -v rayon_steals)" -o stripped
    profile_late ./stripped
    expect '.schedulers[0] | .runtime == "rayon" and .steals == null'
    grep -q 'not recognised' stderr
}

# Each attempt calls runqgrab once, and has succeeded if that returns a count. The debugger's
# own arrival wakes a thread, whose attempts it misses.
test_go_steals_match_a_debuggers_count() {
    local after_grab
    after_grab=$(objdump -d --disassemble=runtime.runqsteal "$(command -v go_steals)" |
        grep -A1 'call.*runqgrab' | awk -F: 'END { print $1 }' | tr -d ' ')
    strip "$(command -v go_steals)" -o stripped
    start_subject ./stripped
    attach
    count_with_debugger "*0x$after_grab" "*0x$after_grab if \$eax != 0"
    expect ".schedulers[0] | .runtime == \"go\" and .steals > 0 and .cas_ops >= .steals and
        .steals == $(tail -1 hits) and (.steals + .failed_steals - $(head -1 hits) | . >= 0 and . < 16)"
    expect '[.thread_times[].tid] as $threads | .schedulers[0] | .steals as $all |
        ([.steal_matrix[] | select(.victim != .thief and (.victim | IN($threads[]))).steals] | add) > $all / 2'
}

stolen_ticks() {
    awk '$1 == "cpu" { print $9 }' /proc/stat
}

test_the_kernels_figures_for_each_thread() {
    local tid cpu runnable blocked voluntary involuntary stolen_before
    stolen_before=$(stolen_ticks)
    profile_late taskset -c "$(first_cpu)" thread_times
    expect ".hypervisor_steal_ns | . >= 0 and . <= ($(stolen_ticks) - $stolen_before) * 1e7"
    while read -r tid cpu runnable blocked voluntary involuntary; do
        expect "def near(\$truth): . - \$truth | fabs < 0.05 * \$truth + 1e7 + \$stolen;
            .thread_times[] | select(.tid == $tid) | .name == \"spinner\" and .migrations == 0 and
            (.cpu_ns | near($cpu)) and (.runnable_ns | near($runnable)) and (.blocked_ns | near($blocked + 1e7)) and
            (.voluntary_switches - $voluntary | . >= 0 and . < 4) and
            (.involuntary_switches - $involuntary | . >= 0 and . < 4)"
    done < <(truth_of thread)
    # What the main thread did before the attach is left out.
    expect "(.thread_times | length) == 4 and .cpus == 1 and
        (.thread_times[] | select(.tid == $subject).cpu_ns < 5e7)"
}
