import type { Laneway, TaskStatus } from '../../api/index.ts';
import { outsidePaths } from '../../api/index.ts';

/** Returns its sentence while the board is in the situation that it describes. */
type Caption = (tasks: TaskStatus[]) => string | undefined;

const parallel: Caption = (tasks) => {
  const ids = tasks.filter(({ state }) => state === 'running').map(({ id }) => id);
  return ids.length >= 3
    ? `${ids.join(', ')} run at once, each in its own worktree: their paths are disjoint.`
    : undefined;
};

const overlap: Caption = (tasks) => {
  for (const { id, waitingOn } of tasks) {
    const wait = waitingOn.find(({ why }) => why === 'paths');
    if (wait) return `${id} waits for ${wait.task}, because both may touch ${wait.path}.`;
  }
  return undefined;
};

const writesOutside: Caption = (tasks) => {
  for (const { id, collisions } of tasks) {
    const [stray] = outsidePaths(collisions);
    if (stray) return `${id} is caught writing ${stray.path}, outside its paths. Its next pass must undo that.`;
  }
  return undefined;
};

const integration: Caption = (tasks) => {
  const task = tasks.find(({ reason }) => reason === 'integration');
  return task && `${task.id} passes alone, but fails together with what landed before it. main does not move.`;
};

function repair(): Caption {
  let broken: string | undefined;
  return (tasks) => {
    broken ??= tasks.find(({ reason }) => reason === 'integration')?.id;
    const isFixed = tasks.some(({ id, state }) => id === broken && state === 'merged');
    return isFixed ? `\`lanes retry ${broken}\` gave its agent the new main and the failure. Now it lands.` : undefined;
  };
}

/** Shows each caption once, when the board reaches its situation. Returns a function that stops watching. */
export function followCaptions(lanes: Laneway, show: (sentence: string) => void): () => void {
  const pending = new Set([parallel, overlap, writesOutside, integration, repair()]);
  const check = (): void => {
    const { tasks } = lanes.status();
    if (tasks.every(({ state }) => state === 'todo')) return;
    for (const caption of pending) {
      const sentence = caption(tasks);
      if (sentence && pending.delete(caption)) show(sentence);
    }
  };
  const unwatch = lanes.watch(check);
  return () => {
    unwatch();
    check();
  };
}
