import { spawnSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { withFailFast } from '../../../src/pass/commands.ts';
import { sandbox } from '../../support/sandbox.ts';
import { exits, writes } from '../repos/helpers.ts';
import { doctorSays, ONLY_GOOD_LANDS, outcomesOf } from './helpers.ts';

test.each([
  ['false\necho after', 1, ''],
  ['false && echo no\necho after', 1, ''],
  ['! true\n\n# why\necho after', 1, ''],
  ['for n in 1 2; do\n  test $n = 2\ndone\necho after', 1, ''],
  ['echo before\n(exit 7)\n', 7, 'before\n'],
  ['false ||\n  echo one \\\n  two\necho after', 0, 'one two\nafter\n'],
  ['cat <<END\n}\nfalse\nEND\necho "a\nb"', 0, '}\nfalse\na\nb\n'],
  ['cd /\nwhere() {\n  pwd\n}\nif false; then :; fi\nwhere', 0, '/\n'],
  ['false && exit 1\n\necho after', 0, 'after\n'],
  ['true\nfalse && exit 0\n', 1, ''],
  ['set +e\nfalse\necho $?', 0, '1\n'],
  ['false; echo one line\n', 0, 'one line\n'],
])('the check %j exits with %i', (command, status, stdout) => {
  expect(spawnSync('/bin/sh', ['-c', withFailFast(command)], { encoding: 'utf8' })).toMatchObject({
    status,
    stdout,
  });
});

const BLOCK = 'grep good value\ntrue\n';

test.each([
  ['verify', { verify: BLOCK }],
  ['passEnd', { verify: 'true', hooks: { passEnd: BLOCK } }],
])('a lane fails on the first line of %s', async (_, settings) => {
  const box = sandbox({ files: { value: 'good' }, settings });
  expect(await outcomesOf(box, 'value', 'echo bad > value')).toEqual(ONLY_GOOD_LANDS);
});

test('the stage fails on the first line too', async () => {
  const box = sandbox({ settings: { verify: 'test ! -e a.txt -o ! -e b.txt\ntrue\n' } });
  await exits(0, box, 'run', box.tasks([writes('a'), writes('b')]));
  await box.lanes('merge', '--all');
  expect(box.git('ls-files', '*.txt')).toMatch(/^[ab]\.txt$/);
});

const BLIND = [
  "git diff HEAD --name-only -- '*.js' | xargs -r node --check",
  'eslint $(git diff --cached --name-only --diff-filter ACM)',
  'git ls-files -m | xargs ruff check',
  'git status --porcelain | cut -c4- | xargs shellcheck',
  'npx lint-staged',
  'pre-commit run',
  'npx vitest run --changed',
  'npm test -- -o',
  'npm run staged',
  'make quick',
  'sh scripts/changed.sh',
];
const SIGHTED = [
  'npm test',
  'git diff --name-only $LANES_BASE | xargs -r node --check',
  'git diff --name-only main...HEAD | xargs ruff check',
  'make gen && git diff --exit-code',
  'test -z "$(git status --porcelain)"',
  'pre-commit run --all-files',
  'vitest run --changed $LANES_BASE',
];

test('a check that looks only at uncommitted files gets a warning, also through the scripts that it calls', async () => {
  const files = {
    'package.json': JSON.stringify({ scripts: { test: 'jest', staged: 'lint-staged' } }),
    Makefile: 'quick:\n\tpre-commit run\ngen:\n\ttrue\n',
    'scripts/changed.sh': 'git diff --name-only | xargs wc\n',
  };
  const box = sandbox({ files, settings: { verify: [...SIGHTED, ...BLIND] } });
  const named = (await doctorSays(box, 'warning', 'checks')).map((message) => message.split('`')[1]);
  expect(named).toEqual(BLIND);
});

test("a task's own blind check, or one that names the checkout, is warned of before the run", async () => {
  const box = sandbox();
  const file = box.tasks([writes('a', { verify: ['git diff --name-only | xargs -r wc', `cd ${box.root} && ls`] })]);
  for (const command of ['plan', 'run']) {
    const { output } = await exits(0, box, command, file);
    expect(output).toMatch(/only at uncommitted files.*\$LANES_BASE.*names a path in your checkout/s);
  }
});
