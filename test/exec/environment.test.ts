import { execFileSync } from 'node:child_process';
import { afterEach, expect, test, vi } from 'vitest';
import { childEnvironment, markerName, markerVariable, UNGUARDED, withoutMarkers } from '../../src/exec/environment.ts';

afterEach(() => vi.unstubAllEnvs());

function inherited(names: string[]) {
  for (const name of names) vi.stubEnv(name, 'set');
  return names.filter((name) => name in childEnvironment());
}

test("drops all that git counts as local to a repository, but for the user's settings", () => {
  const local = execFileSync('git', ['rev-parse', '--local-env-vars'], { encoding: 'utf8' }).trim().split('\n');
  expect(inherited(local)).toEqual(['GIT_CONFIG_COUNT']);
  const own = ['GIT_CONFIG_KEY_0', 'GIT_CONFIG_VALUE_0', 'GIT_CONFIG_GLOBAL', 'GIT_CONFIG_SYSTEM', 'GIT_SSH'];
  expect(inherited(own)).toEqual(own);
});

test("drops an outer lane's variables and keeps its marker", () => {
  expect(inherited(['LANES_TASK', 'LANES_SESSION', UNGUARDED, markerName('outer')])).toEqual([markerName('outer')]);
});

test('extra variables are set or removed', () => {
  const env = childEnvironment({ GIT_INDEX_FILE: 'index', PATH: undefined });
  expect(env.GIT_INDEX_FILE).toBe('index');
  expect(env).not.toHaveProperty('PATH');
});

test('a detached supervisor carries no marker', () => {
  expect(withoutMarkers({ A: 'a', ...markerVariable('one'), ...markerVariable('two') })).toEqual({
    A: 'a',
    [UNGUARDED]: '1',
  });
});
