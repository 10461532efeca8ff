// A night's backlog with the obstacles that no agent can fix, and the agent calls, checks and worktrees that it costs.
import assert from 'node:assert/strict';
import { appendFileSync, existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { fileName, LANES, range, withRepository } from './harness.js';

const AGENT = fileURLToPath(new URL('night-agent.js', import.meta.url));
const [COUNT, WIDTH, DEPTH] = [40, 4, 2];
const MAX_CALLS_RATIO = 1.1;

/** `wanter` needs the file of `holder`. In a mutual contest, `holder` also needs the file of `wanter`. */
const CONTESTS = [
  { holder: 2, wanter: 3, by: 'claim' },
  { holder: 6, wanter: 7, by: 'grow' },
  { holder: 11, wanter: 12, by: 'claim', isMutual: true },
  { holder: 16, wanter: 17, by: 'grow', conflicts: true },
  { holder: 20, wanter: 21, by: 'claim' },
  { holder: 24, wanter: 25, by: 'grow', isMutual: true },
  { holder: 29, wanter: 30, by: 'grow' },
  { holder: 34, wanter: 35, by: 'claim' },
];
const ANSWERS = { t9: '8080', t27: '30' };
/** The task that needs to know which file the survey found, and that file's number. */
const [INFORMED, SOUGHT] = [32, 77];
const FIXER = COUNT - 1;
const BROKEN = 'export const broken = true;';
/** For these tasks, the flaky check fails the first time that it runs in that place. */
const FLAKES = {
  lane: range(COUNT).filter((index) => index % 7 === 3),
  stage: range(COUNT).filter((index) => index % 9 === 4),
};

// Only one lane of a mutual pair has to yield, and edits that git can merge need no agent.
const LEAST_CALLS =
  COUNT + 1 + Object.keys(ANSWERS).length + CONTESTS.filter(({ by, conflicts }) => by === 'claim' || conflicts).length;

const idOf = (index) => `t${index}`;
const logged = (check) => `echo >> "$HOME/checks.log"; ${check}`;
const FLAKY = `place=$(basename "$PWD"); turn="\${place%-*} $LANES_TASK"
if grep -qx "$turn" "$HOME/flakes.plan" && ! grep -qx "$turn" "$HOME/flakes.log"; then
  echo "$turn" >> "$HOME/flakes.log"; echo 'The test server did not answer.'; exit 1
fi
`;

const settingsWith = ({ merge, ...settings }) => ({
  agent: 'scripted',
  agents: { scripted: { command: `"${process.execPath}" "${AGENT}"` } },
  parallel: WIDTH,
  verify: [logged(`! grep -rF '${BROKEN}' src`), logged('sh "$HOME/flaky.sh"')],
  hooks: { attention: '[ -z "$LANES_QUESTION" ] || lanes answer "$LANES_TASK" "$(cat "$HOME/answer-$LANES_TASK")"' },
  merge: { depth: DEPTH, ...merge },
  ...settings,
});

/** Returns the edits of a task. `wording` is what its prompt says in place of `line`. */
function editsOf(index) {
  const [id, file] = [idOf(index), fileName(index)];
  const lineWith = (value) => `export const ${id} = '${value}';`;
  if (index === FIXER) return [{ verb: 'Remove', line: BROKEN, file }];
  const own = { verb: 'Append', line: lineWith('done'), file };
  if (ANSWERS[id]) return [{ ...own, line: lineWith(ANSWERS[id]), wording: lineWith('<the limit>') }];
  if (index === INFORMED) return [{ ...own, line: lineWith(fileName(SOUGHT)), wording: lineWith('<survey>') }];

  const contest = contestOf(index);
  if (!contest) return [own];
  const other = fileName(index === contest.wanter ? contest.holder : contest.wanter);
  // Two lines that are added at the same end of a file conflict, unless one is written after the other has landed.
  const verb = contest.by === 'grow' && !contest.conflicts ? 'Prepend' : 'Append';
  return [own, { verb, line: lineWith('visiting'), file: other }];
}

const contestOf = (index) =>
  CONTESTS.find(({ holder, wanter, isMutual }) => index === wanter || (isMutual && index === holder));

function taskOf(index) {
  const steps = editsOf(index).map(
    ({ verb, line, wording = line, file }) =>
      `${verb} \`${wording}\` ${verb === 'Remove' ? 'from' : 'to'} \`${file}\`.`,
  );
  const own = index === FIXER ? `! grep -q broken` : `grep -q 'const ${idOf(index)} '`;
  return {
    id: idOf(index),
    title: `Task ${index}`,
    prompt: steps.join('\n'),
    paths: fileName(index),
    verify: logged(`${own} ${fileName(index)}`),
    ...(contestOf(index)?.by === 'grow' && { scope: 'grow' }),
    ...(index === INFORMED && { after: 'survey' }),
    ...(index === FIXER && { fixesTarget: true }),
  };
}

const TASKS = [
  { id: 'survey', readOnly: true, prompt: `Report which file has \`export const value = ${SOUGHT};\`.` },
  ...range(COUNT).map(taskOf),
];

const agentHas = (index, done) => ({ log: 'agent.log', pattern: `^${idOf(index)} ${done}$` });
const waitsForPath = (index) => ({ log: 'events.log', pattern: `"task":"${idOf(index)}".*Waits for its turn` });

/** What each agent waits for before it begins and before it ends, so that every contest takes place. */
const PACING = Object.fromEntries(
  CONTESTS.flatMap(({ holder, wanter, isMutual }) => {
    const meeting = (other) => ({ begin: agentHas(other, 'called'), end: agentHas(other, 'worked') });
    return [
      [idOf(holder), isMutual ? meeting(wanter) : { end: waitsForPath(wanter) }],
      [idOf(wanter), isMutual ? meeting(holder) : { begin: agentHas(holder, 'called') }],
    ];
  }),
);

function prepare({ dir, root, git }) {
  const files = {
    'agent.log': '',
    'checks.log': '',
    'flakes.log': '',
    'flaky.sh': FLAKY,
    'flakes.plan': Object.entries(FLAKES)
      .flatMap(([place, tasks]) => tasks.map((index) => `${place} ${idOf(index)}\n`))
      .join(''),
    'pacing.json': JSON.stringify(PACING),
    ...Object.fromEntries(Object.entries(ANSWERS).map(([id, answer]) => [`answer-${id}`, answer])),
  };
  for (const [name, text] of Object.entries(files)) writeFileSync(join(dir, name), text);
  appendFileSync(join(root, fileName(FIXER)), `${BROKEN}\n`);
  git('commit', '--quiet', '--all', '--message', 'Break the target');
}

/** Runs the night in a new repository, and gives the outcome to `inspect` before that is removed. */
const runNight = (settings, inspect) =>
  withRepository(200, settingsWith(settings), async (repo) => {
    prepare(repo);
    const start = repo.git('rev-parse', 'main');
    const registered = join(repo.root, '.git/worktrees');
    let worktrees = 0;
    const watch = setInterval(() => {
      if (existsSync(registered)) worktrees = Math.max(worktrees, readdirSync(registered).length);
    }, 10);
    const run = [process.execPath, LANES, 'run', repo.taskFile(TASKS), '--merge', '--json'];
    const { stdout, stderr } = await repo
      .time('sh', ['-c', '"$@" > "$HOME/events.log"; echo $?', 'sh', ...run])
      .finally(() => clearInterval(watch));

    const read = (name) => readFileSync(join(repo.dir, name), 'utf8');
    const linesOf = (name) => read(name).split('\n').slice(0, -1);
    const exitCode = Number(stdout);
    // A night may end with tasks that have failed or stalled. Any other code means that it was not worked.
    assert([0, 1, 3].includes(exitCode), `The run exited with ${exitCode}: ${stderr}`);
    const night = {
      exitCode,
      start,
      worktrees,
      report: JSON.parse((await repo.time('sh', ['-c', 'cat .git/lanes/runs/*/report.json'])).stdout),
      has: ({ log, pattern }) => new RegExp(pattern, 'm').test(read(log)),
      calls: linesOf('agent.log').filter((line) => line.endsWith(' called')).length,
      checks: linesOf('checks.log').length,
      flakes: linesOf('flakes.log').length,
      landed: Number(repo.git('rev-list', '--count', `${start}..main`)),
    };
    inspect?.(repo, night);
    return night;
  });

function assertAllLanded(repo, { exitCode, report, landed, start }) {
  assert.deepEqual([...report.failed, ...report.unfinished], []);
  assert.deepEqual({ exitCode, landed, done: report.done.length }, { exitCode: 0, landed: COUNT, done: 1 });
  const expected = range(COUNT)
    .flatMap(editsOf)
    .map(({ verb, line, file }) => `${file} ${verb === 'Remove' ? '-' : '+'}${line}`);
  const changed = repo
    .git('diff', '--name-only', start, 'main')
    .split('\n')
    .flatMap((file) =>
      repo
        .git('diff', start, 'main', '--', file)
        .match(/^[-+](?![-+]{2} ).*/gm)
        .map((line) => `${file} ${line}`),
    );
  assert.deepEqual(changed.sort(), expected.sort());
  assert.equal(repo.git('status', '--porcelain'), '');
}

/** The least number of calls counts on these obstacles, so each must have come up. */
function assertObstaclesMet({ has, flakes, report }) {
  assert(has({ log: 'events.log', pattern: 'The target is red' }));
  for (const { holder, wanter, by, isMutual, conflicts } of CONTESTS) {
    const sides = isMutual ? [holder, wanter] : [wanter];
    assert(sides.map(waitsForPath).some(has), `${idOf(wanter)} or its rival waited for a path`);
    if (by === 'claim') assert(sides.map((side) => agentHas(side, 'refused')).some(has), 'a claim was refused');
    if (conflicts) assert(has(agentHas(wanter, 'resolved')), `${idOf(wanter)} had a conflict`);
  }
  for (const id of Object.keys(ANSWERS)) assert(has({ log: 'agent.log', pattern: `^${id} asked$` }), `${id} asked`);
  assert.equal(flakes, FLAKES.lane.length + FLAKES.stage.length);
  assert.deepEqual(
    report.flaky.map(({ count }) => count),
    [flakes],
    'the report counts every flake',
  );
}

function assertFinished(repo, night) {
  assertAllLanded(repo, night);
  assertObstaclesMet(night);
}

function countRow(name, count, base, baseName, atMost) {
  return {
    name,
    measured: String(count),
    against: `${baseName}, ${base}`,
    result: (count / base).toFixed(2),
    target: atMost ?? '',
    isMet: atMost === undefined || count / base <= atMost,
  };
}

/** These are counts and not times, so each is the worst of the rounds. */
export async function night(rounds) {
  const waiting = { redTarget: 'wait', retry: { check: 1 } };
  const nights = [];
  for (const _ of range(rounds)) nights.push(await runNight({ ...waiting, merge: { recheck: false } }, assertFinished));
  const most = (figure) => Math.max(...nights.map((each) => each[figure]));
  const rechecked = await runNight(waiting, assertFinished);
  const defaults = await runNight({});

  const calls = (name, count, atMost) => countRow(`${name}: agent calls`, count, LEAST_CALLS, 'the least', atMost);
  const checks = (name, count) =>
    countRow(`${name}: checks`, count, COUNT * 3 * 2, 'each in its lane and on the stage');
  const [usual, withRecheck, atDefaults] = ['A night of 40 tasks', 'With `merge.recheck`', 'With the defaults'];
  return [
    countRow(`${usual}: landed`, most('landed'), COUNT, 'all'),
    calls(usual, most('calls'), MAX_CALLS_RATIO),
    checks(usual, most('checks')),
    countRow(`${usual}: peak worktrees`, most('worktrees'), WIDTH + DEPTH + 1, '`parallel + merge.depth + 1`', 1),
    calls(withRecheck, rechecked.calls),
    checks(withRecheck, rechecked.checks),
    countRow(`${atDefaults}: landed`, defaults.landed, COUNT, 'all'),
    calls(atDefaults, defaults.calls),
    checks(atDefaults, defaults.checks),
  ];
}
