#!/usr/bin/env bash
# Builds a Trino image with the layout of trinodb/trino, without any container registry.
# Needs Linux, root, debootstrap and a Docker engine.
#
#   build-image.sh TRINO_HOME JDK_HOME TAG
#
# TRINO_HOME is an unpacked trino-server release, and JDK_HOME a JDK that runs it. The base system comes
# from DEBIAN_MIRROR, or else from debootstrap's default mirror.
set -euo pipefail
umask 022

fail() {
  echo "build-image.sh: $1" >&2
  exit 1
}

[ $# -eq 3 ] || fail 'usage: build-image.sh TRINO_HOME JDK_HOME TAG'
trino_home=$1 jdk_home=$2 tag=$3
[ -x "$trino_home/bin/launcher" ] || fail "$trino_home is not an unpacked Trino release: it has no bin/launcher."
[ -x "$jdk_home/bin/jlink" ] || fail "$jdk_home is not a JDK: it has no bin/jlink."
[ "$(id -u)" -eq 0 ] || fail 'debootstrap needs root. Run this with sudo.'
command -v debootstrap >/dev/null || fail 'debootstrap is not installed.'

work=$(mktemp -d)
# One file system only, in case an interrupted debootstrap has left /proc mounted inside.
trap 'rm -rf --one-file-system "$work"' EXIT
root=$work/root

echo 'Installing the base system' >&2
packages=ca-certificates
# The launcher of releases before 466 is a Python script.
[ -e "$trino_home/bin/launcher.py" ] && packages+=,python3,python-is-python3
debootstrap --variant=minbase --include="$packages" bookworm "$root" ${DEBIAN_MIRROR:+"$DEBIAN_MIRROR"} >"$work/log" 2>&1 ||
  fail "debootstrap failed: $(tail -n 5 "$work/log")"
rm -rf "$root"/var/cache/apt/archives/*.deb "$root"/var/lib/apt/lists/*

echo 'Adding Java and Trino' >&2
# Every module but the tools', which would pull in jlink itself.
modules=$("$jdk_home/bin/java" --list-modules | cut -d@ -f1 | grep -Ev '^jdk\.(jlink|jpackage|graal)' | paste -sd,)
"$jdk_home/bin/jlink" --add-modules "$modules" --no-header-files --no-man-pages --output "$root/usr/lib/jvm/jdk"
# The archive of core classes that a full JDK ships with.
"$root/usr/lib/jvm/jdk/bin/java" -Xshare:dump >/dev/null

mkdir -p "$root/usr/lib/trino" "$root/data/trino"
cp -a "$trino_home/." "$root/usr/lib/trino"
cp -R "$(dirname "$0")/rootfs/." "$root"
chmod +x "$root/usr/lib/trino/bin/run-trino"
chmod -R a+rX "$root/usr/lib/trino" "$root/etc/trino" "$root/usr/lib/jvm"
chroot "$root" useradd --uid 1000 --user-group --create-home trino
chown -R 1000:1000 "$root/usr/lib/trino" "$root/etc/trino" "$root/data/trino"

echo "Importing $tag" >&2
tar -C "$root" --numeric-owner -c . | docker import \
  --change 'ENV JAVA_HOME=/usr/lib/jvm/jdk' \
  --change 'ENV PATH=/usr/lib/jvm/jdk/bin:/usr/local/bin:/usr/bin:/bin' \
  --change 'USER trino:trino' \
  --change 'EXPOSE 8080' \
  --change 'CMD ["/usr/lib/trino/bin/run-trino"]' \
  - "$tag"
