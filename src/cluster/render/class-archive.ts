import type { Install, Role } from './stack.ts';

// A third of a node's start goes into reading and verifying classes. Java can map them from an archive
// instead. Nodes list the classes that they load, and one archive is then made for each image or release.

/** In a node's working folder. */
export const CLASS_LIST = 'classes.lst';
export const LISTING_FLAG = `-XX:DumpLoadedClassList=${CLASS_LIST}`;
export const ARCHIVE_MOUNT = '/ldk-classes';
export const CONTAINER_ARCHIVE = `${ARCHIVE_MOUNT}/classes.jsa`;

/** Java starts without an archive that is missing or does not fit, so the flags never have to change. */
export function archiveFlags(install: Install, role: Role): string[] {
  if (!install.classArchive) return [];
  return [
    `-XX:SharedArchiveFile=${install.runtime === 'native' ? install.classArchive : CONTAINER_ARCHIVE}`,
    // Java logs as errors even the small shortcuts that it cannot take.
    '-Xlog:cds=off',
    // At its own address the archive needs no patching, so the nodes share its pages.
    '-XX:+UnlockDiagnosticVMOptions',
    '-XX:ArchiveRelocationMode=0',
    ...(role === 'coordinator' && install.runtime === 'docker' ? [LISTING_FLAG] : []),
  ];
}

// The list names plugins by links that go with the node, and its last line may be half written.
// Newer images have no sed. On Linux, `nice` alone counts only within a session.
const SCRIPT = `java=$1 home=$2 list=$3 archive=$4 draft=$4.$$
[ -e "$archive" ] && exit
{ echo 19 >/proc/self/autogroup; } 2>/dev/null
trap 'rm -f "$draft" "$draft.lst"' EXIT
while IFS= read -r line; do
  case $line in *'source: '*/plugins/*) line="\${line%%source: *}source: plugin/\${line##*/plugins/}" ;; esac
  printf '%s\\n' "$line"
done <"$list" >"$draft.lst" && cd "$home" &&
  nice -n 19 "$java" -Xshare:dump -Xmx1G -cp "$home/lib/*" \\
    -XX:SharedClassListFile="$draft.lst" -XX:SharedArchiveFile="$draft" &&
  mv "$draft" "$archive"`;

/** The command that makes the archive, at the lowest priority. It appears whole or not at all. */
export function archiveCommand(paths: Record<'java' | 'home' | 'list' | 'archive', string>): string[] {
  return ['sh', '-c', SCRIPT, 'ldk-archive-classes', paths.java, paths.home, paths.list, paths.archive];
}
