# shellcheck shell=bash
# shellcheck disable=SC2016,SC2154  # jq programs; variables that harness.sh sets

# For jq: a function's row, and whether a figure is within 5% of some units of half a millisecond.
shorthand='def row($name): .functions[] | select(.name == $name);
    def near($truth): within(0.05; $truth); def units($count): near($count * 5e5);
    def paths: .threads[].tree | [foreach .[] as $call ([]; .[:$call.depth - 1] + [$call.name]; join(" "))][];'

expect_calls() {
    expect "$shorthand $1" "${@:2}"
}

expect_counted_calls() {
    diff <(truth_of count | sort) <(jq -r '.functions[] | "\(.calls) \(.name)"' profile.json | sort)
    expect 'all(.functions[], .threads[].tree[]; .total_ns == .self_ns + (.wait_ns // 0) + .child_ns)'
}

# Takes a mode, and then options.
profile_shape() {
    start_subject call_shapes "$1"
    attach -f 't_*' "${@:2}"
    finish
}

count_shape() {
    profile_shape "$1" --exact
    expect_counted_calls
    expect_no_gaps
}

has_times() {
    expect_calls "$1" --argjson slept "$(truth_of slept | jq -s 'add // 0')"
}

# Takes a mode, and a condition.
expect_shape() {
    despite_stalls "has_times ${2@Q}" count_shape "$1"
}

test_self_wait_and_child_times_are_the_subjects() {
    expect_shape times '(row("t_outer") | (.self_ns | units(80)) and (.cpu_ns | units(280))) and
        (row("t_leaf").self_ns | units(160)) and (row("t_sleeper") | (.wait_ns | near($slept)) and
            .blocked_ns > 0.9 * (.wait_ns - $stolen) and (.self_ns | under(44 * 5e5))) and
        [paths] == ["t_outer", "t_outer t_sleeper", "t_outer t_leaf"] and .overhead_ns > 0'
    grep -q 'Call tree of call_shapes' summary
}

test_waiting_for_a_cpu_is_told_from_blocking() {
    taskset -cp "$(first_cpu)" $$
    sh -c 'while :; do :; done' &
    expect_shape times 'row("t_leaf") | (.self_ns | units(160)) and .runnable_ns > .self_ns / 5 and .blocked_ns < .runnable_ns / 10'
}

test_calls_survive_exceptions_and_cold_parts() {
    expect_shape exceptions '(row("t_catcher") | .finished_calls == 37 and (.self_ns | units(296))) and
        (row("t_thrower") | .unwound_calls == .calls and (.total_ns | under(2e7))) and .threads[0].max_depth == 6 and
        any(paths; . == "t_catcher t_with_cleanup t_leaf")'
}

test_calls_survive_longjmp() {
    expect_shape long_jumps '(row("t_jump_target") | .finished_calls == 37 and (.self_ns | units(296))) and
        (row("t_jumper") | .unwound_calls == .calls) and any(paths; . == "t_jump_target t_leaf")'
}

test_calls_survive_fibers_that_change_threads() {
    expect_shape fibers 'all(.functions[]; .finished_calls == .calls) and (row("t_fiber").self_ns | units(40)) and
        (row("t_yield") | (.self_ns | under(2e6)) and .blocked_ns > 1e7) and (row("t_resume").self_ns | under(2e6)) and
        ([paths] | unique) == ["t_fiber", "t_fiber t_leaf", "t_fiber t_yield", "t_resume"]'
}

test_calls_survive_signal_handlers() {
    expect_shape signals '(row("t_raiser") | .finished_calls == 38 and (.self_ns | units(152))) and
        [paths] == ["t_raiser", "t_raiser t_handler", "t_raiser t_handler t_leaf"]'
}

test_tail_calls_end_where_their_callee_returns() {
    objdump -d "$(command -v call_shapes)" | grep -c 'jmp.*usleep'
    expect_shape tail_calls 'all(.functions[]; .finished_calls == .calls) and
        all(row("t_to_probed", "t_to_unprobed", "t_to_pointer"); .cpu_ns | units(80)) and
        row("t_to_library").blocked_ns > 38e6 and row("t_sometimes_to_library").blocked_ns > 19e7 and
        any(paths; . == "t_to_probed t_leaf") and .threads[0].max_depth == 2'
}

test_recursion_1000_deep_counts_once() {
    expect_shape recursion '(row("t_recurse") | .recursive and .finished_calls == 1000 and .total_ns == .max_ns and
            (.self_ns | . > 2e7 and under(23e6))) and
        (.threads[0] | .max_depth == 1000 and .max_stack_bytes > 200000 and (.depths | length) == 1000 and
            .deepest_path == [{name: "t_recurse", times: 1000}])'
}

test_calls_past_the_depth_limit_are_still_counted() {
    profile_shape too_deep
    expect_counted_calls
    expect_calls '.lost.too_deep == 3000 - 2048 and .lost.total == .lost.too_deep and .threads[0].tree[-1].depth == 1'
    grep -q 'Lost: .*too_deep' summary
}

test_calls_survive_rust_panics() {
    start_subject rust_panics
    attach -f 'rust_panics::panicker' -f '*::catcher'
    finish
    expect_counts call '.functions[] | "\(.calls) \(.name)"'
    expect_calls 'row("rust_panics::catcher").finished_calls == 37 and .threads[0].max_depth == 5'
}

test_calls_survive_gos_moving_stacks() {
    strip "$(command -v go_calls)" -o stripped
    start_subject ./stripped
    attach --exact -f 'main.probed*' -x '*.func1'
    finish
    diff <(truth_of count | sort) <(jq -r '.functions[] | "\(.calls) \(.name)"' profile.json | sort)
    expect_calls 'all(row("main.probedRecurse", "main.probedTask"); .finished_calls == .calls and .wait_ns == null) and
        row("main.probedTask").self_ns > 13e7 and ([.threads[].max_depth] | max) == 501'
}

test_aliases_versions_ifuncs_and_thousands_of_functions() {
    start_subject odd_symbols
    attach -f '*odd_*' -f 'many_*' -x 'many_1*' -f libc:pthread_cond_broadcast -f strspn
    finish
    expect '(.functions | map(select(.name | startswith("many_"))) | length == 1500 and all(.finished_calls == 7)) and
        (.functions | map(select(.name | startswith("many_") | not) | {(.name): .finished_calls}) | add) ==
            {odd_original: 14, odd_hidden: 7, pthread_cond_broadcast: 7, strspn: 7}'
    expect 'any(.findings[]; .message | test("odd_garbled can.t be decoded"))'
}

test_a_separate_debug_file_names_a_stripped_programs_functions() {
    local id
    id=$(readelf -n "$(command -v odd_symbols)" | awk '/Build ID/ { print $3 }')
    mkdir -p "debug/.build-id/${id:0:2}" /usr/lib/debug
    objcopy --only-keep-debug "$(command -v odd_symbols)" "debug/.build-id/${id:0:2}/${id:2}.debug"
    strip "$(command -v odd_symbols)" -o stripped
    expect_failure 1 "no function matches 'odd_hidden'" sh -c 'bpfprof -f odd_hidden -- ./stripped 2>&1 | grep -v profiling >&2; exit 1'
    start_subject unshare -m sh -c 'mount --bind debug /usr/lib/debug && exec ./stripped'
    attach -f odd_hidden
    finish
    expect '.functions[0].calls == 7'
}

test_list_shows_the_plan_and_a_miss_offers_near_names() {
    start_subject odd_symbols
    bpfprof list -p "$subject" -f 'odd_*' >plan
    grep -q '^  odd_original: . probe' plan
    grep -q "^  skipped: odd_garbled can't be decoded" plan
    expect_failure 1 'Near it: odd_original' bpfprof -p "$subject" -f odd_orignal
    expect_failure 1 'no file called libnone' bpfprof list -p "$subject" -f libnone:f
}

# valgrind runs the same script, and counts the calls on its simulated processor.
test_sqlite_calls_equal_callgrinds() {
    {
        echo 'create table t(a integer primary key, b text); begin;'
        seq -f "insert into t(b) values (hex(%g) || 'x');" 97
        echo "commit; create index i on t(b); select count(*), max(b) from t where b like '%3%';"
    } >script.sql
    valgrind -q --tool=callgrind --skip-plt=yes --compress-strings=no --separate-recs=1 \
        --callgrind-out-file=counted sqlite3 <script.sql >expected
    bpfprof --exact -f 'libsqlite3:sqlite3*' -o profile.json -- sqlite3 <script.sql >summary 2>stderr
    [[ $(head -1 summary) == $(cat expected) ]]
    awk -F'[= ]' '/^cob=/ { object = $2 } /^ob=/ { own = $2 } /^cfn=/ { name = $2 }
        /^calls=/ { if ((object ? object : own) ~ /libsqlite3/ && name ~ /^sqlite3/) calls[name] += $2; object = "" }
        END { for (name in calls) print calls[name], name }' counted | sort >truth
    [[ $(wc -l <truth) -gt 30 ]]
    diff truth <(jq -r '.functions[] | "\(.calls) \(.name)"' profile.json | sort)
    expect '.lost.total == 0'
}

test_the_true_high_water_mark_and_the_limit_of_each_stack() {
    start_subject call_shapes full_stack
    attach -f t_leaf
    go
    await sh -c '[ $(grep -c ready truth) = 2 ]'
    kill -TERM "$profiler"
    wait "$profiler"
    expect "def kib(\$truth): . / 1024 - \$truth | . >= 0 and . < 24;
        all(.threads[]; .max_stack_bytes < 16384) and
        (.threads[] | select(.tid == $subject) | (.touched_stack_bytes | kib(2048)) and .stack_limit_bytes == $(ulimit -s) * 1024) and
        (.threads[] | select(.tid != $subject) | (.touched_stack_bytes | kib(900)) and (.stack_limit_bytes | kib(1020))) and
        any(.findings[]; .rule == \"stack_near_limit\" and .count == 1)"
}

profile_between_pauses() {
    start_subject call_shapes steps
    attach -f 't_*' --paused
    go
    await grep -q 'step 0' truth
    kill -USR2 "$profiler"
    await grep -q resumed stderr
    go
    await grep -q 'step 1' truth
    kill -USR1 "$profiler"
    await grep -qx 'bpfprof: paused' stderr
    sleep 1
    finish
    expect_calls '.paused_ns > 1e9 and (.duration_ns | under(5e8)) and (row("t_leaf") | .calls == 1 and .self_ns > 95 * 5e5) and
        (.duration_ns as $all | row("t_steps") | .calls == 0 and (.total_ns | near($all))) and
        (.thread_times[0].cpu_ns | . > 4e7 and . < 7e7)'
}

test_paused_time_is_in_no_total() {
    despite_stalls "expect_calls 'row(\"t_leaf\").self_ns | units(100)'" profile_between_pauses
}

test_open_calls_are_closed_and_marked() {
    start_subject call_shapes steps
    attach -f 't_*' -d 500ms
    go
    wait "$profiler"
    expect_calls '(row("t_steps") | .open_calls == 1 and .finished_calls == 0 and .blocked_ns + $stolen > 3e8 and (.self_ns | under(2e6))) and
        .threads[0].tree[0].open_calls == 1'
    grep -q 't_steps (open)' summary
}

test_ticks_and_the_slowest_of_them() {
    profile_shape ticks --tick t_frame --tick-budget 9ms
    expect_counted_calls
    expect_calls '.duration_ns as $all | .ticks | .count == 100 and .over_budget >= 4 and .over_budget == (.slowest | length) and
        (.per_second * $all / 1e11 - 1 | fabs) < 0.05 and (.p50_ns | . > 95e4 and . < 12e5) and .p99_ns > 1e7 and
        (.functions[] | select(.name == "t_leaf") | .calls_per_tick == 2 and .ns_per_tick > 95e4) and
        ([.slowest[] | select(any(.calls[]; .name == "t_sleeper"))] | length == 4 and all(.[]; .calls |
            map([.name, .depth, .calls]) == [["t_frame", 1, 1], ["t_leaf", 2, 2], ["t_sleeper", 2, 1]] and
            .[2].offset_ns > 49e4 and .[2].total_ns > 1e7))'
    grep -q 'Slow tick 1' summary
    absent several_tick_functions profile.json
    profile_shape ticks --tick 't_*'
    expect '.findings[] | select(.rule == "several_tick_functions").count >= 2'
}

test_a_hot_short_function_is_throttled_and_its_neighbours_stay_exact() {
    profile_shape hot -o run.perf
    expect_calls '(row("t_tiny") | .throttled and .calls >= 50000 and .calls < 60000) and
        (row("t_rare") | .calls == 3000 and .finished_calls == 3000 and (.throttled | not)) and
        (.overhead_ns as $cost | row("t_hot_loop") |
            .finished_calls == 1 and (.self_ns | . > 1e8 and under(1e8 + $cost / 4)))'
    grep -qE '^t_tiny +[0-9,]+\+' summary
    absent t_tiny run.perf
    profile_shape hot --exact
    expect_counted_calls
    expect_calls 'all(.functions[]; .throttled | not) and (row("t_hot_loop").cpu_ns - .overhead_ns / 4 | under(1e8))'
}

test_the_terminals_views() {
    profile_shape times
    bpfprof report profile.json --view flat --sort calls --top 1 >view
    [[ $(grep -c '^t_' view) == 1 ]]
    grep -qE '^t_leaf +40 ' view
    bpfprof report profile.json --view callers >view
    grep -A1 -E '^  from t_outer +40 ' view | grep -q '^t_leaf'
    bpfprof report profile.json --view tree --thread 'call_*' --sort name >view
    [[ $(grep -o '^ *t_[a-z]*' view | paste -sd,) == 't_outer, t_leaf, t_sleeper' ]]
    bpfprof report profile.json --view tree --thread other | grep -q 'No such thread'
}

test_an_interval_prints_recent_figures_and_rewrites_the_outputs() {
    start_subject call_shapes steps
    attach -f 't_*' -i 100ms -o run.perf
    go
    await jq -e '.functions[] | select(.name == "t_leaf").finished_calls == 1' profile.json
    await grep -qE '^t_leaf +0 +0ns +- +1 ' summary
    [[ ! -e run.perf ]]
    finish
    absent $'\033' summary
    grep -qx 'CPU, t_leaf, ACCUM, .*, 1' run.perf
}

test_gpu_and_scheduler_calls_are_in_the_same_tree() {
    bpfprof -f main -x clFinish -o profile.json -- opencl_counts >summary 2>stderr
    expect_calls 'any(paths; . == "main clEnqueueNDRangeKernel") and all(.functions[]; .name != "clFinish")'
    bpfprof --tasks -f GOMP_single_start -o profile.json -- omp_work_gcc taskgroup >summary 2>stderr
    expect_calls 'any(paths; . == "GOMP_parallel GOMP_single_start")'
}

test_cheap_gpu_calls_are_throttled_but_launches_are_not() {
    bpfprof -o profile.json -o run.perf -- "$BUILD/tests/bench/opencl_loop" 100000 >summary 2>stderr
    expect_calls 'row("clSetKernelArg").throttled and row("clEnqueueNDRangeKernel").finished_calls >= 100000 and
        (.kernels[0] | .launches >= 100000 and .throttled and .timed_launches < 60000) and .lost.total == 0'
    absent 'GPU, ' run.perf
}
