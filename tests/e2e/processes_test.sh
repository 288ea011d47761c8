# shellcheck shell=bash
# shellcheck disable=SC2016,SC2154  # jq programs; variables that harness.sh sets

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
