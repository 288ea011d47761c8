#!/usr/bin/env bash
# Debian ships Zydis only as a shared library. This builds the archive $1 from the source package of
# the installed version, which apt fetches and verifies. It needs no root, and changes no apt setting.
set -euo pipefail

archive=$(realpath "$1")
version=$(dpkg-query -Wf '${source:Version}' libzydis-dev)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

apt-cache madison libzydis-dev |
    awk '$NF == "Packages" { sub("/", " ", $6); print "deb-src", $5, $6 }' | sort -u >sources.list
if [[ ! -s sources.list ]]; then
    echo "apt does not know where Zydis came from. Run: sudo apt-get update" >&2
    exit 1
fi
mkdir -p lists/partial none
apt=(apt-get -qq -o Dir::Etc::SourceList="$work/sources.list" -o Dir::Etc::SourceParts="$work/none"
    -o Dir::State::Lists="$work/lists" -o Dir::Cache="$work" -o APT::Sandbox::User="$(id -un)")
{ "${apt[@]}" update && "${apt[@]}" source "zydis=$version"; } >log 2>&1 || { cat log >&2 && exit 1; }

cd zydis-*/
${CC:-cc} -O2 -fPIE -DNDEBUG -DZYDIS_STATIC_BUILD -DZYCORE_STATIC_BUILD -Iinclude -Isrc -c \
    src/{Decoder,DecoderData,Mnemonic,Register,SharedData,String,Utils}.c
ar rcs "$archive" ./*.o
