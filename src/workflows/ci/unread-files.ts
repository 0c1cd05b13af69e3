import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { UserError } from '../../core/errors.ts';
import type { HistoryRisk } from '../../engine/plan/history-risk.ts';
import { CONFIG_FILES } from '../../project/files/find-root.ts';
import { listFiles } from '../../project/files/list.ts';
import { keepsHistory } from '../../project/models/kinds/model-kinds.ts';
import type { Project } from '../../project/project.ts';
import { PYTHON_CONFIG } from '../../project/python/python-config.ts';
import type { BaseFiles } from './base-build.ts';
import type { Finding } from './findings.ts';

type Base = Pick<BaseFiles, 'ref' | 'root' | 'project' | 'version'>;

/** Only the text of such a file, or that of the config with its defaults, can tell its kind. */
const MAY_KEEP_HISTORY = /SCD_TYPE_2|INCREMENTAL_(BY_PARTITION|UNMANAGED)|forward_only/i;
const NAMES_KIND = /\bkind\s*(=|\s(FULL|VIEW|SEED|EMBEDDED|INCREMENTAL_))/i;

/**
 * Judges the changes to those files of the base that gave no model, as none does if its config cannot be read.
 * A model that is gone has no name for a flag to allow, so it is a failure.
 */
export function unreadFileRisks(base: Base, head: Project): { risks: HistoryRisk[]; failures: Finding[] } {
  const read = new Set(base.project?.models.map(({ place }) => place.file));
  const textOf = (root: string, file: string): string | undefined =>
    existsSync(join(root, file)) ? readFileSync(join(root, file), 'utf8') : undefined;
  const configs = [...CONFIG_FILES, PYTHON_CONFIG].map((file) => textOf(base.root, file)).join('\n');
  const [risks, failures]: [HistoryRisk[], Finding[]] = [[], []];
  for (const file of suspectFiles(base, head)) {
    const before = read.has(file) ? undefined : textOf(base.root, file);
    if (before === undefined || before === textOf(head.root, file)) continue;
    const mayKeep = MAY_KEEP_HISTORY.test(NAMES_KIND.test(before) ? before : configs + before);
    const models = head.models.filter(({ place }) => place.file === file);
    const what = 'it is edited, and its base could not be read to compare';
    for (const { key, kind, place } of models)
      if (mayKeep || keepsHistory(kind))
        risks.push({ model: key, type: 'destructive', policy: 'error', place, what });
    if (!mayKeep || models.length > 0) continue;
    failures.push({
      group: 'Build',
      rule: file,
      status: 'fail',
      message: `It cannot be read on ${base.ref}, where it may hold a model that keeps history, and it has none now.`,
      fix: `Mend ${base.ref} first, or give --base a commit in which the project can be read.`,
    });
  }
  return { risks, failures };
}

function suspectFiles({ root, version }: Base, { config }: Project): Set<string> {
  if (version instanceof UserError) return new Set(listFiles({ ...config, root }, 'models', ['.sql', '.py']));
  const faults = [...(version.checked.faults?.values() ?? [])];
  return new Set(faults.flatMap(({ place, stops = place?.file }) => stops ?? []));
}
