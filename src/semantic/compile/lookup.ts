import { UserError } from '../../core/errors.ts';
import { didYouMean } from '../../core/words.ts';
import {
  type Dimension,
  findNamed,
  type Measure,
  type Metric,
  type Segment,
  type SemanticLayer,
  type SemanticModel,
} from '../layer.ts';
import { follow, listModels, type Role } from '../members.ts';
import { timeless } from '../metric-query.ts';

interface Members {
  readonly dimension: Dimension;
  readonly measure: Measure;
  readonly segment: Segment;
}

/** What a name in a query stands for. */
export type Found<R extends Role = Role> = {
  [Each in R]: {
    readonly role: Each;
    /** `model.member` or `metric.member`, as the layer spells it. */
    readonly name: string;
    readonly model: SemanticModel;
    readonly member: Members[Each];
    /** The metric that it was named through. */
    readonly metric?: Metric | undefined;
    /** The last part of `model.member.month`. */
    readonly granularity?: string | undefined;
  };
}[R];

export function lookUp<R extends Role>(layer: SemanticLayer, written: string, ...roles: R[]): Found<R> {
  const [owner = '', name = '', granularity, ...more] = written.split('.');
  const [model, metric] = [findNamed(layer.models, owner), findNamed(layer.metrics, owner)];
  const found = model ? inModel(model, name) : metric && inMetric(layer, metric, name);
  if (!found || more.length > 0 || (granularity !== undefined && found.role !== 'dimension'))
    throw unknownName(layer, written, roles);
  if (!metric && !found.member.public) {
    throw new UserError(`${found.name} is not public.`, {
      code: 'semantic-query',
      place: found.member.place,
      fix: 'Remove its `public: false` and run `ldk plan`.',
    });
  }
  if (roles.some((role) => role === found.role)) return { ...found, granularity } as Found<R>;
  throw new UserError(`${found.name} is a ${found.role}, and a ${roles.join(' or a ')} belongs here.`, {
    code: 'semantic-query',
    fix: `Use it as a ${found.role}.`,
  });
}

export function lookUpModel(layer: SemanticLayer, written: string): SemanticModel {
  const model = findNamed(layer.models, written);
  if (model) return model;
  const known = layer.models.map(({ name }) => name);
  throw new UserError(`There is no semantic model ${written}.`, {
    code: 'semantic-query',
    fix: `${didYouMean(written, known)}The models are: ${known.join(', ')}.`,
  });
}

function inModel(model: SemanticModel, name: string): Found | undefined {
  for (const role of ['dimension', 'measure', 'segment'] as const) {
    const member = findNamed<Members[Role]>(model[`${role}s`], name);
    if (member) return { role, name: `${model.name}.${member.name}`, model, member } as Found;
  }
  return undefined;
}

function inMetric(layer: SemanticLayer, metric: Metric, name: string): Found | undefined {
  if (name.toLowerCase() === 'ts' && !metric.ts) throw timeless(metric);
  const members = [
    { role: 'measure', name: 'measure', ref: metric.measure } as const,
    { role: 'dimension', name: 'ts', ref: metric.ts ?? '' } as const,
    ...metric.dimensions.map((each) => ({ ...each, role: 'dimension' as const })),
    ...metric.segments.map((each) => ({ ...each, role: 'segment' as const })),
  ];
  const found = findNamed(members, name);
  if (!found) return undefined;
  const { role, ref } = found;
  return { role, name: `${metric.name}.${found.name}`, metric, ...follow(layer, `${role}s`, ref) } as Found;
}

/** `others` are further names that the asker accepts. */
export function unknownName(
  layer: SemanticLayer,
  written: string,
  roles: readonly Role[],
  others: readonly string[] = [],
): UserError {
  const models = listModels(layer);
  const known = models.flatMap(({ name, members }) =>
    members.filter(({ role }) => roles.includes(role)).map((member) => `${name}.${member.name}`),
  );
  const typed = written.toLowerCase();
  // The model may be wrong or missing, and the rest nearly right.
  const ending = typed.slice(typed.indexOf('.') + 1);
  const sameEnd = known.find((name) => didYouMean(ending, [name.slice(name.indexOf('.') + 1)]));
  const siblings = known.filter((name) => name.toLowerCase().startsWith(`${typed.split('.')[0]}.`));
  const listed = siblings.length > 0 ? siblings : [...others, ...known];
  const choices = `Choose from: ${listed.slice(0, 12).join(', ')}${listed.length > 12 ? ', …' : '.'}`;
  const suggestion = didYouMean(written, [...others, ...known]) || (sameEnd && `Did you mean ${sameEnd}?`);
  const what = [...(others.length > 0 ? ['metric'] : []), ...roles].join(' or ');
  return new UserError(`There is no ${what} ${written.slice(0, 200)}.`, {
    code: 'semantic-query',
    fix:
      suggestion?.trim() ||
      (listed.length > 0 ? choices : 'Define it in a `kind: semantic` file and run `ldk plan`.'),
  });
}
