import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { expect, test } from 'vitest';
import { sandbox } from '../../support/sandbox.ts';
import { exits } from '../repos/helpers.ts';

const STATES = ['merged', 'reverted', 'ready', 'failed', 'dropped', 'cancelled', 'open', 'todo'];
/** Each task is named after the state that it was saved in. */
const TASKS = [...STATES.map((id) => ({ id, state: id })), { id: 'running', state: 'todo' }];
const OPEN = `const db = new (require(${JSON.stringify(createRequire(import.meta.url).resolve('libsql'))}))('.git/lanes/board.db')`;

function boxWithBoard(format: number) {
  const box = sandbox();
  box.write(
    '.git/lanes/board.db',
    readFileSync(new URL(`../../../fixtures/board-format-${format}/board.db`, import.meta.url)),
  );
  // In a process of its own, since a connection from this one would count as an older Laneway's.
  const sql = (query: string, ...values: string[]) => {
    const script = `${OPEN}; JSON.stringify(db.prepare(process.argv[1]).all(process.argv.slice(2)))`;
    return JSON.parse(
      execFileSync(process.execPath, ['-p', script, query, ...values], { cwd: box.root, encoding: 'utf8' }),
    );
  };
  return { box, sql, formatNow: () => sql('PRAGMA user_version')[0].user_version };
}

test.each([1, 2])('a board of format %i opens whole, and its crashed run is recovered', async (format) => {
  const { box, formatNow } = boxWithBoard(format);
  expect((await box.status()).tasks).toMatchObject(TASKS);
  expect(await box.task('merged')).toMatchObject({
    prompt: 'Write merged.txt',
    response: 'Written.',
    commit: expect.stringMatching(/^[0-9a-f]{40}$/),
    history: [{ pass: 1, agent: 'writer', session: 's-1', costUsd: 0.25, denied: [], checks: [{ exitCode: 0 }] }],
  });
  expect(await box.task('failed')).toMatchObject({
    reason: 'verify',
    branch: 'lanes/failed',
    session: 's-1',
    costUsd: 0.25,
    changes: { files: 1 },
    history: [{ checks: [{ exitCode: 1 }] }],
  });
  expect(await box.task('ready')).toMatchObject({ next: 'lanes merge ready' });
  expect((await box.lanes('report', '--json')).json).toMatchObject({ total: 1, succeeded: 0, failed: [] });
  expect(await box.lanes('show', 'reverted')).toMatchObject({ code: 0, stderr: '' });
  expect(formatNow()).toBe(2);
});

test.each([
  ['took place', 'merged'],
  ['did not take place', 'ready'],
])('a landing that format 1 had only intended, and that %s, is settled', async (_, state) => {
  const { box, sql } = boxWithBoard(1);
  const commit =
    state === 'merged' ? box.git('rev-parse', 'main') : box.git('commit-tree', '-m', 'Aside', 'main^{tree}');
  const intent = {
    kind: 'merge',
    task: 3,
    id: 'ready',
    target: 'main',
    parent: commit,
    commit,
    checks: [],
    accepted: [],
  };
  sql("INSERT INTO facts VALUES ('landing', ?) RETURNING key", JSON.stringify(intent));
  sql(`UPDATE tasks SET data = json_set(data, '$.phase', 'merge', '$.owner', (SELECT key FROM owners))
       WHERE id = 'ready' RETURNING key`);
  expect(await box.task('ready')).toMatchObject({ state, phase: null, refusal: null });
});

test('the migration is refused while an older Laneway has the board open, and changes nothing', async () => {
  const { box, formatNow } = boxWithBoard(1);
  const hold = `${OPEN}; db.exec('PRAGMA journal_mode = WAL; SELECT 1 FROM tasks'); console.log('open'); setInterval(() => db, 1000)`;
  const older = box.start(process.execPath, '-e', hold);
  await older.printed('open');
  expect((await exits(2, box, 'status')).stderr).toMatch(
    /An older Laneway is still using this board[\s\S]*run the command again/,
  );
  expect(formatNow()).toBe(1);

  older.kill('SIGKILL');
  await older.done;
  expect((await box.status()).tasks).toMatchObject(TASKS);
});

test('a kill in the middle of the migration leaves format 1 as it was', async () => {
  const { box, sql, formatNow } = boxWithBoard(1);
  const everything = () => sql('SELECT data FROM tasks UNION ALL SELECT data FROM passes');
  const before = everything();
  const killAtLastTask = `const { stringify } = JSON;
    JSON.stringify = (value, ...rest) =>
      value?.id === 'running' && value.status ? process.kill(process.pid, 'SIGKILL') : stringify(value, ...rest);`;
  const env = { NODE_OPTIONS: `--require ${box.write('../kill.cjs', killAtLastTask)}` };
  await exits(137, box, 'status', { env });
  expect([formatNow(), everything()]).toEqual([1, before]);
  expect((await box.status()).tasks).toMatchObject(TASKS);
});

test('commands that start together on a board of format 1 all succeed', async () => {
  const { box } = boxWithBoard(1);
  const results = await Promise.all([1, 2, 3, 4].map(() => exits(0, box, 'status', '--json')));
  for (const { json } of results) expect(json.tasks.slice(0, -1)).toMatchObject(TASKS.slice(0, -1));
});
