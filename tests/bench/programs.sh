# shellcheck shell=bash
# shellcheck disable=SC2016,SC2034,SC2154  # jq programs; variables that the files share
# The rows that time whole programs, bpfprof among them.

# Sets $seconds to the life of the command in $program, which the given tool starts. That leaves out
# the tool's own start and end, which have a row of their own.
time_program() {
    local start
    rm -f life
    mkfifo life
    "$@" bash -c 'exec 6>life; echo $EPOCHREALTIME >&6; exec "$@"' - "${program[@]}" >summary 2>stderr &
    start=$(timeout 120 cat life)
    seconds=$(calculate "${EPOCHREALTIME/,/.} - ${start/,/.}")
    wait $!
}

# Takes a title, the goal, a condition on the profile, options as one word, and the command.
compare_program() {
    local program=("${@:5}") before ours options count grain=()
    read -ra options <<<"$4"
    # The first run fills caches.
    ((round > 1)) || time_program
    time_program
    before=$seconds
    time_program bpfprof "${options[@]}" -o profile.json --
    ours=$seconds
    time_program
    expect "$3"
    count=$(jq '[.kernels[].launches, (.schedulers[].tasks | values)] | add // 0' profile.json)
    ((count == 0)) || grain=("us a launch or task" "$before * 1e6 / $count")
    record "$1: time / alone" "2 * $ours / ($before + $seconds)" "$2" \
        "ms alone" "($before + $seconds) * 500" bpfprof "$ours * 1000" "${grain[@]}"
}

has_launches='([.kernels[].launches] | add) > 0'
has_steals='.schedulers[0].steals > 0'

bench_clpeak_latency() {
    compare_program "clpeak --kernel-latency" null "$has_launches" "" clpeak --kernel-latency
}

bench_clpeak_transfers() {
    compare_program "clpeak --transfer-bandwidth" 1.03 '.transfers != []' "" clpeak --transfer-bandwidth
}

bench_ffmpeg() {
    compare_program "ffmpeg, a blur in OpenCL" 1.03 "$has_launches" "" \
        ffmpeg -nostdin -v error -init_hw_device opencl=o:0.0 -filter_hw_device o \
        -f lavfi -i testsrc=s=640x480:d=4 \
        -vf 'format=yuv420p,hwupload,avgblur_opencl=3,hwdownload,format=yuv420p' -f null -
}

embree=("$(command -v triangle_geometry embree_triangle_geometry | head -n 1)" --size 512 512 --benchmark 1 200)

bench_embree() {
    compare_program Embree 1.03 "$has_steals" "" "${embree[@]}"
}

bench_embree_tasks() {
    compare_program "Embree, --tasks" null '.schedulers[0].span_ns > 0' --tasks "${embree[@]}"
}

bench_mold() {
    local name copy
    for name in stdc++ asan tsan lsan ubsan; do
        for copy in {1..40}; do ln -sf "$(cc -print-file-name="lib$name.a")" "$name$copy.a"; done
    done
    compare_program mold null "$has_steals" "" mold --no-fork -shared -o linked.so \
        --allow-multiple-definition --noinhibit-exec --whole-archive ./*.a
}

bench_encoder() {
    compare_program "ffmpeg encoding, -f on all of libavcodec's exports" null \
        'any(.functions[]; .name == "avcodec_send_frame" and .calls >= 1500)' "-f libavcodec:*" \
        ffmpeg -nostdin -v error -f lavfi -i testsrc=s=640x480:d=60 -c:v mpeg4 -f null -
}

bench_sqlite() {
    compare_program "sqlite3, -f on its whole API" null 'any(.functions[]; .name == "sqlite3_step")' \
        "-f libsqlite3:sqlite3_*" sqlite3 :memory: "create table t as select value a, hex(value) b
            from generate_series(1, 1000000); create index i on t(b); select count(*) from t where b like '%33%'"
}

# Takes a line that the tool prints once it is live, and the tool. Sets $profiler and $seconds.
start_tool() {
    local start=$EPOCHREALTIME
    rm -f messages
    mkfifo messages
    "${@:2}" >messages 2>&1 3>&- &
    profiler=$!
    exec 5<messages
    grep -qm1 "$1" <&5
    seconds=$(calculate "${EPOCHREALTIME/,/.} - ${start/,/.}")
    cat <&5 >summary &
    summary_reader=$!
}

# As start_tool, and then a short job and the tool's end. Sets $seconds for all, and $megabytes.
time_short_job() {
    local start
    start_tool "$@"
    time_loop >/dev/null
    megabytes=$(megabytes_of_tool)
    start=$EPOCHREALTIME
    detach
    seconds=$(calculate "$seconds + ${EPOCHREALTIME/,/.} - ${start/,/.}")
    wait "$summary_reader"
}

bench_attach() {
    local our_seconds our_megabytes
    start_loop opencl_loop 100
    time_short_job '^bpfprof: profiling' bpfprof -p "$subject" -o profile.json
    expect_launches 100
    our_seconds=$seconds our_megabytes=$megabytes
    time_short_job '^live' "${bpftrace[@]}" -p "$subject" \
        -e "$(bpftrace_program "$(library_of opencl_loop libOpenCL):cl*")"
    expect_bpftrace_calls 600
    end_loop
    record "attach and detach: time / that of bpftrace" "$our_seconds / $seconds" 0.5 \
        "s bpfprof" "$our_seconds" bpftrace "$seconds"
    record "memory with BPF maps / that of bpftrace" "$our_megabytes / $megabytes" 0.5 \
        "MB bpfprof" "$our_megabytes" bpftrace "$megabytes"
}

bench_idle() {
    local before
    start_loop opencl_loop 100
    attach
    time_loop >/dev/null
    before=$(cpu_ns_of_tool)
    sleep 2
    record "an idle target: % of a CPU for bpfprof" "($(cpu_ns_of_tool) - $before) / 2e7" 0.5
    detach
    end_loop
    expect_launches 100
}

# Takes a title, the number of functions that must be probed, and options.
time_attach() {
    start_tool '^bpfprof: profiling' bpfprof -p "$subject" -o profile.json "${@:3}"
    record "$1: s to attach" "$seconds" 1 MB "$(megabytes_of_tool)"
    detach
    [[ $(bpfprof list -p "$subject" "${@:3}" | grep -cE '^  (many_|framework::).* probes?') == "$2" ]]
}

bench_large() {
    start_loop env LD_PRELOAD="$bench/large_library.so" many_calls 1 1 1
    time_loop >/dev/null
    time_attach "-f on 5,000 functions" 5000 -f 'many_calls:many_*'
    time_attach "-f on 100 of a 500 MB library's 400,000" 100 -f 'framework::*<123[01][0-9][0-9]>::run'
    end_loop
}

# Takes the number of functions, which eight threads call.
make_profiles() {
    local file
    for file in {,other-}"$1.json"; do
        [[ -e $file ]] || bpfprof --exact -f 'many_calls:many_*' -o "$file" -- \
            many_calls $(($1 * 8)) 8 "$1" </dev/null >summary 2>stderr
    done
}

# Takes a title and bpfprof's arguments, in which @ stands for the profile.
compare_sizes() {
    local arguments=("${@:2}") small_seconds small_kilobytes
    time_command bpfprof "${arguments[@]/@/500.json}"
    small_seconds=$seconds small_kilobytes=$kilobytes
    time_command bpfprof "${arguments[@]/@/5000.json}"
    record "$1: time for 10 times the profile / for it" "$seconds / $small_seconds" 12 \
        "s" "$small_seconds" "then" "$seconds" MB "$small_kilobytes / 1000" "then" "$kilobytes / 1000"
}

bench_reports() {
    local ending
    make_profiles 500
    make_profiles 5000
    compare_sizes report report @
    for ending in json trace.json html perf csv folded callgrind dot prom; do
        rm -f "out.$ending"
        compare_sizes "report to .$ending" report @ -o "out.$ending"
    done
    compare_sizes diff diff @ @
    compare_sizes merge merge @ other-@ -o out.json
}
