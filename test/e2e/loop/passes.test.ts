import { describe, expect, test } from 'vitest';
import { APPROVE, project, sharedRun } from './project.ts';

const CONTEXT = {
  outcome: 'Logins are limited',
  facts: ['Redis is there'],
  constraints: ['No new package'],
  unknowns: ['Which window?'],
};
const REJECT = `result '{"verdict":"reject","defects":["a TODO is left","a test was skipped"]}'`;
const LONG_CHECK = `test "$(cat long/file)" = 2 && exit
seq 40000 | sed 's/.*/ok & - adds two numbers/'; echo 'not ok 40001 - rounds half up'; echo '  wanted 3, got 2'
seq 40002 80000 | sed 's/.*/ok & - adds two numbers/'; echo '# fail 1'; exit 1`;

describe('executor, checks and reviewer', () => {
  const seen = sharedRun({
    context: { context: CONTEXT, verify: 'echo proof-$((6 * 7))', does: 'work the-change', reviews: APPROVE },
    long: { verify: LONG_CHECK },
    strays: { does: 'work; if [ $CALL = 1 ]; then echo x > stray; else rm stray; fi' },
    idle: { does: '[ $CALL = 1 ] || work' },
    crashes: {
      does: '[ $CALL != 2 ] || exit 9; work',
      verify: 'grep 3 crashes/file || { echo FAIL $((6 * 7)); false; }',
    },
    hides: { reviews: `if [ $CALL = 1 ]; then echo hidden > .gitignore; echo x > hidden; fi; ${APPROVE}` },
    rejected: { reviews: `if [ $CALL = 1 ]; then ${REJECT}; else ${APPROVE}; fi` },
    never: { passes: 2, reviews: REJECT },
    mute: { reviews: 'echo Looks good to me' },
    echoes: { reviews: 'cat "$LANES_PROMPT_FILE"' },
    dies: { reviews: `${APPROVE}; exit 1` },
    edits: { reviews: `echo mine >> edits/file; echo new > "$(printf 'edits/\\377')"; ${APPROVE}` },
    commits: { reviews: `echo mine >> commits/file; git commit -qam mine; ${APPROVE}` },
    unchecked: { verify: 'false', passes: 1, reviews: APPROVE },
  });

  test('executor and reviewer get the same snapshot, which stays out of the tree', async () => {
    const { box } = seen;
    const snapshot = box.read(`${(await box.task('context')).evidence}/context.md`);
    for (const part of ['Do context.', ...Object.values(CONTEXT).flat(), '- context/', 'echo proof-'])
      expect(snapshot).toContain(part);
    expect(box.prompt('context', 1)).toContain(snapshot.trim());
    expect(box.prompt('context', 1, 'review')).toContain(snapshot.trim());
    expect(box.prompt('context', 1)).not.toContain(box.root);
    expect(box.changes('context')).toEqual(['A context/file']);
  });

  test('the reviewer gets the diff and the output of the checks, and only once they pass', () => {
    expect(seen.box.prompt('context', 1, 'review')).toMatch(/\+the-change.*proof-42.*TODO.*weakened/s);
    expect(seen.box.calls('unchecked')).toEqual(['execute 1 new']);
  });

  test('a failure in the middle of 2 MB of output reaches a small next prompt', () => {
    const prompt = seen.box.prompt('long', 2);
    expect(prompt).toContain('not ok 40001 - rounds half up\n  wanted 3, got 2');
    expect(prompt.length).toBeLessThan(4000);
    expect(seen.tasks.long).toMatchObject({ state: 'ready', passes: 2 });
  });

  test.each([
    ['strays', /outside its paths: stray/],
    ['idle', /No file was changed/],
    ['rejected', /- a TODO is left\n- a test was skipped/],
  ])('what went wrong in %s goes to a new conversation', (id, fault) => {
    expect(seen.box.prompt(id, 2)).toMatch(fault);
    expect(seen.box.calls(id)).toContain('execute 2 new');
    expect(seen.tasks[id]).toMatchObject({ state: 'ready', passes: 2, collisions: [] });
  });

  test('a crash does not make the next prompt forget the failed check', () => {
    expect(seen.box.prompt('crashes', 3)).toMatch(/FAIL 42.*exited with code 9/s);
  });

  test('what a reviewer hid is gone when it is asked again', () => {
    expect(seen.box.calls('hides')).toEqual(['execute 1 new', 'review 1 new', 'review 1 new']);
    expect(seen.tasks.hides.state).toBe('ready');
    expect(seen.box.exists(`${seen.tasks.hides.worktree}/hidden`)).toBe(false);
  });

  test('a rejection stands when the passes run out', () => {
    expect(seen.tasks.never).toMatchObject({ state: 'failed', reason: 'review', next: 'lanes retry never' });
    expect(seen.run.code).toBe(1);
  });

  test.each(['mute', 'echoes', 'dies', 'edits', 'commits'])('a reviewer that %s approves nothing', (id) => {
    const { box, tasks } = seen;
    expect(tasks[id]).toMatchObject({ state: 'failed', reason: 'review', next: `lanes finish ${id}` });
    expect(box.calls(id)).toEqual(['execute 1 new', ...Array(3).fill('review 1 new')]);
    expect(box.git('show', `lanes/${id}:${id}/file`)).toBe('1');
    expect(box.git('status', '--porcelain', { cwd: tasks[id].worktree })).toBe('');
  });

  test('`finish` asks for the missing verdict without the executor', async () => {
    seen.box.script('mute', APPROVE, 'review');
    expect(await seen.box.lanes('finish', 'mute')).toMatchObject({ code: 0 });
    expect(seen.box.calls('mute').filter((call) => call.startsWith('execute'))).toHaveLength(1);
  });
});

test('proof and approval hold for one tree, and an edit voids them', async () => {
  const box = project({ a: { reviews: `if grep -q bad a/file; then ${REJECT}; else ${APPROVE}; fi` } });
  await box.run();
  const { history, worktree } = await box.task('a');
  const tree = box.git('rev-parse', 'lanes/a^{tree}');
  expect(history).toMatchObject([{ tree, checks: [{ tree, exitCode: 0 }], review: { tree, verdict: 'approve' } }]);

  box.write(`${worktree}/a/file`, 'bad\n');
  expect(await box.lanes('merge', 'a')).toMatchObject({ code: 1 });
  expect(await box.lanes('finish', 'a')).toMatchObject({ code: 1, output: expect.stringContaining('a TODO is left') });
  expect(box.exists('a/file')).toBe(false);
});

test('what setup and checks write is reported, and is not the work of the agent', async () => {
  const box = project(
    {
      idle: { does: 'true', passes: 1 },
      formats: { verify: 'echo formatted > formats/file', passes: 1 },
      litters: { verify: 'echo x > coverage.out; test "$(cat litters/file)" = 2' },
    },
    { settings: { setup: 'echo more >> README.md; mkdir -p idle; echo made > idle/made' } },
  );
  expect((await box.run()).output).toContain('setup changed tracked files, which were restored: README.md');
  expect(await box.byId()).toMatchObject({
    idle: { reason: 'no-changes' },
    formats: { reason: 'verify', detail: expect.stringContaining('verify changed tracked files: formats/file') },
    litters: { state: 'ready', passes: 2 },
  });
  expect(box.git('show', 'lanes/formats:formats/file')).toBe('1');
  expect(box.changes('litters')).toEqual(['A litters/file']);
});

test('--parallel 1 --merge takes up tasks that are added on the way, and starts no agent on a finished board', async () => {
  const box = project({ a: {}, b: { does: 'test -e a/file && work' } });
  const gate = box.gate();
  box.script('a', `${gate}; work`);
  box.script('late', 'test -e b/file && work');
  const run = box.spawn('run', box.file, '--parallel', '1', '--merge');
  await gate.reached();
  await box.lanes('add', 'late', '--paths', 'late/', '--prompt', 'Do it.');
  gate.open();
  expect(await run.done).toMatchObject({ code: 0 });
  expect(box.git('log', '-3', '--format=%(trailers:key=Lane,valueonly,separator=)')).toBe('late\nb\na');

  expect(await box.run('--parallel', '1', '--merge')).toMatchObject({ code: 0 });
  expect(box.lines('calls')).toEqual(['a execute 1 new', 'b execute 1 new', 'late execute 1 new']);
});
