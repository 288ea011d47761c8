#!/usr/bin/env bash
# Fills in the man page on stdin from the program $1, so that its options can't differ from --help.
# A line "@OPTIONS@ COMMAND" stands for the options of that command.
set -euo pipefail

bpfprof=$1
version=$("$bpfprof" --version)

# With these margins, each option is one line, and its text starts after many spaces.
options() {
    ARGP_HELP_FMT=opt-doc-col=100,rmargin=2000,no-dup-args-note "$bpfprof" "$@" --help |
        sed -En -e 's/\\/\\e/g' -e "s/'/\\\\(aq/g" -e '/^ +(-., )?--usage/d' \
            -e 's/^ ([A-Z].*):$/.SS "\1"/p' -e '/^  +-/ s/-/\\-/g' \
            -e 's/^  +(\\-.*[^ ])   +(.*)/.TP\n.B \1\n\\\&\2./p' | sed 's/\.\.\.\.$/.../'
}

while IFS= read -r line; do
    read -ra words <<<"$line"
    if [[ ${words[0]:-} == @OPTIONS@ ]]; then
        options "${words[@]:1}"
    else
        printf '%s\n' "${line//@VERSION@/$version}"
    fi
done
