import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { parse, stringify } from 'yaml';
import { sandbox } from '../../support/sandbox.ts';

const result = (fields: object) => `cat > "$LANES_RESULT_FILE" <<'END'\n${JSON.stringify(fields)}\nEND`;
const says = (text: string) => `cat <<'END'\n${text}\nEND`;
const task = (id: string, paths: string, more = {}) => ({
  id,
  prompt: `Do ${id}`,
  paths: [paths],
  verify: ['true'],
  ...more,
});

/** A project whose agent runs one of these scripts in each round, and the last in all that follow. */
function planning(...rounds: string[]) {
  const box = sandbox({ files: { 'src/auth/a.js': '', 'src/export/b.js': '' } });
  const cases = rounds.map((script, at) => `${at < rounds.length - 1 ? at + 1 : '*'})\n${script}\n;;`);
  const command = box.agent(`cat > "$HOME/prompt-$LANES_PASS"\ncase $LANES_PASS in\n${cases.join('\n')}\nesac`);
  box.settings({ agent: 'planner', agents: { planner: { command } } });
  return { box, prompt: (round: number) => box.read(join(box.home, `prompt-${round}`)) };
}

test('faults and needless overlaps go back to the agent, and its last answer is written for the user', async () => {
  const good = [
    task('login', 'src/auth/'),
    task('csv', 'src/export/'),
    task('audit', 'src/auth/', { after: ['login'] }),
  ];
  const { box, prompt } = planning(
    result({ tasks: [{ id: 'x', run: 'touch "$HOME/ran"', paths: 'src/' }], costUsd: 0.25 }),
    says(JSON.stringify([task('a', 'src/', { after: 'nobody' })])),
    says(JSON.stringify([task('a', 'src/', { after: 'b' }), task('b', 'src/', { after: 'a' })])),
    result({ response: stringify({ tasks: [task('login', 'src/'), task('csv', 'src/exprot/')] }), costUsd: 0.5 }),
    `echo "$LANES_ROLE $LANES_MODEL" * > "$HOME/saw"; touch scribble\n${says(`So:\n\`\`\`yaml\n${stringify({ tasks: good })}\`\`\``)}`,
  );
  box.write('tasks.yaml', 'mine');
  const { code, stdout, output } = await box.lanes('split', 'Add $(login) and CSV', '--rounds', '9', '--model', 'big');
  expect(code, output).toBe(0);

  expect(prompt(1)).toContain('Add $(login) and CSV');
  expect(prompt(1)).not.toContain(box.root);
  expect(prompt(2)).toContain('may not have "run"');
  expect(prompt(3)).toContain('is after "nobody"');
  expect(prompt(4)).toContain('a → b → a');
  expect(prompt(5)).toContain('login and csv overlap on src/exprot/');
  expect(prompt(5)).toContain('Did you mean "src/export/"?');
  expect(box.read(join(box.home, 'saw'))).toBe('review big lanes.yaml src\n');

  expect(parse(box.read('tasks-2.yaml'))).toEqual({ tasks: good });
  expect(stdout).toMatch(/3 tasks in 2 waves[\s\S]*Read them before you run it[\s\S]*\$0\.75, in 5 rounds/);
  expect(box.read('tasks.yaml')).toBe('mine');
  expect(box.git('status', '--porcelain')).toBe('?? tasks-2.yaml\n?? tasks.yaml');
  expect(readdirSync(join(box.root, '.git/lanes/split'), { recursive: true }).join()).toContain('round-5.log');
  expect((await box.status()).tasks).toEqual([]);

  // The next lane gets the folder that the agent read, without what it left there.
  await box.lanes('run', '--merge', box.tasks([{ id: 'next', paths: 'new', run: 'ls > new', verify: 'true' }]));
  expect(box.read('new')).toBe('lanes.yaml\nnew\nsrc\n');
});

test('--file takes only paths from the agent, and stops asking once it stands by an overlap', async () => {
  const answer = [
    { id: 'three', paths: 'elsewhere/' },
    { id: 'two', paths: 'src/auth/', run: 'false', verify: 'false' },
    { id: 'one', paths: 'src/', prompt: 'Another prompt', after: 'two' },
  ];
  const { box, prompt } = planning(result({ tasks: answer.slice(0, 2) }), result({ tasks: answer }));
  const list = '- [ ] One\n  In detail.\n- [ ] Two\n- [ ] Three\n  paths: docs/\n  after: Two\n';
  box.write('TODO.md', list);
  const { json } = await box.lanes('split', '--file', 'TODO.md', '--out', 'src/plan.yaml', '--rounds=9', '--json');

  expect(prompt(2)).toContain('no paths for one');
  expect(json).toMatchObject({ rounds: 3, costUsd: null, checks: [], warnings: [expect.stringContaining('overlap')] });
  expect(parse(box.read('src/plan.yaml')).tasks).toEqual([
    { id: 'one', prompt: expect.stringMatching(/^One\s+In detail\.$/), paths: ['src/'] },
    { id: 'two', prompt: 'Two', paths: ['src/auth/'] },
    { id: 'three', prompt: 'Three', paths: ['docs/'], after: ['two'] },
  ]);
  expect(box.read('TODO.md')).toBe(list);
});

test('the rounds and the budget bound it', async () => {
  const { box } = planning(`cat "$LANES_PROMPT_FILE"\n${result({ costUsd: 1 })}`);
  expect(await box.lanes('split', 'Goal', '--budget', '1')).toMatchObject({
    code: 4,
    stderr: expect.stringContaining('Cost: $1.00'),
  });
  expect(await box.lanes('split', 'Goal')).toMatchObject({ code: 1, stderr: expect.stringContaining('Cost: $3.00') });
  expect(box.git('status', '--porcelain')).toBe('');
});

test('a valid answer outlasts a later failure', async () => {
  const { box } = planning(result({ tasks: [task('a', 'src/'), task('b', 'src/')] }), 'echo broken; exit 7');
  const { json } = await box.lanes('split', 'Goal', '--json');
  expect(json).toMatchObject({
    waves: [['a'], ['b']],
    warnings: [expect.any(String), expect.stringContaining('code 7')],
  });
});

test('bad input is refused before the agent starts', async () => {
  const { box } = planning('true');
  box.write('TODO.md', '- [ ] One\n');
  for (const [args, message] of [
    [[' '], 'Give either a goal'],
    [['--file', 'TODO.md', '--out', './TODO.md'], 'already there'],
    [['Goal', '--out', 'nowhere/a.yaml'], 'not a folder'],
    [['--file', box.tasks([task('a', 'src/')])], 'nothing to fill in'],
    [['Goal', '--agent', 'codex'], 'not installed'],
  ] as const)
    expect(await box.lanes('split', ...args)).toMatchObject({ code: 2, stderr: expect.stringContaining(message) });
  expect(box.exists(join(box.home, 'prompt-1'))).toBe(false);
});

test('Ctrl-C ends the agent and writes nothing', async () => {
  const { box } = planning('sleep 600');
  const splitting = box.spawn('split', 'Goal');
  await box.until(() => box.exists(join(box.home, 'prompt-1')), 'the agent');
  process.kill(splitting.pid, 'SIGINT');
  expect(await splitting.done).toMatchObject({ code: 130 });
  expect(box.leftovers()).toEqual([]);
  expect(box.exists('tasks.yaml')).toBe(false);
});

test('a built-in agent is started read-only, with the model and what is left of the budget', async () => {
  const box = sandbox();
  const answer = `Here it is.\n${JSON.stringify({ tasks: [task('docs', 'docs/')] })}`;
  const event = { type: 'result', subtype: 'success', result: answer, total_cost_usd: 0.5 };
  box.program('claude', `cat > /dev/null; echo "$@" > "$HOME/args"\n${says(JSON.stringify(event))}`);
  const { json } = await box.lanes('split', 'Goal', '--model', 'big', '--budget', '2', '--json');
  expect(json).toMatchObject({ tasks: [{ id: 'docs' }], checks: ['true'], costUsd: 0.5, rounds: 1, warnings: [] });
  for (const words of ['--tools Read,Grep,Glob', '--model big', '--max-budget-usd 2'])
    expect(box.read(join(box.home, 'args'))).toContain(words);
});
