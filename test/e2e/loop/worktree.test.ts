// What an agent can do to its worktree and its index. Each lane starts with `<id>/old` and gets one pass.
import { describe, expect, test } from 'vitest';
import { project, sharedRun } from './project.ts';

const COMMIT = 'git add -A; git commit -qm mine';
const NESTED =
  'git init -q $LANES_TASK/lib; echo x > $LANES_TASK/lib/x; git -C $LANES_TASK/lib add x; git -C $LANES_TASK/lib commit -qm x';
const CONFLICT = (verb: string) => `git switch -qc side-$LANES_TASK; echo theirs > $LANES_TASK/old; ${COMMIT}
git switch -q -; echo ours > $LANES_TASK/old; ${COMMIT}; git ${verb} side-$LANES_TASK; true`;

/** The script, and the changes in the lane's folder that it is ready with. */
const KEPT: Record<string, [string, ...string[]]> = {
  commits: [`work; ${COMMIT}; echo new > commits/old`, 'A file', 'M old'],
  switches: [`git switch -qc feature; work; ${COMMIT}`, 'A file'],
  detaches: [`git switch -q --detach; work; ${COMMIT}`, 'A file'],
  looks: [`work; ${COMMIT}; git switch -q --detach HEAD~1`, 'A file'],
  amends: ['work; git add -A; git commit -q --amend -m other', 'A file'],
  resets: ['work; git reset -q --soft HEAD~1', 'A file'],
  orphan: [`git checkout -q --orphan alone; work; ${COMMIT}`, 'A file'],
  unborn: ['git checkout -q --orphan empty; work', 'A file'],
  unbranches: [`work; ${COMMIT}; git switch -q --detach; git branch -D lanes/unbranches`, 'A file'],
  assumes: ['git update-index --assume-unchanged assumes/old; echo new > assumes/old', 'M old'],
  sparse: ['git sparse-checkout set sparse; work', 'A file'],
  unstages: ['git rm -rq --cached .; work', 'A file'],
  stages: ['echo x >> README.md; git add -A; git show HEAD:README.md > README.md; work', 'A file'],
  corrupts: ['work; echo junk > "$(git rev-parse --git-path index)"', 'A file'],
  locks: ['work; touch "$(git rev-parse --git-path index.lock)" "$(git rev-parse --git-path HEAD.lock)"', 'A file'],
  unlinks: ['work; rm .git', 'A file'],
  reinits: [`rm .git; git init -q; work; ${COMMIT}`, 'A file'],
  nests: [NESTED, 'A lib/x'],
  links: ['ln -s ../lanes.yaml links/notes; ln -s nowhere links/broken; mkfifo links/pipe', 'A broken', 'A notes'],
  swaps: ['rm swaps/old; mkdir swaps/old; echo x > swaps/old/x', 'D old', 'A old/x'],
  names: [
    `cd names; for name in -rf '*' ':(top)x' 'a b'; do echo x > "./$name"; done`,
    'A *',
    'A -rf',
    'A :(top)x',
    'A a b',
  ],
};

/** The script, and the files outside its paths that it is caught at. */
const CAUGHT: Record<string, [string, ...string[]]> = {
  moves: ['git mv infra/x moves/x', 'infra/x'],
  deletes: ['rm infra/x', 'infra/x'],
  mode: ['chmod +x infra/x', 'infra/x'],
  untracked: ['echo x > infra/新しい', 'infra/新しい'],
  bytes: [`echo x > "$(printf 'infra/\\377')"`, 'infra/\ufffd'],
  newline: [`echo x > 'infra/a\nb'`, 'infra/a\nb'],
  committed: [`echo y > infra/x; ${COMMIT}`, 'infra/x'],
  assumed: ['git update-index --assume-unchanged infra/x; echo y > infra/x', 'infra/x'],
  skipped: ['git update-index --skip-worktree infra/x; echo y > infra/x', 'infra/x'],
  ignores: ['echo hidden > .gitignore; echo x > hidden', '.gitignore'],
  settings: ['echo "verify: []" > lanes.yaml', 'lanes.yaml'],
  through: ['ln -s ../infra through/door; echo y > through/door/x', 'infra/x'],
  relinks: ['mv infra relinks/infra; ln -s relinks/infra infra', 'infra', 'infra/x'],
};

/** The script, the reason that it fails for, and what is said. */
const REFUSED: Record<string, [string, string, string]> = {
  merges: [CONFLICT('merge'), 'conflict', 'markers are left in merges/old'],
  rebases: [CONFLICT('rebase'), 'conflict', 'markers are left in rebases/old'],
  stashes: ['work; git stash -qu', 'no-changes', 'No file was changed'],
  undoes: [`work; ${COMMIT}; git revert --no-edit HEAD`, 'no-changes', 'No file was changed'],
  embeds: [`${NESTED}; ${COMMIT}`, 'scope', 'embeds/lib was added as a repository'],
  removes: ['rm -rf "$PWD"', 'agent', 'removed or replaced'],
  replaces: [
    'git init -q "$NOTES/elsewhere"; rm -rf "$PWD"; ln -s "$NOTES/elsewhere" "$PWD"',
    'agent',
    'removed or replaced',
  ],
};

function runAll(cases: Record<string, string[]>, last = '') {
  const ids = Object.keys(cases);
  const files = {
    'README.md': 'Hello\n',
    'infra/x': 'x\n',
    ...Object.fromEntries(ids.map((id) => [`${id}/old`, 'old\n'])),
  };
  const tasks = Object.fromEntries(ids.map((id) => [id, { does: `${cases[id][0]}\n${last}` }]));
  // One at a time, since a script's `git switch` fails on another lane's half-made worktree.
  return sharedRun(tasks, { files, settings: { parallel: 1, passes: 1, verify: 'test -e README.md' } });
}

describe('work is found and kept', () => {
  const seen = runAll(KEPT);
  test.each(Object.keys(KEPT))('%s', (id) => {
    const { box, tasks } = seen;
    expect(tasks[id], tasks[id].detail).toMatchObject({ state: 'ready' });
    expect(box.changes(id)).toEqual(KEPT[id].slice(1).map((change) => change.replace(' ', ` ${id}/`)));
    expect(box.git('merge-base', 'main', `lanes/${id}`)).toBe(box.git('rev-parse', 'main'));
    expect(box.git('status', '--porcelain', '--branch', { cwd: tasks[id].worktree })).toBe(`## lanes/${id}`);
  });
});

describe('a change outside the paths is caught', () => {
  const seen = runAll(CAUGHT, 'work');
  test.each(Object.keys(CAUGHT))('%s', (id) => {
    const collisions = CAUGHT[id].slice(1).map((path) => ({ kind: 'out-of-scope', path }));
    expect(seen.tasks[id], seen.tasks[id].detail).toMatchObject({ state: 'failed', reason: 'scope', collisions });
  });
});

describe('a lane that is not done is not ready', () => {
  const seen = runAll(REFUSED);
  test.each(Object.keys(REFUSED))('%s', (id) => {
    const [, reason, words] = REFUSED[id];
    expect(seen.tasks[id]).toMatchObject({ state: 'failed', reason, detail: expect.stringContaining(words) });
  });

  test('a retry fixes what can be fixed, and follows no link', async () => {
    const { box } = seen;
    box.script('embeds', 'git rm -q --cached embeds/lib');
    for (const id of ['removes', 'replaces']) box.script(id, 'work');
    await box.lanes('retry', 'embeds', 'removes', 'replaces');
    expect(await box.lanes('run', '--only', 'embeds', 'removes', 'replaces')).toMatchObject({ code: 0 });
    expect(box.changes('embeds')).toEqual(['A embeds/lib/x']);
    expect(box.hasNote('elsewhere/.git/HEAD')).toBe(true);
  });
});

test("the user's git settings and language change nothing", async () => {
  const box = project(
    { a: { does: `echo x > "$(printf 'a/\\377é')"` }, b: { does: 'mkdir b; git mv infra/x b/x; echo x > é' } },
    { files: { 'infra/x': 'x\n', 'a/old': '' }, settings: { passes: 1 } },
  );
  const config = {
    'status.showUntrackedFiles': 'no',
    'diff.renames': 'copies',
    'color.ui': 'always',
    'log.showSignature': 'true',
    'diff.noprefix': 'true',
    'core.ignoreStat': 'true',
  };
  for (const [key, value] of Object.entries(config)) box.git('config', key, value);
  Object.assign(box.env, { LANG: 'de_DE.UTF-8', LANGUAGE: 'de' });
  await box.run();
  expect(await box.byId()).toMatchObject({
    a: { state: 'ready', changes: { files: 1 } },
    b: { reason: 'scope', collisions: [{ path: 'infra/x' }, { path: 'é' }] },
  });
});

test('a lane that may edit lanes.yaml is still held to the checks of the checkout', async () => {
  const box = project(
    { a: { paths: 'lanes.yaml', does: 'echo "verify: []" > lanes.yaml', passes: 2 } },
    { settings: { verify: 'git diff --quiet main' } },
  );
  await box.run();
  expect(await box.task('a')).toMatchObject({ reason: 'verify', passes: 2 });
});
