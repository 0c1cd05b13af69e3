import { formatPlace, UserError } from '../../core/errors.ts';
import type { Connection } from '../../core/trino/connection.ts';
import { didYouMean } from '../../core/words.ts';
import { loadShellFirst } from '../config/environment.ts';
import { findProjectRoot } from '../files/find-root.ts';
import { attempt } from '../problems.ts';
import { dosiProfiles } from './dosi.ts';
import type { ConnectionProfile, SearchPath } from './profile.ts';
import { vdkProfiles } from './vdk.ts';

const DEFAULT = 'default';

/** The connection that `--connection` names: `NAME`, `dosi:NAME` or `vdk:NAME`. It needs no project. */
export function findConnection(dir: string, typed: string): Connection {
  const [, tool, name = ''] = /^(?:(dosi|vdk):)?(.*)$/s.exec(typed.toLowerCase()) ?? [];
  const searchPath = searchPathOf(dir);
  const profiles = [
    ...(tool === 'vdk' ? [] : dosiProfiles(searchPath)),
    ...(tool === 'dosi' ? [] : vdkProfiles(searchPath)),
  ];
  const named = profiles.filter((profile) => profile.name === name);
  const found =
    named.length === 0 && name === DEFAULT ? profiles.filter(({ isDefault }) => isDefault) : named;
  const [first, other] = found;
  if (!first) throw unknownConnection(typed, profiles);
  if (!other) return first.open();
  throw new UserError(`More than one profile answers to '${typed}'.`, {
    code: 'connection-settings',
    details: found.map((profile) => `${fullName(profile)} at ${formatPlace(profile.place)}`),
    fix:
      fullName(first) === fullName(other)
        ? 'Rename one of them.'
        : `Name one in full: ${found.map(fullName).join(' or ')}.`,
    exitCode: 2,
  });
}

function searchPathOf(dir: string): SearchPath {
  const root = attempt([], () => findProjectRoot(dir)) ?? dir;
  return {
    dir,
    folders: [...new Set([dir, root])],
    environment: { ...loadShellFirst(root), ...loadShellFirst(dir) },
  };
}

function fullName({ tool, name }: ConnectionProfile): string {
  return `${tool}:${name}`;
}

function unknownConnection(typed: string, profiles: readonly ConnectionProfile[]): UserError {
  const names = profiles.map(({ name }) => name);
  const files = [...new Set(profiles.map(({ place }) => place.file))];
  return new UserError(`There is no connection called '${typed}'.`, {
    code: 'not-found',
    fix:
      names.length > 0
        ? `${didYouMean(typed, names)}Use one of those in ${files.join(' and ')}: ${names.join(', ')}.`
        : "Run the command beside a dosi-connections.yaml or a VDK job's config.ini, or name a Dosi file in DOSI_CONNECTIONS.",
    exitCode: 2,
  });
}
