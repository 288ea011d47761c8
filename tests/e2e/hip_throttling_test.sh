# shellcheck shell=bash
# shellcheck disable=SC2016,SC2154  # jq programs; variables that harness.sh sets

test_hip_launches_keep_their_devices_once_the_choice_is_throttled() {
    start_subject "${hip_subject[@]}" hip_hot_choices
    attach
    finish
    expect '.functions[] | select(.name == "hipSetDevice") | .throttled and .calls < 60000'
    expect_counts device '.contexts[] | "\([.kernels[].launches] | add) \(.id)"'
}
