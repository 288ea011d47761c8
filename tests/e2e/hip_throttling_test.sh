# shellcheck shell=bash
# shellcheck disable=SC2016,SC2154  # jq programs; variables that harness.sh sets

expect_devices_through_throttling() {
    start_subject "${hip_subject[@]}" "$@"
    attach
    finish
    expect '.functions[] | select(.name == "hipSetDevice") | .throttled and .calls < 60000'
    expect_counts device '.contexts[] | "\([.kernels[].launches] | add) \(.id)"'
}

test_hip_launches_keep_their_devices_once_the_choice_is_throttled() {
    expect_devices_through_throttling hip_hot_choices
}

test_hip_devices_come_from_the_calls_in_an_unknown_build() {
    cp "$(library_of hip_hot_choices libamdhip64)" libamdhip64.so.5
    # The loader needs no section's name.
    perl -0777 -pi -e 's/\0\.text\0/\0.code\0/g' libamdhip64.so.5
    expect_devices_through_throttling LD_PRELOAD="$BUILD/tests/hsa/libhsa-runtime64.so.1 $PWD/libamdhip64.so.5" \
        hip_hot_choices null
}
