# shellcheck shell=bash
# shellcheck disable=SC2016,SC2154  # jq programs; variables that harness.sh sets

expect_linked_timeline() {
    expect_counts call '[.timeline.events[] | select(.kind == "call") | "\(.tid) \(.name)"] |
        group_by(.)[] | "\(length) \(.[0])"'
    expect_counts launch '[.timeline.events[] | select(.kind == "kernel").name] | group_by(.)[] | "\(length) \(.[0])"'
    expect '.duration_ns as $run | .timeline | .dropped == 0 and all(.events[]; .start_ns + .duration_ns <= $run)'
    expect '[.timeline.events[] | select(.command)] | group_by(.command) | length >= $least and
        all(.[]; length == 2 and .[0].kind == "call" and (.[0].name | test("^clEnqueue")) and .[1].kind != "call")' \
        --argjson least "$1"
    jq -e '[.traceEvents[] | select(.ph == "X")] | length > 3000' run.trace.json >/dev/null
}

test_timeline_from_the_probes_has_every_call_and_kernel() {
    start_subject opencl_counts
    attach --exact -o run.trace.json
    finish
    expect_linked_timeline 1000
}

test_timeline_from_the_agent_links_every_launch() {
    start_subject opencl_counts
    attach --agent -o run.trace.json
    finish
    expect_linked_timeline "$(grep -cE '^(launch|transfer)' truth)"
}

test_timeline_keeps_the_newest_and_counts_the_rest() {
    start_subject "$BUILD/tests/bench/opencl_loop" 20000
    attach --exact --timeline
    finish
    expect '([.functions[].calls, .kernels[].timed_launches] | add) == .timeline.capacity + .timeline.dropped'
    expect '.timeline | (.events | length) == .capacity and .dropped > 40000'
    # What was dropped came first, and took its share of the run.
    expect '.timeline.events | .[0].start_ns > (.[-1].start_ns - .[0].start_ns) / 20'
}
