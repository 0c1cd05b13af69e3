import { UserError } from '../../core/errors.ts';
import type { Yaml } from '../../project/yaml/file.ts';
import { section, text, word } from '../../project/yaml/schema.ts';
import type { Duration, RollingWindow } from '../layer.ts';

const DURATION = /^(-?\d{1,4}) *(minute|hour|day|week|month|year)s?$/;
const NO_TIME: Duration = { amount: 0, unit: 'day' };

const side = text
  .transform((written) => written.trim().toLowerCase())
  .refine(
    (written) => written === 'unbounded' || DURATION.test(written),
    "must be unbounded, or up to 9999 minutes, hours, days, weeks, months or years, such as '7 days'",
  )
  .transform((written): RollingWindow['trailing'] => {
    const [, amount, unit] = DURATION.exec(written) ?? [];
    return unit ? { amount: Number(amount), unit: unit as Duration['unit'] } : 'unbounded';
  })
  .default(NO_TIME);

const windowSchema = section({
  trailing: side,
  leading: side,
  offset: word(['start', 'end']).default('end'),
});

export function readWindow(yaml: Yaml): RollingWindow {
  const window = yaml.parse(windowSchema);
  if ([window.trailing, window.leading].some((each) => each === 'unbounded' || each.amount > 0))
    return window;
  throw new UserError('This rolling window holds no time.', {
    code: 'semantic-model',
    place: yaml.place,
    fix: "Give it a `trailing` or a `leading`, such as '7 days'.",
  });
}
