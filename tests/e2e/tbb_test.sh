# shellcheck shell=bash
# shellcheck disable=SC2016,SC2154  # jq programs; variables that harness.sh sets

test_tbb_steals_are_exact_for_each_thread() {
    profile_late tbb_steals
    expect_exact_steals tbb
    expect 'all(.threads[]; .max_depth == 0 and .max_stack_bytes > 0)'
}

test_tbb_steals_are_exact_with_perf_events() {
    BPFPROF_LINK=perf profile_late tbb_steals
    expect_exact_steals tbb
}

# Each attempt draws one victim. objdump finds the draws, and gdb counts them in the same run.
test_tbb_attempts_match_a_debuggers_count() {
    local library base draws
    library=$(library_of tbb_steals libtbb)
    start_subject tbb_steals affinity
    base=0x$(grep -m1 "$library" "/proc/$subject/maps" | cut -d- -f1)
    objdump -d --no-show-raw-insn "$library" >code
    mapfile -t draws < <(grep -A14 'imul.*0x9e3779b1' code |
        awk -v base="$base" '$2 == "sbb" { print "*" base "+0x" $1 }' | tr -d :)
    attach
    count_with_debugger "${draws[@]}"
    expect ".schedulers[0] | .steals > 0 and .failed_steals > 0 and .cas_ops >= .steals and
        .steals + .failed_steals == $(paste -sd+ hits)"
}

test_tbb_linked_statically_is_found() {
    local archives
    mapfile -t archives < <(for name in stdc++ asan tsan lsan ubsan; do cc -print-file-name="lib$name.a"; done)
    profile_from_start mold --no-fork --threads=4 -shared -o linked.so --allow-multiple-definition \
        --noinhibit-exec --whole-archive "${archives[@]}"
    nm -D linked.so | grep -c _ZNSt8ios_base4InitC1Ev
    expect '.schedulers[0] | .runtime == "tbb" and .steals > 0 and .cas_ops >= .steals and
        ([.steal_matrix[] | select(.victim).steals] | add) > 0.9 * .steals'
}

test_an_unknown_tbb_build_gives_null_and_no_probe() {
    local library
    library=$(library_of tbb_steals libtbb)
    # In the first copy of the steal code, `test $1` for a proxy becomes `test $0x81`.
    local address
    address=$(objdump -d --no-show-raw-insn "$library" | grep -B2 -A2 'mov *$0xfffffffe,%edx' |
        awk '$2 == "testb" && !found++ { print $1 }' | tr -d :)
    cp "$library" libtbb.so.12
    printf '\x81' | dd of=libtbb.so.12 bs=1 seek=$((0x$address + 3)) conv=notrunc status=none
    profile_late env LD_LIBRARY_PATH=".:$LD_LIBRARY_PATH" tbb_steals
    expect '.schedulers[0] | .steals == null and .failed_steals == null'
    grep -q 'not recognised' stderr
}
