import type { UserError } from '../../core/errors.ts';
import { tokenize } from '../../core/sql/lexer.ts';
import { inParentheses, keyAt, listItems, type Nodes, nest } from '../../core/sql/token-groups.ts';
import { count } from '../../core/words.ts';
import type { Fault } from '../../project/fault.ts';
import { readTextFile } from '../../project/files/text-file.ts';
import type { Model } from '../../project/models/model.ts';
import type { Project } from '../../project/project.ts';
import { foreignDialect } from '../../project/python/needs-python.ts';
import type { Facts } from './facts.ts';
import { type Rule, type RuleInfo, Skip, verdict } from './rule.ts';
import type { Sources } from './sources.ts';

/** A rule over the project's SQL. While a file cannot be read, finding nothing is no pass. */
export function modelRule(
  info: RuleInfo,
  otherwise: string,
  find: (sources: Sources, facts: Facts) => Fault[],
): Rule {
  return {
    ...info,
    async check(facts) {
      const sources = await facts.sources();
      return verdict(unlessUnread(find(sources, facts), sources.problems), otherwise);
    },
  };
}

/** The faults, or a skip where there are none and a file that might hold one has a problem. */
export function unlessUnread(faults: Fault[], problems: readonly UserError[]): Fault[] {
  const unread = new Set(problems.map(({ place }) => place?.file)).size;
  if (faults.length > 0 || unread === 0) return faults;
  throw new Skip(`Nothing found, but ${count(unread, 'file')} cannot be read.`);
}

/** A model's file as written: the items of `MODEL (...)`, and what follows it. Nothing unless it is Trino SQL. */
export function modelText(
  { place: { file }, query }: Model,
  { root, config }: Project,
): { header: Nodes[]; body: Nodes } {
  if (query?.foreign || foreignDialect(config) || !/\.sql$/i.test(file)) return { header: [], body: [] };
  const nodes = nest(tokenize({ text: readTextFile(root, file), place: { file, line: 1, column: 1 } }));
  const items = keyAt(nodes, 0) === 'MODEL' ? inParentheses(nodes[1]) : undefined;
  return items ? { header: listItems(items), body: nodes.slice(2) } : { header: [], body: nodes };
}

/** What follows `key` in `MODEL (...)`. */
export function headerValue(model: Model, project: Project, key: string): Nodes | undefined {
  return modelText(model, project)
    .header.find((item) => keyAt(item, 0) === key)
    ?.slice(1);
}

/** The declared type of a column of that name in the tables that a model reads, if they agree on one. */
export function upstreamType(
  model: Model,
  column: string,
  { models, externalModels }: Project,
): string | undefined {
  const types = [...models, ...externalModels]
    .filter(({ key }) => model.reads.includes(key))
    .flatMap(({ columns }) => columns?.find(({ name }) => name === column)?.type ?? []);
  return new Set(types).size === 1 ? types[0] : undefined;
}
