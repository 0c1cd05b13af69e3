import { UserError } from '../../core/errors.ts';
import { tableKey } from '../../core/sql/names.ts';
import { didYouMean } from '../../core/words.ts';
import type { Config } from '../config/config.ts';
import { filesChangedSince } from '../files/git-changes.ts';
import { downstreamOf, upstreamOf } from './graph.ts';
import type { Model } from './model.ts';
import { tryTableName } from './table-name.ts';

type Selectable = Pick<Model, 'key' | 'name' | 'reads' | 'tags' | 'place'>;

interface Selection {
  readonly models: readonly Selectable[];
  readonly config: Pick<Config, 'root' | 'catalog'>;
  readonly selector: string;
  /** Those not yet read, last first. */
  readonly tokens: string[];
}

const TOKEN = /[|&^()+]|(?:"[^"]*"|[^\s|&^()+])+/g;
const MAX_TOKENS = 1000;

/** The keys of the models that any of the selectors picks. One that picks nothing is an error. */
export function selectModels(
  models: readonly Selectable[],
  selectors: readonly string[],
  config: Selection['config'],
): Set<string> {
  const picks = selectors.flatMap((selector) => {
    const selection = {
      models,
      config,
      selector,
      tokens: [...(selector.match(TOKEN) ?? [])].reverse(),
    };
    if (selection.tokens.length > MAX_TOKENS)
      throw badSelector(selection, `has more than ${MAX_TOKENS} parts`);
    const keys = readUnion(selection);
    if (selection.tokens.length > 0)
      throw badSelector(selection, `has an unexpected ${selection.tokens.at(-1)}`);
    const picked = models.filter(({ key }) => keys.has(key));
    if (picked.length === 0) throw badSelector(selection, 'picks no model');
    return picked.map(({ key }) => key);
  });
  return new Set(picks);
}

/** The key of a model, as for `findModel`, or of a source table that some model reads. */
export function findTable(models: readonly Selectable[], typed: string, defaultCatalog: string): string {
  const name = tryTableName(typed, defaultCatalog);
  const key = name && tableKey(name);
  if (key && models.some(({ reads }) => reads.includes(key))) return key;
  return findModel(models, typed, defaultCatalog).key;
}

/** The one model that a user means by `[catalog.]schema.table`, or by a table name that only it has. */
export function findModel<M extends Selectable>(
  models: readonly M[],
  typed: string,
  defaultCatalog: string,
): M {
  const name = tryTableName(typed, defaultCatalog);
  const [model, ...others] = models.filter((candidate) =>
    name ? candidate.key === tableKey(name) : candidate.name.table === typed.toLowerCase(),
  );
  if (model && others.length === 0) return model;
  if (model) {
    throw new UserError(`More than one model is called ${typed}.`, {
      code: 'usage',
      fix: `Use one of: ${[model, ...others].map(({ key }) => key).join(', ')}.`,
      exitCode: 2,
    });
  }
  const known = models.flatMap((candidate) => [
    ...spellings(candidate, defaultCatalog),
    candidate.name.table,
  ]);
  throw new UserError(`There is no model ${typed}.`, {
    code: 'not-found',
    fix: `${didYouMean(typed, known)}\`ldk lineage\` lists the models.`,
    exitCode: 2,
  });
}

function readUnion(selection: Selection): Set<string> {
  const keys = readIntersection(selection);
  while (accept(selection, '|')) for (const key of readIntersection(selection)) keys.add(key);
  return keys;
}

function readIntersection(selection: Selection): Set<string> {
  let keys = readTerm(selection);
  while (accept(selection, '&')) {
    const others = readTerm(selection);
    keys = new Set([...keys].filter((key) => others.has(key)));
  }
  return keys;
}

function readTerm(selection: Selection): Set<string> {
  const { models } = selection;
  if (accept(selection, '^')) {
    const excluded = readTerm(selection);
    return new Set(models.map(({ key }) => key).filter((key) => !excluded.has(key)));
  }
  const withUpstream = accept(selection, '+');
  const keys = readAtom(selection);
  const upstream = withUpstream ? upstreamOf(models, keys) : [];
  const downstream = accept(selection, '+') ? downstreamOf(models, keys) : [];
  return new Set([...keys, ...upstream, ...downstream]);
}

function readAtom(selection: Selection): Set<string> {
  const token = selection.tokens.pop();
  if (token === '(') {
    const keys = readUnion(selection);
    if (!accept(selection, ')')) throw badSelector(selection, 'lacks a )');
    return keys;
  }
  if (token === undefined || /^[|&^)+]$/.test(token)) throw badSelector(selection, 'lacks a name');
  return new Set(keysMatching(token, selection));
}

function keysMatching(word: string, selection: Selection): string[] {
  const { models, config } = selection;
  const [, method, tag = ''] = /^(tag|git|resource_type):(.*)$/.exec(word.toLowerCase()) ?? [];
  if (method === 'resource_type') return tag === 'model' ? models.map(({ key }) => key) : [];
  if (method === 'git') {
    const ref = word.slice('git:'.length).replaceAll('"', '');
    if (!ref) throw badSelector(selection, 'lacks a branch');
    const changed = filesChangedSince(config.root, ref);
    return models.filter(({ place }) => changed.has(place.file)).map(({ key }) => key);
  }
  if (method || word.includes('*')) {
    const matches = (text: string): boolean =>
      fitsPattern(text.toLowerCase(), method ? tag : word.toLowerCase());
    return models
      .filter((model) => (method ? model.tags : spellings(model, config.catalog)).some(matches))
      .map(({ key }) => key);
  }
  return [findTable(models, word, config.catalog)];
}

/** `*` stands for any text. */
function fitsPattern(text: string, pattern: string): boolean {
  const [first = '', ...pieces] = pattern.replaceAll('"', '').split('*');
  const last = pieces.pop();
  if (last === undefined) return text === first;
  let position = first.length;
  for (const piece of pieces) {
    const found = text.indexOf(piece, position);
    if (found < 0) return false;
    position = found + piece.length;
  }
  return text.startsWith(first) && text.endsWith(last) && position <= text.length - last.length;
}

function spellings({ name: { catalog, schema, table } }: Selectable, defaultCatalog: string): string[] {
  return [...(catalog === defaultCatalog ? [`${schema}.${table}`] : []), `${catalog}.${schema}.${table}`];
}

function accept({ tokens }: Selection, symbol: string): boolean {
  return tokens.at(-1) === symbol && tokens.pop() === symbol;
}

function badSelector({ selector }: Selection, fault: string): UserError {
  return new UserError(`The selector '${selector}' ${fault}.`, {
    code: 'usage',
    fix: "Select by name, as in shop.orders, 'shop.*', +shop.orders, shop.orders+, tag:daily or git:main, and combine with | & ^ ( ).",
    exitCode: 2,
  });
}
