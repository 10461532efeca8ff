// Takes docs/cockpit.svg from the real demo, in tmux: `node scripts/screenshot.js`, after a build.
import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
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
  throw new Error(`The demo never showed ${patterns.join(' and ')}.`);
}

const demo = [process.execPath, inRepository('bin/lanes.js'), 'demo'];
tmux('new-session', '-d', '-x', String(SIZE.columns), '-y', String(SIZE.rows), ...demo, ';', 'set', 'status', 'off');
try {
  await screenWith(/running/);
  tmux('send-keys', '2');
  // The busiest moment: one lane is in the merge stage, one writes outside its paths, and two tasks wait.
  const screen = await screenWith(/verifying/, /outside its paths:/, /formatMoney/);
  writeFileSync(inRepository('docs/cockpit.svg'), terminalSvg(screen, SIZE));
} finally {
  // The demo takes the closing of its terminal as `q`, and cleans up.
  tmux('kill-server');
  rmSync(folder, { recursive: true, force: true });
}
