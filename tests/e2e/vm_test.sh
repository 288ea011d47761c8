# shellcheck shell=bash
# shellcheck disable=SC2016  # scripts for the virtual machine

# Takes a kernel, boots it, and runs the script on stdin. What that leaves in its folder ends up in
# this one. A stand-in with two functions is its libOpenCL, since Linux 6.1 is slow to remove probes.
in_virtual_machine() {
    local program
    mkdir -p root/{bin,dev,proc,sys,out,stub}
    for program in busybox bpfprof lifecycles tbb_steals opencl_counts; do
        cp "$(command -v "$program")" root/bin
        ldd "root/bin/$program" | grep -o '/[^ ]*' || true
    done | sort -u | cpio --quiet -pdL root
    cp "$BUILD/tests/subjects/opencl_stub.so" root/stub/libOpenCL.so.1
    {
        cat <<'END'
#!/bin/busybox sh
/bin/busybox --install -s /bin
mount -t proc proc /proc; mount -t sysfs sys /sys; mount -t devtmpfs dev /dev
export BPFPROF_DEBUG=1 LD_LIBRARY_PATH=/stub
cd /out
await() { until grep -qs "$1" "$2"; do sleep 0.05; done; }
# Takes a name for the files, bpfprof's options, and the subject.
late() {
    name=$1 options=$2
    shift 2
    await '^bpfprof: profiling' $name.log | "$@" >$name &
    await ready $name
    bpfprof -p $! -o $name.json $options 2>$name.log >/dev/null
}
END
        cat
        echo 'tail -n 20 *.log; tar c . | base64 >/dev/ttyS1; poweroff -f'
    } >root/init
    chmod +x root/init
    (cd root && find . | cpio --quiet -o -H newc) >initrd
    # The CPUs take turns in one thread, so that QEMU can't translate code while it is being patched.
    qemu-system-x86_64 -accel tcg,thread=single -smp 2 -m 1024 -nic none -display none -no-reboot \
        -serial stdio -serial file:results -kernel "$1" \
        -initrd initrd -append 'console=ttyS0 quiet panic=-1 no_timer_check' </dev/null
    base64 -di results | tar x
}

look_at() {
    cp "$1" truth
    cp "$1.json" profile.json
}

attach_in_every_way_on() {
    in_virtual_machine "$1" <<'END'
bpfprof -o forks.json -- lifecycles forks </dev/null >forks 2>forks.log
late steals '' tbb_steals
late leaderless '--tasks --stacks -f lifecycles:call_once' lifecycles loses_main_thread

# With all of OpenCL's probes. The machine is switched off while they are being removed.
sleep 100 | LD_LIBRARY_PATH= lifecycles second_thread >stopped &
await ready stopped
bpfprof -p $! -o stopped.json >stopped 2>stopped.log &
await '^bpfprof: profiling' stopped.log
cut -d ' ' -f 1 /proc/uptime >times
kill -INT $!
await wrote stopped.log
cut -d ' ' -f 1 /proc/uptime >>times
until grep -q 'probes removed' stopped.log || ! grep -qs 'State:.[^Z]' /proc/$!/status; do sleep 0.05; done
END
    look_at forks
    expect_exact_calls
    expect_no_gaps
    look_at steals
    expect_exact_steals tbb
    look_at leaderless
    expect '[.functions[] | [.name, .calls]] | sort == [["call_once", 1], ["clFinish", 24]]'
    expect '.stacks | map(.count) | add == 24'
    look_at stopped
    expect '.format == "bpfprof"'
    grep -q '^lifecycles (pid' stopped
    awk 'NR == 1 { start = $1 } END { exit !($1 - start < 3) }' times
    ! grep -q removing stopped.log || grep -qE '[0-9]+ of [0-9]+ probes removed' stopped.log
}

# Linux 6.1 on Debian 12, with a perf event for each probe. KERNEL names another.
test_probes_work_on_the_distributions_kernel() {
    attach_in_every_way_on "${KERNEL:-$BUILD/tests/vmlinuz}"
}

# With multi links and no sessions.
test_probes_work_on_linux_6_12() {
    if [[ ! -e $BUILD/tests/vmlinuz-6.12 ]]; then
        echo 'skip Linux 6.12: this distribution has none beside its own kernel'
        return
    fi
    attach_in_every_way_on "$BUILD/tests/vmlinuz-6.12"
}
