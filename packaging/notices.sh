#!/usr/bin/env bash
# Prints the copyright files of the packages whose archives the linker's map $1 names.
set -euo pipefail

{
    grep -o '^/usr/[^(]*\.a' "$1" | sort -u | xargs realpath | xargs dpkg-query -S | cut -d: -f1
    printf '%s\n' libzydis-dev libzycore-dev
} | sort -u | while read -r package; do
    dpkg-query -Wf '\n\n==== ${Package}, from the source package ${source:Package} ${source:Version}\n\n' "$package"
    cat "/usr/share/doc/$package/copyright"
done
