import { groupBy } from '../../core/collections.ts';
import { digest } from '../../core/digest.ts';
import type { Place } from '../../core/errors.ts';
import { tokenize } from '../../core/sql/lexer.ts';
import { canonicalText } from '../../core/sql/print.ts';
import type { Config } from '../../project/config/config.ts';
import { SAMPLE_MOMENT, tablesIn } from '../../project/models/loading.ts';
import type { AuditUse, Model, StandaloneAudit } from '../../project/models/model.ts';
import { storeVariables } from '../../project/models/scope.ts';
import type { Project } from '../../project/project.ts';
import { maskFor } from '../../project/secrets.ts';
import { type AuditedTable, type AuditSetting, compileAudits, compileQuery } from './audit/compile.ts';
import type { QualityPack } from './dq/packs.ts';
import type { Rule } from './dq/rule.ts';
import { planRule } from './dq/run-rules.ts';
import type { Probe } from './probe.ts';
import type { CheckId } from './result.ts';
import { withUniqueNames } from './unique-names.ts';

/** One version of an audit, a dq rule or a profile. */
export interface DeclaredCheck extends CheckId {
  /** A digest of all that decides its verdict, apart from the rows. */
  readonly rule: string;
  /** The keys of the tables that it reads besides `model`. */
  readonly reads: readonly string[];
  /** Whether bad rows make it fail, and not only warn. */
  readonly canFail: boolean;
  /** For a rule that compares with earlier runs, a digest of what it measures. A new threshold leaves it as it is. */
  readonly series?: string | undefined;
  readonly standalone?: StandaloneAudit;
  /** What it asks at that time. If that differs from when it last ran, as a `freshness` rule does, it is due. */
  readonly sqlAt?: ((time: number) => string) | undefined;
}

export interface CheckSetting {
  readonly config: Config;
  /** For `@this_env`. */
  readonly environment: string;
  /** The state's id, so that no stored version is a plain digest of a secret. */
  readonly salt?: string | undefined;
}

export interface CheckFiles {
  readonly project: Project;
  readonly packs: readonly QualityPack[];
}

/** The checks that are part of a model, and so take effect with a plan. */
export function modelChecks(model: Model, setting: CheckSetting): DeclaredCheck[] {
  return [...auditChecks(model, setting), ...profileChecks(model)];
}

/** The others, which are always as the files have them. */
export function fileChecks({ project, packs }: CheckFiles, setting: CheckSetting): DeclaredCheck[] {
  return [
    ...project.externalModels.flatMap((external) => auditChecks(external, setting)),
    ...withUniqueNames(project.standaloneAudits.map((audit) => standaloneCheck(audit, setting))),
    ...[...groupBy(packs, ({ key }) => key).values()].flatMap((own) =>
      withUniqueNames(own.flatMap((pack) => ruleChecks(pack, setting))),
    ),
    ...packs.flatMap(profileChecks),
  ];
}

export function auditChecks(table: AuditedTable, setting: CheckSetting): DeclaredCheck[] {
  return compileAudits(table, sampleSetting(setting)).map(({ name, place, blocking, test, use }) => {
    const { version, reads } = describeProbe(test.probe, place, table.key, setting);
    const rule = digest([version, writtenSql(use), blocking]);
    return { kind: 'audit', model: table.key, name, rule, reads, canFail: blocking };
  });
}

function standaloneCheck(audit: StandaloneAudit, setting: CheckSetting): DeclaredCheck {
  const { name, place, reads } = audit;
  const { probe } = compileQuery(audit, audit.arguments, sampleSetting(setting));
  const { version } = describeProbe(probe, place, undefined, setting);
  const rule = digest([version, writtenSql({ arguments: audit.arguments, custom: audit })]);
  return { kind: 'audit', name, rule, reads, canFail: false, standalone: audit };
}

function ruleChecks(pack: QualityPack, setting: CheckSetting): DeclaredCheck[] {
  const { config } = setting;
  return pack.rules.map((rule) => {
    const { probe, usesHistory } = planRule(rule, pack, {
      config,
      resolve: () => undefined,
      executionTime: 0,
    });
    const { version, reads } = describeProbe(probe, rule.place, pack.key, setting);
    return {
      kind: 'dq',
      model: pack.key,
      name: rule.name,
      rule: digest([version, rule.written, pack.filter?.text]),
      reads,
      canFail: !rule.warnOnly,
      series: usesHistory ? version : undefined,
      // A series gains a value only with a load.
      sqlAt: usesHistory ? undefined : (time) => ruleSqlAt(rule, pack, config, time),
    };
  });
}

/** A macro, a variable or Jinja, or the one metric that reads the time. */
const MAY_FOLLOW_CLOCK = /@(?!this_model\b)|\$\{|\{[{%]|freshness/i;

/** To the minute, so that commands in quick succession share one result. Most rules need no rendering for it. */
export function ruleSqlAt(rule: Rule, pack: QualityPack, config: Config, time: number): string {
  const written = JSON.stringify([rule.written, pack.filter?.text]);
  if (!MAY_FOLLOW_CLOCK.test(written)) return written;
  const executionTime = time - (time % 60_000);
  return sqlOf(planRule(rule, pack, { config, resolve: () => undefined, executionTime }).probe);
}

function sqlOf(probe: Probe): string {
  return ('query' in probe ? probe.query : probe.aggregate).text;
}

function profileChecks({ key, profiles }: Pick<Model, 'key' | 'profiles'>): DeclaredCheck[] {
  const common = { kind: 'profile', model: key, rule: '', reads: [], canFail: false } as const;
  return profiles.map((name) => ({ ...common, name: name.toLowerCase() }));
}

function sampleSetting({ config, environment }: CheckSetting): AuditSetting {
  return { config, moment: { ...SAMPLE_MOMENT, stage: 'auditing', environment }, resolve: () => undefined };
}

/** The SQL that is sent holds the filters, the arguments and the variables. A secret counts by its stored form. */
function describeProbe(
  probe: Probe,
  place: Place,
  own: string | undefined,
  { config, salt }: CheckSetting,
): { version: string; reads: string[] } {
  const text = sqlOf(probe);
  const tokens = tokenize({ text, place: { line: 1, column: 1, ...place } });
  const secrets = [...config.variables].filter(([, value]) => maskFor([value])(text) !== text);
  const masked = maskFor(secrets.map(([, value]) => value))(text);
  const stored = storeVariables(
    secrets.map(([name]) => name),
    config,
  );
  return {
    version: digest(secrets.length === 0 ? canonicalText(tokens) : [masked, stored, salt]),
    reads: tablesIn([tokens], config).filter((key) => key !== own),
  };
}

/** One sample moment cannot see an edit to a branch that is taken only at other times. */
function writtenSql({ arguments: given, custom }: Pick<AuditUse, 'arguments' | 'custom'>): string[] {
  const templates = [...Object.values(given), ...(custom ? [custom.query, ...custom.scope.definitions] : [])];
  return templates.map((template) => template.foreign?.digest ?? canonicalText(tokenize(template)));
}
