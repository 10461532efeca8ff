// Takes the manual's pictures from the real command, in tmux: `node scripts/screenshot.js`, after a build.
import { execFileSync } from 'node:child_process';
import { cpSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { terminalSvg } from './terminal-svg.js';

const SIZE = { columns: 116, rows: 28 };
const TIMEOUT_MS = 60_000;

const inRepository = (path) => fileURLToPath(new URL(`../${path}`, import.meta.url));
const folder = mkdtempSync(join(tmpdir(), 'laneway-picture-'));
const { NO_COLOR: _, ...env } = process.env;
const tmux = (...args) =>
  execFileSync('tmux', ['-u', '-S', join(folder, 'socket'), '-f', '/dev/null', ...args], { encoding: 'utf8', env });

/** Waits for a screen on which all of these show, and returns it with its colours. */
async function screenWith(...patterns) {
  for (const deadline = Date.now() + TIMEOUT_MS; Date.now() < deadline; await sleep(30)) {
    const screen = tmux('capture-pane', '-p', '-e', '-N');
    if (patterns.every((pattern) => pattern.test(screen))) return screen;
  }
  throw new Error(`The view never showed ${patterns.join(' and ')}.`);
}

const lanes = [process.execPath, inRepository('bin/lanes.js')];

async function take(name, cwd, command, play) {
  const size = ['-x', String(SIZE.columns), '-y', String(SIZE.rows)];
  tmux('new-session', '-d', '-s', name, '-c', cwd, ...size, ...lanes, command, ';', 'set', 'status', 'off');
  writeFileSync(inRepository(`docs/${name}.svg`), terminalSvg(await play(), SIZE));
}

/** Returns the demo's repository after two of its tasks have run, with both waiting for a review. */
function morningAfter() {
  const cwd = join(folder, 'shop');
  const run = (program, ...args) => execFileSync(program, args, { cwd, env: { ...env, DEMO_PACE: '0' } });
  cpSync(inRepository('fixtures/demo/project'), cwd, { recursive: true });
  for (const file of ['agent.js', 'tasks.yaml', 'lanes.yaml'])
    cpSync(inRepository(`fixtures/demo/${file}`), join(cwd, file));
  run('sh', '-ec', 'git init -qb main; git config user.name Demo; git config user.email demo@example.com');
  run('sh', '-ec', 'git add --all; git commit -qm "Start the shop"');
  run(...lanes, 'run', 'tasks.yaml', '--only', 'currency', 'coupons');
  return cwd;
}

try {
  await take('review', morningAfter(), 'watch', async () => {
    await screenWith(/need you/);
    tmux('send-keys', 'D');
    await screenWith(/SIGNS/);
    tmux(
      'send-keys',
      '/',
      'SIGNS[',
      'Enter',
      'C',
      'An unknown currency would print "undefined". Throw for it.',
      'Enter',
    );
    await screenWith(/unsent/);
    tmux('send-keys', 'Escape');
    return screenWith(/^(?![\s\S]*next match)/);
  });
  await take('cockpit', folder, 'demo', async () => {
    await screenWith(/running/);
    // The busiest moment: one lane is in the merge stage, one writes outside its paths, and two tasks wait.
    return screenWith(/verifying/, /outside its paths:/);
  });
} finally {
  // The demo takes the closing of its terminal as `q`, and cleans up.
  tmux('kill-server');
  rmSync(folder, { recursive: true, force: true });
}
