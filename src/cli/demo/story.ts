import { boardStatus, type TaskStatus } from '../../api/status.ts';
import type { Project } from '../../engine/project/project.ts';
import { straysOf } from '../../store/collisions.ts';
import { watchBoard } from '../../store/watch.ts';

/** Gives the words for what it looks for, while the board shows that. */
type Moment = (tasks: TaskStatus[]) => string | undefined;

const parallel: Moment = (tasks) => {
  const ids = tasks.filter(({ state }) => state === 'running').map(({ id }) => id);
  return ids.length >= 3
    ? `${ids.join(', ')} run at once, each in its own worktree: their paths are disjoint.`
    : undefined;
};

const overlap: Moment = (tasks) => {
  for (const { id, waitingOn } of tasks) {
    const wait = waitingOn.find(({ why }) => why === 'paths');
    if (wait) return `${id} waits for ${wait.task}, because both may touch ${wait.path}.`;
  }
  return undefined;
};

const trespass: Moment = (tasks) => {
  for (const { id, collisions } of tasks) {
    const [stray] = straysOf({ collisions });
    if (stray) return `${id} is caught writing ${stray.path}, outside its paths. Its next pass must undo that.`;
  }
  return undefined;
};

const integration: Moment = (tasks) => {
  const task = tasks.find(({ reason }) => reason === 'integration');
  return task && `${task.id} passes alone, but fails together with what landed before it. main does not move.`;
};

function repair(): Moment {
  let broken: string | undefined;
  return (tasks) => {
    broken ??= tasks.find(({ reason }) => reason === 'integration')?.id;
    const isMended = tasks.some(({ id, state }) => id === broken && state === 'merged');
    return isMended
      ? `\`lanes retry ${broken}\` gave its agent the new main and the failure. Now it lands.`
      : undefined;
  };
}

/** Tells each of the demo's lessons once, when it happens on the board. Gives the function that stops it. */
export function followStory(project: Project, tell: (sentence: string) => void): () => void {
  const untold = new Set([parallel, overlap, trespass, integration, repair()]);
  const look = (): void => {
    const { tasks } = boardStatus(project);
    if (tasks.every(({ state }) => state === 'todo')) return;
    for (const moment of untold) {
      const sentence = moment(tasks);
      if (sentence && untold.delete(moment)) tell(sentence);
    }
  };
  const unwatch = watchBoard(project.board, look);
  return () => {
    unwatch();
    look();
  };
}
