import { expect, test } from 'vitest';
import { loadConfig } from '../../src/project/config/config.ts';
import { layerFor } from '../../src/workflows/viewer.ts';
import { scratchProject } from '../support/scratch-project.ts';
import { activateSqlmesh } from '../support/sqlmesh.ts';

const HOOK = `from schema.auth import AuthExtensionContext, SecurityContext

async def resolve(ctx: AuthExtensionContext) -> SecurityContext:
    if "users:id:eve" in ctx.user_tags:
        raise PermissionError("not eve")
    return SecurityContext(group="staff" if "roles:id:ops" in ctx.user_tags else "", groups="")
`;

test('after_authorize decides the group, as the files now are, and a fault in it refuses', async () => {
  await activateSqlmesh();
  const project = scratchProject({ 'plugins/__init__.py': '', 'plugins/auth.py': HOOK });
  const withoutHook = await loadConfig(project.root);
  const viewerFor = async (
    name,
    setting = 'afterAuthorize: plugins.auth:resolve',
    policies = [{ name: 'staff' }],
  ) => {
    project.write({ 'config.yaml': setting });
    return (await layerFor(withoutHook, { models: [{ policies }] }, name)).viewer;
  };
  expect(await viewerFor('sales, ops')).toBe('staff');
  expect(await viewerFor('staff')).toBe('');
  expect(await viewerFor(undefined)).toBe('');
  await expect(viewerFor('users:id:eve')).rejects.toMatchObject({
    message: 'after_authorize failed: PermissionError: not eve.',
    place: { file: 'plugins/auth.py', line: 5 },
  });
  await expect(viewerFor('ops', 'after_authorize: plugins.auth:missing')).rejects.toMatchObject({
    place: { file: 'config.yaml', line: 1 },
  });
  expect(await viewerFor('ops', 'after_authorize: plugins.auth:missing', [])).toBe('ops');
  project.write({ 'plugins/auth.py': HOOK.replace('"staff"', '"managers"') });
  expect(await viewerFor('ops', 'heimdall: { after_authorize: "plugins.auth:resolve" }')).toBe('managers');
}, 120_000);
