import { UserError } from '../core/errors.ts';
import type { Join, SemanticModel } from './layer.ts';

/** A join, followed in one direction. */
export interface Step {
  readonly from: string;
  readonly to: string;
  readonly join: Join;
  /** Whether `from` is the model that declares it. */
  readonly declared: boolean;
  /** Whether one row of `from` may meet several of `to`. */
  readonly fansOut: boolean;
}

export type Path = readonly Step[];

export interface JoinGraph {
  /** The one way to relate two models. Throws if there is none, or more than one. */
  path(from: string, to: string): Path;
  /** The same along declared directions only, or nothing. */
  declaredPath(from: string, to: string): Path | undefined;
  /** Every step that leads from `root` to `targets`, each after the one that it starts from. */
  tree(root: string, targets: Iterable<string>): Path;
  /** Throws if a hinted join is not among a query's steps, yet lies on another way round one that has no hint. */
  refuseBypassedHints(taken: Path): void;
}

type Joined = Pick<SemanticModel, 'name' | 'joins'>;

/** Each hint is a chain of models' own names. */
export function joinGraph(models: readonly Joined[], hints: readonly (readonly string[])[] = []): JoinGraph {
  const steps = stepsOf(models);
  const hinted = hintedSteps(steps, hints);
  // One step without a hint costs more than any chain of hinted ones.
  const cost = (step: Step): number => (hinted.has(step) ? 1 : models.length + 1);
  const leaving = (from: string): Step[] => steps.get(from) ?? [];
  const declaredFrom = (from: string): Step[] => leaving(from).filter((step) => step.declared);
  const againstFrom = (from: string): Step[] => leaving(from).filter((step) => !step.declared);
  const known = new Map<string, Path>();
  const search = (from: string, to: string): Path => {
    const anyWay = cheapest(from, to, leaving, cost);
    if (anyWay.some((path) => path.some((step) => hinted.has(step)))) return only(anyWay, from, to);
    // A chain of joins that all point one way is what their author had in mind.
    const oneWay = [declaredFrom, againstFrom].flatMap((next) => cheapest(from, to, next, cost));
    const least = Math.min(...oneWay.map(({ length }) => length));
    const best = only(oneWay.length > 0 ? oneWay.filter(({ length }) => length === least) : anyWay, from, to);
    // Models can be related in several ways, as customers are to what they buy and to what they review.
    // Fewer hops do not say which is meant.
    const turns = turnsOf(best);
    if (turns.length === 0) return best;
    const [rival] = cheapest(from, to, (model) => (turns.includes(model) ? [] : leaving(model)), cost);
    const mostTurns = oneWay.length > 0 ? turns.length - 1 : turns.length;
    if (rival && turnsOf(rival).length <= mostTurns) throw ambiguous(best, rival);
    return best;
  };
  const path = (from: string, to: string): Path => {
    const found = from === to ? [] : (known.get(`${from}.${to}`) ?? search(from, to));
    known.set(`${from}.${to}`, found);
    return found;
  };
  return {
    path,
    declaredPath: (from, to) => cheapest(from, to, declaredFrom, cost)[0],
    tree: (root, targets) =>
      merge(
        root,
        [...new Set(targets)].map((target) => path(root, target)),
      ),
    refuseBypassedHints(taken) {
      const idle = [...hinted].filter((hint) => !taken.some((step) => linksSameModels(step, hint)));
      for (const step of new Set(taken.filter((each) => !hinted.has(each)))) {
        const hint = idle.find((each) => leadsRound(step, each, leaving));
        if (hint) throw bypassed(hint, step);
      }
    },
  };
}

/** Whether one row at its start may meet several at its end. */
export function fansOut(path: Path): boolean {
  return path.some((step) => step.fansOut);
}

/** Those steps of a tree that lead to the models of these columns. */
export function stepsTo(tree: Path, columns: readonly { readonly model: string }[]): Path {
  const wanted = new Set(columns.map(({ model }) => model));
  for (const { from, to } of tree.toReversed()) if (wanted.has(to)) wanted.add(from);
  return tree.filter(({ to }) => wanted.has(to));
}

/** By the model that they leave. Where two models each declare a join to the other, each uses its own. */
function stepsOf(models: readonly Joined[]): Map<string, Step[]> {
  const steps = new Map(
    models.map(({ name: from, joins }) => [
      from,
      joins.map((join) => ({
        from,
        to: join.name,
        join,
        declared: true,
        fansOut: join.type === 'one_to_many',
      })),
    ]),
  );
  for (const { name: to, joins } of models) {
    for (const join of joins) {
      const back = steps.get(join.name) ?? [];
      if (!back.some((step) => step.to === to))
        back.push({ from: join.name, to, join, declared: false, fansOut: join.type === 'many_to_one' });
    }
  }
  return steps;
}

function hintedSteps(steps: ReadonlyMap<string, Step[]>, hints: readonly (readonly string[])[]): Set<Step> {
  const between = (from: string, to: string): Step => {
    const step = steps.get(from)?.find((each) => each.to === to);
    if (step) return step;
    throw new UserError(`A join hint goes from ${from} to ${to}, and no join links the two.`, {
      code: 'semantic-query',
      fix: 'Name every model on the way, in order.',
    });
  };
  const pairs = hints.flatMap((chain) =>
    chain.slice(1).map((to, index) => [chain[index] ?? '', to] as const),
  );
  return new Set(pairs.flatMap(([from, to]) => [between(from, to), between(to, from)]));
}

/** Dijkstra's search. It keeps two paths of the least cost, which is enough to show a tie. */
function cheapest(
  from: string,
  to: string,
  next: (model: string) => Path,
  cost: (step: Step) => number,
): Path[] {
  const open = new Map<string, { total: number; paths: Path[] }>([[from, { total: 0, paths: [[]] }]]);
  const settled = new Set<string>();
  while (open.size > 0) {
    const [model, { total, paths }] = [...open].reduce((a, b) => (b[1].total < a[1].total ? b : a));
    if (model === to) return paths;
    open.delete(model);
    settled.add(model);
    for (const step of next(model).filter((each) => !settled.has(each.to))) {
      const reached = { total: total + cost(step), paths: paths.map((path) => [...path, step]) };
      const rival = open.get(step.to);
      if (!rival || reached.total < rival.total) open.set(step.to, reached);
      else if (reached.total === rival.total) rival.paths = [...rival.paths, ...reached.paths].slice(0, 2);
    }
  }
  return [];
}

function linksSameModels(one: Step, other: Step): boolean {
  return [one.from, one.to].every((model) => model === other.from || model === other.to);
}

/** Whether the ends of `step` are also linked by way of `via`, passing no model twice. */
function leadsRound(step: Step, via: Step, leaving: (model: string) => Path): boolean {
  const avoiding = (from: string, to: string, models: readonly string[]): Path | undefined => {
    const next = (model: string): Path => leaving(model).filter((each) => !models.includes(each.to));
    return models.includes(from) ? undefined : cheapest(from, to, next, () => 1)[0];
  };
  const head = avoiding(step.from, via.from, [via.to, step.to]);
  return Boolean(head && avoiding(via.to, step.to, [step.from, ...head.map(({ to }) => to)]));
}

/** The models at which a path turns from finer rows to coarser ones, or back. Each makes it many-to-many. */
function turnsOf(path: Path): string[] {
  const sloping = path.filter(({ join }) => join.type !== 'one_to_one');
  return sloping
    .slice(1)
    .flatMap((step, index) => (step.fansOut === sloping[index]?.fansOut ? [] : step.from));
}

function only([first, second]: readonly Path[], from: string, to: string): Path {
  if (first && second) throw ambiguous(first, second);
  if (first) return first;
  throw new UserError(`No join leads from ${from} to ${to}.`, {
    code: 'semantic-query',
    fix: `Declare one under \`joins:\` in the semantic model of ${from} or ${to}, or ask about them separately.`,
  });
}

function merge(root: string, paths: readonly Path[]): Path {
  const reached = new Map<string, Path>([[root, []]]);
  for (const path of paths) {
    for (const [index, step] of path.entries()) {
      const [earlier, way] = [reached.get(step.to), path.slice(0, index + 1)];
      if (earlier && earlier.at(-1) !== step) throw ambiguous(earlier, way);
      reached.set(step.to, way);
    }
  }
  return [...reached.values()].flatMap((path) => path.slice(-1));
}

function ambiguous(first: Path, second: Path): UserError {
  const [one, other] = [first, second].map((path) => [path[0]?.from, ...path.map(({ to }) => to)]);
  return new UserError(
    `Two join paths lead from ${one?.[0]} to ${one?.at(-1)}, and they may give different numbers: ${one?.join(' → ')}, and ${other?.join(' → ')}.`,
    {
      code: 'semantic-query',
      fix: `Choose one with joinHints: ${JSON.stringify([one])}, or \`--join-path ${one?.join(',')}\`.`,
    },
  );
}

function bypassed(hint: Step, taken: Step): UserError {
  return new UserError(
    `The join hint ${hint.from} → ${hint.to} would have no effect: the query takes a shorter way, by ${taken.from} → ${taken.to}.`,
    {
      code: 'semantic-query',
      fix: 'Name every model on the way that you mean, from end to end, or remove the hint.',
    },
  );
}
