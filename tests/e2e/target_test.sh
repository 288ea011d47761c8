# shellcheck shell=bash
# shellcheck disable=SC2016,SC2154  # jq programs; variables that harness.sh sets

is_stopped() {
    grep -q '^State:.T' "/proc/$1/status"
}

test_a_runtime_loaded_after_the_attach_is_found_under_any_name() {
    cp "$(library_of opencl_counts libOpenCL)" 'lib with space.so'
    start_subject opencl_dlopen './lib with space.so'
    attach
    grep -q 'has not loaded HIP, OpenCL or a task scheduler yet' stderr
    go
    await grep -q 'found OpenCL' stderr
    finish
    expect_exact_calls
    expect 'any(.findings[]; .rule == "loaded_late")'
    grep -qx 'interruptions 0' truth
}

test_a_command_misses_no_call_after_dlopen_and_is_stopped_for_no_other_library() {
    cp "$(library_of opencl_counts libOpenCL)" renamed.so
    profile_from_start opencl_dlopen ./renamed.so
    expect_exact_calls
    expect_no_gaps
    grep -qx 'interruptions 0' truth
}

test_a_deleted_library_is_probed() {
    cp "$(library_of opencl_counts libOpenCL)" libOpenCL.so.1
    start_subject env LD_LIBRARY_PATH=. opencl_counts
    rm libOpenCL.so.1
    attach
    finish
    expect_exact_calls
}

test_code_that_was_patched_in_memory_is_left_alone() {
    profile_late env WITH_PATCH=1 opencl_dlopen libOpenCL.so.1
    expect '.functions == [] and (.findings[0].message | contains("differs from the file"))'
}

test_a_target_with_a_seccomp_filter_survives() {
    profile_late env WITH_SECCOMP=1 opencl_stacks nest 3
    expect_exact_calls
}

test_bpfprof_in_a_pid_namespace_uses_its_ids() {
    unshare --pid --fork --mount-proc \
        bpfprof -o profile.json -- opencl_dlopen libOpenCL.so.1 >truth 2>stderr
    expect '.pid < 10'
    expect_exact_calls
}

test_a_busy_target_survives_attach_detach_and_a_killed_bpfprof() {
    local signal feeder
    start_subject opencl_stacks busy 0
    (while echo >&3; do sleep 0.02; done) &
    feeder=$!
    for signal in TERM HUP INT KILL; do
        attach
        if expect_pristine_code "$subject" libOpenCL; then false; fi
        sleep 0.2
        kill "-$signal" "$profiler"
        if [[ $signal != KILL ]]; then
            wait "$profiler"
            expect '.functions[0] | .calls > 0 and .calls == .finished_calls + .open_calls'
            rm profile.json
        fi
        await expect_pristine_code "$subject" libOpenCL
    done
    kill "$feeder"
    exec 3>&-
    wait "$subject"
}

test_a_held_command_runs_on_when_bpfprof_is_killed() {
    start_subject bpfprof -- opencl_dlopen libOpenCL.so.1
    local command
    command=$(pgrep -P "$subject" opencl_dlopen)
    kill -STOP "$subject"
    go
    await is_stopped "$command"
    kill -KILL "$subject"
    go
    await grep -q '^call' truth
}
