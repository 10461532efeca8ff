import { randomBytes } from 'node:crypto';
import { join } from 'node:path';
import { runChild } from '../../src/exec/run-child.ts';
import type { ChildRequest, ProcessId } from '../../src/exec/types.ts';
import { shellQuote } from '../../src/support/text.ts';
import { launch } from '../support/launch.ts';
import { scratch } from '../support/scratch.ts';

export const newToken = () => randomBytes(8).toString('hex');

export const nodeScript = (code: string) => `${shellQuote(process.execPath)} -e ${shellQuote(code)}`;

/** A scratch folder to run children in, with a tracker that keeps what it is told. */
export function children() {
  const place = scratch();
  const logFile = join(place.dir, 'logs/child.log');
  const started: ProcessId[] = [];
  const ended: ProcessId[] = [];
  const tracker = { token: newToken(), started: (id) => started.push(id), ended: (id) => ended.push(id) };
  return {
    ...place,
    logFile,
    tracker,
    started,
    ended,
    run: (command: ChildRequest['command'], more: Partial<ChildRequest> = {}) =>
      runChild({
        command,
        cwd: place.dir,
        logFile,
        timeoutMs: 60_000,
        tracker,
        ...more,
        env: { ...place.marker, ...more.env },
      }),
    /** Starts a shell script that no `runChild` looks after. */
    unguarded: (script: string, env = {}) =>
      launch('sh', ['-c', script], { cwd: place.dir, env: { PATH: process.env.PATH, ...place.marker, ...env } }),
    /** Shell words that start a sleeper in a session of its own, with no marker of Laneway's. */
    hiddenSleeper: (env = {}, then = '') =>
      nodeScript(`child_process.spawn('/bin/sleep', ['300'], {
        detached: true, stdio: 'inherit', env: ${JSON.stringify({ ...place.marker, ...env })} }).unref(); ${then}`),
  };
}
