import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { type Sandbox, sandbox } from '../../support/sandbox.ts';
import { exits, folder, lands, writes } from '../repos/helpers.ts';
import { recorder } from './helpers.ts';

test('`env` reaches setup, agents, reviewers, checks and hooks, in the lane and on the stage', async () => {
  const box = sandbox();
  const { record, lines } = recorder(box);
  const note = (who: string) => `test "$URL" = "db:$LANES_PORT/a" && ${record(`${who} $DATA`)}`;
  const approve = `echo '{"verdict":"approve"}' > "$LANES_RESULT_FILE"`;
  box.settings({
    env: { DATA: '$LANES_WORKTREE/data', URL: `db:\${LANES_PORT}/$LANES_TASK` },
    agents: {
      bot: { command: box.agent(`${note('agent')}; touch a`) },
      judge: { command: box.agent(`${note('reviewer')}; ${approve}`) },
    },
    setup: note('setup'),
    verify: note('check'),
    hooks: { passEnd: note('hook') },
  });
  const task = { id: 'a', paths: 'a', prompt: 'Do it.', agent: 'bot', review: { agent: 'judge' } };
  await lands(box, [task], { env: { DATA: 'from the shell' } });
  expect(lines()).toEqual([
    ...['setup', 'agent', 'check', 'reviewer', 'hook'].map((who) => `${who} ${folder(box, 'lane-1')}/data`),
    ...['setup', 'check'].map((who) => `${who} ${folder(box, 'stage-1')}/data`),
  ]);
});

test('a variable can extend itself, or keep the value that the shell gave it', async () => {
  const box = sandbox({
    files: { 'tools/greet': '#!/bin/sh\necho "$MAIN $PRICE"\n' },
    settings: { env: { PATH: '$LANES_WORKTREE/tools:$PATH', MAIN: '$MAIN', PRICE: '$5 $HOME' } },
  });
  await lands(box, [writes('a', { run: 'greet > a.txt' })], { env: { MAIN: box.root } });
  expect(box.read('a.txt')).toBe(`${box.root} $5 $HOME\n`);
});

test('the recipe in the manual works as written', async () => {
  const page = readFileSync(new URL('../../../docs/reference/environment.md', import.meta.url), 'utf8');
  const [, settings] = /^```yaml\n(.*?)^```/ms.exec(page) ?? [];
  const check = `#!/usr/bin/env node
    require('fs').writeFileSync(process.env.DATABASE_FILE, '', { flag: 'wx' });
    const server = require('http').createServer((_, response) => response.end());
    server.listen(process.env.PORT, '127.0.0.1', () => fetch(process.env.API_URL).then(() => process.exit()));`;
  const box = sandbox({ files: { 'lanes.yaml': settings, '.gitignore': 'test.db\n', 'scripts/e2e': check } });
  await lands(box, [writes('a'), writes('b')]);
  expect(box.git('ls-files', '*.txt', '*.db')).toBe('a.txt\nb.txt');
});

const start = (box: Sandbox, id: string, run: string, env: Record<string, string>) =>
  exits(0, box, 'start', id, '--paths', id, '--run', run, '--merge', { env });

function filesHolding(box: Sandbox, text: string): string[] {
  const board = join(box.root, '.git/lanes');
  return readdirSync(board, { recursive: true, encoding: 'utf8' }).filter(
    (name) => statSync(join(board, name)).isFile() && readFileSync(join(board, name)).includes(text),
  );
}

test('each `start` runs with the variables of its own shell, and none is stored', async () => {
  const box = sandbox();
  const { record, lines } = recorder(box);
  const gate = box.gate();
  box.settings({ verify: record('$LANES_TASK $DB $ONLY_FIRST') });
  await start(box, 'a', `${gate}; touch a`, { DB: 'first', ONLY_FIRST: 'yes', TOKEN: 'hush-hush' });
  await start(box, 'b', 'echo $DB > b', { DB: 'second', TOKEN: 'hush-hush' });
  await exits(0, box, 'wait', 'b');
  gate.open();
  await exits(0, box, 'wait');
  expect(box.read('b')).toBe('second\n');
  expect([...new Set(lines())].sort()).toEqual(['a first yes', 'b second ']);
  await box.until(() => box.leftovers().length === 0, 'the supervisor to end');
  expect(filesHolding(box, 'hush-hush')).toEqual([]);
});

test("a second `start` finds its agent on its own shell's PATH", async () => {
  const box = sandbox({ settings: { verify: 'true' } });
  const gate = box.gate();
  const result = JSON.stringify({ type: 'result', subtype: 'success', result: 'Done.' });
  box.write('../elsewhere/claude', `#!/bin/sh\ncat > /dev/null; touch b; echo '${result}'\n`);
  await start(box, 'a', `${gate}; touch a`, {});
  const env = { PATH: `${box.dir}/elsewhere:${box.env.PATH}` };
  await exits(0, box, 'start', 'b', '--paths', 'b', '--prompt', 'Do it.', '--agent', 'claude', { env });
  gate.open();
  await exits(0, box, 'wait');
  expect(await box.task('b')).toMatchObject({ state: 'ready' });
});

test('a run that is resumed after a kill says whose variables it uses', async () => {
  const box = sandbox();
  const gate = box.gate();
  const run = box.spawn('run', box.tasks([writes('a', { run: `${gate}; echo $DB > a.txt` })]), { env: { DB: 'lost' } });
  await gate.reached();
  run.kill('SIGKILL');
  await run.done;
  // Any command that acts ends what the dead run left behind.
  await box.lanes('clean');
  gate.open();
  const { output } = await exits(0, box, 'run', '--merge', { env: { DB: 'new' } });
  expect(output).toContain('The environment of a was lost');
  expect(box.read('a.txt')).toBe('new\n');
});
