import { expect, test } from 'vitest';
import { HOOKS } from '../../../src/domain/settings.ts';
import { project } from './project.ts';

const NOTE = 'echo $LANES_TASK $LANES_HOOK $LANES_PASS $LANES_STATE $LANES_REASON $LANES_EXIT_CODE >> "$NOTES/hooks"';

test.each(['1', '3'])('every hook fires, in the same order at width %s', async (width) => {
  const hooks = Object.fromEntries(HOOKS.map((name) => [name, [NOTE]]));
  hooks.merged.push('echo $LANES_COMMIT >> "$NOTES/commits"');
  hooks.runEnd.push('cp "$LANES_RUN_DIR/report.json" "$NOTES"');
  const box = project(
    { once: {}, twice: { verify: 'grep 2 twice/file' }, stalls: { does: 'true' } },
    { settings: { hooks, stale: 1 } },
  );
  expect(await box.run('--merge', '--parallel', width)).toMatchObject({ code: 3 });

  const all = box.lines('hooks');
  const of = (id: string) => all.flatMap((line) => (line.startsWith(`${id} `) ? line.slice(id.length + 1) : []));
  expect([all[0], all.at(-1), all.filter((line) => line.startsWith('run')).length]).toEqual([
    'runStart',
    'runEnd 3',
    2,
  ]);
  expect(of('once')).toEqual(['passStart 1', 'passEnd 1', 'laneEnd 1 ready', 'merged 1']);
  expect(of('twice')).toEqual([
    'passStart 1',
    'passEnd 1 verify',
    'passStart 2',
    'passEnd 2',
    'laneEnd 2 ready',
    'merged 2',
  ]);
  expect(of('stalls')).toEqual([
    'passStart 1',
    'passEnd 1 no-changes',
    'stale 1 failed stale',
    'laneEnd 1 failed stale',
    'attention 1 failed stale',
  ]);
  expect(box.lines('commits').sort()).toEqual(box.git('rev-list', '-2', 'main').split('\n').sort());
  expect(JSON.parse(box.note('report.json'))).toMatchObject({ total: 3, succeeded: 2 });
});

test('passStart and passEnd fail their pass, and the other hooks only warn', async () => {
  const hooks = {
    runStart: 'false',
    passStart: '[ $LANES_TASK != start ] || { echo no database; false; }',
    passEnd: 'case $LANES_TASK$LANES_PASS in end1) echo lint says no; false;; edits*) echo x >> README.md;; esac',
    laneEnd: 'echo x >> README.md; false',
  };
  const box = project({ start: {}, end: {}, edits: {} }, { settings: { hooks, passes: 2 } });
  const run = await box.run();
  expect(run).toMatchObject({ code: 1, stdout: expect.stringMatching(/runStart hook failed.*laneEnd hook failed/s) });
  expect(await box.byId()).toMatchObject({
    start: { reason: 'setup', passes: 2, detail: expect.stringContaining('no database') },
    end: { state: 'ready', passes: 2 },
    edits: { reason: 'verify', detail: 'The passEnd hook changed tracked files: README.md.' },
  });
  expect(box.calls('start')).toEqual([]);
  expect(box.prompt('end', 2)).toMatch(/passEnd hook failed.*lint says no/s);
  expect(await box.lanes('merge', 'end')).toMatchObject({ code: 0 });
  expect(box.read('README.md')).toBe('# Project\n');
});
