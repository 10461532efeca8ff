import { statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { sandbox } from '../../support/sandbox.ts';
import { exits, folder, folders, lands, writes } from './helpers.ts';

const files = { '.gitignore': '*.log\nnode_modules/\n', 'src/one': '1\n', 'src/two': '2\n', 'docs/three': '3\n' };

/** All that a task can learn about its worktree. */
const DESCRIBE = `
  find . -name .git -prune -print -o -name '*.txt' -o -exec ls -ld {} + | awk '{ print $1, $NF }' | sort
  cat src/* docs/* | base64
  git ls-files -v | grep -v txt
  git status | tail -n +2
  git config --list
  git for-each-ref refs/bisect refs/worktree
  git reflog | wc -l
  ls "$(git rev-parse --git-dir)"`;

/** Each is left in a folder before the next task gets it. */
const WIPED = {
  'ignored files and empty folders': 'touch x.log src/y.log; mkdir -p empty/er',
  'index flags': 'git update-index --assume-unchanged src/one; git update-index --skip-worktree src/two',
  'refs and locks':
    'git update-ref refs/worktree/x HEAD; git bisect start; touch "$(git rev-parse --git-dir)/index.lock"',
  'an unfinished rebase': 'git checkout -q --detach; GIT_SEQUENCE_EDITOR="echo break >" git rebase -qi HEAD',
  'stray attributes': 'echo "* eol=crlf" > .gitattributes; echo changed > src/one',
};
const REMADE = {
  'worktree config': 'git config --worktree core.abbrev 20',
  'a sparse checkout': 'git sparse-checkout set src',
  'read-only folders': 'mkdir -p cache.log/x; chmod -R a-w cache.log src',
  'a pipe': 'mkfifo src/pipe',
  'a repository in a tracked folder': 'git init -q src',
};

test('a reused folder cannot be told from a new one', async () => {
  const box = sandbox({ files, settings: { parallel: 1 } });
  box.git('config', 'extensions.worktreeConfig', 'true');
  const messes = [...Object.entries(WIPED), ...Object.entries(REMADE)];
  const describe = box.program('describe', DESCRIBE);
  const cwd = folder(box, 'lane-1');
  const look = async (id: string) => {
    await lands(box, [writes(id, { run: `${describe} > ${box.dir}/seen 2>&1; echo x > ${id}.txt` })]);
    return { seen: box.read('../seen'), madeAt: statSync(join(cwd, '.git')).mtimeMs };
  };
  let last = await look('new');
  for (const [index, [name, mess]] of messes.entries()) {
    expect(await box.start('sh', '-ec', mess, { cwd }).done, name).toMatchObject({ code: 0 });
    const now = await look(`t${index}`);
    expect(now.seen, name).toBe(last.seen);
    expect(now.madeAt === last.madeAt, name).toBe(name in WIPED);
    last = now;
  }
  expect(last.seen).toContain('H src/one');
  expect(folders(box)).toEqual(['lane-1', 'stage-1']);
});

test('attributes that have landed apply to unchanged files of a reused folder too', async () => {
  const box = sandbox({ files });
  const attributes = {
    id: 'crlf',
    paths: '.gitattributes',
    run: 'echo "src/* eol=crlf" > .gitattributes',
    verify: 'true',
  };
  await lands(box, [writes('first')]);
  await lands(box, [attributes, writes('a', { after: 'crlf', verify: 'test "$(wc -c < src/one)" -eq 3' })]);
  expect(box.read('a.txt')).toBe('a\n');
});

test('a folder that a person was sent to is never reused, and clean takes it', async () => {
  const box = sandbox();
  await exits(0, box, 'run', box.tasks([writes('a')]));
  await exits(0, box, 'path', 'a');
  await lands(box, [writes('b', { after: 'a', run: 'pwd > b.txt' })]);
  expect(box.read('b.txt').trim()).toBe(folder(box, 'lane-2'));
  await exits(0, box, 'clean', { cwd: folder(box, 'lane-1') });
  expect(folders(box)).toEqual(['lane-1']);
  await exits(0, box, 'clean');
  expect(folders(box)).toEqual([]);
});

test('setup is skipped only while its inputs and its command are unchanged and what it made is kept', async () => {
  const box = sandbox({ files: { ...files, 'deps.lock': '1\n' } });
  const install = `case $PWD in */lane-*) echo $LANES_TASK >> ${box.dir}/setups;; esac
    mkdir -p node_modules vendor; cp deps.lock node_modules/; cp deps.lock vendor/`;
  const configure = (run: string, keep: string[]) =>
    box.settings({ parallel: 1, setup: { run, inputs: '*.{lock,json}' }, worktrees: { keep } });
  const after = (id: string, earlier: string, more = {}) =>
    writes(id, { after: earlier, verify: 'cmp deps.lock node_modules/deps.lock', ...more });
  configure(install, ['node_modules', 'vendor']);
  const bump = { paths: 'deps.lock', run: 'echo 2 > deps.lock', verify: 'true' };
  await lands(box, [writes('new'), after('same', 'new'), after('bump', 'same', bump), after('bumped', 'bump')]);
  await lands(box, [after('next-run', 'bumped')]);
  configure(`${install}; true`, ['vendor']);
  await lands(box, [after('command', 'bumped'), after('not-kept', 'command')]);
  expect(box.read('../setups').trim().split('\n')).toEqual(['new', 'bumped', 'command', 'not-kept']);
  expect(box.git('ls-files', 'vendor')).toBe('');
});
