# shellcheck shell=bash
# shellcheck disable=SC2016,SC2119,SC2154  # jq programs; variables that harness.sh sets

visit_with_agent() {
    bpfprof -p "$subject" --agent -d "${1:-20ms}" -o profile.json >summary 2>stderr 3>&-
    expect 'all(.findings[]; .rule | test("agent") | not)'
}

has_agent() {
    grep -q 'memfd:.*bpfprof' "/proc/$subject/maps"
}

is_dormant() {
    absent bpfprof-shared "/proc/$subject/maps" >/dev/null &&
        [[ $(cat /proc/"$subject"/task/*/comm) != *bpfprof* && $(readlink /proc/"$subject"/fd/*) != *memfd:* ]]
}

end_subject() {
    exec 3>&-
    wait "$subject"
    grep -qxE 'unharmed|all in order' truth
}

expect_refusal() {
    expect_failure 1 "can't load the agent.*$1" bpfprof -p "$subject" --agent -d 1
    absent 'memfd:.*bpfprof' "/proc/$subject/maps"
}

test_nothing_is_loaded_without_the_option() {
    start_subject one_thread read
    bpfprof -p "$subject" -d 20ms --timeline >summary 2>stderr
    absent 'memfd:.*bpfprof' "/proc/$subject/maps"
    end_subject
}

test_agent_enters_a_thread_in_any_ordinary_wait() {
    local call
    for call in read select epoll accept futex wait sigwait; do
        start_subject one_thread $call
        visit_with_agent
        has_agent
        await is_dormant
        end_subject
    done
}

test_agent_comes_and_goes_in_busy_threads() {
    local work cycle
    for work in malloc dlopen vectors sleep; do
        start_subject one_thread $work
        for ((cycle = 0; cycle < ${AGENT_CYCLES:-4}; cycle++)); do visit_with_agent; done
        end_subject
    done
}

test_agent_comes_and_goes_and_keeps_a_queues_order() {
    local cycle timed=0
    start_subject opencl_queues order 0
    for ((cycle = 0; cycle < ${AGENT_CYCLES:-10}; cycle++)); do
        visit_with_agent 100ms
        ((timed += $(jq '[.kernels[].timed_launches] | add + 0' profile.json))) || true
    done
    ((timed > 0))
    end_subject
}

test_hip_captures_outlast_the_agents_visits() {
    local cycle
    start_subject "${hip_subject[@]}" hip_timed captures
    for ((cycle = 0; cycle < 3; cycle++)); do
        visit_with_agent 100ms
        expect '.kernels[] | select(.name == "wait_1100us()") | .device_ns == .timed_launches * 1100000'
    done
    end_subject
}

test_agent_keeps_order_on_a_second_vendor() {
    use_second_vendor
    AGENT_CYCLES=3 test_agent_comes_and_goes_and_keeps_a_queues_order
}

# Each run is killed a little later than the last, from before the injection until after it.
test_agents_target_outlives_bpfprof_killed_at_any_moment() {
    local delay
    start_subject opencl_queues order 0
    for delay in $(seq 0 0.004 0.04) 0.1 0.3; do
        rm -f stderr
        bpfprof -p "$subject" --agent >summary 2>stderr 3>&- &
        profiler=$!
        until grep -qs 'found' stderr; do kill -0 "$profiler"; done
        sleep "$delay"
        kill -KILL "$profiler"
        wait "$profiler" || true
    done
    await is_dormant
    visit_with_agent
    end_subject
}

test_agent_serves_one_bpfprof_at_a_time() {
    start_subject one_thread read
    attach --agent
    local status=0
    bpfprof -p "$subject" --agent -d 1 2>refusal >/dev/null 3>&- || status=$?
    ((status == 1))
    grep -q 'another bpfprof' refusal
    finish
    expect 'all(.findings[]; .rule | test("agent") | not)'
}

test_agent_enters_under_a_filter_like_dockers() {
    start_subject one_thread read docker
    visit_with_agent
    has_agent
    end_subject
}

test_agent_is_refused_where_it_is_not_safe() {
    start_subject one_thread read strict
    expect_refusal 'filter forbids memfd_create'
    end_subject

    start_subject one_thread handler
    expect_refusal 'safe point'
    end_subject

    start_subject go_steals
    expect_refusal 'linked statically'
    kill "$subject"

    start_subject one_thread read
    gdb -q -nx -batch -p "$subject" -ex 'shell touch armed' -ex continue >/dev/null 2>&1 3>&- &
    await test -e armed
    expect_refusal debugger
    end_subject
}
