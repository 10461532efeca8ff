import { spawn } from 'node:child_process';
import { finished } from 'node:stream/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Project } from '../engine/project.ts';
import type { Workspace } from '../engine/workspace.ts';
import { killOrphans } from '../exec/end-processes.ts';
import { childEnvironment, withoutMarkers } from '../exec/environment.ts';
import { isOwnerAlive } from '../store/owners.ts';
import { selfCommand } from '../support/self.ts';
import { idleTimer } from '../support/timer.ts';

// A killed worker's agents would go on spending while their passes are retried elsewhere. So each worker has a second
// process, which ends them as soon as the pipe from the worker closes or falls silent.

/** Returns a function that lets the watchdog go. */
export function startWatchdog({ repo, token }: Workspace, silenceMs: number): () => void {
  const [node, lanes] = selfCommand();
  const child = spawn(node, [lanes, 'watchdog', token, String(silenceMs)], {
    cwd: repo.checkout,
    env: withoutMarkers(childEnvironment()),
    detached: true,
    stdio: ['pipe', 'ignore', 'ignore'],
  });
  child.stdin.on('error', () => {});
  const beating = setInterval(() => child.stdin.write('.'), silenceMs / 10);
  return () => {
    clearInterval(beating);
    child.kill();
  };
}

/** Ends the worker's commands whenever it is silent for too long, as when it is suspended. Returns once it has died. */
export async function watchWorker({ board }: Project, token: string, silenceMs: number): Promise<void> {
  const endCommands = async (): Promise<void> => {
    await killOrphans(token, board.children.all(`${token}/`));
    silence = idleTimer(silenceMs, endCommands);
  };
  let silence = idleTimer(silenceMs, endCommands);
  await finished(process.stdin.on('data', () => silence.reset()));
  // The system closes a dead process's files one after another.
  while (isOwnerAlive(board, token)) await sleep(20);
  silence.clear();
}
