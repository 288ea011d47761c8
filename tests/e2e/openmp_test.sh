# shellcheck shell=bash
# shellcheck disable=SC2016,SC2154  # jq programs; variables that harness.sh sets

# Threads that spin for long on one CPU would only slow the tests.
export KMP_BLOCKTIME=2 GOMP_SPINCOUNT=10000

check_openmp_constructs() {
    local mode
    expect_work_and_span_on_any_cpus "$@" taskwait
    expect_exact_tasks
    expect '.schedulers[0].max_spawn_depth == 10'
    for mode in taskgroup barriers dynamic_loops undeferred nested uneven_loop; do
        expect_work_and_span_on_any_cpus "$@" "$mode"
    done
    expect '.schedulers[0] | .tasks == 0 and (.regions[0] | .threads == 4 and .count == 3 and
        (.imbalance - 3 / 8 | fabs) < 0.06 + $stolen / .span_ns)'
    expect 'any(.findings[]; .rule == "low_parallelism" and (.message | test("uneven")))'
}

check_openmp_gaps() {
    expect_work_but_no_span dependences "$1" dependences
    expect_work_but_no_span taskloop "$1" taskloop
    expect_no_span 'start was not seen' "$1" in_flight
    expect '[.schedulers[0].regions[] | select(.span_ns)] | length == 1'
}

test_libomp_constructs_have_their_work_and_span() {
    check_openmp_constructs omp_work_clang
    check_openmp_gaps omp_work_clang
}

test_libgomp_constructs_have_their_work_and_span() {
    check_openmp_constructs omp_work_gcc
    check_openmp_gaps omp_work_gcc
}

test_libomp_serves_a_program_built_by_gcc() {
    local mode
    ln -s "$(library_of omp_work_clang libomp)" libgomp.so.1
    for mode in taskwait barriers dynamic_loops; do
        PIN=1 expect_work_and_span env LD_LIBRARY_PATH=. omp_work_gcc "$mode"
    done
    expect '[.schedulers[].runtime] == ["libomp"]'
}

test_libomp_steals_and_victims_are_exact() {
    profile_late omp_work_clang taskwait
    expect_exact_steals libomp
    expect '.schedulers[0] | .failed_steals > 0 and .steal_ns > 0 and .cas_ops == null and .tasks == null'
}

test_libgomp_has_tasks_and_migrations_but_no_steals() {
    profile_late omp_work_gcc many_tasks
    expect_exact_tasks
    expect '.schedulers[0] | .runtime == "libgomp" and .steals == null and .work_ns == null'
    grep -q 'does not steal' summary
}
