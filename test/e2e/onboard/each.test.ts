import { join } from 'node:path';
import { expect, test } from 'vitest';
import { landed, project, succeeds, tasksOf } from '../merge/helpers.ts';

const packages = (...names: string[]) => Object.fromEntries(names.map((name) => [`packages/${name}/f.txt`, 'old\n']));
const MIGRATE = { id: 'migrate', each: 'packages/*/', run: 'echo new > "$LANES_ITEM/f.txt"' };

test('a group lands with a linear number of checks, and a task after it waits for all of it', async () => {
  const names = ['a', 'b c', '[id]', '$(exit 1)'];
  const box = project({ files: packages(...names) });
  const log = join(box.dir, 'checks.log');
  box.program('own', `echo "$LANES_TASK $LANES_ITEM" >> ${log}; grep -q new "$LANES_ITEM/f.txt"`);
  const file = box.tasks([
    { ...MIGRATE, verify: 'own {item}' },
    { id: 'other', paths: 'other.txt', run: 'touch other.txt' },
    { id: 'last', paths: 'all.txt', run: 'cat packages/*/f.txt > all.txt', after: 'migrate' },
  ]);

  const plan = await succeeds(box, 'plan', file, '--parallel', '2');
  expect(plan.stdout).toMatch(/1-2 +\[##\] +migrate \(4 tasks\)\n +3 +\[##\] +other, last\n/);
  expect((await succeeds(box, 'plan', file, '--expand')).stdout).toContain('migrate-packages-b-c');

  const run = await box.lanes('run', file);
  expect(run.stdout).toMatch(/migrate +4 tasks +\(ready, 4 files \+4 -4, 4 passes\)\n +→ lanes merge migrate\n/);
  await succeeds(box, 'merge', 'migrate');
  const ofGroup = () => box.read(log).trim().split('\n');
  // One run in the lane and one on the stage.
  expect(ofGroup()).toHaveLength(2 * names.length);

  await succeeds(box, 'run', '--merge');
  expect(landed(box).slice(4)).toEqual(['other', 'last']);
  expect(box.read('all.txt')).toBe('new\n'.repeat(4));
  // A task outside the group does run the check of each member that landed before it, with that member's item.
  expect(ofGroup().slice(8).sort()).toEqual(names.map((name) => `other packages/${name}`).sort());
  expect((await succeeds(box, 'report', '--all')).stdout).toMatch(/Landed\n +migrate +4 tasks/);
  expect((await succeeds(box, 'report', '--all', '--expand')).stdout).toMatch(/migrate-packages-a +echo/);
});

test('an item keeps its id and its edits while other items come and go', async () => {
  const box = project({ files: packages('a b', 'a-b', 'c') });
  const file = box.tasks([MIGRATE, { id: 'last', run: 'true', after: 'migrate' }]);
  const [first, second, third] = (await succeeds(box, 'add', '--file', file, '--json')).json.added;
  await succeeds(box, 'edit', second, '--timeout', '1m');
  await succeeds(box, 'drop', first);
  box.git('rm', '-r', 'packages/a b');
  box.commit('Change the packages', packages('d'));

  const { json } = await succeeds(box, 'add', '--file', file, '--json');
  expect(json).toMatchObject({ added: ['migrate-packages-d'], replaced: ['last'], unchanged: [second, third] });
  expect(await box.task(second)).toMatchObject({ group: 'migrate', item: 'packages/a-b' });
  expect((await box.task('last')).after).toEqual([second, third, 'migrate-packages-d']);

  box.git('rm', '-r', 'packages');
  box.commit();
  await succeeds(box, 'add', '--file', file);
});

test('`add --each` makes a group that commands take by its name, and refuses a glob that matches nothing', async () => {
  const box = project({ files: packages('a', 'b') });
  const nothing = await box.lanes('add', 'log', '--each', 'pakages/*/', '--run', 'true');
  expect([nothing.code, nothing.stderr]).toEqual([2, expect.stringContaining('"pakages/*/", matches nothing')]);

  await succeeds(box, 'add', 'log', '--each', 'packages/*/', '--run', 'true');
  await succeeds(box, 'add', 'last', '--run', 'true', '--after', 'log');
  expect((await box.task('last')).after).toEqual(['log-packages-a', 'log-packages-b']);
  expect((await box.lanes('add', 'log', '--run', 'true')).stderr).toContain('name of an unfinished group');
  expect((await box.lanes('merge', 'log')).stderr).toContain('applies to no task of the group log. They are todo.');
  expect((await succeeds(box, 'add', 'list', '--each', 'packages/*/', 'x', '--run', 'true')).output).toContain(
    'taken as it stands',
  );

  await succeeds(box, 'drop', 'log', 'list');
  expect(Object.values(await tasksOf(box)).flatMap(({ id, state }) => (state === 'dropped' ? [] : id))).toEqual([
    'last',
  ]);
});

test("`after` finds another group's task by its item, and a stopped group is retried by its name", async () => {
  const box = project();
  const each = ['user-api', 'user_api'];
  const file = box.tasks([
    { id: 'test', each, run: 'true', after: 'build-{item}' },
    { id: 'build', each, run: 'true' },
  ]);
  const [, second, , built] = (await succeeds(box, 'add', '--file', file, '--json')).json.added;
  expect((await box.task(second)).after).toEqual([built]);
  await succeeds(box, 'stop', 'test');
  expect((await succeeds(box, 'report', '--all')).stdout).toMatch(
    /test +2 tasks +\(cancelled\)(.|\n)*→ lanes retry test\n/,
  );
  expect((await succeeds(box, 'retry', 'test', '--json')).json.queued).toHaveLength(2);
});
