# shellcheck shell=bash
# shellcheck disable=SC2016,SC2154  # jq programs; variables that harness.sh sets

count_maps() {
    find "/proc/$subject/fd" -lname '*bpf-map' | wc -l
}

has_few_maps() {
    (($(count_maps) <= $1))
}

has_left_nothing() {
    ! pgrep -g "$subject" -r R,S,T
}

test_several_pids_give_one_profile() {
    local first
    start_subject opencl_counts
    first=$subject
    mv truth first_truth
    exec 4>&3 3>&-
    start_subject opencl_counts 4>&-
    subject="$first,$subject $first" attach --exact 4>&-
    exec 4>&-
    wait "$first"
    finish
    cat first_truth >>truth
    expect_exact_calls
    expect_exact_launches
    expect_exact_transfers
    expect "[.processes[].pid] == [$first, $subject] and all(.processes[]; .launches > 0)"
}

test_a_scripts_children_miss_no_call() {
    cp "$(library_of opencl_counts libOpenCL)" renamed.so
    profile_from_start sh -c 'ls /; opencl_counts >first & opencl_dlopen ./renamed.so >second &
        timeout 60 sh -c "tbb_steals >third; true"; wait'
    cat first second third >truth
    expect_exact_launches
    # It notes no steal while it warms up.
    expect ".schedulers[0].steals >= $(grep -c '^steal' truth)"
    expect_no_gaps
    grep -qx 'interruptions 0' truth
    expect '.threads[] | select(.name == "opencl_dlopen").functions[0].calls == 101'
    expect '.program == "sh" and ([.processes[].program] | sort) ==
        ["opencl_counts", "opencl_dlopen", "tbb_steals"]'
}

test_the_timeline_of_children_is_on_one_clock() {
    bpfprof --timeline -o profile.json -- \
        sh -c 'lifecycles calls 3; sleep 0.3; lifecycles calls 5; true' >truth 2>stderr
    diff <(cut -d ' ' -f 2 truth | head -n 8) <(jq '.timeline.events[].pid' profile.json)
    expect '.duration_ns as $all | .timeline.events | map(.start_ns) |
        .[3] - .[2] > 3e8 and .[-1] < $all'
}

test_a_childs_functions_and_hidden_runtimes_are_found() {
    bpfprof -o profile.json -f lifecycles:main -- \
        sh -c 'lifecycles calls 1; lifecycles calls 1; go_steals' >truth 2>stderr
    expect '(.functions[] | select(.name == "main").calls) == 2 and .schedulers[0].runtime == "go"'
    expect_no_gaps
}

# Its header and its code share a page, which the loader has read before any of the code runs.
test_a_childs_library_whose_code_never_faults_is_found() {
    mkdir compact
    cp "$BUILD/tests/subjects/opencl_stub.so" compact/libOpenCL.so.1
    profile_from_start env LD_LIBRARY_PATH=compact sh -c 'lifecycles calls 7; lifecycles calls 5; true'
    expect_exact_calls
}

test_children_that_fork_and_exec_miss_no_call() {
    profile_from_start lifecycles forks
    expect_exact_calls
    expect_no_gaps
    expect '[.processes[].calls] | sort == [11, 12, 13, 15]'
    profile_from_start lifecycles execs
    expect '[.processes[].calls] | sort == [7, 7, 10]'
    expect_no_gaps
}

test_dull_children_are_stopped_only_for_files_not_seen_before() {
    profile_from_start sh -c 'for i in $(seq 300); do lifecycles counts_stops; done'
    # A lock in the kernel may make a few sleep too.
    (($(grep -cx 'stops 0' truth) > 200))
    expect '.processes == [] and .findings[0].rule == "no_runtime"'
}

test_children_that_are_forked_only_to_exec_are_soon_let_through() {
    profile_from_start lifecycles spawns 2
    expect_exact_calls
    expect_no_gaps
    profile_from_start lifecycles spawns 100
    (($(grep -cx 'stops 0' truth) > 50))
    expect '.functions[0].calls == 7 or any(.findings[]; .rule | test("not_probed|loaded_late"))'
}

test_tracers_of_ended_children_are_released() {
    start_subject bpfprof -i 50ms -o profile.json -- \
        sh -c 'echo ready; read -r go; for i in 1 2 3 4 5; do lifecycles calls $i; done; read -r go'
    local maps
    maps=$(count_maps)
    go
    await expect '.functions[0].calls == 15'
    await has_few_maps "$maps"
    go
    wait "$subject"
    expect_exact_calls
}

test_a_child_is_not_stopped_under_a_parent_with_job_control() {
    profile_from_start lifecycles waits_for_stops
    expect 'any(.findings[]; .rule | test("not_probed|loaded_late"))'
}

test_descendants_of_a_running_process_are_added_on_request() {
    start_subject sh -c 'lifecycles second_thread; opencl_dlopen libOpenCL.so.1; true'
    attach --children
    go
    await grep -qzP 'ready(.|\n)*ready' truth
    go
    await grep -q 'interruptions' truth
    sleep 1
    finish
    expect_exact_calls
    expect '(.processes | length) == 2 and [.findings[] | select(.rule == "loaded_late").count] == [1]'
    grep -qx 'interruptions 0' truth
}

test_a_held_child_runs_on_when_bpfprof_is_killed() {
    local child
    # In a process group that bpfprof alone ties to its session, as under an interactive shell.
    set -m
    start_subject bpfprof -- sh -c 'opencl_dlopen libOpenCL.so.1; echo survived'
    set +m
    child=$(pgrep -g "$subject" opencl_dlopen)
    kill -STOP "$subject"
    go
    await grep -q '^State:.T' "/proc/$child/status"
    kill -KILL "$subject"
    go
    await grep -qx survived truth
    await has_left_nothing
}

test_a_held_child_survives_the_end_of_its_parent() {
    profile_from_start sh -c 'lifecycles abandons_child | cat'
    expect_exact_calls
}

test_a_child_that_is_not_followed_is_cleared_of_breakpoints() {
    start_subject lifecycles forks_worker
    attach
    go
    await grep -q '^worker' truth
    await expect_pristine_code "$(sed -n 's/^worker //p' truth)" libOpenCL
    finish
    expect_exact_calls
}
