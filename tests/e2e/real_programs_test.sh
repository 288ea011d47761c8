# shellcheck shell=bash
# shellcheck disable=SC2016,SC2154  # jq programs; variables that harness.sh sets

# Runs the command again, without bpfprof and with a library that notes its launches and transfers.
expect_as_counted_inside() {
    rm -f truth
    LD_PRELOAD=$BUILD/tests/subjects/opencl_counter.so "$@" >/dev/null
    expect_exact_launches
    expect_exact_transfers
    expect 'all(.kernels[]; .timed_launches == .launches and .device != null)'
}

test_clblast_agrees_with_a_count_from_inside() {
    profile_from_start clblast_test_xaxpy
    expect_as_counted_inside clblast_test_xaxpy
}

test_pyopencl_agrees_with_a_count_from_inside() {
    local script='
import numpy, pyopencl, pyopencl.array
queue = pyopencl.CommandQueue(pyopencl.create_some_context(interactive=False))
values = pyopencl.array.to_device(queue, numpy.ones(1009, numpy.float32))
for _ in range(53):
    values = values * 2 - values
assert values.get().sum() == 1009'
    export XDG_CACHE_HOME=$PWD
    profile_from_start /usr/bin/python3 -c "$script"
    expect_as_counted_inside /usr/bin/python3 -c "$script"
}

test_clpeak_shows_its_launches() {
    profile_from_start clpeak --kernel-latency
    expect '[.kernels[].launches] | add == 20002'
    grep -q '20,002 launches' summary
    expect_as_counted_inside clpeak --kernel-latency
}

test_ffmpeg_shows_its_launches_and_makes_the_same_frames() {
    local blur=(ffmpeg -nostdin -v error -init_hw_device opencl=o:0.0 -filter_hw_device o
        -f lavfi -i testsrc=s=320x240:d=2
        -vf 'format=yuv420p,hwupload,avgblur_opencl=3,hwdownload,format=yuv420p' -f md5)
    "${blur[@]}" plain.md5
    profile_from_start "${blur[@]}" profiled.md5
    cmp plain.md5 profiled.md5
    expect '.kernels | map({(.name): .launches}) | add == {avgblur_horiz: 150, avgblur_vert: 150}'
    expect 'all(.transfers[]; .count == 150 and .bytes == 50 * 320 * 240 * 3 / 2)'
    expect_as_counted_inside "${blur[@]}" counted.md5
}

test_embree_shows_steals() {
    profile_from_start "$(command -v triangle_geometry embree_triangle_geometry | head -n 1)" \
        --size 512 512 --benchmark 1 20
    expect '.schedulers[0].steals > 0 and .schedulers[0].steals == ([.threads[].steals] | add)'
    grep -q '^Steals' summary
}

test_the_demo_shows_kernels_steals_and_stacks() {
    ln -s "$BUILD/bpfprof" "$BUILD/demo-service" .
    "$(dirname "${BASH_SOURCE[0]}")/../../demo/run" . >summary 2>stderr
    [[ $(grep -cE '^(Kernels|Calls|Steals|Stack depth) ' summary) == 4 ]]
    grep -q '>blur<' demo.html
}
