import type {
  Dimension,
  Measure,
  MeasureKind,
  SemanticLayer,
  SemanticModel,
} from '../../../src/semantic/layer.ts';

const named = (name: string) => ({ name, meta: {}, place: { file: 'models/semantics/library.yaml' } });

function dimensions(types: Record<string, string>): Dimension[] {
  return Object.entries(types).map(([name, type]) => ({
    ...named(name),
    public: name !== 'secret',
    column: name,
    type,
    granularities: [],
  }));
}

function measure(model: string, name: string, kind: MeasureKind, type: string, column?: string): Measure {
  const distinct = kind === 'count_distinct';
  const call = {
    function: distinct ? 'count' : kind,
    distinct,
    arguments: column ? [{ model, column }] : [],
  };
  const formula = [{ model, ...call, suffix: [], filters: [] }];
  return { ...named(name), public: true, kind, type, formula };
}

/** Loans, and the members who took them, as tables of these names in `catalog.schema`. */
export function libraryLayer(catalog = 'lakehouse', schema = 'library'): SemanticLayer {
  const model = (name: string, parts: Partial<SemanticModel>): SemanticModel => ({
    ...named(name),
    dependsOn: `${catalog}.${schema}.${name}`,
    table: { catalog, schema, table: name },
    grain: ['id'],
    ...{ dimensions: [], measures: [], segments: [], joins: [], policies: [], unsupported: [] },
    ...parts,
  });
  const loans = model('loans', {
    dimensions: dimensions({
      id: 'bigint',
      member_id: 'integer',
      title: 'varchar',
      fee: 'decimal(20,2)',
      late: 'boolean',
      lent_at: 'timestamp(6)',
      due: 'date',
      secret: 'varchar',
    }),
    measures: [
      measure('loans', 'count', 'count', 'bigint'),
      measure('loans', 'fees', 'sum', 'decimal(38,2)', 'fee'),
      measure('loans', 'borrowers', 'count_distinct', 'bigint', 'member_id'),
    ],
    segments: [{ ...named('paid'), public: true, condition: [{ model: 'loans', column: 'fee' }, ' > 0'] }],
    joins: [
      {
        ...named('members'),
        type: 'many_to_one',
        condition: [{ model: 'loans', column: 'member_id' }, ' = ', { model: 'members', column: 'id' }],
        keys: { own: ['member_id'], target: ['id'] },
      },
    ],
  });
  const members = model('members', {
    dimensions: dimensions({ id: 'integer', town: 'varchar' }),
    measures: [measure('members', 'count', 'count', 'bigint')],
  });
  const weeklyFees = {
    ...named('weekly_fees'),
    measure: 'loans.fees',
    ts: 'loans.lent_at',
    granularity: 'week',
    dimensions: [{ name: 'town', ref: 'members.town', meta: {} }],
    segments: [],
  };
  return { models: [loans, members], metrics: [weeklyFees] };
}
