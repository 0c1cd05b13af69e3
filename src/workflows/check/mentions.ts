import type { Place } from '../../core/errors.ts';
import type { SqlTemplate } from '../../core/sql/fragment.ts';
import type { Tokens } from '../../core/sql/lexer.ts';
import { type TableName, tableKey } from '../../core/sql/names.ts';
import { findReferences } from '../../core/sql/references.ts';
import { renderSql } from '../../core/sql/render.ts';
import { fullName } from '../../core/sql/scan-tables.ts';
import { nest } from '../../core/sql/token-groups.ts';
import type { QualityPack } from '../../engine/quality/checks.ts';
import { SAMPLE_MOMENT } from '../../project/models/loading.ts';
import type { AuditQuery, AuditUse, Model } from '../../project/models/model.ts';
import { macroContext, projectScope } from '../../project/models/scope.ts';
import { attempt } from '../../project/problems.ts';
import type { Project } from '../../project/project.ts';
import type { Yaml } from '../../project/yaml/file.ts';

/** A place where SQL names a table. */
export interface Mention {
  readonly in: 'model' | 'audit' | 'dq';
  readonly key: string;
  readonly name: TableName;
  readonly place: Place;
  readonly hasCatalog: boolean;
  /** The name's text, unless a macro wrote it. */
  readonly written: string | undefined;
}

const DQ_SQL = /(query|condition|filter)$/;
/** Stands for `@this_model`, which is no mention of the user's. */
const THIS_MODEL: TableName = { catalog: 'this', schema: 'this', table: 'this' };

export function mentionsIn(project: Project, packs: readonly QualityPack[]): Mention[] {
  const { config, models, externalModels, standaloneAudits } = project;
  const scan = (kind: Mention['in'], render: () => Tokens): Mention[] =>
    attempt([], () => tablesIn(kind, render(), config.catalog)) ?? [];
  const inAudit = ({ query, scope }: AuditQuery, given: AuditUse['arguments']): Mention[] => {
    const bound = { ...scope, bindings: { ...scope.bindings, ...given } };
    const moment = { ...SAMPLE_MOMENT, stage: 'auditing', thisModel: THIS_MODEL } as const;
    return scan('audit', () => renderSql(query, macroContext(bound, config, moment)));
  };
  const inDq = (template: SqlTemplate): Mention[] =>
    scan('dq', () =>
      renderSql(
        template,
        macroContext(projectScope(config), config, { ...SAMPLE_MOMENT, thisModel: THIS_MODEL }),
      ),
    );
  const uses = [...models, ...externalModels].flatMap(({ audits }) => audits);
  return [
    ...models.flatMap((model) => scan('model', () => renderedQuery(model, project))),
    ...uses.flatMap((use) => (use.custom ? inAudit(use.custom, use.arguments) : [])),
    ...standaloneAudits.flatMap((audit) => inAudit(audit, audit.arguments)),
    ...packs.flatMap(({ yaml }) =>
      sqlIn(yaml).flatMap((template) => inDq(template).map((mention) => onYamlLine(mention, template))),
    ),
  ];
}

export function renderedQuery({ query, scope }: Model, { config }: Project): Tokens {
  return query
    ? renderSql(query, macroContext(scope, config, { ...SAMPLE_MOMENT, thisModel: THIS_MODEL }))
    : [];
}

function tablesIn(kind: Mention['in'], tokens: Tokens, defaultCatalog: string): Mention[] {
  return findReferences(nest(tokens))
    .tables.filter(({ parts }) => parts.length > 1 && parts[0] !== THIS_MODEL.catalog)
    .map((reference) => {
      const name = fullName(reference, defaultCatalog);
      const isTyped = reference.role !== 'query' && reference.tokens.every(({ generated }) => !generated);
      return {
        in: kind,
        key: tableKey(name),
        name,
        place: reference.place,
        hasCatalog: reference.parts.length === 3,
        written: isTyped ? reference.tokens.map(({ text }) => text).join('') : undefined,
      };
    });
}

/** Only a block, which starts in column 1, has the same lines in the SQL as in the file. */
function onYamlLine(mention: Mention, { place }: SqlTemplate): Mention {
  return {
    ...mention,
    place: { file: place.file, line: (place.column === 1 ? mention.place.line : undefined) ?? place.line },
  };
}

function sqlIn(yaml: Yaml): SqlTemplate[] {
  return yaml
    .entries()
    .flatMap(([key, child]) =>
      DQ_SQL.test(key) && typeof child.value === 'string' ? [child.sql()] : sqlIn(child),
    );
}

/** The first mention of each table that models read and the project does not build. */
export function sourceTables(mentions: readonly Mention[], modelKeys: ReadonlySet<string>): Mention[] {
  const sources = mentions.filter((mention) => mention.in === 'model' && !modelKeys.has(mention.key));
  return [...new Map(sources.toReversed().map((mention) => [mention.key, mention])).values()].toReversed();
}
