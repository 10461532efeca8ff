import { join } from 'node:path';
import { writeJson } from '../support/files.ts';
import type { Board } from './board.ts';
import type { Pass, Task } from './types.ts';

/** A file in the folder that holds a task's prompts, logs and records. */
export function evidenceFile(board: Board, task: Pick<Task, 'record'>, ...name: string[]): string {
  return join(board.dir, 'tasks', task.record, ...name);
}

const passKey = (task: Task, pass: number): string => `${task.key}/${String(pass).padStart(6, '0')}`;

export function historyOf(board: Board, task: Task): Pass[] {
  return board.passes.all(`${task.key}/`);
}

/** The last pass in which an agent or a command ran, and not only the checks. */
export function lastExecuted(history: readonly Pass[]): Pass | undefined {
  return history.findLast(({ log }) => log !== null);
}

/** The pass that was begun and not finished, if there is one. */
export function unfinishedPass(board: Board, task: Task): Pass | undefined {
  return board.passes.get(passKey(task, task.passes + 1));
}

export function savePass(board: Board, task: Task, pass: Pass): Pass {
  if (pass.step === 'done')
    writeJson(evidenceFile(board, task, `pass-${pass.pass}`, 'pass.json'), { task: task.id, ...pass });
  return board.change(() => board.passes.put(passKey(task, pass.pass), pass));
}

/** Lists a log under the task before it is written, so that it can be followed live. */
export function listLog(board: Board, key: number, label: string, file: string): string {
  board.transact(() => {
    const others = board.task(key).logs.filter((log) => log.file !== file);
    board.update(key, { logs: [...others, { label, file }] });
  });
  return file;
}
