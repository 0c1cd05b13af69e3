import { existsSync, lstatSync } from 'node:fs';
import { dirname } from 'node:path';
import { UserError } from '../../core/errors.ts';

/** If `path`, or a folder on the way to it, is a symbolic link that leads nowhere. */
export function brokenLinkError(path: string): UserError | undefined {
  if (existsSync(path) || path === dirname(path)) return undefined;
  if (!existsSync(dirname(path))) return brokenLinkError(dirname(path));
  if (!lstatSync(path, { throwIfNoEntry: false })) return undefined;
  return new UserError(`${path} is a symbolic link that leads nowhere.`, {
    code: 'file-unreadable',
    fix: 'Create what it points to, or remove the link.',
  });
}
