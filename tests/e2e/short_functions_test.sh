# shellcheck shell=bash
# shellcheck disable=SC2016,SC2154  # jq programs; variables that harness.sh sets

# Takes options.
expect_short_functions() {
    start_subject short_functions
    bpfprof list -p "$subject" -f 'short_*' >plan
    grep -q '^  short_alone: 1 probe' plan
    grep -q '^  short_framed: 1 probe' plan
    attach -f 'short_*' "$@"
    finish
    expect '[foreach .threads[0].tree[] as $call ([]; .[:$call.depth - 1] + [$call.name[6:]];
            "\($call.calls) \(join(" "))")] | sort == [
        "7 alone", "7 asker", "7 asker forwarder",
        "7 early_caller", "7 early_caller straight", "7 early_framer", "7 early_framer framed",
        "7 late_caller", "7 late_caller straight", "7 late_framer", "7 late_framer framed"]'
    expect 'all(.functions[]; .finished_calls == .calls) and .lost.total == 0'
}

test_short_functions_share_a_probe_and_stay_under_their_tail_callers() {
    expect_short_functions
    expect_short_functions --exact
}

test_probes_in_the_way_of_other_hot_calls_are_throttled() {
    start_subject short_functions hot
    attach -f 'short_*'
    finish
    [[ $(truth_of breakpoints | paste -sd,) == 2,0 ]]
    expect '(.functions | map({(.name): .throttled}) | add) ==
        {short_rare: true, short_forwarder: true, short_early_framer: false, short_framed: false}'
}
