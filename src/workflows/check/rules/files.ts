import { count } from '../../../core/words.ts';
import { lintProject } from '../../../engine/quality/lint.ts';
import { fail, warn } from '../../../project/fault.ts';
import { findPlugins, PLUGINS } from '../../../project/plugins.ts';
import { modelRule } from '../model-rule.ts';
import { faultOf, type Rule, Skip, verdict } from '../rule.ts';

export const configFile: Rule = {
  name: 'config-file',
  finds: 'A `config.yaml` that cannot be read.',
  check: ({ unreadable: { config } }) => verdict(config ? [faultOf(config)] : [], 'config.yaml can be read.'),
};

export const settingsFile: Rule = {
  name: 'settings-file',
  finds: 'An `ldk.yaml` that cannot be read, or that skips an unknown rule.',
  check: ({ unreadable: { settings } }) =>
    verdict(settings ? [faultOf(settings)] : [], 'ldk.yaml can be read.'),
};

export const projectFiles: Rule = {
  name: 'project-files',
  finds: 'A model, audit, external model, dq file, test or semantic file that cannot be read.',
  async check({ sources, engine }) {
    const { project, problems } = await sources();
    const own = problems.filter(
      ({ code }) => code !== 'time-column' && (engine === 'ldk' || code !== 'unsupported'),
    );
    if (own.length === 0 && problems.length > 0)
      throw new Skip('Some files are left to another rule, or to another engine.');
    return verdict(
      own.map(faultOf),
      `${count(project.models.length, 'model')} and their audits, dq rules and tests can be read.`,
    );
  },
};

export const linter: Rule = modelRule(
  { name: 'linter', finds: 'What the linter rules in `config.yaml` find.', manual: 'F4' },
  'The linter finds nothing.',
  ({ project, tests, problems }) => {
    if (!project.config.linter.enabled) throw new Skip('config.yaml does not enable the linter.');
    // It would blame a model for the columns of a parent that cannot be read.
    if (problems.length > 0) return [];
    return lintProject(project, tests).map(({ level, message, rule, place, fix }) =>
      (level === 'error' ? fail : warn)(`${message} (${rule})`, place, fix),
    );
  },
);

export const looseJars: Rule = {
  name: 'loose-jars',
  finds: 'A JAR under `dependencies/java/` that belongs to no plugin.',
  manual: 'F8 O5',
  check({ root }) {
    const faults = findPlugins(root).strays.map((file) =>
      fail(
        "This JAR is not directly in a plugin's folder, so it will not load.",
        { file },
        `Move it to ${PLUGINS}/<plugin>/.`,
      ),
    );
    return verdict(faults, `No JAR lies loose in ${PLUGINS}.`);
  },
};
