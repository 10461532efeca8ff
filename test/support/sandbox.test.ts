import { existsSync } from 'node:fs';
import { expect, test, vi } from 'vitest';
import { isAlive } from '../../src/exec/platform.ts';
import { sandbox } from './sandbox.ts';

test('makes a clean repository with one commit', () => {
  const box = sandbox({ files: { 'src/a.txt': 'a\n' }, settings: { parallel: 2 }, branch: 'trunk', folder: 'my app' });
  expect(box.root).toMatch(/my app$/);
  expect(box.git('log', '--format=%s %an %D')).toBe('Start Test User HEAD -> trunk');
  expect(box.git('ls-files')).toBe('lanes.yaml\nsrc/a.txt');
  box.write('draft.txt', 'mine');
  box.settings({ parallel: 1 });
  expect(box.git('status', '--short')).toBe('?? draft.txt');
  expect(box.commit('Add', { b: 'b' })).toBe(box.git('rev-parse', 'trunk'));
});

test('hides real agents and the environment of whoever runs the tests', async () => {
  vi.stubEnv('SOME_API_KEY', 'secret');
  const box = sandbox();
  const script = 'for name in claude codex pi gemini opencode; do command -v $name; done; echo "[$SOME_API_KEY] $HOME"';
  expect((await box.start('sh', '-c', script).done).stdout).toBe(`[] ${box.home}\n`);
  vi.unstubAllEnvs();
});

test('passes a folder, variables and input, and reads JSON only when asked', async () => {
  const box = sandbox({ files: { 'sub/a': '' } });
  const agent = box.agent('echo "[\\"$(cat)\\", \\"$X\\", \\"$(basename "$PWD")\\"]"; exit 3');
  const result = await box.start('sh', '-c', agent, { cwd: 'sub', env: { X: 'x' }, stdin: 'in' }).done;
  expect(result).toMatchObject({ code: 3, json: ['in', 'x', 'sub'] });
  const plain = await box.start('echo', 'plain').done;
  expect(plain).toEqual({ code: 0, stdout: 'plain\n', stderr: '', output: 'plain\n' });
  expect(() => plain.json).toThrow(/exit 0 with:\nplain/);
});

test('a gate holds a script until it is opened', async () => {
  const box = sandbox();
  const gate = box.gate('middle');
  const run = box.start('sh', '-c', `echo before; ${gate} && echo after`);
  await Promise.all([gate.reached(), run.printed('before')]);
  expect(run.output).toBe('before\n');
  gate.open();
  expect((await run.done).output).toBe('before\nafter\n');
});

test('clears away its own processes and no others', async () => {
  const [box, other] = [sandbox({ manual: true }), sandbox()];
  for (const each of [box, other]) await each.start('sh', '-c', 'sleep 300 >/dev/null 2>&1 &').done;
  const sleepers = [...box.leftovers(), ...other.leftovers()];
  await box.dispose();
  expect(sleepers.map(isAlive)).toEqual([false, true]);
  expect(existsSync(box.dir)).toBe(false);
});
