# shellcheck shell=bash
# shellcheck disable=SC2016,SC2154  # jq programs; variables that harness.sh sets

# The ids of what the process has loaded into the kernel, as bpftool's commands to show each.
kernel_objects_of() {
    cat "/proc/$1"/fdinfo/* 2>/dev/null | awk -F '[_:\t]+' '/^(prog|map|link)_id/ { print $1, "show id", $3 }' | sort -u || true
}

are_all_gone() {
    local line
    while read -ra line; do
        if PATH=$PATH:/usr/sbin bpftool "${line[@]}" >/dev/null 2>&1; then return 1; fi
    done <"$1"
}

test_faults_sigkill_at_any_point_of_an_attach_leaves_nothing() {
    local delay feeder
    start_subject opencl_stacks busy 0
    (while echo >&3; do sleep 0.02; done) &
    feeder=$!
    for delay in 0.{01,05,10,13,16,20,25,35}; do
        bpfprof -p "$subject" --children --stacks -d 50ms -o profile.json >summary 2>stderr 3>&- &
        sleep "$delay"
        kill -STOP $! || true
        kernel_objects_of $! >>loaded
        kill -KILL $! || true
        wait $! || true
        await expect_pristine_code "$subject" libOpenCL
        await expect_pristine_code "$subject" ld-linux
        [[ ! -e profile.json ]] || expect '.format == "bpfprof"'
    done
    grep -q '^link' loaded
    await are_all_gone loaded
    kill "$feeder"
    exec 3>&-
    wait "$subject"
}

# The command either never starts, or runs to its end. cat ends when all that share the pipe have.
test_faults_sigkill_at_any_point_of_a_command_leaves_no_process_stopped() {
    local delay finished=0
    for delay in 0.{02,15,20,25,30,40,50,60,75,90}; do
        { bpfprof -- sh -c 'echo began; lifecycles forks; lifecycles execs; echo ended' 2>stderr &
            sleep "$delay"
            kill -KILL $! || true; } | timeout 20 cat >truth
        [[ $(grep -c began truth) == "$(grep -c ended truth)" ]]
        if grep -q ended truth; then ((++finished)); fi
    done
    ((finished > 0))
}

test_faults_signals_and_a_closed_stdout_still_write_the_outputs() {
    local signal
    for signal in TERM HUP; do
        start_subject bpfprof -o profile.json -- sh -c 'lifecycles calls 7; echo ready; exec sleep 60'
        kill "-$signal" "$subject"
        wait "$subject" || [[ $? == $((128 + $(kill -l "$signal"))) ]]
        expect_exact_calls
        rm profile.json
    done

    start_subject lifecycles second_thread
    { bpfprof -p "$subject" -i 20ms -o profile.json 2>&1 3>&- | grep -m1 profiling >stderr; } 3>&- &
    profiler=$!
    await grep -q profiling stderr
    sleep 0.1
    finish
    expect_exact_calls

    start_subject lifecycles second_thread
    rm stderr profile.json
    bpfprof -p "$subject" -o profile.json 2>stderr <&- >&- 3>&- &
    profiler=$!
    await grep -q profiling stderr
    finish
    expect_exact_calls
}

test_faults_full_tables_are_counted_by_cause() {
    BPFPROF_TABLE_ROWS=16 profile_late lifecycles threads 0 101
    expect '.functions[0].calls == 16 and .lost.thread_table_full >= 101 - 16 and
        .lost.total == .lost.thread_table_full'
    grep -q '^! Lost: [0-9]* (thread_table_full)' summary
    BPFPROF_TABLE_ROWS=8 profile_late opencl_counts
    expect '.lost | .call_table_full > 0 and .work_table_full > 0 and .histogram_full > 0 and
        .total == (del(.total) | add)'
}

test_faults_a_full_ring_buffer_is_counted() {
    start_subject lifecycles threads 0 0 40009
    attach --stacks --exact
    kill -STOP "$profiler"
    exec 3>&-
    wait "$subject"
    kill -CONT "$profiler"
    wait "$profiler"
    expect '.functions[0].calls == 40009 and .lost.stack_buffer_full > 0 and
        .lost.stack_buffer_full + (.stacks | map(.count) | add) == 40009'
    grep -q 'stack_buffer_full' summary
}

count_links() {
    grep -ls '^link_type:.raw_tracepoint' "/proc/$profiler"/fdinfo/* | wc -l
}

has_links() {
    (($(count_links) == $1))
}

test_faults_context_switches_are_watched_only_while_they_count() {
    local links
    start_subject tbb_steals
    attach
    links=$(count_links)
    finish
    start_subject lifecycles second_thread
    attach --paused
    has_links "$links"
    kill -USR2 "$profiler"
    await has_links $((links + 1))
    kill -USR1 "$profiler"
    await has_links "$links"
    finish
}

# The thread leaves its CPU unseen, in the pause, and still waits when the clock runs again.
test_faults_a_wait_that_begins_in_a_pause_is_still_a_wait() {
    start_subject lifecycles spins
    attach -f lifecycles:spin_then_sleep
    go
    await grep -qx spinning truth
    kill -USR1 "$profiler"
    await grep -q paused stderr
    touch sleep_now
    await grep -qx sleeping truth
    sleep 0.1
    kill -USR2 "$profiler"
    await grep -q resumed stderr
    sleep 0.5
    finish
    expect '.functions[0].wait_ns >= 5e8'
}
