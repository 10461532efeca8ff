// What the crash tests share: a repository with a dirty checkout, and what must hold after any number of crashes.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { type Sandbox, type SandboxOptions, sandbox } from '../../support/sandbox.ts';

/** Red for half of an agent's work, and for half of a command's. */
const CHECK = `for folder in work/*/; do [ ! -d "$folder" ] || [ -e "$folder/done" ] || exit 1; done
[ "$(grep -c begin counter)" = "$(grep -c end counter)" ]
`;

/**
 * Leaves a grandchild in a session of its own, and works in steps. Each step's file is named in a ledger outside
 * the repository once it is written, so the ledger lists work that must never be lost.
 */
const AGENT = `if command -v setsid > /dev/null; then setsid sleep 600 & else sleep 600 & fi > /dev/null 2>&1
mkdir -p "work/$LANES_TASK"
for step in 1 2 3; do
  file="work/$LANES_TASK/step-$$-$step"
  echo "$step" > "$file" && echo "$file" >> "$LEDGER"
  case "$LANES_TASK-$step" in *committer*-2) git add work && git commit --quiet --message "Step $step" ;; esac
  sleep "$PAUSE"
done
touch "work/$LANES_TASK/done"`;

export const agentTask = (id: string, more = {}) => ({ id, prompt: `Do ${id}`, paths: `work/${id}/`, ...more });

/** Running it twice, or on top of half a run, shows in the file. */
export const commandTask = (id: string, more = {}) => ({
  id,
  paths: 'counter',
  run: `echo "begin ${id}" >> counter; sleep "$PAUSE"; echo "end ${id}" >> counter`,
  ...more,
});

export type Scene = ReturnType<typeof scene>;

interface SceneOptions extends SandboxOptions {
  /** Makes the agent's script from the one that does a task's usual work. */
  agent?: (work: string) => string;
}

export function scene({ settings, files, agent = (work) => work, ...options }: SceneOptions = {}) {
  const box = sandbox({ files: { 'check.sh': CHECK, counter: '', staged: '', edited: '', ...files }, ...options });
  const ledger = box.write(join(box.dir, 'ledger'), '');
  Object.assign(box.env, { LEDGER: ledger, PAUSE: '0' });
  const agents = { scripted: { command: box.agent(agent(AGENT)) } };
  box.settings({ agent: 'scripted', agents, verify: 'sh check.sh', ...settings });
  const start = box.git('rev-parse', 'HEAD');
  for (const name of ['staged', 'edited', 'untracked']) box.write(name, `The user's ${name} change\n`);
  box.git('add', 'staged');
  const checkout = checkoutOf(box);
  const lines = (...args: string[]) =>
    box
      .git(...args)
      .split('\n')
      .filter(Boolean);

  return {
    ...box,
    lines,
    /** The files that agents have written. */
    ledger: () => box.read(ledger).split('\n').filter(Boolean),
    /** The trailer of each commit on the target, oldest first. */
    landings: () =>
      lines('log', '--first-parent', '--reverse', '--format=%B', 'main').filter((line) => /Lane: /.test(line)),

    assertSound() {
      assert.deepEqual(box.leftovers(), [], 'no process is left');
      assert.deepEqual(checkoutOf(box), checkout, 'the checkout is as the user left it');
      const fsck = 'git fsck --strict --no-dangling --no-progress 2>&1; find .git -name "*.lock"';
      assert.equal(shell(box, fsck), '', 'git fsck is clean, and no lock is left');
      const red = `for commit in $(git rev-list --first-parent ${start}..main); do
        tree=$(mktemp -d); git archive $commit | tar -xf - -C $tree; (cd $tree && sh check.sh) || echo $commit
      done`;
      assert.equal(shell(box, red), '', 'the target is green at every commit');
    },

    assertLandedOnce(tasks: { id: string; run?: string }[]) {
      const expected = tasks.map(({ id }) => `Lane: ${id}`);
      assert.deepEqual(this.landings().sort(), expected.sort(), 'each task landed exactly once');
      const counted = tasks.map(({ id, run }) => (run ? `begin ${id}\nend ${id}\n` : '')).join('');
      assert.equal(box.read('counter'), counted, 'one whole run of each command landed');
      const landed = new Set(lines('ls-tree', '-r', '--name-only', 'main'));
      const lost = this.ledger().filter((file) => !landed.has(file));
      assert.deepEqual(lost, [], "the agents' partial work was kept");
      assert.deepEqual(lines('for-each-ref', 'refs/heads/lanes/'), [], 'no branch of a lane is left');
    },
  };
}

const checkoutOf = (box: Sandbox) =>
  shell(box, 'git status --short --branch; git diff; git diff --cached; cat untracked');

function shell({ root, env }: Sandbox, script: string): string {
  return spawnSync('/bin/sh', ['-c', script], { cwd: root, env, encoding: 'utf8' }).stdout;
}
