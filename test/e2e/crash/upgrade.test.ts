import { cpSync, mkdirSync, readdirSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { LANES_BIN, sandbox, until } from '../../support/sandbox.ts';
import { exits } from '../repos/helpers.ts';

const PACKAGE = ['bin', 'dist', 'fixtures/demo', 'package.json'];
const DEPENDENCIES = ['libsql', '@libsql', '@neon-rs', 'detect-libc'].map((name) => `node_modules/${name}`);

test.each([
  ['removed', []],
  ['removed', ['--detach']],
  ['half replaced', []],
])('a run goes on when the package is %s under it %j', async (fate, flags) => {
  const box = sandbox();
  const installed = join(box.dir, 'installed');
  for (const part of [...PACKAGE, ...DEPENDENCIES])
    cpSync(join(LANES_BIN, '../..', part), join(installed, part), { recursive: true });
  mkdirSync(join(box.dir, 'global'));
  symlinkSync(join(installed, 'bin/lanes.js'), join(box.dir, 'global/lanes'));
  box.env.PATH += `:${join(box.dir, 'global')}`;

  const gate = box.gate();
  box.settings({
    verify: 'ls ?.txt',
    agent: 'writer',
    agents: { writer: { command: box.agent('echo > $LANES_TASK.txt') } },
  });
  const item = (id: string, more = '') => `- [ ] ${id}\n  - id: ${id}\n  - paths: ${id}.txt\n${more}`;
  const claim = `${gate}; lanes claim a more.txt && echo > more.txt && echo > a.txt`;
  const file = box.tasks([{ id: 'a', paths: 'a.txt', run: claim }]);
  const run = box.start('node', join(installed, 'bin/lanes.js'), 'run', '--merge', ...flags, file);
  await gate.reached();

  for (const part of fate === 'removed' ? ['.'] : ['dist', 'node_modules'])
    rmSync(join(installed, part), { recursive: true });
  // The run has had no use for the reader of Markdown so far.
  box.write(file, item('a', `  - run: \`${claim}\`\n`) + item('b'));
  await until(() => box.exists('b.txt'));
  await until(async () => (await box.task('b')).state === 'merged');
  gate.open();

  expect(await run.done).toMatchObject({ code: 0 });
  await exits(0, box, 'wait');
  expect(box.git('ls-files', '*.txt')).toBe('a.txt\nb.txt\nmore.txt');
  expect(readdirSync(join(box.root, '.git/lanes/programs'))).toEqual([]);
});
