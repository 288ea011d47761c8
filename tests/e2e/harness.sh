# shellcheck shell=bash
# shellcheck disable=SC2016  # jq and awk programs are not for the shell to expand
# What every end-to-end test can use. A test runs in an empty folder, with these files:
#   truth         what the subject printed       summary, stderr   what bpfprof printed
#   profile.json  what bpfprof saved
set -eEuo pipefail
trap 'echo "failed at ${BASH_SOURCE[0]##*/}:$LINENO: $BASH_COMMAND" >&2' ERR
trap 'jobs -p | xargs -r kill -KILL 2>/dev/null || true' EXIT

export PATH=$BUILD:$BUILD/tests/subjects:$PATH
export POCL_CACHE_DIR=$BUILD/tests/pocl-cache
export OCL_ICD_VENDORS=${OCL_ICD_VENDORS:-pocl.icd}

# shellcheck disable=SC2034  # for the tests
hip_subject=(env LD_PRELOAD="$BUILD/tests/hsa/libhsa-runtime64.so.1"
    LD_LIBRARY_PATH="${HIP_LIBRARIES:-}" HSA_STAND_IN_LOG=dispatches)
launches_by_name='.kernels | group_by(.name)[] | "\(map(.launches) | add) \(.[0].name)"'

use_second_vendor() {
    OCL_ICD_VENDORS=/usr/lib/oclgrind/liboclgrind-rt-icd.so
    [[ -e $OCL_ICD_VENDORS ]] || export OCL_ICD_VENDORS=rusticl.icd RUSTICL_ENABLE=llvmpipe
}

library_of() {
    ldd "$(command -v "$1")" | awk -v name="$2" '$1 ~ name { print $3 }' | xargs realpath
}

await() {
    local tries
    for ((tries = 0; tries < 3000; tries++)); do
        "$@" 2>/dev/null && return
        sleep 0.02
    done
    echo "still not true after a minute: $*" >&2
    return 1
}

is_ready_or_gone() {
    grep -qx ready truth || ! kill -0 "$subject"
}

# Sets $subject, and keeps the subject's stdin open as descriptor 3.
start_subject() {
    rm -f input truth
    mkfifo input
    "$@" <input >truth &
    subject=$!
    exec 3>input
    await is_ready_or_gone
    grep -qx ready truth
}

# Sets $profiler.
attach() {
    rm -f stderr
    bpfprof -p "$subject" -o profile.json "$@" >summary 2>stderr 3>&- &
    profiler=$!
    await grep -q '^bpfprof: profiling' stderr
}

go() {
    echo >&3
}

# Lets the subject run to its end. Both it and bpfprof must succeed.
finish() {
    exec 3>&-
    wait "$subject"
    wait "$profiler"
}

profile_late() {
    start_subject "$@"
    attach --exact
    finish
}

profile_from_start() {
    bpfprof -o profile.json -- "$@" >summary 2>stderr
    cp summary truth
}

# What a hypervisor takes is added to the time of whatever was running. So an upper bound on a time
# allows for as much as the kernel counted, in its steps of 10 ms: nothing, on a quiet host.
time_bounds='(.hypervisor_steal_ns? // 0 | if . > 0 then . + 1e7 else 0 end) as $stolen |
    def under($limit): . != null and . < $limit + $stolen;
    def within($share; $truth): . > (1 - $share) * $truth and under((1 + $share) * $truth);'

# Takes a jq condition on the profile, and then jq's options.
expect() {
    jq -e "${@:2}" "$time_bounds $1" profile.json >/dev/null && return
    echo "not true of the profile: $1" >&2
    jq -c '{schedulers: [.schedulers[] | del(.. | .dag?, .speedups?, .histogram?)]} + del(.threads[].functions, .schedulers)' profile.json | cut -c1-2500 >&2
    return 1
}

# Takes a check of times, as text for the shell, and a command that makes the profile and checks the
# rest. A stall too short for the kernel's count can spoil one run, so that check gets more tries.
despite_stalls() {
    for _ in 1 2 3 4; do
        "${@:2}"
        eval "$1" && return
    done
    return 1
}

# Takes a status, a pattern for stderr, and the command.
expect_failure() {
    local status=0
    "${@:3}" >summary 2>stderr || status=$?
    [[ $status == "$1" ]]
    grep -qE -- "$2" stderr
    absent '^bpfprof: profiling' stderr
}

absent() {
    ! grep -E -- "$1" "$2"
}

# Takes a kind of truth line, and a jq filter that gives "count rest-of-line" from the profile.
expect_counts() {
    grep -q "^$1 " truth
    diff <(sed -n "s/^$1 //p" truth | sort | uniq -c | sed 's/^ *//' | sort) \
        <(jq -r "$2" profile.json | sort)
}

expect_no_gaps() {
    expect '.lost.total == 0 and
        all(.findings[]; .rule | test("not_probed|loaded_late|probe_gap|unnamed|graph|no_runtime") | not)'
}

expect_exact_calls() {
    expect_counts call '.threads[] | .tid as $tid | .functions[] | "\(.calls) \($tid) \(.name)"'
    expect '[.threads[].functions[].calls] | add == ($all | map(.calls) | add)' \
        --argjson all "$(jq .functions profile.json)"
}

expect_exact_launches() {
    expect_counts launch "$launches_by_name"
}

expect_exact_transfers() {
    diff <(awk '$1 == "transfer" { count[$2]++; bytes[$2] += $3 }
                END { for (kind in count) print kind, count[kind], bytes[kind] }' truth | sort) \
        <(jq -r '.transfers[] | "\(.kind) \(.count) \(.bytes)"' profile.json | sort)
}

# Takes the runtime. The truth has a line for each steal, with the thief and the victim.
expect_exact_steals() {
    expect_counts steal '.schedulers[0].steal_matrix[] | "\(.steals) \(.thief) \(.victim)"'
    expect ".schedulers[0] | .runtime == \"$1\" and .steals == $(grep -c '^steal' truth)"
    expect 'def by_thread: map(select(.steals > 0) | [.tid, .steals]) | sort;
        (.threads | by_thread) == (.schedulers[0].workers | by_thread) and
        (.threads | by_thread) == (.schedulers[0].steal_matrix | group_by(.thief) |
            map([.[0].thief, (map(.steals) | add)]))'
}

# Finishes the subject under gdb, and writes the hits of each breakpoint to the file "hits".
count_with_debugger() {
    local debugger
    printf 'break %s\ncommands\nsilent\ncontinue\nend\n' "$@" >breakpoints
    gdb -q -nx -batch -p "$subject" -x breakpoints -ex 'shell touch armed' -ex continue \
        -ex 'info breakpoints' >debugger.log 2>&1 3>&- &
    debugger=$!
    await test -e armed
    finish
    wait "$debugger"
    awk '/^[0-9]+ +breakpoint/ { hits[++count] = 0 } /already hit/ { hits[count] = $4 }
        END { for (i = 1; i <= count; i++) print hits[i] }' debugger.log >hits
}

# Fails if the process has a breakpoint, or any other change, in a library's code.
expect_pristine_code() {
    local range offset library start size
    read -r range _ offset _ _ library < <(grep -m1 "r-xp.*$2" "/proc/$1/maps")
    start=$((0x${range%-*})) size=$((0x${range#*-} - 0x${range%-*}))
    cmp -s <(dd if="/proc/$1/mem" iflag=skip_bytes,count_bytes skip=$start count=$size status=none) \
        <(dd if="$library" iflag=skip_bytes,count_bytes skip=$((0x$offset)) count=$size status=none)
}

first_cpu() {
    taskset -cp $$ | grep -oP ': \K\d+'
}

# shellcheck source=tests/e2e/tasks.sh
source "$(dirname "${BASH_SOURCE[0]}")/tasks.sh"
