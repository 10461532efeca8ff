import { spawn } from 'node:child_process';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Project } from '../engine/project.ts';
import type { Workspace } from '../engine/workspace.ts';
import { killOrphans } from '../exec/end-processes.ts';
import { childEnvironment, withoutMarkers } from '../exec/environment.ts';
import { isOwnerAlive } from '../store/owners.ts';
import { selfCommand } from '../support/self.ts';
import { type IdleTimer, idleTimer } from '../support/timer.ts';

// A killed worker's agents would go on spending while their passes are retried elsewhere. So each worker has a second
// process, which ends them as soon as the pipe from the worker closes or falls silent.

const BEAT_MS = 200;

export interface Watchdog {
  /** Shortens the silence after which commands are ended. It must not outlast the lease of any job. */
  limitSilence(ms: number): void;
  stop(): void;
}

export function startWatchdog({ repo, token }: Workspace, silenceMs: number): Watchdog {
  const [node, lanes] = selfCommand();
  const child = spawn(node, [lanes, 'watchdog', token], {
    cwd: repo.checkout,
    env: withoutMarkers(childEnvironment()),
    detached: true,
    stdio: ['pipe', 'ignore', 'ignore'],
  });
  child.stdin.on('error', () => {});
  let limit = silenceMs;
  const beating = setInterval(() => child.stdin.write(`${limit}\n`), BEAT_MS);
  return {
    limitSilence(ms) {
      limit = Math.min(limit, ms);
    },
    stop() {
      clearInterval(beating);
      child.kill();
    },
  };
}

/** Reads how long the worker may now be silent, one line after another. Returns once the worker has died. */
export async function watchWorker({ board }: Project, token: string): Promise<void> {
  let silence: IdleTimer | undefined;
  for await (const line of createInterface({ input: process.stdin })) {
    silence?.clear();
    silence = idleTimer(Number(line), () => void killOrphans(token, board.children.all(`${token}/`)));
  }
  silence?.clear();
  // The system closes a dead process's files one after another.
  while (isOwnerAlive(board, token)) await sleep(20);
}
