import type { ForeignSql } from '../../core/sql/fragment.ts';
import type { Config } from '../config/config.ts';
import { listFiles } from '../files/list.ts';
import { externalModelFiles } from '../models/external-models.ts';
import { plainModelDefaults } from '../models/header/defaults.ts';
import type { PythonFunction, Signals } from '../models/python-code.ts';
import { variableValue } from '../models/scope.ts';
import { unsetVariable } from '../yaml/file.ts';
import { type Answer, cacheSlot, checkProgramAgain, dropOldAnswers } from './cache.ts';
import { catalogsOf } from './catalogs.ts';
import { pythonFor } from './child.ts';
import type { Fault } from './faults.ts';
import { foreignDialect, macroFiles, needsPython, pythonFiles, ruleFiles } from './needs-python.ts';

/** By path, the files that only SQLMesh can read. ldk reads the others itself. */
export type Translation = Readonly<Record<string, TranslatedFile>>;

export interface TranslatedFile {
  readonly models: readonly TranslatedModel[];
  readonly audits: readonly TranslatedAudit[];
  /** Those that a file in linter/ defines. */
  readonly rules?: OwnRules;
  readonly faults: readonly (Fault & { readonly model: string | null })[];
}

/** By the name of each of the project's own lint rules, what it found, with the key of the model. */
export type OwnRules = Readonly<
  Record<string, readonly { readonly model: string; readonly message: string }[]>
>;

/** Each property as a Trino project would write it, with the defaults applied. */
export type TranslatedHeader = Readonly<Record<string, string>>;

export interface TranslatedModel {
  readonly header: TranslatedHeader;
  readonly query: TranslatedSql | null;
  readonly python: PythonFunction | null;
  readonly signals: Signals | null;
  readonly preStatements: readonly TranslatedSql[];
  readonly postStatements: readonly TranslatedSql[];
  readonly onVirtualUpdate: readonly TranslatedSql[];
  /** Those defined in its file. */
  readonly audits: readonly TranslatedAudit[];
}

export interface TranslatedAudit {
  readonly header: TranslatedHeader;
  readonly query: TranslatedSql;
}

export interface TranslatedSql {
  /** As the user wrote it. */
  readonly text: string;
  readonly line: number;
  readonly foreign: ForeignSql;
}

/** Has SQLMesh load the project, if it needs that and the last answer no longer holds. */
export async function translateProject(config: Config): Promise<Translation> {
  if (!needsPython(config)) return {};
  const { root } = config;
  const dialect = foreignDialect(config);
  const variables = [...config.variables].filter(([, value]) => !unsetVariable(value));
  const args = {
    isForeign: dialect !== undefined,
    defaults: { ...plainModelDefaults(config), dialect: dialect ?? 'trino' },
    variables: {
      gateway: config.gateway,
      ...Object.fromEntries(variables.map(([name, value]) => [name, variableValue(value)])),
    },
    catalogs: catalogsOf(config),
    timeColumnFormat: config.timeColumnFormat,
    inferNames: config.inferNames,
    files: {
      macros: macroFiles(config),
      rules: ruleFiles(config),
      signals: pythonFiles(config, 'signals'),
      audits: listFiles(config, 'audits', ['.sql']),
      externals: externalModelFiles(config),
      models: [...listFiles(config, 'models', ['.sql']), ...pythonFiles(config, 'models')],
    },
  };
  checkProgramAgain(root);
  const slot = cacheSlot<Translation>(root, 'load', args);
  const kept = slot.read();
  if (kept) return kept.value;
  dropOldAnswers(root);
  return slot.write(await pythonFor(root).call<Answer<Translation>>('load', args)).value;
}
