// Runs the manual's recipes from their own code blocks, with scripted agents.
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { githubRepository } from '../../support/github.ts';
import { blockOf, blocksIn, page } from '../../support/manual.ts';
import { type Sandbox, sandbox } from '../../support/sandbox.ts';
import { tasksOf } from '../merge/helpers.ts';
import { teamOn, writes } from '../team/helpers.ts';

const addLanes = (box: Sandbox) => box.program('lanes', `exec ${box.precompiledCommand} "$@"`);

/** A project in which `claude` is a script that does `work`, with its `$prompt`, and may set `answer`. */
function project(files: Record<string, string>, work: string) {
  const box = sandbox({ files });
  box.program(
    'claude',
    `[ "$1" = --version ] && exec echo 2.1.0
    prompt=$(cat); answer=Done.
    ${work}
    printf '{"type":"result","subtype":"success","result":"%s","total_cost_usd":0.01}\\n' "$answer"`,
  );
  addLanes(box);
  return box;
}

/** Runs blocks in one shell, which stops at the first command that fails. */
async function follow(box: Sandbox, ...blocks: string[]) {
  const { code, output } = await box.start('sh', '-ec', blocks.join('\n')).done;
  expect(code, output).toBe(0);
  return output;
}

test('a first run works word for word, and leaves the JSON that the reference describes', async () => {
  const box = project({ 'README.md': '' }, 'mkdir -p docs; echo Text > "docs/$LANES_TASK.md"');
  await follow(box, ...blocksIn(page('getting-started'), 'sh'));
  expect(box.git('ls-tree', '-r', '--name-only', 'try-lanes')).toBe('README.md\ndocs/tour.md');

  for (const line of ['status', 'plan', 'show tour', 'diff tour', 'report', 'why docs/tour.md', 'clean', 'doctor']) {
    const words = line.split(' ');
    const shape = new RegExp(`^\\| \`${words[0]}\` \\| .*?\`\\{ (.*) \\}\``, 'm').exec(page('reference'))?.[1] ?? '';
    const fields = shape.replace(/: \[(\{.*?\}|\[\w+\]|\w+)\]/g, '').split(', ');
    expect(Object.keys((await box.lanes(...words, '--json')).json), line).toEqual(expect.arrayContaining(fields));
  }
});

test("a Ralph loop's prompt runs until its own check passes", async () => {
  const box = project(
    { 'src/1.js': 'legacyParse()', 'src/2.js': 'legacyParse()', 'PROMPT.md': blockOf('from-ralph', 'md', 'verify') },
    'echo "parse()" > "src/$LANES_PASS.js"',
  );
  await follow(box, blockOf('from-ralph', 'sh', 'lanes run'));
  expect(await box.task('prompt')).toMatchObject({ state: 'merged', passes: 2 });
});

test('a backlog lands overnight, and the hook passes on a question for you to answer', async () => {
  const box = project(
    {
      'lanes.yaml': blockOf('overnight', 'yaml', '# lanes.yaml'),
      'tasks.yaml': blockOf('overnight', 'yaml', '# tasks.yaml'),
      'notify.sh': '#!/bin/sh\necho "$1: $2" >> "$HOME/told"\n',
    },
    `case $LANES_TASK:$prompt in
      login:*Redis*) file=src/auth/lock.ts ;;
      login:*) answer='BLOCKED: Which store?' ;;
      export:*) file=src/export/csv.ts ;;
      guide:*) file=docs/export.md ;;
    esac
    [ -z "$file" ] || { mkdir -p "$(dirname $file)"; echo Text > $file; }`,
  );
  box.program('npm', 'true');
  const step = (words: string) => blockOf('overnight', 'sh', words);
  await follow(box, step('lanes plan tasks'), step('--detach'), 'lanes wait guide');
  const told = join(box.home, 'told');
  await box.until(() => box.exists(told) && box.read(told));
  expect(box.read(told)).toBe('login: Which store?\n');

  await follow(box, step('lanes answer'), 'lanes run --merge');
  expect(box.git('ls-files', 'src', 'docs')).toBe('docs/export.md\nsrc/auth/lock.ts\nsrc/export/csv.ts');
});

test('the morning starts with the report, and a lane that is sent back shows only its new change', async () => {
  const box = project({ 'lanes.yaml': 'verify: "true"' }, 'mkdir -p csv; echo "pass $LANES_PASS" >> csv/export.ts');
  await box.lanes('run', box.tasks([{ id: 'export', prompt: 'Export invoices', paths: 'csv/' }]));
  const output = await follow(box, ...blocksIn(page('review'), 'sh'));
  expect(output).toMatch(/^Needs you: 1 task.*→ lanes merge export.*\*\*Ready for review\*\*/s);
  expect(output).toMatch(/\n\+pass 1\n.*\n pass 1\n\+pass 2\n/s);
});

test('a failed lane is retried with a note, and then fixed by hand', async () => {
  const box = project({ 'src/auth/limit.ts': 'old\n' }, 'echo "$prompt" > "$HOME/prompt"');
  box.env.EDITOR = box.program('edit', 'echo fixed > "$1"');
  const task = { id: 'login', prompt: 'Limit logins', paths: 'src/auth/', verify: 'grep fixed src/auth/*', passes: 1 };
  expect((await box.lanes('run', box.tasks([task]))).code).toBe(1);

  await box.start('sh', '-ec', blockOf('recovery', 'sh', 'lanes retry')).done;
  expect(box.read(join(box.home, 'prompt'))).toContain('Use the existing Redis client');
  await follow(box, blockOf('recovery', 'sh', 'lanes finish'));
  expect(await box.task('login')).toMatchObject({ state: 'ready' });
});

test('a prompt and then a command change every package', async () => {
  const box = project(
    {
      'lanes.yaml': blockOf('many-packages', 'yaml', 'shared'),
      'tasks.yaml': blockOf('many-packages', 'yaml', 'each'),
      'package-lock.json': '',
      'packages/api/package.json': '{}\n',
      'packages/api/src/index.js': 'console.log(1);\n',
    },
    `folder=\${LANES_ITEM:-lib/log}
    mkdir -p $folder/src && echo 'log(1);' > $folder/src/index.js`,
  );
  // The real npm would take most of the test's time. Like it, this one copies each licence into the lockfile.
  box.program(
    'npm',
    `case $1 in
      pkg) echo "{ \\"$3\\": true }" > "$5/package.json" ;;
      install) grep -l license packages/*/package.json > package-lock.json || true ;;
    esac`,
  );
  await follow(box, ...blocksIn(page('many-packages'), 'sh'));
  expect(box.read('packages/api/src/index.js')).toBe('log(1);\n');
  expect(box.read('package-lock.json')).toBe('packages/api/package.json\n');
  expect(box.git('log', '--format=%(trailers:key=Lane,valueonly)').split(/\n+/).sort()).toEqual([
    'licence-packages-api',
    'logger',
    'migrate-packages-api',
  ]);
});

/** A project on a forge, with one task in `tasks.yaml`, whose `land` is left for the recipe to set. */
async function team(settings = '') {
  const forge = await githubRepository();
  const { box, colleague } = await teamOn(forge, { settings: { land: undefined } });
  box.write('lanes.yaml', box.read('lanes.yaml') + settings);
  box.write('tasks.yaml', JSON.stringify([writes('login')]));
  addLanes(box);
  return { forge, box, colleague };
}

test('a task reaches a protected main through its own pull request', async () => {
  const { forge, box, colleague } = await team(blockOf('teams', 'yaml', 'land: pr'));
  await forge.protect('main', {});
  await follow(box, blockOf('teams', 'sh', '--submit'));
  expect(colleague.read('main', 'login.txt')).toBe('call 1');
  expect(await tasksOf(box)).toMatchObject({ login: { state: 'merged', pullRequest: { number: 1 } } });
});

test("a night's work goes into one pull request", async () => {
  const { forge, box, colleague } = await team();
  box.git('fetch', '--quiet', forge.dev.pushUrl, 'main:refs/remotes/origin/main');
  await follow(box, blockOf('teams', 'sh', '--landed'));
  const pulls = await forge.pulls();
  expect(pulls).toMatchObject([{ base: { ref: 'main' } }]);
  expect(colleague.read(pulls[0].head.ref, 'login.txt')).toBe('call 1');
});
