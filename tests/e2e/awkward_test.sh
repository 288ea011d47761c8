# shellcheck shell=bash
# shellcheck disable=SC2016,SC2154  # jq programs; variables that harness.sh sets

copy_opencl_to() {
    cp "$(library_of opencl_counts libOpenCL)" "$1"
}

# Takes a script, which runs in new mount and PID namespaces. Sets $subject to its process.
start_in_container() {
    start_subject unshare --mount --pid --fork --kill-child --mount-proc sh -ec "$1"
    container=$subject
    subject=$(pgrep -P "$container")
}

finish_container() {
    subject=$container finish
}

overlay='mount -t tmpfs none layers; cd layers; mkdir lower upper work merged
    cp ../opencl.so lower/libOpenCL.so.1
    mount -t overlay -o lowerdir=lower,upperdir=upper,workdir=work none merged
    export LD_LIBRARY_PATH=$PWD/merged'

test_awkward_a_target_in_a_container_on_overlayfs_is_probed_from_outside() {
    mkdir layers
    copy_opencl_to opencl.so
    start_in_container "$overlay; exec lifecycles second_thread"
    attach
    finish_container
    grep -q 'found OpenCL in .*/merged/libOpenCL' stderr
    expect '.functions[0].calls == 24'
    expect "all(.threads[]; .pid == $subject and .tid > $subject)"
    expect_no_gaps
}

test_awkward_a_library_that_an_overlay_has_copied_is_counted_or_reported() {
    mkdir layers
    copy_opencl_to opencl.so
    start_in_container "$overlay; exec lifecycles second_thread"
    touch "/proc/$subject/cwd/merged/libOpenCL.so.1"
    attach
    finish_container
    expect '.functions[0].calls == 24 or any(.findings[]; .message | contains("no breakpoint"))'
}

test_awkward_children_in_other_namespaces_are_followed() {
    mkdir layers
    copy_opencl_to opencl.so
    profile_from_start unshare --mount --pid --fork sh -ec "$overlay; lifecycles calls 7
        exec lifecycles calls 11"
    expect '[.processes[].calls] == [7, 11]'
    expect_no_gaps
}

test_awkward_bpfprof_in_a_container_follows_children_and_needs_its_own_proc() {
    unshare --pid --fork --mount-proc \
        bpfprof -o profile.json -- sh -c 'lifecycles calls 7; true' >truth 2>stderr
    expect_exact_calls
    expect_failure 1 "another PID namespace's" unshare --pid --fork bpfprof -- true
}

test_awkward_a_library_that_was_replaced_is_probed_as_it_was_loaded() {
    mkdir 'a folder'
    copy_opencl_to 'a folder/libOpenCL.so.1'
    start_subject env LD_LIBRARY_PATH='a folder' lifecycles second_thread
    cp "$(library_of tbb_steals libtbb)" new
    mv new 'a folder/libOpenCL.so.1'
    attach
    finish
    expect_exact_calls
}

# With the old probes still in, the new code would get breakpoints inside its instructions.
test_awkward_a_library_that_is_written_over_between_loads_gets_new_probes() {
    copy_opencl_to plugin.so
    cp "$BUILD/tests/subjects/opencl_stub.so" other.so
    profile_from_start lifecycles reloads ./plugin.so 'cp other.so plugin.so'
    expect_exact_calls
    expect_no_gaps
}

test_awkward_opening_a_loaded_library_for_writing_is_reported_as_a_gap() {
    copy_opencl_to libOpenCL.so.1
    start_subject env LD_LIBRARY_PATH=. lifecycles second_thread
    attach
    timeout 10 sh -c ': >>libOpenCL.so.1'
    finish
    expect 'any(.findings[]; .rule == "probe_gap")'
}

test_awkward_two_copies_of_a_runtime_are_both_counted() {
    copy_opencl_to one.so
    copy_opencl_to other.so
    profile_late lifecycles two_copies ./one.so ./other.so
    expect_exact_calls
    expect_no_gaps
}

test_awkward_libraries_that_come_and_go_miss_no_call_or_say_so() {
    copy_opencl_to one.so
    copy_opencl_to other.so
    profile_from_start lifecycles reopens ./one.so ./other.so
    expect_exact_calls
    expect_no_gaps
    profile_late lifecycles reopens ./one.so ./other.so
    expect '.functions[0].calls == 52 or any(.findings[]; .rule | test("loaded_late|not_probed"))'
    start_subject lifecycles reopens ./one.so ./other.so
    attach
    kill -STOP "$profiler"
    exec 3>&-
    wait "$subject"
    kill -CONT "$profiler"
    wait "$profiler"
    expect '[.findings[] | [.rule, .count]] == [["loaded_late", 4]]'
}

test_awkward_exec_from_another_thread_misses_no_call() {
    profile_from_start lifecycles execs_from_thread
    expect '.functions[0].calls == 10'
    expect_no_gaps
}

test_awkward_a_vfork_child_is_not_counted_as_its_parent() {
    profile_late lifecycles vforks
    expect_exact_calls
}

test_awkward_a_process_whose_main_thread_has_exited_is_probed() {
    start_subject lifecycles loses_main_thread
    grep -q '^State:.Z' "/proc/$subject/status"
    attach -f lifecycles:call_once
    exec 3>&-
    await test -s profile.json
    expect '[.functions[] | [.name, .calls]] | sort == [["call_once", 1], ["clFinish", 24]]'
}

test_awkward_a_main_thread_that_exits_during_the_run_loses_nothing_unreported() {
    copy_opencl_to later.so
    profile_late lifecycles loses_main_thread_later ./later.so
    expect 'any(.findings[]; .rule | test("not_probed|loaded_late|probe_gap"))'
    start_subject lifecycles loses_main_thread_later libOpenCL.so.1
    attach
    go
    await grep -qx alone truth
    finish
    expect '.functions[0].calls == 27 or any(.findings[]; .rule == "probe_gap")'
}

test_awkward_a_thread_id_stands_for_its_process() {
    local thread
    start_subject lifecycles second_thread
    thread=$(ps -o tid= -T -p "$subject" | awk 'END { print $1 }')
    subject=$thread attach -o 'run-%p.json'
    finish
    grep -q "$thread is a thread" stderr
    expect_exact_calls
    [[ -s run-$subject.json ]]
}

# In a PID namespace, where the next pid can be chosen. bpfprof sleeps through the change of owner.
reuse_pid() {
    local first
    start_subject lifecycles second_thread
    first=$subject
    attach
    kill -STOP "$profiler"
    exec 3>&-
    wait "$subject"
    mv truth first_truth
    echo $((first - 1)) >/proc/sys/kernel/ns_last_pid
    opencl_dlopen libOpenCL.so.1 >/dev/null &
    [[ $! == "$first" ]]
    wait "$first"
    sleep 1
    kill -CONT "$profiler"
    wait "$profiler"
    mv first_truth truth
}

test_awkward_a_process_that_gets_the_targets_pid_is_not_counted() {
    unshare --pid --fork --mount-proc bash -ec "$(declare -f); reuse_pid"
    expect_exact_calls
    expect 'all(.thread_times[]; .name == "lifecycles") and .duration_ns < 1e9'
}

test_awkward_threads_in_their_thousands_keep_their_figures() {
    profile_late lifecycles threads 2000 100000
    diff <(cut -s -d ' ' -f 2 truth | sort) \
        <(jq -r '.threads[] | select(.functions[0].calls == 1).tid' profile.json | sort) >difference
    expect '.lost.total == 0 and (.thread_times | length) > 100000 and
        (.findings[] | select(.rule == "failed_calls").count) == 102000'
}

test_awkward_another_user_of_the_library_is_neither_counted_nor_trapped() {
    local other
    start_subject lifecycles second_thread
    other=$subject
    exec 4>&3 3>&-
    mv truth other_truth
    start_subject lifecycles second_thread 4>&-
    attach 4>&-
    expect_pristine_code "$other" libOpenCL
    expect_pristine_code "$other" ld-linux
    exec 4>&-
    wait "$other"
    lifecycles calls 5 >/dev/null
    finish
    expect_exact_calls
}

test_awkward_two_bpfprofs_watch_one_target_and_one_may_leave() {
    local first leaver
    start_subject lifecycles second_thread
    attach -o first.json
    first=$profiler
    attach
    leaver=$profiler
    attach -o last.json
    kill "$leaver"
    wait "$leaver"
    finish
    wait "$first"
    cp first.json profile.json
    expect_exact_calls
    cp last.json profile.json
    expect_exact_calls
}

test_awkward_a_scheduler_beside_a_gpu_runtime_is_counted_under_any_name() {
    cp "$(library_of tbb_steals libtbb)" renamed.so
    profile_late env LD_PRELOAD='libOpenCL.so.1 ./renamed.so' tbb_steals
    grep -q 'found TBB in .*renamed' stderr
    expect_exact_steals tbb
}

test_awkward_a_program_for_another_processor_is_named_as_such() {
    start_subject i386_program
    expect_failure 1 '32-bit.*probes only x86-64' bpfprof -p "$subject"
    profile_from_start i386_program
    expect 'any(.findings[]; .message | contains("probes only x86-64"))'
}
