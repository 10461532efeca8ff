import { spawnSync } from 'node:child_process';
import { describe, expect, test } from 'vitest';
import { findProgram } from '../../../src/exec/find-program.ts';
import { adds, landed, makeReady, project, tasksOf } from './helpers.ts';

function withAgent(script: string, settings = {}) {
  const box = project({ settings: { agents: { bot: { command: 'bot' } }, agent: 'bot', ...settings } });
  box.program('bot', script.replaceAll('$OUT', box.dir));
  return box;
}
const task = { id: 'a', paths: 'a.txt', prompt: 'Work' };

test('of two claims at once on one path, one wins, and a claim is all or none', async () => {
  const box = project();
  await makeReady(box, adds('a'), adds('b'));
  const claims = await Promise.all(['a', 'b'].map((id) => box.lanes('claim', id, `only-${id}.txt`, 'src/')));
  expect(claims.map(({ code }) => code).sort()).toEqual([0, 5]);

  const [winner, loser] = claims[0].code === 0 ? ['a', 'b'] : ['b', 'a'];
  expect(claims.find(({ code }) => code === 5)?.stderr).toContain(`held by the lane ${winner}`);
  const tasks = await tasksOf(box);
  expect(tasks[winner].paths).toEqual([`${winner}.txt`, `only-${winner}.txt`, 'src/']);
  expect(tasks[loser].paths).toEqual([`${loser}.txt`]);
  expect((await box.lanes('claim', 'a', '../outside')).code).toBe(2);
});

test('a claim cannot take paths out, since that would claim all the others', async () => {
  const box = project();
  await makeReady(box, adds('a'));
  const claim = await box.lanes('claim', 'a', 'src/', '!src/generated/');
  expect(claim.code).toBe(2);
  expect(claim.stderr).toContain('"!src/generated/" takes paths out');
  expect((await tasksOf(box)).a.paths).toEqual(['a.txt']);
});

describe('an agent claims from inside its lane', () => {
  const [unshare, mount] = ['unshare', 'mount'].map((name) => findProgram(name));
  const canMount = unshare && mount && spawnSync(unshare, ['-rm', mount, '-t', 'tmpfs', 'none', '/tmp']).status === 0;
  const sandboxes = {
    'with the board in reach': '',
    'with all of .git read-only': `${mount} --bind "$GIT" "$GIT" && ${mount} -o remount,bind,ro "$GIT"`,
    'with the board hidden': `${mount} -t tmpfs -o ro none "$GIT/lanes"`,
  };

  test.for(Object.entries(sandboxes))('%s', async ([, confine], { skip }) => {
    if (confine && !canMount) skip('This machine cannot make a mount namespace.');
    const box = withAgent(confine ? `exec ${unshare} -rm claimer` : 'exec claimer');
    const claim = (path: string) => `${box.precompiledCommand} claim a ${path} 2>&1; echo "exit $?"`;
    box.program(
      'claimer',
      `GIT=${box.root}/.git
      ${confine && `${confine} && ! touch "$GIT/lanes/probe" || exit 1`}
      mkdir sub; cd sub; echo x > more.txt
      { ${['sub/more.txt', 'held.txt', 'lanes.yaml'].map(claim).join('; ')}; } > ${box.dir}/said`,
    );
    const run = await box.lanes('run', '--parallel', '1', box.tasks([adds('held'), { ...task, passes: 1 }]));

    expect(box.read(`${box.dir}/said`)).toMatch(
      /may now touch sub\/more.txt.*exit 0.*held by the lane held.*exit 5.*cannot claim lanes.yaml.*exit 2/s,
    );
    expect(run).toMatchObject({ code: 5, stdout: expect.stringContaining('Waits for held on held.txt.') });
    expect(box.git('diff', '--name-only', 'main', 'lanes/a')).toBe('sub/more.txt');
  });
});

describe('a path that a lane touches without a claim', () => {
  const script = `cat > $OUT/prompt-$LANES_PASS; echo a > a.txt
    if [ $LANES_PASS = 1 ]; then echo a | tee free.txt held.txt; else rm free.txt held.txt; fi`;

  async function runBesideHolder(scope: string) {
    const box = withAgent(script, { scope });
    await makeReady(box, adds('held'));
    return { box, run: await box.lanes('run', box.tasks([task]), '--merge', '--only', 'a') };
  }

  test('is sent back to the agent under `scope: strict`', async () => {
    const { box, run } = await runBesideHolder('strict');
    expect(run.code, run.output).toBe(0);
    expect(box.read(`${box.dir}/prompt-2`)).toContain('free.txt (not declared), held.txt (held by held)');
    expect(await box.task('a')).toMatchObject({ paths: ['a.txt'], collisions: [] });
    expect(landed(box)).toEqual(['a']);
    expect(box.git('show', '--name-only', '--format=')).toBe('a.txt');
  });

  test('is claimed under `scope: grow` if it is free, and waited for if it is not', async () => {
    const { box, run } = await runBesideHolder('grow');
    expect(run).toMatchObject({ code: 5, stdout: expect.stringContaining('Claimed free.txt') });
    expect(box.exists(`${box.dir}/prompt-2`)).toBe(false);
    expect(await box.task('a')).toMatchObject({
      state: 'todo',
      paths: ['a.txt', 'free.txt', 'held.txt'],
      collisions: [],
    });
  });
});
