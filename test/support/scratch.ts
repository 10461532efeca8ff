import { randomBytes } from 'node:crypto';
import { existsSync, mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { onTestFinished } from 'vitest';
import { hasVariable, type LiveProcess, listProcesses, statusOf } from '../../src/exec/platform.ts';
import { shellQuote } from '../../src/support/text.ts';
import { until } from './until.ts';

export function writeFile(file: string, content: string | Uint8Array, mode?: number): string {
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, content, { mode });
  return file;
}

/**
 * A temporary folder, and a marker for the processes started from it. Both are cleared away when the test ends.
 * With `manual`, as in `beforeAll`, the caller does that with `dispose`.
 */
export function scratch({ manual = false, parent = tmpdir() } = {}) {
  const dir = realpathSync(mkdtempSync(join(parent, 'lanes-test-')));
  const markerName = `SANDBOX_${randomBytes(8).toString('hex')}`;
  const marked = () => listProcesses(statusOf(process.pid)).filter((live) => hasVariable(live, markerName));
  const leftovers = () => marked().map(idOf);

  const dispose = async () => {
    await until(() => leftovers().filter(kill).length === 0, 'the processes of the test to end');
    rmSync(dir, { recursive: true, force: true, maxRetries: 3 });
  };
  if (!manual) onTestFinished(dispose);

  return {
    dir,
    marker: { [markerName]: '1' },
    /** The live processes that carry the marker. */
    leftovers,
    dispose,
    /** Holds a script until the test opens it: put `gate.wait`, or the gate itself, into the script. */
    gate(name = 'gate') {
      const [reached, opened] = [join(dir, `${name}.reached`), join(dir, `${name}.open`)];
      const wait = `{ : > ${shellQuote(reached)}; until [ -e ${shellQuote(opened)} ]; do sleep 0.03; done; }`;
      return {
        wait,
        toString: () => wait,
        /** Waits until a script has come to the gate. */
        reached: () => until(() => existsSync(reached), `a script to reach the gate "${name}"`),
        wasReached: () => existsSync(reached),
        open: () => writeFileSync(opened, ''),
      };
    },
  };
}

const idOf = ({ pid, start }: LiveProcess) => ({ pid, start });

function kill({ pid }: { pid: number }): boolean {
  try {
    process.kill(pid, 'SIGKILL');
  } catch {
    // It ended by itself in the meantime.
  }
  return true;
}
