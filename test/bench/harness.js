import { execFileSync, spawn } from 'node:child_process';
import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, statfsSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

const ROOT = fileURLToPath(new URL('../..', import.meta.url));
/** The commit of the last release, 0.1.0. */
const RELEASE = '9fde6691cc35f608fa511bda8c49a626f7b13c9d';

export const LANES = fileURLToPath(new URL('../../bin/lanes.js', import.meta.url));

export const median = (numbers) => numbers.toSorted((a, b) => a - b)[Math.floor(numbers.length / 2)];
export const seconds = (ms) => `${(ms / 1000).toFixed(ms < 1000 ? 3 : 2)} s`;
export const range = (count) => Array.from({ length: count }, (_, index) => index);

/** Gives `action` a new repository with one commit of this many files, and removes it afterwards. */
export async function withRepository(files, settings, action) {
  const dir = realpathSync(mkdtempSync(join(tmpdir(), 'lanes-bench-')));
  const root = join(dir, 'repo');
  const env = { PATH: process.env.PATH, HOME: dir, GIT_CONFIG_NOSYSTEM: '1' };
  const git = (args, input) =>
    execFileSync('git', args, { cwd: root, env, input, encoding: 'utf8', maxBuffer: 2 ** 28 });
  try {
    mkdirSync(root);
    writeFileSync(join(dir, '.gitconfig'), '[user]\nname = Bench\nemail = bench@example.com\n');
    git(['init', '--quiet', '--initial-branch=main']);
    git(['fast-import', '--quiet'], importStream(files, settings));
    git(['reset', '--quiet', '--hard']);
    // Git reads every file that is as new as its index. A user's checkout is older than that.
    await new Promise((resolve) => setTimeout(resolve, 1100));
    git(['update-index', '--refresh']);
    execFileSync('sync');
    return await action({
      dir,
      root,
      git: (...args) => git(args).trim(),
      time: (program, args, options) => timed(program, args, { cwd: root, env, ...options }),
      lanes: (args, options) => timed(process.execPath, [LANES, ...args], { cwd: root, env, ...options }),
      taskFile(tasks) {
        writeFileSync(join(dir, 'tasks.json'), JSON.stringify(tasks));
        return join(dir, 'tasks.json');
      },
    });
  } finally {
    rmSync(dir, { recursive: true, force: true });
  }
}

/** Builds the last release from the git history, with its own dependencies, and gives `action` its command's path. */
export async function withRelease(action) {
  const dir = realpathSync(mkdtempSync(join(tmpdir(), 'lanes-release-')));
  const run = (program, ...args) => execFileSync(program, args, { cwd: dir, stdio: ['ignore', 'ignore', 'inherit'] });
  try {
    run('git', '-C', ROOT, 'archive', `--output=${join(dir, 'source.tar')}`, RELEASE);
    run('tar', '-xf', 'source.tar');
    run('npm', 'ci', '--include=dev', '--ignore-scripts', '--prefer-offline', '--no-audit', '--no-fund');
    run(process.execPath, 'scripts/build.js');
    return await action(join(dir, 'bin/lanes.js'));
  } finally {
    rmSync(dir, { recursive: true, force: true });
  }
}

export const fileName = (index) => `src/m${Math.floor(index / 50)}/f${index % 50}.ts`;

function importStream(files, settings) {
  const file = (path, text) => `M 100644 inline ${path}\ndata ${Buffer.byteLength(text)}\n${text}\n`;
  const sources = range(files).map((index) => file(fileName(index), `export const value = ${index};\n`.repeat(20)));
  const commit = 'commit refs/heads/main\ncommitter Bench <bench@example.com> 1700000000 +0000\ndata 5\nStart\n';
  return commit + sources.join('') + file('lanes.yaml', `${JSON.stringify(settings)}\n`);
}

/** Runs a program, which must exit 0. With `watchMemory` it also gives its peak resident size in MB, on Linux. */
function timed(program, args, { watchMemory, ...options }) {
  return new Promise((resolve, reject) => {
    const started = performance.now();
    const child = spawn(program, args, { ...options, stdio: ['ignore', 'pipe', 'pipe'] });
    const printed = { stdout: '', stderr: '' };
    for (const name of ['stdout', 'stderr']) {
      child[name].setEncoding('utf8').on('data', (text) => {
        printed[name] += text;
      });
    }
    let peakMb = Number.NaN;
    const look = () => {
      peakMb = peakMemoryOf(child.pid) || peakMb;
    };
    const watch = watchMemory ? setInterval(look, 50) : undefined;
    child.on('error', reject).on('close', (code) => {
      clearInterval(watch);
      if (code === 0) resolve({ ms: performance.now() - started, peakMb, ...printed });
      else reject(new Error(`${args.join(' ')} exited with ${code}:\n${printed.stdout.slice(-2000)}${printed.stderr}`));
    });
  });
}

function peakMemoryOf(pid) {
  try {
    return Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))?.[1]) / 1024;
  } catch {
    return Number.NaN;
  }
}

/** Returns the most disk that was in use while `work` ran, above what was before. It measures the whole file system. */
export async function withPeakDisk(dir, work) {
  const used = () => {
    const { blocks, bfree, bsize } = statfsSync(dir);
    return ((blocks - bfree) * bsize) / 2 ** 20;
  };
  const before = used();
  let peakDiskMb = 0;
  const watch = setInterval(() => {
    peakDiskMb = Math.max(peakDiskMb, used() - before);
  }, 50);
  try {
    const result = await work();
    return { ...result, peakDiskMb };
  } finally {
    clearInterval(watch);
  }
}

/** Runs the contenders in turn, round after round, so that a slow minute slows them all. Gives each one's median. */
export async function inTurn(rounds, contenders) {
  const times = contenders.map(() => []);
  for (const _ of range(rounds))
    for (const [index, contender] of contenders.entries()) times[index].push(await contender());
  return times.map(median);
}

/** One line of the results: a time as a multiple of another. */
export function ratioRow(name, ms, baseMs, baseName, atMost) {
  const ratio = ms / baseMs;
  return {
    name,
    measured: seconds(ms),
    against: `${baseName}, ${seconds(baseMs)}`,
    result: ratio.toFixed(2),
    target: atMost ?? '',
    isMet: atMost === undefined || ratio <= atMost,
  };
}

export function memoryRow(name, peakMb) {
  return {
    name,
    measured: 'peak resident',
    against: '',
    result: `${peakMb.toFixed(0)} MB`,
    target: '200 MB',
    isMet: peakMb <= 200,
  };
}
