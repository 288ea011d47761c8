# shellcheck shell=bash
# shellcheck disable=SC2016,SC2154  # jq programs; variables that harness.sh sets

least=+bpf,+perfmon,+checkpoint_restore

# Copies that another user can reach, wherever the checkout is.
share_with_nobody() {
    cp "$BUILD/bpfprof" "$BUILD/tests/subjects/opencl_counts" .
    chmod 777 .
    export POCL_CACHE_DIR=$PWD/cache
    # Where each probe is a perf event, the kernel asks for more.
    if bpfprof doctor | grep '^limited *links' >/dev/null; then least+=,+sys_admin; fi
}

# Takes the capabilities, and the command.
as_nobody_with() {
    setpriv --reuid=65534 --regid=65534 --clear-groups --inh-caps="$1" --ambient-caps="$1" "${@:2}"
}

# Takes a shell command that changes the mounts, and then bpfprof's arguments.
after_mounting() {
    unshare --mount sh -ec "$1"'; exec bpfprof "$@"' sh "${@:2}"
}

# Takes the status, a pattern for its lines joined into one, and the command.
expect_diagnosis() {
    local status=0
    "${@:3}" >summary || status=$?
    [[ $status == "$1" ]]
    tr -s '\n ' ' ' <summary | grep -E -- "$2"
}

test_privilege_capabilities_are_enough_and_the_command_gets_none() {
    share_with_nobody
    as_nobody_with "$least" ./bpfprof --exact -o profile.json -- ./opencl_counts >truth 2>stderr
    expect_exact_launches
    [[ $(stat -c %u profile.json) == 65534 ]]
    as_nobody_with "$least" ./bpfprof -- grep ^CapEff /proc/self/status >summary
    grep -qE '^CapEff:\s+0+$' summary

    start_subject opencl_counts
    expect_failure 1 "process $subject" as_nobody_with "$least" ./bpfprof -p "$subject"
    as_nobody_with "$least,+sys_ptrace,+dac_read_search" ./bpfprof -p "$subject" --exact \
        -o profile.json >summary 2>log 3>&- &
    # shellcheck disable=SC2034  # for finish
    profiler=$!
    await grep -q '^bpfprof: profiling' log
    finish
    expect_exact_calls
}

test_privilege_the_agent_loads_under_sudo_and_with_capabilities() {
    expect_agent() {
        "$@" ./bpfprof --agent -o profile.json -- ./opencl_counts >truth 2>stderr
        expect_exact_launches
        expect 'all(.kernels[]; .device_time_source == "agent")'
    }
    share_with_nobody
    expect_agent env SUDO_UID=65534 SUDO_GID=65534
    expect_agent as_nobody_with "$least"
}

test_privilege_a_missing_capability_is_named() {
    share_with_nobody
    expect_failure 1 'needs root, or CAP_CHECKPOINT_RESTORE\.' \
        as_nobody_with +bpf,+perfmon ./bpfprof -- touch ran
    expect_failure 1 'CAP_SYS_ADMIN|CAP_BPF, which root lacks' \
        setpriv --bounding-set=-bpf,-sys_admin bpfprof -- touch ran
    [[ ! -e ran ]]
}

test_privilege_the_command_gets_the_callers_groups_and_home() {
    chmod 777 .
    { cat /etc/group && echo 'gpu-users:x:7919:nobody'; } >group
    SUDO_UID=65534 SUDO_GID=65534 after_mounting 'mount --bind group /etc/group' \
        -- sh -c 'echo "$(id -G) $HOME $USER"; grep ^CapPrm /proc/self/status' >summary
    grep -qx '65534 7919 /nonexistent nobody' summary
    grep -qE '^CapPrm:\s+0+$' summary
}

test_privilege_a_planted_link_leads_no_write_elsewhere() {
    local name
    chmod 777 .
    mkdir private
    echo 'CPU, secret, ACCUM, 1, 1' | tee private/file >original
    chmod 600 private/file

    # Planted before the run, and by the command after the outputs were checked.
    ln -s private/file a.json
    ln -s private/new a.html
    bpfprof -o a.json -o a.html -o a.csv -- ln -s private/file a.csv
    for name in a.json a.html a.csv; do [[ -s $name && ! -L $name ]]; done
    ln -s private/new b.perf.bpfprof-lock
    expect_failure 1 'symbolic links' bpfprof -o b.perf -- true

    export SUDO_UID=65534 SUDO_GID=65534
    ln -s private folder
    ln -s private/file c.perf
    expect_failure 1 'as nobody, who called sudo.*Permission denied' bpfprof -o folder/a.json -- true
    expect_failure 1 'Permission denied' bpfprof -o c.perf -- true
    expect_failure 1 'Permission denied' bpfprof report a.json -o folder/a.json
    expect_failure 1 'Permission denied' bpfprof diff a.json a.json -o folder/a.html
    cmp private/file original
    [[ $(ls -A private) == file ]]
}

test_privilege_names_send_no_codes_to_the_terminal() {
    local name=$'a\e[2J\xc2\x9b\a\nb' view
    objcopy --redefine-sym "main=main$name" "$BUILD/tests/subjects/opencl_counts" "$name"
    start_subject "./$name"
    bpfprof list -p "$subject" -f 'main*' >shown 2>&1
    bpfprof -p "$subject" -f mian >>shown 2>&1 || true
    attach -f 'main*' --stacks -i 10ms
    await grep -q recent summary
    finish
    for view in flat callers tree; do bpfprof report profile.json --view "$view"; done >>shown
    bpfprof diff profile.json profile.json >>shown
    bpfprof report profile.json -o a.csv -o a.folded -o a.callgrind -o a.dot -o a.prom -o a.perf
    grep -qF 'maina\x1b[2J\x9b\x07\x0ab' shown
    LC_ALL=C absent $'\e|\x9b|\a' <(cat shown summary stderr profile.json a.*)
}

test_privilege_doctor_says_what_is_wrong_and_how_to_mend_it() {
    local settings='mount -t tmpfs none /sys/kernel; mkdir /sys/kernel/security /sys/kernel/btf'
    share_with_nobody
    expect_diagnosis 0 'ok probes they load and attach' bpfprof doctor
    absent '.{81}|FAILED' summary
    expect_diagnosis 1 'FAILED privileges .*CAP_BPF, CAP_PERFMON.*sudo' \
        as_nobody_with -all ./bpfprof doctor
    expect_diagnosis 0 'limited targets only your own' as_nobody_with "$least" ./bpfprof doctor

    # This kernel's settings stay as they are: the files that show them are stand-ins.
    expect_diagnosis 1 'FAILED BTF .*CONFIG_DEBUG_INFO_BTF' after_mounting "$settings" doctor
    expect_failure 1 CONFIG_DEBUG_INFO_BTF after_mounting "$settings" -- true
    expect_diagnosis 1 'FAILED lockdown .*lockdown=integrity' after_mounting \
        "$settings; echo 'none integrity [confidentiality]' >/sys/kernel/security/lockdown" doctor
    expect_diagnosis 0 'limited ptrace .*ptrace_scope is 3' after_mounting \
        'cd /proc/sys; mount -t tmpfs none kernel; mkdir kernel/yama; echo 3 >kernel/yama/ptrace_scope' doctor
    if unshare --map-root-user true; then
        expect_diagnosis 1 'FAILED namespace .*on the host' unshare --map-root-user ./bpfprof doctor
    else
        echo 'skip the user namespace: none can be made here, as in a chroot'
    fi
}

test_privilege_bpfprof_and_not_its_command_goes_first_if_memory_runs_out() {
    bpfprof -- sh -c 'cat /proc/$PPID/oom_score_adj /proc/self/oom_score_adj' >summary
    [[ $(head -n 2 summary | xargs) == "1000 $(</proc/self/oom_score_adj)" ]]
}
