import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { sandbox } from '../../support/sandbox.ts';
import { exits, writes } from './helpers.ts';

test('looking runs no configured command, even after a crash, and the records are private', async () => {
  const box = sandbox();
  const mark = (name: string) => `echo ${name} >> ${box.dir}/ran`;
  const hooks = ['runStart', 'passStart', 'passEnd', 'laneEnd', 'merged', 'stale', 'runEnd'];
  const gate = box.gate();
  box.settings({
    agent: 'mine',
    agents: { mine: { command: `${mark('agent')}; echo b > b.txt; ${gate}` } },
    setup: mark('setup'),
    verify: mark('verify'),
    hooks: Object.fromEntries(hooks.map((name) => [name, mark(name)])),
  });
  const tasks = box.tasks([writes('a'), { id: 'b', after: 'a', paths: 'b.txt', prompt: 'Write b' }]);
  const run = box.start('sh', '-c', `umask 0; exec ${box.lanesCommand} run --merge ${tasks}`);
  await gate.reached();
  await box.until(() => box.read('../ran').includes('merged'));
  run.kill('SIGKILL');
  box.write('../ran', '');
  for (const hook of ['post-checkout', 'post-index-change', 'reference-transaction', 'pre-commit'])
    box.write(`.git/hooks/${hook}`, `#!/bin/sh\n${mark(hook)}\n`);
  for (const key of ['core.fsmonitor', 'diff.external', 'diff.all.textconv']) box.git('config', key, mark(key));
  box.write('.git/info/attributes', '* diff=all\n');

  for (const command of ['doctor', 'status', 'plan', 'show b', 'diff b', 'diff a --json', 'watch', 'clean --dry-run']) {
    const { code, output } = await box.lanes(...command.split(' '));
    expect([command, code, box.read('../ran')], output).toEqual([command, 0, '']);
  }
  expect((await exits(0, box, 'diff', 'b')).stdout).toContain('+b');

  const board = join(box.root, '.git/lanes');
  const records = readdirSync(board, { recursive: true, encoding: 'utf8' }).filter((name) =>
    /^(board|tasks|runs)/.test(name),
  );
  expect(records).toContainEqual(expect.stringMatching(/\.log$/));
  expect(['.', ...records].filter((name) => statSync(join(board, name)).mode & 0o077)).toEqual([]);
});
