import { setTimeout as sleep } from 'node:timers/promises';
import type { ProcessRecord } from '../board/board.ts';
import { withLock } from '../board/locks.ts';
import { deadOwners } from '../board/owners.ts';
import { updateRun } from '../board/runs.ts';
import { isFinished } from '../board/transitions.ts';
import { suspendTask } from '../lane/endings.ts';
import { releaseLane } from '../lane/release.ts';
import { keepWork } from '../lane/run-lane.ts';
import { settleIntent } from '../merge/landing.ts';
import { letGo } from '../merge/setbacks.ts';
import { endLeftovers } from '../process/end-processes.ts';
import { processesMarked } from '../process/platform.ts';
import { gitTokenOf, registerOwner, type Workspace } from '../project/workspace.ts';
import { plural } from '../support/text.ts';

const GIT_PATIENCE_MS = 60_000;

/** Clears up after every Laneway process that died: ends its children, keeps its lanes' work, and squares the board with git. */
export async function recover(ws: Workspace): Promise<void> {
  if (deadOwners(ws.board).length === 0) return;
  await withLock(ws.board.dir, 'recovery', async () => {
    const dead = deadOwners(ws.board);
    // All are ended first: one may have died while it cleared up after another.
    for (const owner of dead) await endChildren(ws, owner);
    for (const owner of dead) await releaseOwned(ws, owner.token);
  });
}

/** Runs `action` as a process that the board knows, after clearing up for any that died. */
export async function asOwner<T>(ws: Workspace, action: () => Promise<T>): Promise<T> {
  registerOwner(ws);
  try {
    await recover(ws);
    return await action();
  } finally {
    // If this fails too, the next command finds this process dead and does it.
    await releaseOwned(ws, ws.token).catch(() => {});
    await ws.pool.settle();
  }
}

async function endChildren({ board }: Workspace, { token }: ProcessRecord): Promise<void> {
  const ended = await endLeftovers(token, board.children.all(`${token}/`));
  if (ended > 0)
    board.emit({
      type: 'note',
      task: null,
      text: `Ended ${plural(ended, 'process', 'processes')} left by a run that died.`,
    });
  // A git call that is left to finish has either happened or not.
  const gitToken = gitTokenOf(token);
  for (const deadline = Date.now() + GIT_PATIENCE_MS; processesMarked(gitToken).length > 0; await sleep(20)) {
    if (Date.now() > deadline) return void (await endLeftovers(gitToken, []));
  }
}

/** Every step is safe to repeat, and the owner's own record goes last. */
async function releaseOwned(ws: Workspace, token: string): Promise<void> {
  const { board } = ws;
  const landing = board.fact('landing');
  if (landing && board.task(landing.task).owner === token) await settleIntent(ws);

  for (const { key, state, reverting, lane } of board.tasks().filter(({ owner }) => owner === token)) {
    if (state === 'running') {
      await keepWork(ws, key);
      suspendTask(board, key, 'Its run ended before it did. Its work is kept.');
    } else if (isFinished({ state }) && !reverting && (lane?.branch || !lane)) await releaseLane(ws, key);
    else letGo(ws, key);
  }
  board.change(() => {
    for (const { path, holder } of board.folders.all()) if (holder === token) ws.pool.update(path, { holder: null });
    for (const port of board.ports.all()) if (port.token === token) board.ports.delete(String(port.first));
    for (const { pid } of board.children.all(`${token}/`)) board.children.delete(`${token}/${pid}`);
    updateRun(board, ({ supervisor }) => (supervisor === token ? { supervisor: null } : {}));
    board.owners.delete(token);
  });
}
