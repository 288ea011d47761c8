# shellcheck shell=bash
# shellcheck disable=SC2016,SC2154  # jq programs; variables that harness.sh sets

test_tbb_task_groups_have_their_work_span_and_tasks() {
    expect_work_and_span_on_any_cpus tbb_work groups
    expect_exact_tasks
    expect_exact_steals tbb
    expect '.schedulers[0] | .max_spawn_depth == 11 and .max_stack_bytes > 2000 and
        .task_lengths.count == .tasks and (.regions | length) == 1 and
        .regions[0].count == 3 and (.parallelism - .work_ns / .span_ns | fabs) < 0.001'
    expect 'any(.findings[]; .rule == "more_workers_than_cpus") and
        all(.findings[]; .rule | test("fine_tasks|short_tasks") | not)'
    if ! expect '.schedulers[0].span_ns < 1.1 * $truth' --argjson truth "$(truth_of span)"; then
        echo 'the speed-ups are not checked: a hypervisor lengthened the span'
        return
    fi
    expect '(.schedulers[0].speedups[] | select(.cores == 4) | .at_most == 4 and .at_least > 3) and
        all(.findings[]; .rule != "low_parallelism")'
}

test_tbb_algorithms_have_their_work_and_span() {
    local mode
    for mode in invoke loop reduction bypass; do
        expect_work_and_span_on_any_cpus tbb_work "$mode"
    done
    expect '.schedulers[0] | .tasks == 3 * 60 and (.task_lengths.p50_ns / 1e6 | . > 0.95 and . < 1.1)'
    despite_stalls expect_work profile_work profile_tasks tbb_work adaptive_reduction
    expect '.schedulers[0] | .span_ns >= 3 * 1e7 and (.span_ns - 3.3 * .task_lengths.max_ns | under(0))'
}

test_tbb_survives_exceptions_cancellation_and_suspension() {
    expect_no_span exception tbb_work exceptions
    expect 'any(.schedulers[0].regions[]; .count == 3 and .span_ns > 3 * 14e6)'
    expect_no_span suspended tbb_work suspension
    expect '.schedulers[0] | .work_ns == null and any(.regions[]; .count == 3 and .span_ns > 3 * 14e6)'
    despite_stalls expect_work profile_work profile_tasks tbb_work cancellation
    expect '.schedulers[0].span_ns != null'
}

test_tbb_constructs_that_are_not_modelled_have_work_but_no_span() {
    local mode
    for mode in pipeline scan flow_graph enqueue; do
        expect_work_but_no_span "${mode#*_}" tbb_work "$mode"
    done
}

test_a_tbb_region_in_flight_has_no_span_and_the_next_has() {
    expect_no_span 'start was not seen' tbb_work in_flight
    expect '[.schedulers[0].regions[] | select(.span_ns)] | length == 1 and .[0].tasks == 128'
}

test_scheduler_findings() {
    profile_tasks tbb_work idle_workers
    expect 'any(.findings[]; .rule == "low_parallelism")'
    profile_tasks tbb_work tiny_tasks
    expect '[.findings[].rule] | index("fine_tasks") and index("short_tasks")'
}

test_the_dag_is_drawn_with_its_critical_path() {
    task_options=(-o dag.dot)
    PIN=1 expect_work_and_span tbb_work groups
    dot -Tsvg dag.dot -o dag.svg
    acyclic -n dag.dot
    bpfprof report profile.json -o again.dot
    cmp dag.dot again.dot
    expect '.schedulers[0].regions[0] | .dag_span_ns as $span | .dag as $nodes |
        ([$nodes[] | select(.critical).work_ns] | add / $span | . > 0.98 and . < 1.02) and
        ([$nodes[].work_ns] | add | . > 0.95 * $work and under(1.1 * $work))' \
        --argjson work "$(($(truth_of work) / 3))"
    [[ $(gvpr 'BEG_G { int n } N [indegree == 0 || outdegree == 0] { n++ } END_G { print(n) }' dag.dot) == 2 ]]
    [[ $(grep -c 'shape=.*color=red\|label=.*color=red' dag.dot) == $(($(grep -c -- '->.*color=red' dag.dot) + 1)) ]]
}

test_a_large_dag_is_bounded() {
    # shellcheck disable=SC2034  # for tasks.sh
    task_options=(-o dag.dot)
    profile_tasks tbb_work tiny_tasks
    expect '.schedulers[0].regions[0] | .dag_is_cut and (.dag | length) < 2048'
    grep -q 'Too large' dag.dot
    acyclic -n dag.dot
}
