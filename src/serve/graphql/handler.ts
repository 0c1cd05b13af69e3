import { type ExecutionResult, execute, GraphQLError, type GraphQLSchema, validate } from 'graphql';
import type { Context } from 'hono';
import * as z from 'zod';
import type { SemanticLayer } from '../../semantic/layer.ts';
import { type Failure, failureOf } from '../failure.ts';
import { groupOf } from '../http/group.ts';
import { fields, parseJson, readJson, sendJson, urlParameters } from '../http/json.ts';
import { Refusal, STATUSES } from '../refusal.ts';
import { linksOf, RETRY_AFTER } from '../rest/links.ts';
import type { Service } from '../service.ts';
import { type Catalogue, catalogueOf } from './catalogue.ts';
import { parseWithinLimits } from './limits.ts';
import { RootResolver } from './root-resolver.ts';
import { schemaOf } from './schema.ts';

/** A value that its type cannot carry, such as NaN, gives an error for each row. */
const MAX_ERRORS = 20;

const readRequest = fields(
  {
    query: z.string(),
    variables: z.record(z.string(), z.unknown()).optional(),
    operationName: z.string().optional(),
    extensions: z.unknown().optional(),
  },
  '{"query": "{ table { orders { count } } }"}',
);

const schemas = new WeakMap<SemanticLayer['models'], { catalogue: Catalogue; schema: GraphQLSchema }>();

/** Answers GET and POST. Whatever fails is reported under `errors`, where GraphQL clients look. */
export function graphqlHandler(service: Service): (c: Context) => Promise<Response> {
  return (c) =>
    answer(c, service).catch((error: unknown) => {
      if (error instanceof GraphQLError) return sendJson(c, { errors: [error] }, 400);
      const failure = failureOf(error, service.reportBug, service.backend.environment);
      return sendJson(c, { errors: [asGraphqlError(failure)] }, STATUSES[failure.code]);
    });
}

async function answer(c: Context, service: Service): Promise<Response> {
  const { query, variables, operationName } = readRequest(await requestOf(c));
  const document = parseWithinLimits(query);
  const backend = service.backend.as(groupOf(c));
  const current = await backend.current();
  const { catalogue, schema } = schemaFor(current.layer);
  const errors = validate(schema, document, undefined, { maxErrors: MAX_ERRORS });
  if (errors.length > 0) return sendJson(c, { errors }, 400);
  const resolver = new RootResolver({ ...service, backend }, current, catalogue, variables ?? {});
  const result = await execute({
    schema,
    document,
    operationName,
    variableValues: variables,
    contextValue: resolver,
  });
  if (!resolver.unfinished) {
    const { hasMore, warnings } = resolver;
    const rollups = resolver.rollups.size > 0 ? [...resolver.rollups] : undefined;
    const extensions = warnings.length > 0 || rollups ? { hasMore, warnings, rollups } : undefined;
    return sendJson(c, { ...explained(result, service), extensions }, result.data ? 200 : 400);
  }
  const { id, status } = resolver.unfinished;
  const extensions = { status, statementId: id, _links: linksOf(id) };
  return sendJson(c, { data: null, extensions }, 202, RETRY_AFTER);
}

async function requestOf(c: Context): Promise<unknown> {
  if (c.req.method === 'POST') return readJson(c);
  const { variables, ...others } = urlParameters(c);
  return { ...others, variables: variables ? parseJson('`variables`', variables) : undefined };
}

function schemaFor(layer: SemanticLayer): { catalogue: Catalogue; schema: GraphQLSchema } {
  const known = schemas.get(layer.models);
  if (known) return known;
  const catalogue = catalogueOf(layer);
  if (catalogue.size === 0) {
    const fix = 'Add a `kind: semantic` file under models/semantics/, and run `ldk plan`.';
    throw new Refusal('NO_PLAN', 'The applied plan has no semantic model.', fix);
  }
  const built = { catalogue, schema: schemaOf(catalogue) };
  schemas.set(layer.models, built);
  return built;
}

function explained({ data, errors }: ExecutionResult, { reportBug, backend }: Service): object {
  return {
    data,
    errors: errors?.slice(0, MAX_ERRORS).map((error) => {
      const cause = error.originalError;
      if (!cause || cause instanceof GraphQLError) return error;
      return { ...error.toJSON(), ...asGraphqlError(failureOf(cause, reportBug, backend.environment)) };
    }),
  };
}

function asGraphqlError({ message, ...extensions }: Failure): object {
  return { message, extensions };
}
