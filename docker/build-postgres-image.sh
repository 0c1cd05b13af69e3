#!/usr/bin/env bash
# Builds an image that ldk can use in place of the official postgres one, without any container registry.
# Needs Linux, root, debootstrap and a Docker engine.
#
#   build-postgres-image.sh TAG
#
# It has all that ldk asks of such an image: sh, PostgreSQL's programs on the PATH, and a user postgres
# who owns /var/lib/postgresql. Packages come from DEBIAN_MIRROR, or else from debootstrap's default mirror.
set -euo pipefail
umask 022

fail() {
  echo "build-postgres-image.sh: $1" >&2
  exit 1
}

[ $# -eq 1 ] || fail 'usage: build-postgres-image.sh TAG'
[ "$(id -u)" -eq 0 ] || fail 'debootstrap needs root. Run this with sudo.'
command -v debootstrap >/dev/null || fail 'debootstrap is not installed.'

work=$(mktemp -d)
# One file system only, in case an interrupted debootstrap has left /proc mounted inside.
trap 'rm -rf --one-file-system "$work"' EXIT
root=$work/root

echo 'Fetching the base system and PostgreSQL' >&2
# Unpacking is enough. Installing would take twice as long, and create a database that nothing uses.
debootstrap --foreign --variant=minbase --include=postgresql-15 bookworm "$root" ${DEBIAN_MIRROR:+"$DEBIAN_MIRROR"} \
  >"$work/log" 2>&1 || fail "debootstrap failed: $(tail -n 5 "$work/log")"
for package in "$root"/var/cache/apt/archives/*.deb; do
  dpkg-deb --fsys-tarfile "$package" | tar -C "$root" --extract --keep-directory-symlink --skip-old-files
done
rm -rf "$root"/{debootstrap,var/cache/apt,var/lib/apt,usr/share/doc,usr/share/locale,usr/share/man}

printf '%s\n' root:x:0:0::/root:/bin/sh postgres:x:999:999::/var/lib/postgresql:/bin/sh >"$root/etc/passwd"
printf '%s\n' root:x:0: postgres:x:999: >"$root/etc/group"
install --directory --owner 999 --group 999 "$root"/var/lib/postgresql{,/data}

echo "Importing $1" >&2
# The official image declares this volume too.
tar -C "$root" --numeric-owner -c . | docker import \
  --change 'ENV PATH=/usr/lib/postgresql/15/bin:/usr/bin:/bin' \
  --change 'VOLUME /var/lib/postgresql/data' \
  --change 'EXPOSE 5432' \
  - "$1"
