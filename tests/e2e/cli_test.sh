# shellcheck shell=bash
# shellcheck disable=SC2016,SC2154  # jq programs; variables that harness.sh sets

as_nobody() {
    setpriv --reuid=65534 --regid=65534 --clear-groups "$@"
}

# A copy that another user can reach, wherever the checkout is.
share_bpfprof() {
    cp "$BUILD/bpfprof" .
    chmod 755 .
}

test_wrong_usage_exits_with_2() {
    expect_failure 2 'either -p PID or -- COMMAND' bpfprof
    expect_failure 2 'either -p PID or -- COMMAND' bpfprof -p 1 -- true
    expect_failure 2 'needs a process id' bpfprof -p app
    expect_failure 2 'needs a time' bpfprof -d soon -- true
    expect_failure 2 'Use one of .json .perf .html' bpfprof -o out.txt -- true
    expect_failure 2 'put -- before it' bpfprof true
    expect_failure 2 'one .json profile' bpfprof report
    expect_failure 2 'profiles to merge' bpfprof merge -o all.json
    expect_failure 2 'or two .perf files' bpfprof diff a.json b.perf
    expect_failure 2 'needs a percentage' bpfprof diff a.json b.json --fail-over much
}

test_what_would_fail_is_said_before_profiling() {
    share_bpfprof
    expect_failure 1 'needs root.*sudo' as_nobody ./bpfprof -- touch ran
    expect_failure 1 'no process 2147483647.*pgrep' bpfprof -p 2147483647
    expect_failure 1 "can't write gone/a.json.*Choose a folder" bpfprof -o gone/a.json -- touch ran
    expect_failure 1 "can't run no-such-program" bpfprof -- no-such-program
    mkdir folder.html
    expect_failure 1 'not a plain file' bpfprof -o folder.html -- touch ran
    printf 'PERFILE2\0\0' | tee linux.perf >original
    expect_failure 1 "Linux perf's perf.data" bpfprof -o linux.perf -- touch ran
    cmp linux.perf original
    [[ ! -e ran ]]
}

test_a_commands_status_is_passed_on() {
    local status=0
    bpfprof -- sh -c 'exit 7' >summary 2>stderr || status=$?
    [[ $status == 7 ]]
    grep -q 'never loaded' summary
    bpfprof -- sh -c 'kill -USR1 $$' >summary 2>stderr || status=$?
    [[ $status == 138 ]]
}

test_under_sudo_the_command_and_the_outputs_are_the_callers() {
    export SUDO_UID=65534 SUDO_GID=65534 SUDO_USER=nobody
    chmod 755 .
    expect_failure 1 'Permission denied' bpfprof -o a.json -- true
    chmod 777 .
    bpfprof -o a.json -- id -u >summary 2>stderr
    [[ $(head -n 1 summary) == 65534 && $(stat -c %u a.json) == 65534 ]]
}

test_duration_ends_the_run_and_leaves_the_target_running() {
    start_subject opencl_stacks hang 0
    attach -d 300ms -o 'run-%p-%%.html'
    wait "$profiler"
    expect '.duration_ns >= 3e8'
    kill -0 "$subject"
    [[ -s run-$subject-%.html ]]
}

test_report_gives_what_the_live_run_gave_without_root() {
    share_bpfprof
    start_subject opencl_counts
    local ending endings=(html perf csv folded callgrind trace.json dot prom)
    attach "${endings[@]/#/-olive.}"
    finish
    as_nobody ./bpfprof report profile.json | cmp - summary
    bpfprof report profile.json -o again.json "${endings[@]/#/-oagain.}"
    cmp profile.json again.json
    for ending in "${endings[@]}"; do
        cmp "live.$ending" "again.$ending"
    done
    absent '.{81}' summary
    absent 'src=|href="[^#]|url\(' live.html

    # One read in two does not block, so the host's time of reads was not measured in full.
    grep -qE '^CPU, Overall CPU Time, ONEOFF, [0-9]+\.[0-9]{6}, 1$' live.perf
    [[ $(grep -cE '^CPU, (Malloc Time|CPU to GPU Transfer Time|clFinish|LAUNCH:scale), ACCUM, ' \
        live.perf) == 4 ]]
    [[ $(grep -cE '^GPU, (.PU to .PU Transfer Time|COMPUTE:Kernel Execution Time|scale), ACCUM, ' \
        live.perf) == 4 ]]
    absent '^CPU, GPU to CPU' live.perf
}

test_runs_that_fold_at_once_all_count() {
    local run
    profile_from_start true
    for run in {1..23}; do
        bpfprof report profile.json -o runs.perf 2>"stderr$run" &
    done
    wait
    grep -q 'Overall CPU Time.*, 23$' runs.perf
}

test_a_terminal_gets_a_live_status_line_and_ctrl_c_ends_the_run() {
    screen_shows() { tmux -S socket capture-pane -p | grep -E -- "$1"; }
    screen_lacks() { ! screen_shows "$1"; }
    start_subject opencl_stacks hang 0
    # In the foreground, so that the harness ends it.
    tmux -S socket -D -f /dev/null 3>&- &
    await test -S socket
    tmux -S socket new-session -d -x 80 -y 30 "trap : INT; bpfprof -p $subject; read -r line"
    await screen_shows '^\[.*s\] 0 calls'
    go
    await screen_shows '^\[.*s\] 2 calls, 0 launches, 0 steals$'
    tmux -S socket send-keys C-c
    await screen_shows '^clWaitForEvents +1 '
    screen_lacks '^\[.*s\]'
}
