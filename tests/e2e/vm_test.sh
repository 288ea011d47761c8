# shellcheck shell=bash

# Boots KERNEL, by default the distribution's, and runs the script on stdin. What that leaves in
# its folder ends up in this one.
in_virtual_machine() {
    local program
    mkdir -p root/{bin,dev,proc,sys,out}
    for program in busybox bpfprof opencl_dlopen tbb_steals opencl_counts; do
        cp "$(command -v "$program")" root/bin
        ldd "root/bin/$program" | grep -o '/[^ ]*' || true
    done | sort -u | cpio --quiet -pdL root
    {
        echo '#!/bin/busybox sh'
        echo '/bin/busybox --install -s /bin; export BPFPROF_DEBUG=1; cd /out'
        echo 'mount -t proc proc /proc; mount -t sysfs sys /sys; mount -t devtmpfs dev /dev'
        cat
        echo 'tar c . | base64 >/dev/ttyS1; poweroff -f'
    } >root/init
    chmod +x root/init
    (cd root && find . | cpio --quiet -o -H newc) >initrd
    qemu-system-x86_64 -accel tcg -smp 2 -m 1024 -nic none -display none -no-reboot \
        -serial stdio -serial file:results -kernel "${KERNEL:-$BUILD/tests/vmlinuz}" \
        -initrd initrd -append 'console=ttyS0 quiet panic=-1' </dev/null
    base64 -di results | tar x
}

test_counts_are_exact_on_the_distributions_kernel() {
    in_virtual_machine <<'END'
bpfprof -o calls.json -- opencl_dlopen libOpenCL.so.1 </dev/null >calls
await() { until grep -q "$1" "$2"; do sleep 0.1; done; }
touch steals log
await '^bpfprof: [pt]' log | tbb_steals >steals &
subject=$!
await ready steals
bpfprof -p $subject -o steals.json 2>log
END
    mv calls truth && mv calls.json profile.json
    expect_exact_calls
    mv steals truth && mv steals.json profile.json
    expect_exact_steals tbb
}
