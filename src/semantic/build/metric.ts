import { UserError } from '../../core/errors.ts';
import { didYouMean } from '../../core/words.ts';
import { aggregatesIn, type MeasureLookup } from '../formulas.ts';
import type { JoinGraph } from '../join-paths.ts';
import {
  type Dimension,
  findNamed,
  granularityNames,
  isTimeType,
  type Metric,
  type SemanticModel,
  UNTYPED,
} from '../layer.ts';
import type { Mention, MetricDraft } from '../read/draft.ts';
import { atPlace } from './measure-checks.ts';
import { refuseRepeats } from './scope.ts';

const RESERVED = ['measure', 'time', 'ts'];

interface BuiltModels {
  readonly models: readonly SemanticModel[];
  readonly graph: JoinGraph;
  readonly lookUp: MeasureLookup;
}

type Kind = 'dimensions' | 'measures' | 'segments';

interface Target<K extends Kind> extends Mention {
  readonly model: string;
  readonly member: SemanticModel[K][number];
}

export function buildMetric(draft: MetricDraft, built: BuiltModels): Metric {
  const { models } = built;
  const measure = target(models, 'measures', draft.measure);
  const ts = draft.ts && target(models, 'dimensions', draft.ts);
  if (ts && !isTimeType(ts.member.type) && ts.member.type !== UNTYPED) {
    throw new UserError(`The ts of ${draft.name} is of type ${ts.member.type}, which is not a time.`, {
      code: 'semantic-model',
      place: ts.place,
      fix: 'Name a DATE or TIMESTAMP dimension, or cast the column in its model.',
    });
  }
  const dimensions = draft.dimensions.map((each) => ({
    ...each,
    ref: target(models, 'dimensions', each.ref),
  }));
  const segments = draft.segments
    .map((each) => target(models, 'segments', each))
    .map((ref) => ({ name: `${ref.model}_${ref.member.name}`, ref }));
  const members = [...dimensions, ...segments];
  checkNames(
    draft,
    members.map(({ name, ref }) => ({ name, place: ref.place })),
  );
  for (const each of [...(ts ? [ts] : []), ...members.map(({ ref }) => ref)])
    checkJoined(draft, measure, each, built);
  const granularity = granularityOf(draft, ts?.member);
  return {
    name: draft.name,
    meta: draft.meta,
    place: draft.place,
    measure: measure.name,
    ts: ts?.name,
    granularity: ts && granularity,
    dimensions: dimensions.map(({ name, ref, meta }) => ({ name, ref: ref.name, meta })),
    segments: segments.map(({ name, ref }) => ({ name, ref: ref.name })),
  };
}

function target<K extends Kind>(
  models: readonly SemanticModel[],
  kind: K,
  { name, place }: Mention,
): Target<K> {
  const [owner = '', ...rest] = name.split('.');
  const model = findNamed(models, owner);
  const member = model && findNamed<SemanticModel[K][number]>(model[kind], rest.join('.'));
  if (member) return { name: `${model.name}.${member.name}`, place, model: model.name, member };
  const known = models.flatMap((each) => each[kind].map((item) => `${each.name}.${item.name}`));
  const suggestion =
    didYouMean(name, known) ||
    didYouMean(
      name,
      known.filter((each) => each.endsWith(`.${name}`)),
    );
  throw new UserError(`There is no ${kind.slice(0, -1)} ${name}.`, {
    code: 'semantic-model',
    place,
    fix: `${suggestion}Write model.name, for one of the \`${kind}\` of a semantic model.`,
  });
}

function checkNames(draft: MetricDraft, members: readonly Mention[]): void {
  refuseRepeats(`In ${draft.name}, the name`, members);
  const reserved = members.find(({ name }) => RESERVED.includes(name.toLowerCase()));
  if (!reserved) return;
  throw new UserError(`A metric's dimension cannot be called ${reserved.name}.`, {
    code: 'semantic-model',
    place: reserved.place,
    fix: 'Give it another name, as in { name: other, ref: model.column }.',
  });
}

function checkJoined(
  { name, directed }: MetricDraft,
  measure: Target<'measures'>,
  { model, place }: Target<Kind>,
  { graph, lookUp }: BuiltModels,
): void {
  for (const home of aggregatesIn(measure.member.formula, lookUp))
    atPlace(place, () => graph.path(home.model, model));
  if (!directed || graph.declaredPath(measure.model, model)) return;
  throw new UserError(
    `The metric ${name} follows joins only as declared, and none leads from ${measure.model} to ${model}.`,
    {
      code: 'semantic-model',
      place,
      fix: `Declare the join in ${measure.model}, or set \`join_path: connected\`.`,
    },
  );
}

function granularityOf({ granularity }: MetricDraft, ts: Dimension | undefined): string {
  if (!granularity) return 'day';
  const known = granularityNames(ts);
  const found = known.find((each) => each.toLowerCase() === granularity.name.toLowerCase());
  if (found) return found;
  throw new UserError(`${granularity.name} is not a granularity.`, {
    code: 'semantic-model',
    place: granularity.place,
    fix: `${didYouMean(granularity.name, known)}Use one of: ${known.join(', ')}.`,
  });
}
