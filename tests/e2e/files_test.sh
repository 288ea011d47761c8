# shellcheck shell=bash
# shellcheck disable=SC2016,SC2154  # programs for other shells; variables that harness.sh sets

saved=$(dirname "${BASH_SOURCE[0]}")/../fixtures/version-1.json
every_ending=(json html perf csv folded callgrind trace.json dot prom)

test_files_read_the_same_however_they_were_saved() {
    as_windows_saves() { printf '\xef\xbb\xbf\r\n%s' "$(sed 's/$/\r\n\r/' "$1")"; }
    bpfprof report "$saved" >clean
    as_windows_saves "$saved" >windows.JSON
    jq -cS . "$saved" >sorted.json
    bpfprof report windows.JSON | cmp - clean
    bpfprof report sorted.json | cmp - clean
    bpfprof report /dev/stdin <"$saved" | cmp - clean

    bpfprof report "$saved" -o clean.perf
    as_windows_saves <(sed 's/, 1$//; s/^CPU, /cpu\t,/; s/ACCUM/ Accum/' clean.perf) >windows.PERF
    bpfprof report "$saved" -o clean.perf -o windows.PERF -o ./windows.PERF
    cmp clean.perf windows.PERF

    sed 's/.*/\U&/; s/ /\xc2\xa0 /g' clean.perf >pasted.perf
    bpfprof diff clean.perf pasted.perf | grep "$(wc -l <clean.perf) the same, 0 not compared"
    bpfprof report "$saved" -o clean.perf -o pasted.perf
    cmp <(cut -d, -f4,5 clean.perf) <(cut -d, -f4,5 pasted.perf)
}

test_files_of_other_kinds_are_refused_by_name_and_left_alone() {
    # Takes the message, and the content on stdin.
    refused() {
        tee given.perf given.json >original
        expect_failure 1 "can't write given.perf: .*$1" bpfprof report "$saved" -o given.perf
        expect_failure 1 "can't read given.json: .*$1" bpfprof report given.json
        cmp given.perf original
    }
    printf 'PERFILE2h\0\0\0' | refused "Linux perf's perf.data"
    iconv -t UTF-16 "$saved" | refused UTF-16
    gzip <"$saved" | refused compressed
    bpfprof report "$saved" -o page.html -o whole.perf
    refused 'a page' <page.html

    head -c -6 whole.perf | tee cut.perf >original
    expect_failure 1 'cut short' bpfprof report "$saved" -o cut.perf
    cmp cut.perf original
    jq '.version = 2 | .kernels = {}' "$saved" >newer.json
    expect_failure 1 'version 2.*newer' bpfprof merge "$saved" newer.json -o all.json
    [[ ! -e all.json ]]
}

test_files_past_a_limit_are_refused() {
    truncate -s 1T huge.json huge.perf
    expect_failure 1 'limit of 1024 MiB' bpfprof report huge.json
    expect_failure 1 'limit of 64 MiB' bpfprof report "$saved" -o huge.perf
    ln -s /dev/zero endless.perf
    expect_failure 1 'limit of 64 MiB' bpfprof diff endless.perf endless.perf
    { printf '{"format": "bpfprof", "version": 1, "more": ' && printf '[%.0s' {1..100000}; } >deep.json
    expect_failure 1 'limit of 2048 levels' bpfprof report deep.json
}

test_files_stay_whole_on_a_full_disk_and_the_summary_is_printed() {
    mkdir disk
    unshare --mount bash -ec '
        mount -t tmpfs -o size=1m none disk
        bpfprof report "$0" -o disk/a.json -o disk/a.perf
        cp -r disk before
        bpfprof -o disk/a.json -o disk/a.perf -o elsewhere.json -- \
            sh -c "cat /dev/zero >disk/filler; true" >summary 2>stderr || echo $? >status
        rm disk/filler
        diff -r before disk' "$saved"
    [[ $(<status) == 1 && -s elsewhere.json ]]
    [[ $(grep -c "can't write disk/a.*No space left" stderr) == 2 ]]
    grep -qE '^(sh|cat) \(' summary

    cp "$saved" a.json
    expect_failure 1 'File too large' prlimit --fsize=1000 bpfprof report a.json -o a.json
    cmp a.json "$saved"
    [[ $(echo a.json*) == a.json ]]
}

test_files_stay_whole_if_bpfprof_dies_while_writing() {
    bpfprof report "$saved" -o a.perf
    cp a.perf original
    gdb -q -nx -batch -ex 'catch syscall fsync' -ex run -ex kill \
        --args bpfprof report "$saved" -o a.perf >debugger.log
    grep -q 'call to syscall fsync' debugger.log
    cmp a.perf original
    bpfprof report "$saved" -o a.perf
    grep -q 'Overall CPU Time.*, 2$' a.perf
}

test_files_fold_live_runs_at_once_and_keep_their_mode() {
    local run
    mkdir logs
    install -m 664 /dev/null logs/runs.perf
    for run in {1..5}; do
        bpfprof -o logs/runs.perf -- true >"summary$run" 2>&1 &
    done
    wait
    grep -q 'Overall CPU Time.*, 5$' logs/runs.perf
    [[ $(ls -A logs) == runs.perf && $(stat -c %a logs/runs.perf) == 664 ]]
}

test_files_of_every_format_tell_of_losses() {
    local ending
    jq '.lost = {}' "$saved" >whole.json
    jq '.lost = {total: 7919, too_deep: 7919}' "$saved" >lossy.json
    bpfprof report whole.json "${every_ending[@]/#/-oa.}"
    bpfprof report lossy.json "${every_ending[@]/#/-ob.}" 2>stderr
    bpfprof report lossy.json --view tree | grep 'Lost: 7919 (too_deep)'
    for ending in json html csv callgrind trace.json dot prom; do
        grep -q 7919 "b.$ending"
    done
    absent 'events lost' a.folded
    grep -q 'events lost' b.folded
    grep -q 'wrote b.perf.*events were lost' stderr
    [[ $(wc -l <b.perf) == 1 ]]
}
