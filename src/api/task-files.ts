import { watch } from 'chokidar';
import type { Workspace } from '../engine/project/workspace.ts';
import { currentRun } from '../store/runs.ts';
import { watchBoard } from '../store/watch.ts';
import { messageOf } from '../support/errors.ts';
import { listSome } from '../support/text.ts';
import { addTasks } from './add.ts';

/** Adds the run's task files again whenever they are saved. Gives the function that stops it. */
export function watchTaskFiles(ws: Workspace): () => Promise<void> {
  const { board } = ws;
  const watched = new Map<string, ReturnType<typeof watch>>();
  /** Every later save would give the same warning. */
  const told = new Set<string>();
  let reading = Promise.resolve();

  const read = async (file: string): Promise<void> => {
    try {
      const { readTasks } = await import('../config/read-tasks.ts');
      const { tasks, finished } = await readTasks(file, { cwd: ws.repo.checkout, root: ws.repo.checkout });
      const { added, replaced, skipped, warnings } = await addTasks(ws, { tasks, finished, file });
      const ids = [...added, ...replaced];
      if (ids.length > 0) board.emit({ type: 'note', task: null, text: `Read ${listSome(ids)} from ${file}.` });
      for (const text of [...skipped.map(({ id, why }) => `Skipped ${id}: ${why}.`), ...warnings]) {
        if (!told.has(text)) board.emit({ type: 'warning', task: null, text });
        told.add(text);
      }
    } catch (error) {
      board.emit({ type: 'warning', task: null, text: `The run goes on without this change. ${messageOf(error)}` });
    }
  };
  const watchNewFiles = (): void => {
    for (const file of currentRun(board)?.files ?? []) {
      if (watched.has(file)) continue;
      const onSave = (): void => {
        // A warning that cannot be written is left to the supervisor, which meets the same trouble.
        reading = reading.then(() => read(file)).catch(() => {});
      };
      const options = {
        ignoreInitial: true,
        depth: 0,
        awaitWriteFinish: { stabilityThreshold: 150, pollInterval: 50 },
      };
      watched.set(
        file,
        watch(file, options)
          .on('add', onSave)
          .on('change', onSave)
          .on('error', () => {}),
      );
    }
  };
  watchNewFiles();
  const unwatchBoard = watchBoard(board, watchNewFiles);
  return async () => {
    unwatchBoard();
    await Promise.all([...watched.values()].map((watcher) => watcher.close()));
    await reading;
  };
}
