# shellcheck shell=bash
# shellcheck disable=SC2016,SC2154  # jq programs; variables that harness.sh sets

checkout=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../..")

# As a user would run it, whatever flags the tests were built with.
make_in_checkout() {
    env -u MAKEFLAGS -u BUILD -u CFLAGS -u LDFLAGS make -s -C "$checkout" "$@"
}

# Takes the folder that holds bpfprof.
expect_main_job() {
    local PATH=$1:$PATH
    start_subject opencl_counts
    attach --exact --stacks -o page.html
    [[ $(readlink "/proc/$profiler/exe") == "$1/bpfprof" ]]
    finish
    expect_exact_calls
    expect '.stacks != [] and all(.stacks[]; .truncated | not)'
    grep -q clFinish page.html

    start_subject opencl_counts
    attach --agent
    finish
    expect_exact_launches
    expect 'all(.kernels[]; .device_time_source == "agent")'

    profile_from_start sh -c 'opencl_counts; opencl_counts; true'
    expect_exact_launches
    expect '.processes | length == 2'
}

test_install_and_uninstall_under_a_prefix() {
    make_in_checkout install DESTDIR="$PWD/staged root" PREFIX=/opt/tools
    expect_main_job "$PWD/staged root/opt/tools/bin"
    man -M 'staged root/opt/tools/share/man' -w bpfprof
    make_in_checkout uninstall DESTDIR="$PWD/staged root" PREFIX=/opt/tools
    [[ -z $(find 'staged root' -not -type d -o -name bpfprof) ]]
}

test_install_the_package_depends_on_its_libraries_alone() {
    local package library
    make_in_checkout deb
    package=$checkout/build/bpfprof_$(bpfprof --version | cut -d' ' -f2)_amd64.deb
    dpkg-deb -x "$package" root
    dpkg-deb -f "$package" Depends | tr , '\n' | awk '{ print $1 }' | sort >declared
    for library in $(objdump -p root/usr/bin/bpfprof | awk '$1 == "NEEDED" { print $2 }'); do
        dpkg-query -S "*/x86_64-linux-gnu/$library" | cut -d: -f1
    done | sort -u | diff - declared
    absent 'clang|gcc|dev|hip|hsa|opencl' declared
    [[ -s root/usr/share/doc/bpfprof/copyright ]]
    expect_main_job "$PWD/root/usr/bin"
}

test_install_the_static_binary_needs_no_other_file() {
    make_in_checkout static
    mkdir -p server/{proc,sys}
    cp "$checkout/build/static/bpfprof" server
    expect_main_job "$PWD/server"
    grep -q '^==== .* source package glib2.0' "$checkout/build/static/NOTICES"

    start_subject opencl_counts
    unshare --mount sh -ec 'mount --rbind /proc server/proc; mount --rbind /sys server/sys
        exec chroot server /bpfprof -p "$0" --exact -o /profile.json' "$subject" >summary 2>log 3>&- &
    profiler=$!
    await grep -q '^bpfprof: profiling' log
    finish
    mv server/profile.json .
    expect_exact_calls
}

commands_in_main() {
    grep -oP '\{"\K\w+(?=", \w+_command\})' "$checkout/user/cli/main.c"
}

options_of() {
    bpfprof "$@" --usage | grep -oP '\[\K--[a-z-]+'
}

test_install_the_man_page_has_every_command_and_option() {
    local command word
    LC_ALL=C MANWIDTH=80 man --warnings=w -l "$BUILD/bpfprof.1" >page 2>stderr
    [[ ! -s stderr ]]
    for word in FIELDS OVERHEAD EXAMPLES "$(bpfprof --version)"; do grep -q "^$word" page; done
    for command in '' $(commands_in_main); do
        grep -q "^ *bpfprof $command" page
        for word in $(options_of ${command:+"$command"}); do
            [[ $word == --usage ]] || grep -qE -- "^ +(-., )?$word(=| |\$)" page
        done
    done
    absent '@[A-Z]+@' page
}

test_install_completion_offers_every_command_and_option() {
    local command
    # shellcheck source=packaging/completion.bash
    source "$checkout/packaging/completion.bash"
    offers() {
        COMP_WORDS=(bpfprof "$@") COMP_CWORD=$#
        _bpfprof bpfprof || true
        printf '%s\n' "${COMPREPLY[@]}" | sort
    }
    diff <(offers '') <(commands_in_main | sort)
    for command in '' $(commands_in_main); do
        diff <(offers ${command:+"$command"} --) <(options_of ${command:+"$command"} | sort)
    done
    touch 'a b.json' a.perf a.txt
    [[ $(offers report a) == 'a b.json' && $(offers diff a | xargs) == 'a b.json a.perf' ]]
    [[ $(offers report --view t) == tree && $(offers --sort = w) == wait ]]
    [[ $(offers -o a.t) == a.txt && $(offers -d '') == '' && $(offers -- cat a.t) == a.txt ]]
    offers -p '' | grep -x $$
}
