import { historyOf, lastExecuted } from '../board/evidence.ts';
import type { Collision, Task } from '../board/types.ts';
import type { Project } from '../project/project.ts';
import { oneLine, printable, trimMiddle } from '../support/text.ts';

const MOST_TEXT = 8000;
const ENDS_IN_TRAILERS = /\n(\n[\w-]+:.*)+$/;

export function landingMessage({ board, settings }: Project, task: Task, accepted: readonly Collision[]): string {
  const last = lastExecuted(historyOf(board, task));
  const values: Record<string, string> = {
    id: task.id,
    title: oneLine(task.spec.title),
    prompt: task.spec.prompt ?? '',
    response: last?.response ?? '',
    agent: last?.agent ?? '',
  };
  const filled = settings.merge.message.replace(/\{(\w+)\}/g, (_, name: string) =>
    trimMiddle(values[name] ?? '', MOST_TEXT),
  );
  const trailers = accepted.map(({ kind, path }) => `Lane-Collision: ${kind} ${oneLine(path)}`);
  const text =
    printable(filled)
      .replace(/\n{3,}/g, '\n\n')
      .trim() || task.id;
  // Git reads trailers from the last paragraph alone, so those of the template must share it.
  const gap = ENDS_IN_TRAILERS.test(settings.merge.message) && ENDS_IN_TRAILERS.test(text) ? [] : [''];
  return [text, ...gap, `Lane: ${task.id}`, ...trailers].join('\n');
}

export function revertMessage(task: Task): string {
  return `Revert "${oneLine(task.spec.title)}"\n\nThis reverts commit ${task.commit}.\n\nReverts-Lane: ${task.id}`;
}
