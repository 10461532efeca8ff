// The live view, in tmux, on Linux: `node test/bench/view.js`.
import { execFileSync, spawn } from 'node:child_process';
import { mkdirSync, readFileSync, watch, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { LANES, median, range, seconds, withRepository } from './harness.js';

const LANE_COUNT = 30;
const TASK_COUNT = 1000;
const SIZES = [
  [120, 40],
  [250, 70],
];
const IDLE_SECONDS = 20;
const NOISY_SECONDS = 45;
const MAX_LATENCY_MS = 250;
const MAX_IDLE_PERCENT = 5;
const MAX_NOISY_PERCENT = 25;
const TIMEOUT_MS = 120_000;
const TICKS_PER_SECOND = 100;

/** Quiet until the file `noise` appears; then each lane prints 1,000 lines a second, no two alike. */
const AGENT = `until [ -e "$HOME/noise" ]; do sleep 2; done
n=0
while :; do
  n=$((n + 1))
  seq -f "$LANES_TASK round $n: compiled module %g of 250 with no warnings, 完了" 250
  sleep 0.25
done`;

export function view(rounds = 3) {
  const settings = { verify: 'true', parallel: LANE_COUNT, agent: 'noisy', agents: { noisy: { command: AGENT } } };
  return withRepository(200, settings, async (repo) => {
    const tasks = range(TASK_COUNT).map((index) => ({
      id: `t${index}`,
      prompt: 'Work',
      paths: `src/m${index % 500}/`,
    }));
    await repo.lanes(['run', repo.taskFile(tasks), '--detach']);
    const terminal = openTerminal(repo);
    try {
      await terminal.shows(`${LANE_COUNT} running`);
      await untilAgentsRun(repo);
      const rows = [];
      for (const [columns, height] of SIZES) {
        terminal.resize(columns, height);
        const where = `${LANE_COUNT} lanes, ${TASK_COUNT} tasks, ${columns}x${height}`;
        rows.push(await latencyRow(repo, terminal, tasks, rounds * 5, where), await idleRow(terminal, where));
      }
      writeFileSync(join(repo.dir, 'noise'), '');
      for (const [columns, height] of SIZES) {
        terminal.resize(columns, height);
        rows.push(await noisyRow(terminal, `${LANE_COUNT} noisy lanes, ${columns}x${height}`));
      }
      return rows;
    } finally {
      terminal.close();
      await repo.lanes(['stop', '--all']);
    }
  });
}

const DIFFS = {
  '5,000 new files of 20 lines': { files: 5000, lines: 20 },
  '50 MB in one new file': { files: 1, lines: 1_000_000 },
  '50 MB in 500 new files': { files: 500, lines: 2000 },
};
const MAX_REVIEW_MB = 300;

/** Opens a large diff on the review screen, and searches it to its end. Git alone writes the same patch to nowhere. */
export async function review(rounds = 3) {
  const rows = [];
  for (const [name, { files, lines }] of Object.entries(DIFFS)) {
    const row = await withRepository(200, { verify: 'true' }, async (repo) => {
      const lane = (await repo.lanes(['open', 'big', '--paths', 'big/'])).stdout.trim();
      mkdirSync(join(lane, 'big'));
      for (const file of range(files)) {
        const text = range(lines).map((line) =>
          `export const value${line} = compute(${file}, ${line});`.padEnd(49, '/'),
        );
        writeFileSync(join(lane, `big/${file}.ts`), `${text.join('\n')}\n`);
      }
      await repo.lanes(['finish', 'big']);
      const samples = [];
      for (const _ of range(rounds)) {
        const git = await repo.time('sh', ['-c', 'git diff-tree -r -p main lanes/big > /dev/null']);
        samples.push({ git: git.ms, ...(await openAndSearch(repo)) });
      }
      const [ms, git] = ['ms', 'git'].map((key) => median(samples.map((sample) => sample[key])));
      const peak = Math.max(...samples.map(({ peak }) => peak));
      return {
        name: `Review: ${name}`,
        measured: `opens in ${seconds(ms)}`,
        against: `git alone, ${seconds(git)}`,
        result: `${(ms / git).toFixed(1)}; ${peak.toFixed(0)} MB`,
        target: `${MAX_REVIEW_MB} MB`,
        isMet: peak < MAX_REVIEW_MB,
      };
    });
    rows.push(row);
  }
  return rows;
}

async function openAndSearch(repo) {
  const terminal = openTerminal(repo);
  try {
    await sleep(2000);
    terminal.resize(200, 50);
    await sleep(1000);
    const pressedAt = performance.now();
    const [shownAt] = await Promise.all([terminal.shows('value0'), terminal.press('D')]);
    // The rest of the diff comes in behind its first lines.
    await sleep(3000);
    await Promise.all([terminal.shows('no match'), terminal.press('G', '/', 'missing', 'Enter')]);
    return { ms: shownAt - pressedAt, peak: memoryMb(terminal.pid, 'VmHWM') };
  } finally {
    terminal.close();
  }
}

async function untilAgentsRun(repo) {
  const agents = async () =>
    JSON.parse((await repo.lanes(['status', '--json'])).stdout).tasks.filter(({ phase }) => phase === 'agent').length;
  for (const deadline = Date.now() + TIMEOUT_MS; (await agents()) < LANE_COUNT; await sleep(1000))
    if (Date.now() > deadline) throw new Error('The lanes did not start.');
}

/** From the write that announces a new task to the moment that the terminal gets the new total. */
async function latencyRow(repo, terminal, tasks, count, where) {
  const times = [];
  for (const _ of range(count)) {
    await sleep(700);
    let changedAt;
    const stamp = watch(join(repo.root, '.git/lanes/changed'), () => {
      changedAt ??= performance.now();
    });
    const id = `t${tasks.length}`;
    tasks.push({ id });
    const [shownAt] = await Promise.all([
      terminal.shows(`0/${tasks.length} landed`),
      repo.lanes(['add', id, '--paths', `new/${id}/`, '--prompt', 'Work']),
    ]).finally(() => stamp.close());
    times.push(shownAt - changedAt);
  }
  return {
    name: `View: board change to screen; ${where}`,
    measured: `median of ${count}`,
    against: `slowest ${Math.max(...times).toFixed(0)} ms`,
    result: `${median(times).toFixed(0)} ms`,
    target: `${MAX_LATENCY_MS} ms`,
    isMet: median(times) <= MAX_LATENCY_MS,
  };
}

/** The lanes are alive and silent, so only the clocks move. */
async function idleRow({ pid }, where) {
  await sleep(2000);
  const before = cpuSeconds(pid);
  await sleep(IDLE_SECONDS * 1000);
  const percent = (100 * (cpuSeconds(pid) - before)) / IDLE_SECONDS;
  return {
    name: `View: idle CPU; ${where}`,
    measured: `over ${IDLE_SECONDS} s`,
    against: 'one core',
    result: `${percent.toFixed(1)}%`,
    target: `${MAX_IDLE_PERCENT}%`,
    isMet: percent < MAX_IDLE_PERCENT,
  };
}

/** Memory is reported beside the result because Ink keeps every text that it has measured, and so grows with a log. */
async function noisyRow({ pid }, where) {
  await sleep(3000);
  const before = cpuSeconds(pid);
  const samples = [];
  for (const _ of range(NOISY_SECONDS)) samples.push(await sleep(1000).then(() => memoryMb(pid, 'VmRSS')));
  const percent = (100 * (cpuSeconds(pid) - before)) / NOISY_SECONDS;
  const third = NOISY_SECONDS / 3;
  const thirds = range(3).map((index) => median(samples.slice(index * third, (index + 1) * third)).toFixed(0));
  return {
    name: `View: CPU; ${where}`,
    measured: `over ${NOISY_SECONDS} s; memory by thirds ${thirds.join(', ')} MB, peak ${memoryMb(pid, 'VmHWM').toFixed(0)} MB`,
    against: 'one core',
    result: `${percent.toFixed(0)}%`,
    target: `about ${MAX_NOISY_PERCENT}%`,
    isMet: percent <= MAX_NOISY_PERCENT,
  };
}

function cpuSeconds(pid) {
  const fields = readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ')[1].split(' ');
  return (Number(fields[11]) + Number(fields[12])) / TICKS_PER_SECOND;
}

function memoryMb(pid, field) {
  return Number(new RegExp(`${field}:\\s*(\\d+)`).exec(readFileSync(`/proc/${pid}/status`, 'utf8'))[1]) / 1024;
}

/** `lanes watch` in a tmux of its own. A client in control mode gets what the view writes as it writes it. */
function openTerminal({ dir, root }) {
  const options = { cwd: root, env: { PATH: process.env.PATH, HOME: dir, LANG: 'C.UTF-8' }, encoding: 'utf8' };
  const server = ['-S', join(dir, `tmux-${performance.now()}`), '-f', '/dev/null'];
  const tmux = (...args) => execFileSync('tmux', [...server, ...args], options);
  const pid = Number(tmux('new-session', '-d', '-P', '-F', '#{pane_pid}', process.execPath, LANES, 'watch'));
  const client = spawn('tmux', [...server, '-C', 'attach'], options);
  client.stdout.setEncoding('utf8').resume();
  const shows = (text) =>
    new Promise((resolve, reject) => {
      const timer = setTimeout(() => reject(new Error(`The view never showed "${text}".`)), TIMEOUT_MS).unref();
      const look = (output) => {
        if (!output.includes(text)) return;
        clearTimeout(timer);
        client.stdout.off('data', look);
        resolve(performance.now());
      };
      client.stdout.on('data', look);
    });
  return {
    pid,
    shows,
    press: (...keys) => tmux('send-keys', ...keys),
    resize: (columns, rows) => tmux('resize-window', '-x', String(columns), '-y', String(rows)),
    close: () => tmux('kill-server'),
  };
}

if (process.argv[1] === fileURLToPath(import.meta.url)) console.table(await view());
