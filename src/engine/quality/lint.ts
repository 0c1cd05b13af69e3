import { formatPlace, UserError } from '../../core/errors.ts';
import { type Cached, withProjectCache } from '../../core/project-cache.ts';
import { type Column, tableKey } from '../../core/sql/names.ts';
import { outputColumns } from '../../core/sql/projections.ts';
import { count } from '../../core/words.ts';
import { rulesOf } from '../../project/models/kinds/model-kinds.ts';
import type { Model } from '../../project/models/model.ts';
import { canonicalQuery, sampleQuery } from '../../project/models/reads.ts';
import type { Project } from '../../project/project.ts';
import { holdsNoSecret } from '../../project/secrets.ts';
import { type Analysis, analyseQuery, type Shape, UNKNOWN_SHAPE } from './linter/analyse-query.ts';
import { type LintLevel, type LintLevels, lintLevels } from './linter/levels.ts';
import { type Fault, RULES } from './linter/rules.ts';
import type { UnitTest } from './unit/read-tests.ts';

export interface LintFinding extends Fault {
  readonly rule: string;
  readonly level: LintLevel;
  readonly model: string;
}

/** The findings of the rules in config.yaml: none while the linter is disabled. Needs no cluster. */
export function lintProject(project: Project, tests: readonly UnitTest[]): LintFinding[] {
  const { linter } = project.config;
  return linter.enabled ? lintWith(lintLevels(linter, project.ownRules), project, tests) : [];
}

/** Every plan lints, and one that changes nothing must not have to load the grammar. */
export function lintWith(levels: LintLevels, project: Project, tests: readonly UnitTest[]): LintFinding[] {
  return withProjectCache('lint', project.root, (cached: Cached<Analysis>) =>
    lint(levels, project, tests, cached),
  );
}

function lint(
  levels: LintLevels,
  project: Project,
  tests: readonly UnitTest[],
  cached: Cached<Analysis>,
): LintFinding[] {
  const { config, models, externalModels } = project;
  const tested = new Set(tests.map(({ model }) => model.key));
  const shapes = new Map(
    [...models, ...externalModels].map(({ key, columns }) => [key, declaredShape(columns) ?? UNKNOWN_SHAPE]),
  );
  const shapeOf = (parts: readonly string[]): Shape => {
    const [table = '', schema = '', catalog = config.catalog] = parts.toReversed();
    const key = tableKey({ catalog, schema, table });
    return shapes.get(key) ?? { undeclared: [key] };
  };
  const mayKeep = holdsNoSecret(config);
  // Parents come first, so each model's columns are known by the time that its readers need them.
  return models.flatMap((model) => {
    const tokens = sampleQuery(model, config);
    const tables = [model.key, ...model.reads].map((key) => [key, shapes.get(key)]);
    const inputs = [canonicalQuery(model, config), config.catalog, tables];
    const analysis = cached(inputs, () => analyseQuery(tokens, shapeOf), mayKeep);
    shapes.set(model.key, declaredShape(model.columns) ?? storedShape(model, analysis.shape));
    const undeclaredReads = model.reads.filter((key) => !shapes.has(key));
    const facts = {
      model,
      tokens,
      analysis,
      undeclaredReads,
      outputs: outputColumns(tokens),
      hasUnitTest: tested.has(model.key),
    };
    return [...levels]
      .filter(([rule]) => !model.ignoredRules.includes(rule) && !model.ignoredRules.includes('all'))
      .flatMap(([rule, level]) =>
        (RULES[rule]?.(facts) ?? ownFaults(rule, model, project)).map((fault) => ({
          rule,
          level,
          model: model.key,
          ...fault,
        })),
      );
  });
}

function ownFaults(rule: string, { key, place }: Model, { ownRules }: Project): Fault[] {
  const found = (ownRules?.[rule] ?? []).filter(({ model }) => model === key);
  return found.map(({ message }) => ({ message, place, fix: 'Change the model, or the rule in linter/.' }));
}

export function lintFailure(findings: readonly LintFinding[]): UserError | undefined {
  const errors = findings.filter(({ level }) => level === 'error');
  const [first] = errors;
  if (!first) return undefined;
  return new UserError(`The linter found ${count(errors.length, 'error')}.`, {
    code: 'lint-failed',
    place: first.place,
    details: errors.map(({ place, message, rule }) => `${formatPlace(place)}: ${message} (${rule})`),
    fix: `${first.fix} To waive a rule for one model, list it in that model's ignored_rules.`,
  });
}

function declaredShape(columns: readonly Column[] | undefined): Shape | undefined {
  return columns?.length
    ? { columns: columns.map(({ name }) => name.toLowerCase()), undeclared: [] }
    : undefined;
}

/** An undeclared source is reported where it is read, not again in every model downstream. */
function storedShape({ kind }: Model, { columns }: Shape): Shape {
  const added = rulesOf(kind).columns.added?.map(({ name }) => name) ?? [];
  return { columns: columns && [...columns, ...added], undeclared: [] };
}
