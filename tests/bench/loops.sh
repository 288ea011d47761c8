# shellcheck shell=bash
# shellcheck disable=SC2016,SC2034,SC2154  # jq and awk programs; variables that the files share
# The rows that time a loop which does little but what is probed.

warm_up_turns=2000
hip_in_loop=(env LD_PRELOAD="$BUILD/tests/hsa/libhsa-runtime64.so.1")

expect_launches() {
    expect "([.kernels[].launches] | add) == $1 and .lost.total == 0"
}

# Takes a title, nanoseconds alone and under bpfprof, and the turns in those if not one.
record_hit() {
    local hits="($trap_count * ${4:-1})"
    traps=$trap_kinds record "one hit, $1: cost / that of an empty handler" \
        "($3 - $2) / ($empty_ns - $2)" 1.15 \
        "ns bpfprof" "($3 - $2) / $hits" empty "($empty_ns - $2) / $hits"
}

bench_opencl_exact() {
    local turns=10000 alone ours theirs traps
    start_loop "${pinned[@]}" opencl_loop $turns
    alone=$(time_loop)
    attach_bpfprof --exact
    ours=$(time_loop)
    detach_and_count_traps $turns
    expect_launches $turns
    expect ".kernels[0].timed_launches == $turns and ([.functions[].finished_calls] | add) == $turns * 6.01"
    record_hit OpenCL "$alone" "$ours"
    traps=$trap_kinds
    attach_bpftrace "$(library_of opencl_loop libOpenCL):cl*"
    theirs=$(time_loop)
    detach_and_count_traps $turns
    expect_bpftrace_calls $((turns * 6))
    end_loop
    traps+=" against $trap_kinds" record_added_time "OpenCL --exact" 0.5 bpftrace "$alone" "$ours" "$theirs"
}

# Takes a title, the goal, bpftrace's probes, and a command that lacks its number of turns.
# bpfprof's first run uses up the calls that come before throttling.
compare_default_mode() {
    local turns=60000 few_turns=10000 alone ours theirs traps
    start_loop "${pinned[@]}" "${@:4}" $turns
    alone=$(time_loop)
    attach_bpfprof
    time_loop >/dev/null
    ours=$(time_loop)
    detach_and_count_traps $turns
    end_loop
    expect_launches $((2 * turns))
    traps=$trap_kinds
    start_loop "${pinned[@]}" "${@:4}" $few_turns
    attach_bpftrace "$3"
    theirs=$(time_loop)
    detach_and_count_traps $few_turns
    end_loop
    expect_bpftrace_calls $((few_turns * 6))
    traps+=" against $trap_kinds" record_added_time "$1" "$2" bpftrace "$alone" "$ours" "$theirs"
}

bench_opencl_default() {
    compare_default_mode "OpenCL, default" 0.2 "$(library_of opencl_loop libOpenCL):cl*" opencl_loop
}

bench_hip_default() {
    compare_default_mode "HIP, default" 0.33 "$(library_of hip_loop libamdhip64):hip*" \
        "${hip_in_loop[@]}" hip_loop
}

# Takes a command, and sets $loop_ns.
time_one_run() {
    start_loop "${pinned[@]}" "$@"
    loop_ns=$(time_loop)
    end_loop
}

# uftrace loads its library into the loop, which must therefore have Debian 13's C library.
bench_agent_opencl() {
    local turns=200000 alone ours
    time_one_run opencl_loop_debian13 $turns
    alone=$loop_ns
    time_one_run bpfprof --agent --exact -o profile.json -- opencl_loop_debian13 $turns
    ours=$loop_ns
    expect_launches $((turns + warm_up_turns))
    expect "any(.functions[]; .name == \"clSetKernelArg\" and .finished_calls >= $turns * 5)"
    time_one_run "${uftrace[@]}" record --force --libmcount-path "$debian13_libraries/uftrace" \
        "$bench/opencl_loop_debian13" $turns
    "${uftrace[@]}" report -f call | grep -qE "^ *$(((turns + warm_up_turns) * 5)) +clSetKernelArg"
    rm -r uftrace.data
    record_added_time "OpenCL --agent --exact" 0.5 uftrace "$alone" "$ours" "$loop_ns"
}

bench_agent_hip() {
    local turns=60000 alone ours theirs
    start_loop "${pinned[@]}" "${hip_in_loop[@]}" hip_loop $turns
    alone=$(time_loop)
    attach_bpftrace "$(library_of hip_loop libamdhip64):hip*"
    theirs=$(time_loop)
    detach
    end_loop
    expect_bpftrace_calls $((turns * 7))
    start_loop "${pinned[@]}" bpfprof --agent -o profile.json -- "${hip_in_loop[@]}" hip_loop $turns
    time_loop >/dev/null
    ours=$(time_loop)
    end_loop
    expect_launches $((2 * turns + warm_up_turns))
    expect ".kernels[0].timed_launches >= 2 * $turns"
    record_added_time "HIP --agent" 0.2 bpftrace "$alone" "$ours" "$theirs"
}

# Takes a title and the subject. Without a wildcard, bpftrace would take its slower kind of link.
compare_functions() {
    local turns=3000 functions probes=() files file function mean traps
    start_loop "${pinned[@]}" "$2" $turns
    go
    mapfile -t functions < <(read_until "done" | cut -d' ' -f2)
    mapfile -t files < <(grep -oE '/\S*/lib(z|sqlite3|glib-2.0|jansson)\.so\S*' "/proc/$subject/maps" | sort -u)
    for file in "${files[@]}"; do
        for function in $(nm -D --defined-only --without-symbol-versions -j "$file" |
            grep -xFf <(printf '%s\n' "${functions[@]}")); do
            probes+=("$file:*$function")
        done
    done
    time_loop >alone
    attach_bpfprof --exact "${probes[@]/#/--function=}"
    time_loop >ours
    detach_and_count_traps $((turns * ${#functions[@]}))
    expect "[.functions[] | select(.calls >= $turns)] | length == ${#functions[@]}"
    traps=$trap_kinds
    echo "$empty_ns" >empty
    attach_bpftrace "${probes[@]}"
    time_loop >theirs
    detach_and_count_traps $((turns * ${#functions[@]}))
    expect_bpftrace_calls $((turns * ${#functions[@]}))
    end_loop
    [[ -z ${V:-} ]] || printf '%s\n' "${functions[@]}" | paste - alone ours theirs >&2
    read -ra mean < <(paste alone ours theirs empty | awk '
        { for (tool = 2; tool <= 4; tool++) sum[tool] += log($tool - $1) }
        END { print exp(sum[2] / NR), exp(sum[3] / NR), exp(sum[4] / NR) }')
    traps+=" against $trap_kinds" record "-f, $1: added time / that of bpftrace" \
        "${mean[0]} / ${mean[1]}" 1 "us added by bpfprof" "${mean[0]} / 1000" bpftrace "${mean[1]} / 1000" \
        "empty handlers" "${mean[2]} / 1000"
}

bench_functions() {
    compare_functions "this system's libraries" library_calls
}

bench_functions_endbr64() {
    compare_functions "Debian 13's, with endbr64" library_calls_debian13
}

# Takes threads, functions, and the runs to make before the timed one.
time_many_calls() {
    local turns=100000 run
    start_loop "${pinned[@]}" many_calls $turns "$1" "$2"
    alone_ns=$(time_loop)
    attach_bpfprof --exact -f 'many_calls:many_*'
    for ((run = 0; run < $3; run++)); do time_loop >/dev/null; done
    call_ns=$(time_loop)
    detach_and_count_traps $turns
    end_loop
    expect "([.functions[].finished_calls] | add) == ($3 + 1) * $turns"
}

# Takes a title, and what time_many_calls does.
record_growth() {
    time_many_calls "${@:2}"
    record "cost of a call, $1" "$call_ns / $simplest_ns" 1.1 \
        "us before" "$simplest_ns / 1000" after "$call_ns / 1000" "with empty handlers" "$empty_ns / 1000"
}

bench_growth() {
    local simplest_ns
    time_many_calls 1 1 1
    simplest_ns=$call_ns
    record_hit -f "$alone_ns" "$call_ns"
    record_growth "after 1,000,000 calls / after 100,000" 1 1 10
    record_growth "200 threads / one" 200 1 1
    record_growth "5,000 functions in rotation / one" 1 5000 1
}

# Alone both before and after, so that a drift of the machine cancels.
bench_steals() {
    local before ours after
    start_loop tbb_fibonacci 30 8
    before=$(time_loop)
    attach_bpfprof
    ours=$(time_loop)
    detach
    after=$(time_loop)
    end_loop
    expect '.schedulers[0].steals > 0'
    record "TBB fib(30), default: time / alone" "2 * $ours / ($before + $after)" 1.03 \
        "ms alone" "($before + $after) / 2e6" bpfprof "$ours / 1e6"
}

# The first instruction of each export that --tasks needs, each virtual call that could run a task
# with the instruction after it, and the return from a wait.
obvious_task_sites() {
    objdump -d --no-show-raw-insn "$1" | tr -d : | awk '
        /^0.*>$/ && !/plt/ && /r1(5spawn|4wait|10deallocate|28is_group_execution_cancelled)E/ { print $1 }
        follows_call { print $1 }
        { follows_call = / *call +\*0x10\(%r/ }
        follows_call { print $1 }
        /^0.*>$/ { in_wait = /r14waitE/ && !/plt/ }
        in_wait && $2 == "jmp" { body = $3; in_wait = 0 }
        { unended[++count] = $1 }
        $2 == "ret" { for (; count; count--) next_return[unended[count]] = $1 }
        END { print next_return[body] }'
}

# The handlers would be the same on the obvious sites, so their cost is added to those sites' own.
bench_tasks() {
    local tasks=28656 library sites alone ours handlers traps
    library=$(library_of tbb_fibonacci libtbb)
    mapfile -t sites < <(obvious_task_sites "$library")
    start_loop "${pinned[@]}" tbb_fibonacci 22 1
    alone=$(time_loop)
    attach_bpfprof --tasks
    ours=$(time_loop)
    detach_and_count_traps $tasks
    expect ".schedulers[0] | .tasks == $tasks and .span_ns > 0"
    record_hit --tasks "$alone" "$ours" $tasks
    traps=$trap_kinds handlers="$ours - $empty_ns"
    attach_empty_probes "$library" "${sites[@]}"
    time_empty_probes $tasks
    end_loop
    traps+=" against $trap_kinds" record_added_time "--tasks, an empty TBB task" 0.5 "obvious sites" \
        "$alone / $tasks" "$ours / $tasks" "($empty_ns + $handlers) / $tasks"
}

# The probe on context switches is in only while calls are timed.
bench_switches() {
    local alone watched
    start_loop many_calls 1 1 1
    time_loop >/dev/null
    alone=$("${pinned[@]}" switch_loop 100000 | cut -d' ' -f3)
    attach -f 'many_calls:many_0'
    time_loop >/dev/null
    watched=$("${pinned[@]}" switch_loop 100000 | cut -d' ' -f3)
    detach
    end_loop
    expect '.functions[0] | .calls == 1 and .wait_ns != null'
    record "a context switch of another process, during -f: ns added" "($watched - $alone) / 2" null \
        "ns alone" "$alone / 2" bpfprof "$watched / 2"
}
