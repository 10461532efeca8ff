import { expect, test } from 'vitest';
import { project } from './project.ts';

const SESSION = `result "{\\"session\\":\\"s$CALL\\"}"`;
const fails = { does: `work; ${SESSION}`, verify: 'grep -r good $LANES_TASK', passes: 1 };

test('retry goes on in the same folder and conversation, on the newer target, with the note', async () => {
  const box = project({ a: fails, done: {} });
  await box.run();
  const before = await box.task('a');
  box.commit('Move on', { newer: 'x\n' });
  box.script('a', 'test -e newer && grep 1 a/file && echo good > a/more');

  expect(await box.lanes('retry', 'a', '--note', 'Write $(good).')).toMatchObject({ code: 0 });
  expect(await box.run()).toMatchObject({ code: 0 });
  expect(await box.task('a')).toMatchObject({ state: 'ready', passes: 2, worktree: before.worktree });
  expect(box.calls('a')).toEqual(['execute 1 new', 'execute 2 s1']);
  expect(box.prompt('a', 2)).toMatch(/Write \$\(good\)\..*grep -r good.*exited with 1/s);
  expect(box.calls('done')).toHaveLength(1);
});

test('a wrong task is edited and started over, and the old work can be had back', async () => {
  const box = project({ a: fails });
  await box.run();
  box.script('a', 'mkdir a && echo good > a/other');
  await box.lanes('edit', 'a', '--prompt', 'Something else.');
  await box.lanes('retry', 'a', '--fresh');
  const run = await box.lanes('run');

  expect(run.code).toBe(0);
  expect(box.calls('a').at(-1)).toBe('execute 2 new');
  expect(box.prompt('a', 2)).toContain('Something else.');
  expect(box.prompt('a', 2)).not.toMatch(/went wrong|Do a\./);
  expect(box.changes('a')).toEqual(['A a/other']);
  expect(box.git('show', `${run.stdout.match(/git branch <name> (\S+)`/)?.[1]}:a/file`)).toBe('1');
});

test('--failed takes all failed tasks; a lost conversation costs no pass; bad retries change nothing', async () => {
  const box = project({ lost: fails, kept: fails, done: {} });
  await box.run();
  for (const words of [['done'], ['kept', 'done'], ['nobody'], [], ['kept', '--failed']])
    expect(await box.lanes('retry', ...words)).toMatchObject({ code: 2 });
  box.script('lost', '[ -z "$LANES_SESSION" ] || exit 1; grep 1 lost/file && work good');
  box.script('kept', 'work good');

  expect((await box.lanes('retry', '--failed', '--json')).json).toEqual({ queued: ['lost', 'kept'] });
  expect(await box.lanes('run')).toMatchObject({ code: 0 });
  expect(box.calls('lost')).toEqual(['execute 1 new', 'execute 2 s1', 'execute 2 new']);
  expect(box.calls('done')).toHaveLength(1);
});

test('a retry hands a conflict with the target to the agent', async () => {
  const box = project({ a: fails });
  await box.run();
  box.commit('Meanwhile', { 'a/file': 'theirs\n' });
  box.script('a', 'grep "^<<<<<<<" a/file && work good');
  await box.lanes('retry', 'a');
  expect(await box.lanes('run', '--merge')).toMatchObject({ code: 0 });
  expect(box.prompt('a', 2)).toContain('these files conflict: a/file');
  expect(box.read('a/file')).toBe('good\n');
});

test('the commands that a failure names fix it; drop saves the work', async () => {
  const box = project({ strays: { does: `work; echo x > '-odd [1]'`, passes: 1 }, fixed: fails, hopeless: fails });
  await box.run();
  const { strays, fixed } = await box.byId();
  box.program('lanes', `exec ${box.precompiledCommand} "$@"`);
  expect(await box.start('sh', '-c', strays.next).done).toMatchObject({ code: 0 });

  expect(await box.lanes('finish', 'fixed')).toMatchObject({ code: 1 });
  box.write(`${fixed.worktree}/fixed/file`, 'good\n');
  expect(await box.lanes('finish', 'fixed')).toMatchObject({ code: 0 });

  const { stdout } = await box.lanes('drop', 'hopeless');
  expect(box.git('show', `${stdout.match(/git show (\S+)`/)?.[1]}:hopeless/file`)).toBe('1');
  expect(await box.byId()).toMatchObject({
    strays: { state: 'ready' },
    fixed: { state: 'ready' },
    hopeless: { state: 'dropped' },
  });
  expect(box.lines('calls')).toHaveLength(3);
});

test('stray files that a claim could not name are offered to the merge stage', async () => {
  const box = project(
    { many: { does: 'work; touch $(seq 30)' }, odd: { does: `work; touch "$(printf '\\377')"` } },
    { settings: { passes: 1 } },
  );
  await box.run();
  for (const { id, next } of (await box.status()).tasks) {
    expect(next).toBe(`lanes merge ${id} --accept-collisions`);
    expect(await box.lanes(...next.split(' ').slice(1))).toMatchObject({ code: 0 });
  }
  expect(box.exists('30') && box.exists('odd/file')).toBe(true);
});

test('an edit to a ready lane voids what it no longer proves', async () => {
  const box = project({ prompt: {}, check: {}, title: {}, paths: {} });
  await box.run();
  await box.lanes('edit', 'prompt', '--prompt', 'Do more.');
  await box.lanes('edit', 'check', '--verify', 'false');
  await box.lanes('edit', 'title', '--title', 'Better words');
  expect(await box.lanes('edit', 'paths', '--paths', 'title/')).toMatchObject({ code: 5 });
  expect(await box.byId()).toMatchObject({
    prompt: { state: 'todo' },
    check: { state: 'open', next: 'lanes finish check' },
    title: { state: 'ready', title: 'Better words' },
    paths: { state: 'ready', paths: ['paths/'] },
  });
});

test('the retry table sets how often each failure is tried again, and plan prints it', async () => {
  const setup = '[ $LANES_TASK != flaky ] || [ -e "$NOTES/tried" ] || { touch "$NOTES/tried"; false; }';
  const retry = { agent: 0, timeout: 1, setup: 1 };
  const box = project({ crashes: { does: 'false' }, flaky: {} }, { settings: { setup, retry } });
  const { stdout } = await box.lanes('plan', box.file);
  for (const line of [
    /lost conversation +lanes retry/,
    /wrong task +lanes edit/,
    /broken tree .*--fresh/,
    /spent quota +waits/,
    /timeout +retried 1 time/,
  ])
    expect(stdout).toMatch(line);
  await box.run();
  expect(await box.byId()).toMatchObject({
    crashes: { reason: 'agent', passes: 1 },
    flaky: { state: 'ready' },
  });

  // Apart, because a task's time-out binds its setup too.
  const late = project({ slow: { does: 'sleep 600', timeout: '1s' } }, { settings: { retry } });
  await late.run();
  expect(await late.task('slow')).toMatchObject({ reason: 'timeout', passes: 2 });
});
