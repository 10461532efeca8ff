import { expect, test } from 'vitest';
import { APPROVE, project } from '../loop/project.ts';
import { after, mark } from './helpers.ts';

const QUESTION = 'Postgres or $(touch hacked) SQLite?';
const ASKS = `[ $CALL = 1 ] && { result '{"blocked":"${QUESTION}"}'; exit; }`;

test('a question is shown as one, and every later pass and the reviewer see it with its answer', async () => {
  const attention = 'echo "$LANES_TASK $LANES_STATE $LANES_REASON $LANES_QUESTION" >> "$NOTES/attention"';
  const box = project(
    { db: { does: `${ASKS}; work`, verify: 'grep 3 db/file', reviews: APPROVE }, bad: { run: 'false' } },
    { settings: { hooks: { attention } } },
  );
  const first = await box.run();
  expect(first.code).toBe(1);
  expect(first.stdout).toContain(`db: asks. ${QUESTION}`);
  expect(first.stdout).toMatch(/Questions\n {2}db .*\(asks.*lanes answer db "<your answer>".*1 asking, 1 failed/s);
  expect((await box.lanes('status')).stdout).toMatch(/db +asks +pass 1\/5 +Postgres or/);
  expect((await box.byId()).db).toMatchObject({ state: 'failed', reason: 'agent', question: QUESTION });

  expect((await box.lanes('answer', 'bad', 'Yes')).stderr).toContain('bad is failed: it has asked nothing.');
  expect((await box.lanes('answer', 'db', '--', '--fast', 'Postgres')).stdout).toContain('→ lanes run');
  await box.lanes('run');
  for (const prompt of [box.prompt('db', 2), box.prompt('db', 3), box.prompt('db', 1, 'review')])
    expect(prompt).toContain(`- Question: ${QUESTION}\n  Answer: --fast Postgres`);
  expect(box.prompt('db', 2)).not.toContain('What went wrong');
  expect(box.lines('attention').sort()).toEqual([
    'bad failed agent ',
    `db failed agent ${QUESTION}`,
    'db ready ready ',
  ]);
});

test('the attention hook can answer, and hears nothing of a lane that lands by itself', async () => {
  const attention = 'echo $LANES_REASON >> "$NOTES/attention"; lanes answer "$LANES_TASK" Postgres';
  const box = project({ db: { does: `${ASKS}; work` } }, { settings: { hooks: { attention } } });
  const run = await box.run('--merge');
  expect(run.code, run.output).toBe(0);
  expect(box.lines('attention')).toEqual(['agent']);
});

test('tell interrupts an agent or a check, and the same conversation goes on with its work', async () => {
  const box = project({
    a: {
      passes: 1,
      does: `result '{"session":"talk"}'; [ $CALL = 1 ] && { work half; ${mark('working')}; ${after('never')}; }
        echo $CALL >> a/file`,
      verify: `grep 3 a/file || { ${mark('checking')}; ${after('never')}; }`,
    },
  });
  const run = box.spawn('run', '--merge', '--max-passes', '1', box.file);
  await box.until(() => box.hasNote('working'));
  expect((await box.lanes('tell', 'a', 'Use tabs.')).stdout).toContain('a is interrupted');
  await box.until(() => box.hasNote('checking'));
  await box.lanes('tell', 'a', 'And a footer.');
  const { code, output } = await run.done;
  expect(code, output).toBe(0);
  expect(box.calls('a')).toEqual(['execute 1 new', 'execute 1 talk', 'execute 1 talk']);
  expect(box.prompt('a', 2)).toContain('interrupted you with this guidance: Use tabs.');
  expect(box.prompt('a', 3)).toContain('## Guidance from the user\n\n- Use tabs.\n- And a footer.');
  expect(box.read('a/file')).toBe('half\n2\n3\n');
});

test('attach stops the agent, keeps the paths, and opens its conversation; finish takes the lane back', async () => {
  const box = project({ a: { agent: 'claude' }, next: { paths: 'a/' } });
  const init = JSON.stringify({ type: 'system', subtype: 'init', session_id: 'talk-1' });
  box.program(
    'claude',
    `case "$*" in *stream-json*) mkdir a; echo agent > a/file; echo '${init}'; ${after('never')};; esac
    echo "$*" > "$NOTES/attached"; echo person >> a/file`,
  );
  const run = box.spawn('run', box.file);
  await box.until(async () => (await box.byId()).a?.session);
  expect((await box.lanes('attach', 'next')).stderr).toContain('next has no conversation to attach to');
  const attach = await box.lanes('attach', 'a');
  expect(attach.code, attach.output).toBe(0);
  expect(box.note('attached')).toMatch(/--resume.talk-1/);
  expect((await run.done).code).toBe(5);
  expect(box.calls('next')).toEqual([]);
  expect((await box.lanes('finish', 'a')).code).toBe(0);
  expect(box.git('show', 'lanes/a:a/file')).toBe('agent\nperson');
});

test('wait --any returns at the first lane that ends, and --timeout leaves the lanes running', async () => {
  const box = project({ quick: { does: `${after('go')}; work` }, slow: { does: `${after('end')}; work` } });
  await box.run('--detach');
  const early = await box.lanes('wait', '--any', '--timeout', '100ms', '--json');
  expect(early).toMatchObject({ code: 5, json: { timedOut: true, tasks: [], run: { status: 'running' } } });

  const waiting = box.spawn('wait', '--any', '--json');
  box.write(`${box.env.NOTES}/go`, '');
  expect(await waiting.done).toMatchObject({ code: 0, json: { tasks: [{ id: 'quick', state: 'ready' }] } });
  box.write(`${box.env.NOTES}/end`, '');
  expect((await box.lanes('wait', '--timeout', '2m')).code).toBe(0);
});
