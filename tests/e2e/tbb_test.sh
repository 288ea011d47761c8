# shellcheck shell=bash
# shellcheck disable=SC2016,SC2154  # jq programs; variables that harness.sh sets

test_tbb_steals_are_exact_for_each_thread() {
    profile_late tbb_steals
    expect_exact_steals
    expect 'all(.threads[]; .max_depth == 0 and .max_stack_bytes > 0)'
}

test_tbb_steals_are_exact_with_perf_events() {
    BPFPROF_LINK=perf profile_late tbb_steals
    expect_exact_steals
}

# Each attempt draws one victim. objdump finds the draws, and gdb counts them in the same run.
test_tbb_attempts_match_a_debuggers_count() {
    local library draw breakpoints=() debugger
    library=$(library_of tbb_steals libtbb)
    start_subject tbb_steals affinity
    local base
    base=0x$(grep -m1 "$library" "/proc/$subject/maps" | cut -d- -f1)
    for draw in $(objdump -d --no-show-raw-insn "$library" | grep -A14 'imul.*0x9e3779b1' |
        awk '$2 == "sbb" { print $1 }' | tr -d :); do
        breakpoints+=(-ex "break *($base + 0x$draw)" -ex 'ignore $bpnum 100000000')
    done
    attach
    gdb -q -nx -batch -p "$subject" "${breakpoints[@]}" -ex 'shell touch armed' -ex continue \
        -ex 'info breakpoints' >debugger.log 2>&1 3>&- &
    debugger=$!
    await test -e armed
    finish
    wait "$debugger"
    expect ".schedulers[0] | .steals > 0 and .failed_steals > 0 and .steals + .failed_steals ==
        $(awk '/already hit/ { hits += $4 } END { print hits }' debugger.log)"
}

test_an_unknown_tbb_build_gives_null_and_no_probe() {
    local library
    library=$(library_of tbb_steals libtbb)
    # In the first copy of the steal code, `test $1` for a proxy becomes `test $0x81`.
    local address
    address=$(objdump -d --no-show-raw-insn "$library" | grep -A45 'imul.*0x9e3779b1' |
        grep -A30 sbb | awk '$2 == "testb" && !found++ { print $1 }' | tr -d :)
    cp "$library" libtbb.so.12
    printf '\x81' | dd of=libtbb.so.12 bs=1 seek=$((0x$address + 3)) conv=notrunc status=none
    profile_late env LD_LIBRARY_PATH=. tbb_steals
    expect '.schedulers[0] | .steals == null and .failed_steals == null'
    grep -q 'not recognised' stderr
}
