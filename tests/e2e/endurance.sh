#!/usr/bin/env bash
# Profiles a process at full load for $1 seconds. Counts must be exact, and memory must stay flat.
# shellcheck source-path=SCRIPTDIR
# shellcheck disable=SC2016  # a jq program

BUILD=$(realpath "${BUILD:-build}")
source "$(dirname "$(realpath "$0")")/harness.sh"
unset SUDO_UID
samples=20
folder=$(mktemp -d)
cd "$folder"

# With the BPF maps, whose rows Linux 6.4 and later count.
kilobytes_of_bpfprof() {
    cat "/proc/$profiler"/{status,fdinfo/*} 2>/dev/null |
        awk '$1 == "VmRSS:" { sum += $2 } $1 == "memlock:" { sum += $2 / 1024 } END { print int(sum) }' || true
}

start_subject full_load
attach --exact --timeline -i 5s -o profile.prom
go
for ((sample = 1; sample <= samples; sample++)); do
    sleep "$(($1 / samples))"
    echo "$(($1 * sample / samples)) s: $(kilobytes_of_bpfprof) KiB" | tee -a memory
done
finish

read -r rounds launches < <(tail -n 1 truth)
expect 'def calls($name): .functions[] | select(.name == $name).calls;
    .lost.total == 0 and (.kernels[0] | .launches == $launches and .timed_launches == $launches) and
    .transfers[0].count == $rounds and .contexts[0].live_bytes == 0 and
    ([calls("clSetKernelArg", "clEnqueueNDRangeKernel")] | unique) == [$launches] and
    ([calls("clCreateBuffer", "clCreateKernel", "clFinish", "clReleaseMemObject")] | unique) == [$rounds]' \
    --argjson rounds "$rounds" --argjson launches "$launches"
echo "Exact: $launches launches and $(jq '[.functions[].calls] | add' profile.json) calls."

# The least of several, since a sample may fall inside the making of a report.
awk -v samples=$samples 'function least(a, b) { return !a || b < a ? b : a }
    NR > 2 && NR <= 7 { early = least(early, $3) } NR > samples - 5 { late = least(late, $3) }
    END { printf "Memory went from %d to %d KiB.\n", early, late; exit late > 1.05 * early }' memory
rm -r "$folder"
