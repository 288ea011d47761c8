#!/usr/bin/env bash
# Makes a Debian package of version $2 in the folder $1, from what is installed in its debian/bpfprof.
set -euo pipefail
umask 022

cd "$1"
version=$2 root=debian/bpfprof
docs=$root/usr/share/doc/bpfprof
maintainer="${DEBFULLNAME:-bpfprof local build} <${DEBEMAIL:-root@localhost}>"

cat >debian/control <<END
Source: bpfprof
Section: devel
Priority: optional
Maintainer: $maintainer

Package: bpfprof
Architecture: amd64
Depends: \${shlibs:Depends}
Description: eBPF profiler for HIP, OpenCL and task schedulers
 bpfprof shows where a running process spends its time: GPU calls, kernels and
 transfers; steals, work and span; and any function of its own. The process
 needs no restart and no rebuild.
END
cat >debian/changelog <<END
bpfprof ($version) unstable; urgency=medium

  * CHANGELOG.md lists the changes.

 -- $maintainer  $(date -R ${SOURCE_DATE_EPOCH:+-d "@$SOURCE_DATE_EPOCH"})
END

strip --remove-section=.comment "$root/usr/bin/bpfprof"
gzip -9n "$root/usr/share/man/man1/bpfprof.1"
gzip -9n <debian/changelog >"$docs/changelog.gz"
# The demangler is linked in statically.
cat "$docs/LICENSE" /usr/share/doc/libiberty-dev/copyright >"$docs/copyright"
rm "$docs/LICENSE"
mkdir "$root/DEBIAN"
(cd "$root" && find usr -type f -print0 | sort -z | xargs -0 md5sum >DEBIAN/md5sums)
dpkg-shlibdeps "$root/usr/bin/bpfprof"
dpkg-gencontrol -P"$root"
chmod -R u=rwX,go=rX "$root"
dpkg-deb --root-owner-group --build "$root" . >/dev/null
