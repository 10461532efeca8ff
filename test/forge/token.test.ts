import { join } from 'node:path';
import { afterEach, expect, test, vi } from 'vitest';
import { FORGE_TOKEN_VARIABLES, findToken } from '../../src/forge/token.ts';
import { scratch, writeFile } from '../support/scratch.ts';

const GITHUB = { kind: 'github', url: 'https://github.acme.example', repo: 'acme/app' } as const;
const GITEA = { ...GITHUB, kind: 'gitea' } as const;
const MISSING = { code: 'forge-token-missing' };

/** Leaves only these tokens in the environment, and only a scripted `gh` on PATH. */
function given(variables: Record<string, string>, gh?: string): void {
  const { dir } = scratch();
  if (gh) writeFile(join(dir, 'gh'), `#!/bin/sh\n${gh}\n`, 0o755);
  vi.stubEnv('PATH', dir);
  for (const name of FORGE_TOKEN_VARIABLES) vi.stubEnv(name, variables[name]);
}

afterEach(() => vi.unstubAllEnvs());

test('the token for GitHub comes from GH_TOKEN, then GITHUB_TOKEN, then gh', async () => {
  const gh = 'read -r answer; echo "$* $GH_PROMPT_DISABLED"';
  given({ GH_TOKEN: 'one\n', GITHUB_TOKEN: 'two' }, gh);
  expect(await findToken(GITHUB)).toEqual({ value: 'one', source: 'GH_TOKEN' });
  given({ GH_TOKEN: '', GITHUB_TOKEN: 'two' }, gh);
  expect(await findToken(GITHUB)).toEqual({ value: 'two', source: 'GITHUB_TOKEN' });
  given({ GH_TOKEN: 'one', GH_ENTERPRISE_TOKEN: 'own' }, gh);
  expect((await findToken(GITHUB)).value).toBe('own');
  expect((await findToken({ ...GITHUB, url: 'https://github.com' })).value).toBe('one');
  given({}, gh);
  expect(await findToken(GITHUB)).toEqual({
    value: 'auth token --hostname github.acme.example 1',
    source: 'gh auth token',
  });
});

test.each([undefined, 'echo not logged in; exit 1', 'true'])('there is no token when gh is %j', async (gh) => {
  given({ GITEA_TOKEN: 'other' }, gh);
  await expect(findToken(GITHUB)).rejects.toMatchObject(MISSING);
});

test('Gitea gets only its own token', async () => {
  given({ GH_TOKEN: 'one', GITEA_TOKEN: 'own' });
  expect(await findToken(GITEA)).toEqual({ value: 'own', source: 'GITEA_TOKEN' });
  given({ GH_TOKEN: 'one', GITHUB_TOKEN: 'two' }, 'echo three');
  await expect(findToken(GITEA)).rejects.toMatchObject(MISSING);
});
