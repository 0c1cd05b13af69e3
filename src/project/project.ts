import { asUserError, formatPlace, type Place, UserError } from '../core/errors.ts';
import { killable } from '../core/signals.ts';
import { renderStatements } from '../core/sql/render.ts';
import { count } from '../core/words.ts';
import { type AuditDefinition, readAuditFile } from './audits/file.ts';
import { standaloneAudit } from './audits/use.ts';
import { type Config, loadConfig } from './config/config.ts';
import { listFiles } from './files/list.ts';
import { withinEmbeddingLimits } from './models/embedded-size.ts';
import { externalModelFiles, readExternalModels } from './models/external-models.ts';
import { sortModels } from './models/graph.ts';
import { NO_DEFAULTS, readModelDefaults } from './models/header/defaults.ts';
import { NO_LOCALS, SAMPLE_MOMENT, scopeFor } from './models/loading.ts';
import type { ExternalModel, Model, StandaloneAudit } from './models/model.ts';
import { withModelCache } from './models/model-cache.ts';
import type { ModelDraft, SharedInputs } from './models/read.ts';
import { macroContext } from './models/scope.ts';
import { withUpstreamColumns } from './models/upstream-columns.ts';
import { attempt, keepProblem } from './problems.ts';
import { foreignDialect } from './python/needs-python.ts';
import { translatedAudits, translatedModels, translationFaults } from './python/read-translated.ts';
import { type OwnRules, type Translation, translateProject } from './python/translation.ts';
import { maskError, sqlMask } from './secrets.ts';

export interface Project {
  readonly root: string;
  readonly config: Config;
  /** Parents before children. */
  readonly models: readonly Model[];
  readonly standaloneAudits: readonly StandaloneAudit[];
  readonly externalModels: readonly ExternalModel[];
  readonly ownRules?: OwnRules;
}

const LISTED_PROBLEMS = 10;

export async function loadProject(root: string, remoteGateway?: string): Promise<Project> {
  const { project, problems } = await readProject(root, remoteGateway);
  throwProblems(problems);
  return project;
}

/** Throws the first problem, with the others listed under it. */
export function throwProblems([first, ...others]: readonly UserError[]): void {
  if (!first) return;
  if (others.length === 0) throw first;
  const lines = others
    .slice(0, LISTED_PROBLEMS)
    .map(({ place, message }) => `  ${place ? `${formatPlace(place)}: ` : ''}${message}`);
  const heading = `The project has ${count(others.length, 'more problem')}:`;
  throw new UserError(first.message, { ...first, details: [...first.details, heading, ...lines] });
}

/** All that can be read, and a problem for each file that cannot. It throws only if the config is unreadable, or Python fails. */
export async function readProject(
  root: string,
  remoteGateway?: string,
): Promise<{ project: Project; problems: UserError[] }> {
  const config = await loadConfig(root, remoteGateway);
  const problems = [...config.engineProblems];
  const translation = await translateProject(config).catch((error) => {
    throw maskError(asUserError(error), sqlMask(config));
  });
  problems.push(...translationFaults(translation, root));
  checkHooks(config, problems);
  const defaults = foreignDialect(config) ? undefined : attempt(problems, () => readModelDefaults(config));
  const shared = {
    config,
    defaults: defaults ?? NO_DEFAULTS,
    audits: readAudits(config, translation, problems),
  };
  const standaloneAudits = [...shared.audits.values()]
    .filter(({ standalone, skip }) => standalone && !skip)
    .flatMap((audit) => attempt(problems, () => standaloneAudit(audit, config)) ?? []);
  const found = await killable(() =>
    withModelCache(shared, (read) =>
      listFiles(config, 'models', ['.sql', '.py']).flatMap((file) => {
        const translated = translation[file];
        if (translated) return translatedModels(file, translated, shared, problems);
        return /\.sql$/i.test(file) ? (attempt(problems, () => read(file)) ?? []) : [];
      }),
    ),
  );
  const all = [...found, ...(await readExternals(shared, translation, problems))];
  const declared = withoutDuplicates(all, (entry) => ('model' in entry ? entry.model : entry), problems);
  const drafts = declared.filter((entry) => 'model' in entry);
  const { ordered, cycles } = sortModels(linkStatements(drafts));
  const outlines = new Map(drafts.map(({ model, outline }) => [model.key, outline]));
  const externalModels = declared.filter((entry): entry is ExternalModel => !('model' in entry));
  const complete = withUpstreamColumns(ordered, drafts, externalModels, config, problems);
  const models = withinEmbeddingLimits(complete, outlines, problems);
  const ownRules = Object.assign({}, ...Object.values(translation).map(({ rules }) => rules));
  return {
    project: { root, config, models, standaloneAudits, externalModels, ownRules },
    problems: presentable([...problems, ...cycles], config),
  };
}

function checkHooks(config: Config, problems: UserError[]): void {
  for (const [stage, hooks] of [
    ['before_all', config.beforeAll],
    ['after_all', config.afterAll],
  ] as const) {
    for (const hook of hooks) {
      attempt(problems, () => {
        const scope = scopeFor([hook], NO_LOCALS, config);
        renderStatements(hook, macroContext(scope, config, { ...SAMPLE_MOMENT, stage }));
      });
    }
  }
}

function readAudits(
  config: Config,
  translation: Translation,
  problems: UserError[],
): Map<string, AuditDefinition> {
  const audits = listFiles(config, 'audits', ['.sql']).flatMap((file) => {
    const translated = translation[file];
    const read = (): AuditDefinition[] =>
      translated ? translatedAudits(file, translated, config) : readAuditFile(file, config);
    return attempt(problems, read) ?? [];
  });
  const unique = withoutDuplicates(
    audits,
    ({ name, place }) => ({ key: `The audit ${name}`, place }),
    problems,
  );
  return new Map(unique.map((audit) => [audit.name, audit]));
}

/** A later declaration of a table replaces an earlier one. */
async function readExternals(
  shared: SharedInputs,
  translation: Translation,
  problems: UserError[],
): Promise<ExternalModel[]> {
  const byKey = new Map<string, ExternalModel>();
  for (const file of externalModelFiles(shared.config)) {
    const translated = translation[file];
    const models = translated
      ? (translatedModels(file, translated, shared, problems) as ExternalModel[])
      : await readExternalModels(file, shared).catch((error) => keepProblem(problems, error));
    for (const model of models ?? []) byKey.set(model.key, model);
  }
  return [...byKey.values()];
}

function withoutDuplicates<T>(
  entries: readonly T[],
  identify: (entry: T) => { readonly key: string; readonly place: Place },
  problems: UserError[],
): T[] {
  const firstPlaces = new Map<string, Place>();
  return entries.filter((entry) => {
    const { key, place } = identify(entry);
    const first = firstPlaces.get(key);
    if (first) problems.push(duplicateError(key, first, place));
    else firstPlaces.set(key, place);
    return !first;
  });
}

function duplicateError(key: string, first: Place, place: Place): UserError {
  if (formatPlace(first) === formatPlace(place)) {
    return new UserError(`${key} is the name of more than one blueprint.`, {
      code: 'model-graph',
      place,
      fix: 'Use a blueprint variable in the name, as in shop.sales_@{region}.',
    });
  }
  return new UserError(`${key} is already defined at ${formatPlace(first)}.`, {
    code: 'model-graph',
    place,
    fix: 'Rename or remove one of the two.',
  });
}

/** A model waits for the models that its statements name. The other tables there are its own business. */
function linkStatements(drafts: readonly ModelDraft[]): Model[] {
  const keys = new Set(drafts.map(({ model }) => model.key));
  return drafts.map(({ model, statementTables }) => {
    const parents = statementTables.filter((key) => keys.has(key) && key !== model.key);
    if (parents.length === 0) return model;
    return { ...model, reads: [...new Set([...model.reads, ...parents])].sort() };
  });
}

/** A fault in `model_defaults` strikes every model, and is reported once. No message shows an environment value. */
function presentable(problems: readonly UserError[], config: Config): UserError[] {
  const unique = new Map(
    problems.map((problem) => [JSON.stringify([problem.place, problem.message, problem.stops]), problem]),
  );
  const mask = sqlMask(config);
  return [...unique.values()].map((problem) => maskError(problem, mask));
}
