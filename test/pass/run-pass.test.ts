import { join } from 'node:path';
import { expect, test } from 'vitest';
import { DEFAULT_SETTINGS } from '../../src/config/defaults.ts';
import { nextMove } from '../../src/domain/stop-rules.ts';
import { newTask } from '../../src/domain/task.ts';
import { Git } from '../../src/git/git.ts';
import { Rescue } from '../../src/git/rescue.ts';
import { Worktree } from '../../src/git/worktree.ts';
import { runPass } from '../../src/pass/run-pass.ts';
import { sandbox } from '../support/sandbox.ts';

const overTheWire = (value) => JSON.parse(JSON.stringify(value));

/** A job for a plain worktree, and a host that has no board. */
function passFor(work: object, hostParts: object = {}) {
  const box = sandbox();
  const path = join(box.dir, 'lane');
  box.git('worktree', 'add', '--quiet', '-b', 'lane', path);
  const [base, tree] = box.git('rev-parse', 'HEAD', 'HEAD^{tree}').split('\n');
  const spec = { id: 'a', title: 'a', paths: ['a.txt'], verify: ['test -s a.txt'], after: [], ...work };
  const lane = { branch: 'lane', worktree: path, base, head: base, tree, collisions: [] };
  const task = { ...newTask({ spec }), lane };
  const settings = { ...DEFAULT_SETTINGS, agents: { critic: { command: 'false' } } };
  const { pass } = nextMove(task, [], settings, 0);
  const evidenceDir = join(box.dir, 'evidence');
  const { conversation } = task;
  const background = { results: [], targetFailure: null };
  const job = {
    task,
    pass,
    attempt: 1,
    lane,
    conversation,
    background,
    target: 'main',
    settings,
    evidenceDir,
    hiddenPaths: [],
  };

  const identity = { GIT_CONFIG_GLOBAL: join(box.home, '.gitconfig') };
  const git = Git.at(join(box.root, '.git'), identity);
  const worktree = new Worktree(git, path, join(box.root, '.git/worktrees/lane'));
  const rescue = new Rescue(git, { id: 'a', record: 'a' }, evidenceDir, () => {});
  const reports = [];
  const tracker = { token: 'pass', started() {}, ended() {} };
  const host = {
    git,
    worktree,
    rescue,
    capture: () => rescue.capture(worktree, { stage: true }),
    signal: new AbortController().signal,
    commandOptions: () => ({ cwd: path, env: box.env, timeoutMs: 60_000, tracker }),
    locate: (agent) => agent,
    hasWorktree: () => true,
    finishSetup: async () => null,
    renewSetup: async () => false,
    tell() {},
    report: (progress) => reports.push(overTheWire(progress)),
    reportCheckpoint() {},
    reportChanges() {},
    checkScope: () => [],
    async mustWaitForPaths() {},
    claims: () => task,
    budget: { remaining() {}, reserve: async () => ({ record() {}, release() {} }) },
    quotaResetsAt() {},
    ...hostParts,
  };
  return { box, job: overTheWire(job), host, reports };
}

test('a pass runs from plain JSON with no board, and its result is plain JSON', async () => {
  const { box, job, host } = passFor({ run: 'echo a > a.txt' });
  const result = await runPass(job, host);
  const [commit, tree] = box.git('rev-parse', 'lane', 'lane^{tree}').split('\n');
  expect(result).toStrictEqual(overTheWire(result));
  expect(result).toMatchObject({ outcome: 'finished', pass: { commit, fault: null, checks: [{ exitCode: 0, tree }] } });
  expect(box.exists('.git/lanes')).toBe(false);
});

test('a pass that pauses has reported enough to go on without its executor or its checks', async () => {
  const work = { run: 'echo a >> a.txt', verify: ['echo x >> ../checks'], review: { agent: 'critic' } };
  const { box, job, host, reports } = passFor(work, { quotaResetsAt: () => 5000 });
  expect(await runPass(job, host)).toMatchObject({ outcome: 'quota', agent: 'critic', resetAt: 5000 });

  const { pass } = reports.findLast(({ type }) => type === 'pass-saved');
  const lane = { ...job.lane, head: pass.commit, tree: pass.tree };
  const result = await runPass({ ...job, pass, lane }, { ...host, quotaResetsAt() {} });
  expect(result.pass).toMatchObject({ step: 'done', review: { agent: 'critic' } });
  expect([box.read('../lane/a.txt'), box.read('../checks')]).toEqual(['a\n', 'x\n']);
});
