import {
  type DocumentNode,
  GraphQLError,
  Kind,
  Lexer,
  parse,
  type SelectionSetNode,
  Source,
  TokenKind,
} from 'graphql';
import { MAX_NESTING } from '../http/json.ts';

const MAX_TOKENS = 20_000;
const MAX_SELECTIONS = 1_000;
/** The introspection query of common clients goes about 15 deep. */
const MAX_DEPTH = 20;
/** Each is a query on Trino. */
const MAX_ROOT_FIELDS = 10;
const DEPTH_CHANGES: Readonly<Record<string, number>> = { '{': 1, '[': 1, '}': -1, ']': -1 };

/** Refuses a document that would be costly even to validate. A fragment counts each time that it is spread. */
export function parseWithinLimits(source: string): DocumentNode {
  checkBrackets(source);
  const document = parse(source);
  const fragments = new Map(
    document.definitions.flatMap((each) =>
      each.kind === Kind.FRAGMENT_DEFINITION ? [[each.name.value, each.selectionSet] as const] : [],
    ),
  );
  let selections = 0;
  const countFields = (set: SelectionSetNode | undefined, depth: number): number => {
    if (set && depth > MAX_DEPTH) throw tooLarge(`is nested more than ${MAX_DEPTH} deep`);
    let fields = 0;
    for (const selection of set?.selections ?? []) {
      if (++selections > MAX_SELECTIONS) throw tooLarge(`selects more than ${MAX_SELECTIONS} fields`);
      if (selection.kind === Kind.FIELD) {
        countFields(selection.selectionSet, depth + 1);
        fields += 1;
      } else {
        const isSpread = selection.kind === Kind.FRAGMENT_SPREAD;
        fields += countFields(isSpread ? fragments.get(selection.name.value) : selection.selectionSet, depth);
      }
    }
    return fields;
  };
  for (const definition of document.definitions) {
    const fields = 'selectionSet' in definition ? countFields(definition.selectionSet, 1) : 0;
    if (definition.kind === Kind.OPERATION_DEFINITION && fields > MAX_ROOT_FIELDS)
      throw tooLarge(`has more than ${MAX_ROOT_FIELDS} fields at its root`);
  }
  return document;
}

/** The parser, and all that reads an argument after it, recurses once for each bracket. */
function checkBrackets(source: string): void {
  const lexer = new Lexer(new Source(source));
  let depth = 0;
  for (let tokens = 1; lexer.advance().kind !== TokenKind.EOF; tokens++) {
    depth += DEPTH_CHANGES[lexer.token.kind] ?? 0;
    if (depth > MAX_NESTING) throw tooLarge(`has brackets nested more than ${MAX_NESTING} deep`);
    if (tokens > MAX_TOKENS) throw tooLarge(`has more than ${MAX_TOKENS} tokens`);
  }
}

function tooLarge(fault: string): GraphQLError {
  return new GraphQLError(`The document ${fault}.`, {
    extensions: {
      code: 'REQUEST_TOO_LARGE',
      fix: 'Split it into several requests, with no fragment inside itself.',
    },
  });
}
