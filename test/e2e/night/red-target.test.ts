import { expect, test } from 'vitest';
import { project } from '../loop/project.ts';
import { landed } from '../merge/helpers.ts';
import { after, mark } from './helpers.ts';

const CHECK = 'git rev-parse HEAD^{tree} >> "$NOTES/checks"; ! grep broken health';
const settings = { redTarget: 'wait', verify: CHECK, hooks: { attention: 'echo $LANES_REASON >> "$NOTES/attention"' } };
const fixer = { paths: ['health', 'a/'], fixesTarget: true, does: 'echo fine > health' };

test('no agent is called on a red target until a task that fixes it has landed', async () => {
  const box = project({ a: {}, b: {} }, { files: { health: 'broken\n' }, settings });
  const doctor = await box.lanes('doctor', '--run', '--json');
  expect(doctor.code).toBe(2);
  expect(doctor.json.findings.at(-1)).toMatchObject({ level: 'error', message: expect.stringContaining('is red') });

  const stuck = await box.run('--merge');
  expect(stuck.code, stuck.output).toBe(5);
  expect(stuck.stdout).toMatch(
    /Waits for the target to pass its checks.\n +On main at \w+, `git rev-parse.* exited with 1/,
  );
  expect(stuck.stdout).toMatch(/Needs you: 2 tasks.*a, b +2 tasks.*→ lanes add fix-target --fixes-target/s);
  expect(box.lines('calls')).toEqual([]);
  expect(box.lines('attention')).toEqual(['target']);
  expect((await box.byId()).a.waitingOn).toEqual([{ task: null, why: 'target', path: null }]);

  box.script('fix', fixer.does);
  box.write(`${box.env.NOTES}/checks`, '');
  const file = box.tasks([{ id: 'fix', prompt: 'Fix it.', paths: fixer.paths, fixesTarget: true }]);
  const run = await box.lanes('run', '--merge', file);
  expect(run.code, run.output).toBe(0);
  expect(landed(box)[0]).toBe('fix');
  expect(box.lines('calls')).toHaveLength(3);
  expect(box.prompt('fix', 1)).toMatch(/How the target fails its checks.*exited with 1.*broken/s);
  // One look at the red target, and then each task in its lane and on the stage.
  expect(box.lines('checks')).toHaveLength(7);
});

test('a lane that meets a red target on the stage waits, and lands with no further call', async () => {
  const box = project(
    { a: { does: `${mark('begun')}; ${after('broken')}; work` } },
    { files: { health: 'fine\n' }, settings },
  );
  const first = box.spawn('run', '--merge', box.file);
  await box.until(() => box.hasNote('begun'));
  box.commit('Break it', { health: 'broken\n' });
  box.write(`${box.env.NOTES}/broken`, '');
  const stuck = await first.done;
  expect(stuck.code, stuck.output).toBe(5);
  expect(box.lines('attention')).toEqual(['target']);

  box.commit('Mend it', { health: 'mended\n' });
  const run = await box.run('--merge');
  expect(run.code, run.output).toBe(0);
  expect(landed(box)).toEqual(['a']);
  expect(box.calls('a')).toHaveLength(1);
});

test('an outage that begins during the run stops it, after one agent has tried twice', async () => {
  const box = project(
    { a: { does: `${mark('down')}; work` }, b: {} },
    { settings: { ...settings, verify: 'test ! -e "$NOTES/down"', parallel: 1 } },
  );
  const run = await box.run('--merge');
  expect(run.code, run.output).toBe(5);
  expect([box.calls('a').length, box.calls('b').length]).toEqual([2, 0]);
});

test('a task can fix a broken setup, unless it comes after a task that waits for it', async () => {
  const box = project(
    { a: {}, fix: { ...fixer, after: 'a' } },
    { files: { health: 'broken\n' }, settings: { ...settings, verify: 'true', setup: 'grep fine health' } },
  );
  const stuck = await box.run('--merge');
  expect(stuck.stdout).toContain('the setup command `grep fine health` exited with 1');
  expect(stuck.stdout).toContain("comes after a task that waits for that fix. Run `lanes edit fix --after ''`.");
  expect(box.lines('attention')).toEqual(['target']);

  await box.lanes('edit', 'fix', '--after', '');
  const run = await box.lanes('run', '--merge');
  expect(run.code, run.output).toBe(0);
  expect(landed(box)).toEqual(['fix', 'a']);
  expect(box.lines('calls')).toHaveLength(2);
});

test('a check that limits itself sees all that has changed since the target last passed', async () => {
  const verify = '! grep -l broken /dev/null $(cat "$LANES_CHANGED")';
  const box = project(
    {
      a: { readOnly: true, paths: undefined, does: `${mark('begun')}; ${after('broken')}; echo Read.` },
      b: { after: 'a' },
    },
    { settings: { ...settings, verify } },
  );
  await box.run('--merge', '--detach');
  await box.until(() => box.hasNote('begun'));
  box.commit('Break it', { health: 'broken\n' });
  box.write(`${box.env.NOTES}/broken`, '');
  await box.until(() => box.hasNote('attention'));
  box.commit('Something else', { other: 'fine\n' });
  await box.until(() => box.lines('attention').length === 2);
  expect(box.calls('b')).toEqual([]);

  box.commit('Mend it', { health: 'fine\n' });
  expect((await box.lanes('wait')).code).toBe(0);
  expect(landed(box)).toEqual(['b']);
});

test("the target is not blamed for a lane's own fault, although its check needs what another one builds", async () => {
  const verify = [{ run: 'touch built', paths: 'a/' }, 'test -e built && ! grep -sx [12] a/file'];
  const box = project({ a: {} }, { settings: { ...settings, verify } });
  const run = await box.run('--merge');
  expect(run.code, run.output).toBe(0);
  expect(box.calls('a')).toHaveLength(3);
});

test('a lane stays ready if the run is stopped while it finds out whose fault a failure is', async () => {
  const verify = [{ run: `test ! -e a/file && { ${mark('looking')}; ${after('never')}; }`, at: 'merge' }];
  const box = project({ a: {} }, { settings: { verify } });
  const run = box.spawn('run', '--merge', box.file);
  await box.until(() => box.hasNote('looking'));
  await box.lanes('stop', '--all');
  expect((await run.done).code).toBe(130);
  expect((await box.byId()).a.state).toBe('ready');
});
