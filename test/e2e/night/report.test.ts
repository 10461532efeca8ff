import MarkdownIt from 'markdown-it';
import { beforeAll, expect, test } from 'vitest';
import { momentFrom } from '../../../src/cli/flags.ts';
import { sharedRun } from '../loop/project.ts';
import { succeeds } from '../merge/helpers.ts';

const HOSTILE = '*bold* <b>x</b> [a](http://x.invalid) @everyone `a`b`` www.x.invalid //x.com/a x.com #1 &amp;';
const NO_DATABASE = 'echo "$PWD/$LANES_TASK: no database (pid $$)"; false';
const seen = sharedRun(
  {
    asks: { does: `result '${JSON.stringify({ blocked: HOSTILE })}'` },
    users: { verify: NO_DATABASE, passes: 1 },
    orders: { verify: NO_DATABASE, passes: 1 },
    other: { verify: 'echo "wanted 3"; false', passes: 1 },
    waits: { after: 'asks' },
    early: { title: HOSTILE, does: `work; result '{"costUsd":1}'` },
  },
  {},
  '--merge',
);
const report = async (...flags: string[]) => (await succeeds(seen.box, 'report', '--json', ...flags)).json;
const ids = (entries: { id: string }[]) => entries.map(({ id }) => id);

let betweenRuns: string;
beforeAll(async () => {
  betweenRuns = new Date().toISOString();
  seen.box.script('late', `work; result '{"costUsd":2}'`);
  await seen.box.lanes('run', seen.box.tasks([{ id: 'late', paths: 'late/', prompt: 'Do it' }]), '--only', 'late');
});

test('it starts with all that needs a person, from any run, and groups the failures that have one cause', async () => {
  const { needsYou, total } = await report();
  expect(total).toBe(1);
  expect(needsYou.map(({ id, why, next, sameAs }) => [id, why, next, sameAs])).toEqual([
    ['asks', 'question', 'lanes answer asks "<your answer>"', null],
    ['users', 'failed', 'lanes retry users', null],
    ['orders', 'failed', 'lanes retry orders', 'users'],
    ['other', 'failed', 'lanes retry other', null],
    ['late', 'ready', 'lanes merge late', null],
  ]);
  const { stdout } = await succeeds(seen.box, 'report');
  expect(stdout).toMatch(/^Needs you: 5 tasks.*users, orders +2 with one cause.*→ lanes retry users orders\n.*Run 2:/s);
  expect(stdout.match(/no database \(pid \d/g)).toHaveLength(1);
});

test('--run and --since choose the tasks and the cost', async () => {
  const first = await report('--run', '1');
  expect([first.total, ids(first.landed), first.costUsd]).toEqual([6, ['early'], 1]);
  const recent = await report('--since', betweenRuns);
  expect([recent.total, ids(recent.ready), recent.costUsd]).toEqual([1, ['late'], 2]);
  expect(await report('--since', '1h')).toMatchObject({ run: null, succeeded: 2, costUsd: 3 });
  await succeeds(seen.box, 'drop', 'waits');
  expect(ids((await report('--since', betweenRuns)).dropped)).toEqual(['waits']);
  expect((await seen.box.lanes('report', '--run', '9')).stderr).toContain('lanes report --run 2');
  expect(await seen.box.lanes('report', '--run', '1', '--all')).toMatchObject({ code: 2 });
});

test("--markdown has a line for each item, and an agent's text is only text in it", async () => {
  const { stdout } = await succeeds(seen.box, 'report', '--all', '--markdown');
  expect(stdout).toMatch(/^\*\*Needs you.*`lanes retry users orders`.*\*\*Landed, for \$1\.00\*\*\n- `early`/s);
  expect(stdout).not.toMatch(/wanted 3\n|^(?!\*\*|- |$)/m);
  const inItems = new MarkdownIt({ html: true, linkify: true })
    .parse(stdout, {})
    .flatMap(({ content, children }) => (content.includes('@everyone') ? (children ?? []) : []));
  expect(new Set(inItems.map(({ type }) => type))).toEqual(new Set(['text', 'code_inline']));
  expect(inItems.filter(({ type, content }) => type === 'text' && /[@#&<]|x\./.test(content))).toEqual([]);
});

test('a task that has been queued again needs a person until a run takes it', async () => {
  await succeeds(seen.box, 'retry', 'users', 'orders');
  expect((await succeeds(seen.box, 'report')).stdout).toMatch(/Waiting for a run\n +users, orders .*\n +→ lanes run\n/);
});

test('a time is a length, a time of day or a date, and anything else is refused', () => {
  const now = new Date(2026, 2, 10, 8, 30).getTime();
  const moments = ['12h', '8:00', '18:00', '2026-03-01', '2026-03-09 22:15'].map((text) =>
    momentFrom(text, 'since', now),
  );
  const expected = ['03-09T20:30', '03-10T08:00', '03-09T18:00', '03-01T00:00', '03-09T22:15'];
  expect(moments).toEqual(expected.map((text) => Date.parse(`2026-${text}`)));
  for (const text of ['', '12', '25:00', '2026-02-30', '2026-13-01', '2027-01-01', 'last night'])
    expect(() => momentFrom(text, 'since', now), text).toThrow(/--since must be/);
});
