import type { UserError } from '../../core/errors.ts';
import type { SqlTemplate } from '../../core/sql/fragment.ts';
import { type Token, tokenize } from '../../core/sql/lexer.ts';
import { type AuditBlock, type AuditDefinition, readAudit } from '../audits/file.ts';
import type { Config } from '../config/config.ts';
import { readTextFile } from '../files/text-file.ts';
import { NO_DEFAULTS } from '../models/header/defaults.ts';
import type { ExternalModel } from '../models/model.ts';
import { type ModelDraft, readModels, type SharedInputs } from '../models/read.ts';
import type { Statement } from '../models/sql-file.ts';
import { attempt } from '../problems.ts';
import { faultError, stopping } from './faults.ts';
import type {
  TranslatedAudit,
  TranslatedFile,
  TranslatedHeader,
  TranslatedSql,
  Translation,
} from './translation.ts';

// What SQLMesh loaded goes through the same readers as the files of a Trino project.

interface Source {
  readonly file: string;
  readonly text: string;
}

/** A fault in a macro lies in another file than the model that it stops. */
export function translationFaults(translation: Translation, root: string): UserError[] {
  return Object.entries(translation).flatMap(([file, { faults }]) =>
    faults.map((fault) => {
      const error = faultError(fault, root, file);
      return error.place?.file === file && !fault.model ? error : stopping(error, file, fault.model);
    }),
  );
}

export function translatedAudits(
  file: string,
  { audits }: TranslatedFile,
  config: Config,
): AuditDefinition[] {
  const source = sourceOf(file, config);
  return audits.map((audit) => readAudit(auditBlock(audit, source), config));
}

export function translatedModels(
  file: string,
  { models }: TranslatedFile,
  shared: SharedInputs,
  problems: UserError[],
): (ModelDraft | ExternalModel)[] {
  if (models.length === 0) return [];
  const source = sourceOf(file, shared.config);
  const templates = (all: readonly TranslatedSql[]): SqlTemplate[] => all.map((sql) => templateOf(sql, file));
  return models.flatMap((model) => {
    const read = (): (ModelDraft | ExternalModel)[] => {
      const parts = {
        header: headerOf('MODEL', model.header, source),
        query: model.query ? templateOf(model.query, file) : undefined,
        python: model.python ?? undefined,
        signals: model.signals ?? undefined,
        definitions: [],
        preStatements: templates(model.preStatements),
        postStatements: templates(model.postStatements),
        onVirtualUpdate: templates(model.onVirtualUpdate),
        audits: model.audits.map((audit) => auditBlock(audit, source)),
        isTranslated: true,
      };
      return readModels(file, parts, { ...shared, defaults: NO_DEFAULTS });
    };
    return attempt(problems, read) ?? [];
  });
}

function sourceOf(file: string, { root }: Config): Source {
  return { file, text: readTextFile(root, file) };
}

function templateOf({ text, line, foreign }: TranslatedSql, file: string): SqlTemplate {
  return { text, place: { file, line, column: 1 }, foreign };
}

function auditBlock({ header, query }: TranslatedAudit, source: Source): AuditBlock {
  return {
    header: headerOf('AUDIT', header, source),
    definitions: [],
    query: templateOf(query, source.file),
  };
}

/** Each property is placed at the first line that names it, from the line where the header starts. */
function headerOf(keyword: 'MODEL' | 'AUDIT', header: TranslatedHeader, { file, text }: Source): Statement {
  const lines = text.toLowerCase().split('\n');
  const find = (pattern: string, from: number): number | undefined => {
    const word = new RegExp(`(?<!\\w)${pattern}`);
    const index = lines.findIndex((line, at) => at >= from && word.test(line));
    return index < 0 ? undefined : index;
  };
  const ownName = /(\w+)\W*$/.exec(header.name ?? '')?.[1]?.toLowerCase();
  const named = find(`name\\b.*\\b${ownName}\\b`, 0) ?? findDecorated(lines, ownName);
  const opening = new RegExp(`\\b${keyword}\\s*\\(`, 'i');
  const opened = lines.findLastIndex((line, at) => at <= (named ?? lines.length) && opening.test(line));
  const start = opened < 0 ? (named ?? 0) : opened;
  const tokensAt = (sql: string, index: number): Token[] => {
    const place = { file, line: index + 1, column: 1 };
    return tokenize({ text: sql, place }).map((token) => ({ ...token, place, generated: true }));
  };
  const tokens = [
    ...tokensAt(`${keyword} (`, start),
    ...Object.entries(header).flatMap(([key, value]) =>
      tokensAt(
        `${key} ${value},`,
        find(key === 'audits' ? '(audits|assertions)\\b' : `${key.replace(/s$/, '')}s?\\b`, start) ?? start,
      ),
    ),
    ...tokensAt(')', start),
  ];
  const first = tokens[0] as Token;
  return { first, tokens, template: { text: '', place: first.place } };
}

/** A Python model's name is the first argument of its decorator, on that line or the next. */
function findDecorated(lines: readonly string[], name: string | undefined): number | undefined {
  const decorator = new RegExp(`^\\s*@[\\w.]*model\\(\\s*["'][^"']*\\b${name}["']`);
  const index = lines.findIndex(
    (line, at) => decorator.test(line + (lines[at + 1] ?? '')) && line.includes('@'),
  );
  return index < 0 ? undefined : index;
}
