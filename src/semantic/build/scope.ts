import { formatPlace, type Place, UserError } from '../../core/errors.ts';
import type { Column, TableName } from '../../core/sql/names.ts';
import { didYouMean } from '../../core/words.ts';
import { findNamed } from '../layer.ts';
import type { ModelDraft } from '../read/draft.ts';

/** What a semantic model needs to know of the model that it wraps. */
export interface WrappedModel {
  readonly name: TableName;
  readonly grain: readonly string[];
  readonly columns: readonly Column[];
  readonly descriptions: Readonly<Record<string, string>>;
}

export interface Source {
  readonly draft: ModelDraft;
  readonly wrapped: WrappedModel;
}

/** Where the names in one model's SQL are looked up. */
export interface Scope extends Source {
  /** By lower-case name. */
  readonly sources: ReadonlyMap<string, Source>;
}

export function sourceNamed(sources: Scope['sources'], name: string, place: Place): Source {
  const source = sources.get(name.toLowerCase());
  if (source) return source;
  const known = [...sources.values()].map(({ draft }) => draft.name);
  throw new UserError(`There is no semantic model ${name}.`, {
    code: 'semantic-model',
    place,
    fix: `${didYouMean(name, known)}Use the \`name\` from its \`kind: semantic\` file.`,
  });
}

export function columnNamed({ draft, wrapped }: Source, name: string, place: Place): Column {
  const column = findNamed(wrapped.columns, name);
  if (column) return column;
  const known = wrapped.columns.map((each) => each.name);
  throw new UserError(`${draft.dependsOn.name} has no column ${name}.`, {
    code: 'semantic-model',
    place,
    fix: didYouMean(name, known).trim() || `Its columns are: ${known.join(', ')}.`,
  });
}

/** Every model can count its rows. */
export function measureNames({ measures }: ModelDraft): string[] {
  return [...new Set(['count', ...measures.map(({ name }) => name)])];
}

/** `what` says what the items are, as in "The metric". */
export function refuseRepeats(what: string, items: readonly { name: string; place: Place }[]): void {
  const seen = new Map<string, Place>();
  for (const { name, place } of items) {
    const first = seen.get(name.toLowerCase());
    if (first) {
      throw new UserError(`${what} ${name} is already taken at ${formatPlace(first)}.`, {
        code: 'semantic-model',
        place,
        fix: 'Rename or remove one of the two.',
      });
    }
    seen.set(name.toLowerCase(), place);
  }
}
