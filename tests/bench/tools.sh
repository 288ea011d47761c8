# shellcheck shell=bash
# shellcheck disable=SC2016,SC2034,SC2154  # awk programs; variables that the files share
# How the benchmark starts subjects and tools, times them, and notes its figures.

bench=$BUILD/tests/bench
PATH=$bench:$PATH
debian13_libraries=$BUILD/debian13/usr/lib/x86_64-linux-gnu
in_debian13=("$debian13_libraries/ld-linux-x86-64.so.2" --library-path "$debian13_libraries")
bpftrace=("${in_debian13[@]}" "$BUILD/debian13/usr/bin/bpftrace")
uftrace=("${in_debian13[@]}" "$BUILD/debian13/usr/bin/uftrace")
[[ -z ${BPFTRACE:-} ]] || read -ra bpftrace <<<"$BPFTRACE"
cpu=$(first_cpu)
# As batch work, no thread takes the CPU on waking. A slower loop would otherwise also switch more.
pinned=(chrt --batch 0 taskset -c "$cpu")

calculate() {
    awk "BEGIN { printf \"%.6f\\n\", $1 }"
}

# Takes a title, a formula, the most that it should give or "null", and then pairs of a name and a
# formula for what it came from. Takes $traps too.
record() {
    local parts=() i
    for ((i = 4; i < $#; i += 2)); do
        parts+=("[\"${!i}\", $(calculate "${*:i+1:1}")]")
    done
    jq -nc --arg title "$1" --argjson figure "$(calculate "$2")" --argjson goal "$3" \
        --arg traps "${traps:-}" '$ARGS.named + {parts: $ARGS.positional}' --jsonargs "${parts[@]}" >>records
}

# Takes a title, the goal, the other tool's name, and nanoseconds alone, under bpfprof and under it.
record_added_time() {
    record "$1: added time / that of $3" "($5 - $4) / ($6 - $4)" "$2" \
        "us alone" "$4 / 1000" bpfprof "$5 / 1000" "$3" "$6 / 1000"
}

# As start_subject, but its output is a pipe: polling a file would take CPU time from it.
start_loop() {
    rm -f input output
    mkfifo input output
    "$@" <input >output 2>loop.log &
    subject=$!
    exec 3>input 4<output
    read_until ready >/dev/null
}

read_until() {
    local line
    while read -r -t 120 line <&4; do
        [[ $line != "$1" ]] || return 0
        echo "$line"
    done
    cat loop.log >&2
    return 1
}

# Lets the subject run once more, and prints the nanoseconds of a turn for each of its loops.
time_loop() {
    go
    read_until "done" | cut -d' ' -f3
}

end_loop() {
    exec 3>&-
    cat <&4 >/dev/null
    wait "$subject"
}

has_said_or_gone() {
    grep -q "$1" summary stderr || ! kill -0 "$profiler"
}

# Takes what the tool says once it is live, and the tool. It then shares the subject's CPUs, so that
# cost which it moves to itself counts.
attach_tool() {
    rm -f summary stderr
    "${@:2}" >summary 2>stderr 3>&- &
    profiler=$!
    await has_said_or_gone "$1"
    grep -q "$1" summary stderr || { cat stderr >&2 && false; }
    taskset -apc "$(taskset -cp "$subject" | awk '{ print $NF }')" "$profiler" >/dev/null
}

attach_bpfprof() {
    attach_tool '^bpfprof: profiling' bpfprof -p "$subject" -o profile.json "$@"
}

# Takes probes without their kind, as FILE:FUNCTION. Counts and times each call, and does no more.
bpftrace_program() {
    local IFS=,
    printf '%s\n' "${*/#/uprobe:} { @start[tid] = nsecs; }" \
        "${*/#/uretprobe:} { @ns[func] = stats(nsecs - @start[tid]); }" \
        'interval:ms:10 /!@live/ { @live = 1; printf("live\n"); }'
}

attach_bpftrace() {
    attach_tool ^live "${bpftrace[@]}" -p "$subject" -e "$(bpftrace_program "$@")"
}

detach() {
    kill -TERM "$profiler"
    wait "$profiler"
}

expect_bpftrace_calls() {
    (($(grep -oE 'count[ =]+[0-9]+' summary | awk '{ sum += $NF } END { print sum }') >= $1))
}

# Takes the tool's process, or a file and offsets.
attach_empty_probes() {
    rm -f hits
    empty_probes "$bench/empty_probes.bpf.o" "$subject" "$@" >hits 3>&- &
    empty_probes=$!
    await grep -qx live hits
}

# Takes the number of turns. Sets $empty_ns, and the traps in a turn: $trap_kinds and $trap_count.
time_empty_probes() {
    empty_ns=$(time_loop)
    kill -TERM "$empty_probes"
    wait "$empty_probes"
    read -r trap_kinds trap_count < <(awk -v turns="$1" '$1 == "hits" {
        printf "%.3g/%.3g/%.3g %f\n", int($2 / turns * 10 + 0.5) / 10, int($3 / turns * 10 + 0.5) / 10,
            int($4 / turns * 10 + 0.5) / 10, ($2 + $3 + $4) / turns }' hits)
}

# Ends the tool, and runs the loop under empty handlers at its sites. Takes the number of turns.
detach_and_count_traps() {
    attach_empty_probes "$profiler"
    detach
    time_empty_probes "$1"
}

# Runs a command. Sets $seconds, and $kilobytes to its peak memory.
time_command() {
    local start=$EPOCHREALTIME
    /usr/bin/time -o usage -f %M "$@" >summary 2>stderr 3>&-
    seconds=$(calculate "${EPOCHREALTIME/,/.} - ${start/,/.}")
    kilobytes=$(<usage)
}

# The tool's peak so far, with its BPF maps and programs.
megabytes_of_tool() {
    awk '$1 == "VmHWM:" { sum += $2 * 1024 } $1 == "memlock:" { sum += $2 } END { print sum / 1e6 }' \
        "/proc/$profiler/status" "/proc/$profiler"/fdinfo/*
}

cpu_ns_of_tool() {
    awk '{ sum += $1 } END { printf "%.0f\n", sum }' "/proc/$profiler"/task/*/schedstat
}
