import { type Requested, supervise } from '../api/run.ts';
import { stopRun } from '../api/stop.ts';
import { outcomeOf } from '../api/wait.ts';
import type { Workspace } from '../engine/project/workspace.ts';
import { exitCodeFor } from '../engine/run/outlook.ts';
import { recover } from '../engine/run/recover.ts';
import { isOwnerAlive } from '../store/owners.ts';
import { currentRun } from '../store/runs.ts';
import { untilBoard } from '../store/watch.ts';
import { EXIT, type ExitCode } from '../support/errors.ts';
import { namingSuspended } from './suspended.ts';

/** Supervises the run here. If another process does, follows it, and takes over should that one die. */
export function seeThrough(ws: Workspace, { run, tasks }: Requested, signal: AbortSignal): Promise<ExitCode> {
  const { board } = ws;
  const keys = tasks.map(({ key }) => key);
  const look = async (): Promise<ExitCode | undefined> => {
    await recover(ws);
    if (currentRun(board)?.id === run?.id && (await supervise(ws, { resident: false, signal }))) {
      const ended = board.runs.get(String(run?.id));
      const own = board.tasks().filter((task) => keys.includes(task.key) || (ended?.adopt && task.run === ended.id));
      return ended?.stopRequested ? EXIT.stopped : exitCodeFor(own, ended);
    }
    if (signal.aborted) return stopRun(ws).then(() => EXIT.stopped);
    const current = currentRun(board);
    return current && !isOwnerAlive(board, current.supervisor) ? undefined : outcomeOf(ws, keys);
  };
  return namingSuspended(board, () => untilBoard(board, look));
}
