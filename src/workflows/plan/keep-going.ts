import type { Place, UserError } from '../../core/errors.ts';
import { openRecovered } from '../../engine/apply/recover.ts';
import { isModelFault } from '../../engine/model-tasks.ts';
import type { CheckedProject } from '../../engine/prepare/checked-project.ts';
import type { Writer } from '../../engine/writer.ts';
import { maskError, sqlMask } from '../../project/secrets.ts';

/** A model that a plan left as it was. */
export interface Unbuilt {
  /** Its key, or the file that could not be read. */
  readonly model: string;
  readonly reason: string;
  readonly place: Place | undefined;
  readonly details: readonly string[];
  readonly fix?: string;
  /** The failed model that it waits for, if it has no fault of its own. */
  readonly upstream?: string;
}

/**
 * Runs `attempt` again without each model that fails, until it succeeds. It is given the keys of the
 * models to leave as they are. Tables that were finished on the way are not built twice.
 */
export async function keepingGoing<W extends Writer, T>(
  opened: W,
  checked: CheckedProject,
  attempt: (writer: W, held: ReadonlySet<string>) => Promise<T>,
): Promise<T & { readonly unbuilt: readonly Unbuilt[] }> {
  const { faults, project } = checked;
  if (!faults) return { ...(await attempt(opened, new Set())), unbuilt: [] };
  const failures = new Map(faults);
  const unreadFiles = [...faults].flatMap(([key, { place, stops = place?.file }]) =>
    stops === undefined || project.models.some((model) => model.key === key) ? [] : stops,
  );
  const onModelFailure = (key: string, error: UserError): void => {
    if (!failures.has(key)) failures.set(key, error);
  };
  for (let writer: W = { ...opened, onModelFailure }; ; ) {
    const unbuilt = unbuiltModels(checked, failures);
    const held = new Set([...unbuilt.map(({ model }) => model), ...unreadFiles]);
    const known = failures.size;
    try {
      return { ...(await attempt(writer, held)), unbuilt };
    } catch (error) {
      if (!isModelFault(error)) throw error;
      const inFile = project.models.filter(({ place }) => place.file === error.place?.file);
      if (failures.size === known) for (const { key } of inFile) onModelFailure(key, error);
      if (failures.size === known) throw error;
      writer = {
        ...writer,
        ...(await openRecovered({ ...writer, trino: writer.trino.withSession({ source: 'ldk' }) })),
      };
    }
  }
}

function unbuiltModels(
  { project: { models, config } }: CheckedProject,
  failures: ReadonlyMap<string, UserError>,
): Unbuilt[] {
  const mask = sqlMask(config);
  const places = new Map(models.map(({ key, place }) => [key, place]));
  const causes = [...failures].map(([model, error]) => {
    const { message, place = places.get(model), details, fix } = maskError(error, mask);
    return { model, reason: message, place, details, fix };
  });
  const waiting = new Map<string, string>();
  for (const { key, reads } of models) {
    const [upstream] = reads.flatMap((parent) => waiting.get(parent) ?? (failures.has(parent) ? parent : []));
    if (upstream !== undefined) waiting.set(key, upstream);
  }
  return [
    ...causes,
    ...[...waiting]
      .filter(([model]) => !failures.has(model))
      .map(([model, upstream]) => ({
        model,
        reason: `It is downstream of ${upstream}.`,
        place: places.get(model),
        details: [],
        upstream,
      })),
  ];
}
