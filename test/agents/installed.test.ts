import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, expect, test, vi } from 'vitest';
import { harnessesOnPath, reportsCost, requireAgent } from '../../src/agents/adapters.ts';
import { HARNESSES } from '../../src/domain/settings.ts';
import { scratch, writeFile } from '../support/scratch.ts';

const choice = (harness, bin = harness) => ({ name: harness, harness, bin, args: [] });
const CUSTOM = { name: 'mine', command: './missing.sh', args: [] };

afterEach(() => vi.unstubAllEnvs());

test('finds agents without starting them, and says how to install the others', () => {
  const { dir } = scratch();
  vi.stubEnv('PATH', dir);
  for (const name of ['pi', 'claude']) writeFile(join(dir, name), `#!/bin/sh\n: > "${dir}/started"\n`, 0o755);

  expect(harnessesOnPath()).toEqual(['claude', 'pi']);
  for (const agent of [choice('pi'), choice('codex', join(dir, 'pi')), CUSTOM]) requireAgent(agent);
  expect(() => requireAgent(choice('codex'))).toThrow(
    expect.objectContaining({ exitCode: 2, fix: expect.stringContaining('npm install -g @openai/codex') }),
  );
  expect(() => requireAgent(choice('pi', dir))).toThrow(`${dir} is not an executable file`);
  expect(existsSync(join(dir, 'started'))).toBe(false);
});

test('knows which agents report a cost', () => {
  const agents = [...HARNESSES.map((harness) => choice(harness)), CUSTOM];
  expect(agents.map(reportsCost)).toEqual(['yes', 'no', 'maybe', 'no', 'maybe', 'maybe']);
});
