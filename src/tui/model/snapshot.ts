import { type BoardStatus, boardStatus } from '../../api/status.ts';
import { landsByItself } from '../../engine/merge/queue.ts';
import type { Project } from '../../engine/project/project.ts';
import { deadOwners } from '../../store/owners.ts';
import { latestRun, parkedAgents } from '../../store/runs.ts';
import type { Task } from '../../store/types.ts';

/** The board at one moment. */
export interface Snapshot extends BoardStatus {
  /** The lanes that have failed, or are ready and will not land by themselves. */
  needPerson: ReadonlySet<string>;
  /** The processes that died at work, and that nobody has cleared up after yet. */
  deaths: number;
}

export const hasLiveRun = ({ run }: BoardStatus): boolean =>
  run !== null && run.status !== 'ended' && run.status !== 'abandoned';

/** Each call gives the board as it is now, and the same object as long as nothing has changed. */
export function snapshotsOf(project: Project): () => Snapshot {
  const { board } = project;
  let last: { marks: unknown[]; snapshot: Snapshot } | undefined;
  return () => {
    const tasks = board.tasks();
    const deaths = deadOwners(board).length;
    const marks = [tasks, project.settings, deaths, JSON.stringify([latestRun(board), [...parkedAgents(board)]])];
    if (last?.marks.every((mark, index) => mark === marks[index])) return last.snapshot;

    const status = boardStatus(project);
    const isLeftToPerson = (task: Task): boolean =>
      task.state === 'ready' && !task.owner && !(hasLiveRun(status) && landsByItself(task, project.settings));
    const waiting = tasks.filter((task) => task.state === 'failed' || isLeftToPerson(task));
    last = { marks, snapshot: { ...status, deaths, needPerson: new Set(waiting.map(({ id }) => id)) } };
    return last.snapshot;
  };
}
