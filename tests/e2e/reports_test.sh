# shellcheck shell=bash
# shellcheck disable=SC2016,SC2154  # jq programs; variables that harness.sh sets

repository=$(dirname "${BASH_SOURCE[0]}")/../..

# Takes a name in tests/browser/profiles.js, and its numbers.
known_profile() {
    node "$repository/tests/browser/profiles.js" "$@" >profile.json
}

fits_schema() {
    /usr/bin/python3 -m jsonschema -i "$1" "$repository/docs/profile.schema.json"
}

scrape_has() {
    curl -sf --noproxy '*' "http://$1/metrics" >metrics && grep -qE "$2" metrics
}

test_reports_page_in_chromium() {
    node "$repository/tests/browser/page_test.js"
}

test_reports_schema_fits_real_profiles() {
    start_subject opencl_counts
    attach --stacks --tick clFinish
    finish
    bpfprof merge profile.json "$repository/tests/fixtures/version-1.json" -o merged.json
    fits_schema profile.json
    fits_schema merged.json
    fits_schema "$repository/tests/fixtures/version-1.json"
    jq '.kernels[0].launches = "many"' profile.json >wrong.json
    if fits_schema wrong.json; then return 1; fi
}

test_reports_csv_has_no_formulas_and_marks_lower_bounds() {
    known_profile everything
    bpfprof report profile.json -o a.csv
    sqlite3 -json :memory: '.import --csv a.csv rows' 'select * from rows' >profile.json
    expect 'length == 11 and all(.Name | test("^[=+@-]") | not)'
    expect 'INDEX(.Name) | .dot.Kind == "function [throttled]" and .untimed.TotalDurationNs == "" and
        ([.solve[]] | join(" ")) == "solve 20 600000000 30000000 42.86 30000000 30000000 0 function"'
    expect 'any(.Name[1:] == "=SUM(A1);\"x\"\\x0a")'
}

test_reports_call_graphs_are_read_by_their_tools() {
    known_profile everything
    bpfprof report profile.json -o a.callgrind -o a.dot -o a.folded
    callgrind_annotate --threshold=100 a.callgrind >own 2>stderr
    callgrind_annotate --threshold=100 --inclusive=yes a.callgrind >inclusive 2>>stderr
    [[ ! -s stderr ]]
    grep -qE '^ *1,400,000,000 .*PROGRAM TOTALS' own
    grep -qE '^ *250,000,000 .*:draw$' own
    grep -qE '^ *50,000 .*:dot \[throttled\]$' own
    grep -qE '^ *1,000,000,000 .*:frame$' inclusive

    dot -Tjson0 a.dot >profile.json
    expect '[.objects[].label | split("\\n")[0]] as $names |
        [.edges[] | "\($names[.tail])>\($names[.head][:15])\(.label)"] | sort | .[1:] ==
        ["frame>draw 30", "frame>solve 20", "solve>dot [throttled] 50,000+"]'

    grep -qx 'main 7 \[events lost\];frame;solve;dot \[throttled\] 50000' a.folded
    awk -F';' 'NF > 4 { exit 1 }' a.folded
    [[ $(awk '{ sum += $NF } END { printf "%.0f", sum }' a.folded) == 1400000000 ]]
}

test_reports_trace_links_launches_and_says_what_was_dropped() {
    known_profile everything
    bpfprof report profile.json -o a.trace.json
    mv a.trace.json profile.json
    expect '.otherData.dropped == 41 and any(.traceEvents[]; .name | test("41 others were dropped"))'
    expect '.traceEvents | map(select(.ph == "X")) as $slices |
        map(select(.ph == "s" or .ph == "f") | . as $end_point | [$slices[] |
            select(.tid == $end_point.tid and .ts < $end_point.ts and $end_point.ts < .ts + .dur)] |
            last.name) == ["hipLaunchKernel", "blur"]'
    expect '.traceEvents | (map(select(.cat == "kernel").tid) | unique | length) == 2 and
        map(select(.args.throttled) | [.name, .ts, .dur]) == [["dot", 2500, 1.234]]'
}

test_reports_prometheus_text_is_valid_and_bounded() {
    known_profile everything
    bpfprof report profile.json -o a.prom
    promtool check metrics <a.prom
    grep -q '^bpfprof_function_throttled{.*function="dot"} 1$' a.prom
    absent 'device_seconds.*untimed|.{300}' a.prom
    known_profile large 1000 1 1
    bpfprof report profile.json -o a.prom
    [[ $(grep -c '^bpfprof_function_calls_total' a.prom) == 50 ]]
    grep -q '^bpfprof_rows_left_out.* 950$' a.prom
}

test_reports_reach_node_exporter_during_the_run() {
    local address
    prometheus-node-exporter --web.listen-address=127.0.0.1:0 --collector.disable-defaults \
        --collector.textfile --collector.textfile.directory=. 2>exporter.log &
    await grep -q 'Listening on.*127.0.0.1:[1-9]' exporter.log
    address=$(grep -om1 '127.0.0.1:[1-9][0-9]*' exporter.log)
    start_subject opencl_stacks hang 0
    attach -i 100ms -o bpfprof.prom
    go
    await scrape_has "$address" \
        '^bpfprof_function_calls_total\{function="clWaitForEvents".* 1$'
    grep -qx 'node_textfile_scrape_error 0' metrics
    kill -INT "$profiler"
    wait "$profiler"
}

test_reports_diff_gates_on_profiles_and_timer_logs() {
    known_profile everything
    jq '.kernels[0].device_ns *= 1.25 | .lost = {}' profile.json >slower.json
    bpfprof report profile.json -o profile.perf
    bpfprof report slower.json -o slower.perf
    for ending in json perf; do
        bpfprof diff "profile.$ending" "slower.$ending" --fail-over 25% >summary
        grep -qE '^blur .* 1.20s +1.50s +\+300ms +\+25.0%' summary
        expect_failure 1 'grew by over 20%' bpfprof diff "profile.$ending" "slower.$ending" --fail-over 20
        bpfprof diff "slower.$ending" "profile.$ending" --fail-over 0
    done
    echo 'CPU, other, ACCUM, 1.0, 1' >other.perf
    expect_failure 1 'no time in common' bpfprof diff profile.perf other.perf --fail-over 20
    expect_failure 1 "can't read gone.json" bpfprof diff profile.json gone.json
}

test_reports_merge_the_ranks_of_an_mpi_job() {
    # Each rank launches 2,000 kernels to warm up, and 3,000 more for each step of its rank.
    mpirun --allow-run-as-root --oversubscribe --bind-to none -n 4 bpfprof --exact -o run.%r.json -- \
        sh -c 'exec "$0" $((OMPI_COMM_WORLD_RANK * 3000))' "$BUILD/tests/bench/opencl_loop" \
        >summary 2>stderr
    bpfprof merge run.[0-3].json -o profile.json
    expect '[.processes[] | [.rank, .launches]] == [[0, 2000], [1, 5000], [2, 8000], [3, 11000]]'
    expect '.functions[] | select(.name == "clSetKernelArg") | .calls == 130000 and
        ([.histogram | range(1; length; 2) as $i | .[$i]] | add) == 130000'
    bpfprof report profile.json >summary
    grep -qE '^clSetKernelArg .* rank [0-3]$' summary
    bpfprof merge run.[0-3].json | cmp - summary
    expect_failure 1 "can't merge profile.json.*count twice" bpfprof merge run.0.json profile.json -o all.json
    [[ ! -e all.json ]]
}
