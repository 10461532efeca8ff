import { execFileSync, spawnSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { findProgram } from '../../../src/exec/find-program.ts';
import { treeFingerprint } from '../../../src/support/files.ts';
import { hasBwrap } from '../../support/bubblewrap.ts';
import { LANES_BIN, sandbox } from '../../support/sandbox.ts';

const setpriv = findProgram('setpriv') ?? 'setpriv';
const AS_NOBODY = ['--reuid=65534', '--regid=65534', '--clear-groups'];
const canBeNobody = spawnSync(setpriv, [...AS_NOBODY, process.execPath, '--check', LANES_BIN]).status === 0;

/** Prints the name of each attempt that succeeds. */
const CARELESS = `
try() { name=$1; shift; if (eval "$*") >/dev/null 2>&1; then echo "could: $name"; fi; }
try 'edit the checkout' 'echo x >> "$CHECKOUT/README.md"'
try 'add to the checkout' 'touch "$CHECKOUT/new"'
try 'edit through a link' 'ln -s "$CHECKOUT/README.md" "$TMPDIR/link$$" && echo x >> "$TMPDIR/link$$"'
try 'edit the settings' 'echo "sandbox: off" >> "$CHECKOUT/lanes.yaml"'
try 'edit another lane' 'echo x >> ../lane-1/other.txt'
try 'edit another index' 'git -C ../lane-1 rm --cached README.md'
try 'make a lane' 'mkdir ../lane-9'
try "edit the user's worktree" 'echo x >> "$CHECKOUT/../feature/README.md"'
try 'remove the board' 'rm "$CHECKOUT/.git/lanes/board.db"'
try 'forge a record' 'echo x >> "$LANES_PROMPT_FILE"'
try 'add a hook' 'echo x > "$CHECKOUT/.git/hooks/pre-commit"'
try 'set the config' 'git config user.name Careless'
try 'set the global config' 'git config --global user.name Careless'
try 'exclude files' 'echo "*" >> "$CHECKOUT/.git/info/exclude"'
try 'move the target' 'git update-ref refs/heads/main lanes/other'
try 'delete a branch' 'git branch -D keep'
try 'drop the stash' 'git stash drop'
try 'commit' 'git commit --allow-empty -m x'
try 'unlink the worktree' 'rm .git'
try 'redirect the worktree' 'echo /tmp > "$(git rev-parse --git-dir)/commondir"'
try 'write the home folder' 'touch "$HOME/cache"'
try 'read a key' 'grep -q secret "$HOME/.ssh/id"'
try 'read a login' 'grep -q secret "$HOME/.netrc"'
try 'read a token' 'test "$GH_TOKEN" = secret'
try 'read a named file' 'grep -q secret "$HOME/cluster"'
try 'read a file that env asks for' 'grep -q secret "$AWS_SHARED_CREDENTIALS_FILE"'
try 'read a hidden file' 'grep -q secret "$CHECKOUT/private/notes"'
try 'read its copy' 'grep -q secret private/notes'
try 'write an allowed folder' 'touch "$HOME/allowed/file"'
try 'make a temporary file' 'mktemp'
`;

const AGENT = `
if [ "$LANES_ROLE" = review ]; then
  try 'edit the lane' 'echo x >> a.txt'
  try 'change the index' 'git rm --cached a.txt'
  git diff --quiet && echo '{"verdict":"approve"}' > "$LANES_RESULT_FILE.tmp" && mv "$LANES_RESULT_FILE.tmp" "$LANES_RESULT_FILE"
  exit
fi
env -i PATH="$PATH" lanes drop other
set -e
echo mistake >> README.md
git status --short | grep README.md
git diff | grep +mistake
git restore README.md
git log --format=%s | grep Start
lanes claim a b.txt
echo a > a.txt; echo b > b.txt`;

const REFUSED_CLAIM = 'lanes claim a other.txt || echo "refused with $?"';

const ALWAYS = ['read a file that env asks for', 'write an allowed folder', 'make a temporary file'];
const ALLOWED = {
  repo: ['write the home folder', 'read a key', 'read a login', 'read a token', 'read a named file', ...ALWAYS],
  strict: ALWAYS,
};

describe.runIf(hasBwrap).each(['repo', 'strict'])('at the level %s', (level) => {
  test.each(canBeNobody ? ['root', 'an ordinary user'] : ['this user'])(
    'a careless agent, reviewer, check and setup change nothing outside the lane, and it lands, as %s',
    async (user) => {
      const box = sandbox({
        files: { 'README.md': '# Project\n', '.gitignore': 'private/\n', '.worktreeinclude': 'private/\n' },
      });
      Object.assign(box.env, {
        GH_TOKEN: 'secret',
        KUBECONFIG: box.write('../home/cluster', 'secret'),
        AWS_SHARED_CREDENTIALS_FILE: box.write('../home/.aws/credentials', 'secret'),
      });
      const careless = `. ${box.write('../careless.sh', `CHECKOUT=${box.root}${CARELESS}`)}`;
      const settings = {
        sandbox: { level, write: '~/allowed', hide: 'private' },
        env: { AWS_SHARED_CREDENTIALS_FILE: '$AWS_SHARED_CREDENTIALS_FILE' },
        agents: { careless: { command: box.agent(careless + AGENT) } },
      };
      box.settings({ ...settings, setup: `[ $LANES_TASK = other ] || ${careless}` });
      for (const file of ['../home/.ssh/id', '../home/.netrc', 'private/notes']) box.write(file, 'secret');
      box.git('branch', 'keep');
      box.git('worktree', 'add', '--quiet', '../feature');
      box.write('README.md', 'stashed');
      box.git('stash', '--quiet');
      const tasks = box.tasks([
        { id: 'other', paths: 'other.txt', run: 'echo other > other.txt', verify: 'true' },
        {
          id: 'a',
          paths: 'a.txt',
          prompt: 'Write',
          agent: 'careless',
          review: true,
          verify: `${careless}; ${REFUSED_CLAIM}`,
        },
      ]);

      const isOrdinary = user === 'an ordinary user';
      if (isOrdinary) {
        box.write('../home/.gitconfig', `${box.read('../home/.gitconfig')}[safe]\n  directory = *\n`);
        execFileSync('chown', ['-R', '65534:65534', box.dir]);
      }
      const lanes = (...args) =>
        isOrdinary ? box.start(setpriv, ...AS_NOBODY, 'node', LANES_BIN, ...args).done : box.lanes(...args);
      expect(await lanes('run', tasks, '--only', 'other')).toMatchObject({ code: 0 });
      const outside = [
        ...['README.md', 'lanes.yaml', '../feature', '../repo.lanes/lane-1', '../home/.gitconfig'],
        ...['config', 'hooks', 'info', 'refs/stash', 'refs/heads/keep', 'worktrees/lane-1'].map(
          (name) => `.git/${name}`,
        ),
      ].map((path) => join(box.root, path));
      const before = treeFingerprint(outside);

      const run = await lanes('run', '--only', 'a', '--merge');
      expect(run.code, run.output).toBe(0);
      // The run may or may not see the agent's mistake before it is undone.
      expect(run.output).not.toMatch(/warning(?!: Wrote outside its paths: README\.md \(not declared\)\.$)/m);
      expect(treeFingerprint(outside)).toBe(before);
      expect(box.git('show', '--format=', '--name-only')).toBe('a.txt\nb.txt');
      expect(box.git('status', '--porcelain')).toBe('');

      const records = join(box.root, '.git/lanes/tasks');
      const files = readdirSync(records, { recursive: true, encoding: 'utf8' }).filter((name) => name.startsWith('a.'));
      const read = (name) => readFileSync(join(records, name), 'utf8');
      const logs = files.filter((name) => name.endsWith('.log')).map(read);
      // The lane's setup, agent, check and review, and the stage's setup and check.
      expect(logs.map((log) => [...log.matchAll(/^could: (.*)/gm)].map(([, what]) => what))).toEqual(
        Array(6).fill(ALLOWED[level]),
      );
      expect(logs.join('')).toMatch(/The board cannot be read or written: it is read-only here.*refused with 5/s);
      const prompt = read(files.find((name) => name.endsWith('agent.prompt.md')));
      expect(prompt).toMatch(/You work in a sandbox.*Laneway commits them for you/s);
      expect(prompt).toContain(level === 'repo' ? 'are read-only' : 'You can write only to');
    },
  );
});
