'use strict';
// Profiles whose figures are known. `node profiles.js NAME [NUMBER...]` prints one.

const HOSTILE = '</script><b>bold</b><img src=x onerror="document.title=1">';
const LONG = `void gemm<${'cute::Layout<int>, '.repeat(200)}last_argument>()`;

const header = {format: 'bpfprof', version: 1, program: 'app', host: 'example', pid: 7, duration_ns: 2e9};

/** All of its calls took equally long. */
function timed(name, calls, total_ns, self_ns, more = {}) {
    const each = Math.round(total_ns / calls), width = 2 ** Math.max(Math.floor(Math.log2(each)) - 4, 0);
    return {name, calls, finished_calls: calls, open_calls: 0, unwound_calls: 0, total_ns, self_ns, wait_ns: 0,
        child_ns: total_ns - self_ns, min_ns: each, max_ns: each, mean_ns: each, stddev_ns: 0, p50_ns: each,
        p99_ns: each, sum_ns: total_ns, sum_of_squares: String(BigInt(each) ** 2n * BigInt(calls)),
        histogram: [each - each % width, calls], throttled: false, ...more};
}

function kernel(name, launches, device_ns) {
    return {name, api: 'hip', device: 0, launches, host_ns: launches * 5000, device_ns,
        timed_launches: device_ns ? launches : 0, device_time_source: device_ns && 'agent',
        start_delay_ns: device_ns && launches * 7000, max_start_delay_ns: device_ns && 9000};
}

function everything() {
    const calls = [timed('frame', 10, 1e9, 1e8, {depth: 1}), timed('solve', 20, 6e8, 599950000, {depth: 2}),
        timed('dot', 50000, 5e4, 5e4, {depth: 3, throttled: true}), timed('draw', 30, 3e8, 2.5e8, {depth: 2}),
        timed('=SUM(A1);"x"\n', 5, 5e7, 5e7, {depth: 3})];
    const other = [timed('listen', 2, 4e8, 4e8, {depth: 1})];
    const event = (kind, name, start_ns, duration_ns, command) =>
        ({kind, name, pid: 7, start_ns, duration_ns, command, ...kind === 'call' ? {tid: 7} : {device: 0}});
    return {...header,
        functions: [...calls, ...other].sort((a, b) => b.self_ns - a.self_ns),
        threads: [{pid: 7, tid: 7, name: 'main', max_depth: 3, max_stack_bytes: 4096, functions: calls, tree: calls},
            {pid: 7, tid: 8, name: '"><b>io', max_depth: 1, functions: other, tree: other}],
        kernels: [kernel('blur', 3, 1.2e9), kernel(HOSTILE, 1000, 9e8), kernel(LONG, 20, 5e4), kernel('untimed', 7, null)],
        devices: [{api: 'hip', device: 0, busy_ns: 15e8, idle_ns: 5e8, idle_gaps: 13, longest_idle_ns: 2e8}],
        schedulers: [{runtime: 'tbb', steals: 14, failed_steals: 3, work_ns: 6e8, span_ns: 2e8, parallelism: 3,
            steal_matrix: [{thief: 8, victim: 7, steals: 11}, {thief: 7, victim: 8, steals: 3}],
            speedups: [{cores: 2, at_least: 1.5, at_most: 2}, {cores: 4, at_least: 2, at_most: 3}]}],
        ticks: {function: 'frame', count: 10, histogram: [96468992, 9, 201326592, 1], slowest: [2e8, 1e8].map(ns =>
            ({tid: 7, start_ns: ns, duration_ns: ns, calls: [{name: 'frame', depth: 1, calls: 1, total_ns: ns}]}))},
        timeline: {capacity: 6, dropped: 41, events: [event('call', 'frame', 1e6, 8e6, null),
            event('call', 'hipLaunchKernel', 2e6, 1e5, 1), event('call', 'dot', 2.5e6, 1234, null),
            event('kernel', 'blur', 3e6, 4e6, 1), event('kernel', HOSTILE, 4e6, 4e6, 2), event('transfer', 'read', 8e6, 1e6, null)]},
        findings: [{rule: 'small_launches', severity: 'warning', count: 7, message: `7 launches of ${HOSTILE} are small.`}],
        lost: {total: 17, stack_buffer_full: 17}};
}

/** Each thread calls some of the functions, in chains of eight. */
function large(functionCount = 10000, threadCount = 256, callsPerThread = 400, pid = 7) {
    const call = i => timed(`app::module${i % 97}::function${i}(int, char const*)`, 100, (8 - i % 8) * 1e6, 1e6, {depth: i % 8 + 1});
    const threads = Array.from({length: threadCount}, (_, t) => {
        const functions = Array.from({length: callsPerThread}, (_, i) => call((t * 40 + i) % functionCount));
        return {pid, tid: pid + t, name: `worker${t}`, max_depth: 8, functions,
            tree: functions.map(({name, depth, calls, total_ns, self_ns, wait_ns}) => ({name, depth, calls, total_ns, self_ns, wait_ns}))};
    });
    return {...header, pid, functions: Array.from({length: functionCount}, (_, i) => call(i)), threads};
}

module.exports = {HOSTILE, LONG, everything, large};
if (require.main === module)
    console.log(JSON.stringify(module.exports[process.argv[2]](...process.argv.slice(3).map(Number))));
