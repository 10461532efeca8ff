import { expect, test } from 'vitest';
import { APPROVE, type Project, project } from './project.ts';

/** Holds a script the first time that it gets here. */
const HOLD = 'if [ ! -e "$NOTES/$LANES_TASK.held" ]; then touch "$NOTES/$LANES_TASK.held"; sleep 600; fi';
const COUNT = 'echo $LANES_TASK >> "$NOTES/checks"';

async function interruptWhenHeld(box: Project, ...ids: string[]) {
  const run = box.spawn('run', box.file, '--parallel', '8');
  await box.until(() => ids.every((id) => box.hasNote(`${id}.held`)), 'every lane to be held');
  run.interrupt();
  expect(await run.done).toMatchObject({ code: 130 });
}

test('a run goes on at the first step whose evidence is missing', async () => {
  const box = project(
    {
      agent: { does: `[ $CALL = 2 ] || work; result '{"session":"s1"}'; ${HOLD}` },
      check: { verify: `[ -e "$NOTES/check.held" ] || echo half >> check/file; ${HOLD}` },
      review: { reviews: `${HOLD}; ${APPROVE}` },
      command: { run: `mkdir command && echo x > command/file && ${HOLD}` },
    },
    { settings: { passes: 1, verify: COUNT, linger: '10m' } },
  );
  await interruptWhenHeld(box, 'agent', 'check', 'review', 'command');
  expect(await box.lanes('run')).toMatchObject({ code: 0 });

  expect(box.calls('agent')).toEqual(['execute 1 new', 'execute 1 s1']);
  expect(box.calls('check')).toEqual(['execute 1 new']);
  expect(box.git('show', 'lanes/check:check/file')).toBe('1');
  expect(box.calls('review')).toEqual(['execute 1 new', 'review 1 new', 'review 1 new']);
  expect(box.lines('checks').sort()).toEqual(['agent', 'check', 'check', 'command', 'review']);
});

test('evidence is void once the tree or the task has changed', async () => {
  const held = { reviews: `${HOLD}; ${APPROVE}` };
  const hooks = { laneEnd: `[ $LANES_TASK != proved ] || ${`{ ${HOLD}; }`}` };
  const box = project({ tree: held, task: held, proved: {} }, { settings: { passes: 1, verify: COUNT, hooks } });
  await interruptWhenHeld(box, 'tree', 'task', 'proved');
  const tasks = await box.byId();
  for (const id of ['tree', 'proved']) box.write(`${tasks[id].worktree}/${id}/file`, 'by hand\n');
  await box.lanes('edit', 'task', '--prompt', 'Something else.');
  expect(await box.lanes('run')).toMatchObject({ code: 0 });

  expect(box.lines('checks').sort()).toEqual(['proved', 'proved', 'task', 'task', 'tree', 'tree']);
  expect(box.prompt('tree', 2, 'review')).toContain('+by hand');
  expect(box.prompt('task', 2)).toContain('Something else.');
  expect(box.calls('proved')).toHaveLength(1);
});

test('passes, spend and stalling are counted across a restart', async () => {
  const does = (work: string) => `${work}; result '{"costUsd":1}'; [ $CALL != 2 ] || { ${HOLD}; }`;
  const verify = 'echo FAIL $(cat $LANES_TASK/file); false';
  const box = project(
    {
      passes: { does: does('work'), passes: 2 },
      spend: { does: does('work'), budget: 3 },
      stale: { does: does('true') },
    },
    { settings: { verify, linger: '10m' } },
  );
  await interruptWhenHeld(box, 'passes', 'spend', 'stale');
  expect(await box.lanes('run')).toMatchObject({ code: 4 });
  expect(await box.byId()).toMatchObject({
    passes: { reason: 'verify', passes: 2, costUsd: 3 },
    spend: { reason: 'budget', passes: 2, costUsd: 3 },
    stale: { reason: 'stale', passes: 3, costUsd: 4 },
  });
});
