import { join } from 'node:path';
import { expect, test } from 'vitest';
import { sandbox } from '../../support/sandbox.ts';
import { exits, writes } from './helpers.ts';

const SMALL_HEAP = { env: { NODE_OPTIONS: '--max-old-space-size=200' } };
const FOR_ONE = 'braces in one list of paths give more than 10,000 patterns';
const FOR_ALL = 'braces in all tasks together give more than 50,000 patterns';

/** Each gives 256 patterns. */
const braced = (name: string, count: number, tail = '*.ts') =>
  Array.from({ length: count }, (_, index) => `${name}${index}/${'{a,b,c,d}'.repeat(4)}/${tail}`);
const tasksOf = (ids: string, count: number) => [...ids].map((id) => writes(id, { paths: braced(id, count) }));

test.each([
  ['1,000 patterns in a task', tasksOf('ab', 1000), FOR_ONE],
  ['as many exclusions', [writes('a', { paths: braced('!a', 1000) })], FOR_ONE],
  ['a few long patterns', [writes('a', { paths: braced('a', 5, 'x'.repeat(900)) })], FOR_ONE],
  ['many tasks that are each within the limit', tasksOf('abcdefghijklmnopqrstuvwxyz', 39), FOR_ALL],
])('braces are refused for %s', async (_, tasks, message) => {
  const box = sandbox();
  expect((await exits(2, box, 'plan', box.tasks(tasks), SMALL_HEAP)).stderr).toContain(message);
});

test('a board at the limits is planned in a small heap, and takes no more by add, edit or claim', async () => {
  const box = sandbox();
  await exits(0, box, 'add', '--file', box.tasks(tasksOf('abcde', 39)), SMALL_HEAP);
  expect((await exits(0, box, 'plan', '--json', SMALL_HEAP)).json).toMatchObject({ overlaps: [] });
  const [more = ''] = braced('more', 1);
  expect((await exits(2, box, 'add', 'f', '--run', 'true', '--paths', more)).stderr).toContain(FOR_ALL);
  await exits(0, box, 'add', 'f', '--run', 'true', '--paths', 'f.txt');
  expect((await exits(2, box, 'edit', 'f', '--paths', more)).stderr).toContain(FOR_ALL);
  expect((await exits(2, box, 'claim', 'a', more)).stderr).toContain(FOR_ONE);
});

test('the same limit holds for shared', async () => {
  const box = sandbox();
  const shared = Object.fromEntries(braced('s', 40).map((pattern) => [pattern, 'union']));
  box.write(join(box.root, 'lanes.yaml'), JSON.stringify({ shared }));
  expect((await exits(2, box, 'plan')).stderr).toContain(FOR_ONE);
});
