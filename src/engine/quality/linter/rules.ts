import type { Place } from '../../../core/errors.ts';
import type { Tokens } from '../../../core/sql/lexer.ts';
import type { OutputColumn } from '../../../core/sql/projections.ts';
import { isEmbedded, seedOf } from '../../../project/models/kinds/model-kinds.ts';
import type { Model } from '../../../project/models/model.ts';
import type { Analysis } from './analyse-query.ts';

export interface Fault {
  readonly message: string;
  readonly place: Place;
  readonly fix: string;
}

/** What the rules can know about one model. */
interface ModelFacts {
  readonly model: Model;
  /** Empty for a seed or a Python model, as are its outputs. */
  readonly tokens: Tokens;
  readonly outputs: readonly OutputColumn[];
  readonly analysis: Analysis;
  readonly hasUnitTest: boolean;
  /** The tables that it reads which are neither models nor external models. */
  readonly undeclaredReads: readonly string[];
}

export const RULES: Readonly<Record<string, (facts: ModelFacts) => readonly Fault[]>> = {
  ambiguousorinvalidcolumn: ({ analysis, tokens, model }) =>
    analysis.faults.map(({ message, at, fix }) => ({ message, place: (tokens[at] ?? model).place, fix })),

  invalidselectstarexpansion({ outputs, analysis: { shape } }) {
    const star = outputs.find((output) => output.star);
    if (!star || shape.undeclared.length === 0) return [];
    const message = `The * stands for the columns of ${shape.undeclared.join(' and ')}, which nothing declares.`;
    return [
      { message, place: star.place, fix: 'List the columns, or declare the table in external_models.yaml.' },
    ];
  },

  noambiguousprojections({ outputs, analysis, model }) {
    const unnamed = outputs
      .filter(({ name, star }) => name === undefined && !star)
      .map(({ place }) => ({ message: 'This column has no name.', place, fix: 'Give it one with AS.' }));
    const names = analysis.shape.columns ?? outputs.map(({ name }) => name ?? '');
    const repeated = [
      ...new Set(names.filter((name, index) => name !== '' && names.indexOf(name) < index)),
    ].map((name) => ({
      message: `More than one column is called ${name}.`,
      place: (outputs.findLast((output) => output.name === name) ?? outputs[0] ?? model).place,
      fix: 'Remove one, or rename it with AS.',
    }));
    return [...unnamed, ...repeated];
  },

  // SQLMesh may have written out the columns.
  noselectstar: ({ outputs, model: { query } }) =>
    (query?.foreign?.context.selectsStar ? [query] : outputs.filter(({ star }) => star)).map(({ place }) => ({
      message: 'The outer query selects *.',
      place,
      fix: 'List the columns.',
    })),

  nomissingaudits({ model: { audits, kind, place } }) {
    if (audits.length > 0 || isEmbedded(kind)) return [];
    return [
      {
        message: 'The model has no audit.',
        place,
        fix: 'Add one, such as audits (not_null(columns := id)).',
      },
    ];
  },

  nomissingunittest({ model: { kind, place }, hasUnitTest }) {
    if (hasUnitTest || seedOf(kind) || isEmbedded(kind)) return [];
    return [
      { message: 'The model has no unit test.', place, fix: 'Add one in a file tests/test_<name>.yaml.' },
    ];
  },

  nomissingexternalmodels: ({ model: { place }, undeclaredReads }) =>
    undeclaredReads.map((key) => ({
      message: `The model reads ${key}, which is not declared.`,
      place,
      fix: 'Declare it, with its columns, in external_models.yaml.',
    })),
};
