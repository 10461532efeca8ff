import { setTimeout as sleep } from 'node:timers/promises';
import { openToLook } from '../../api/look.ts';
import { outcomeOf } from '../../api/wait.ts';
import { taskNamed } from '../../engine/project/project.ts';
import { followLog } from '../../exec/read-log.ts';
import type { LogFile } from '../../store/types.ts';
import { printable } from '../../support/text.ts';
import { defineCommand } from '../command.ts';
import { TASK_ID } from '../flags.ts';
import { note, print, printJson, styled } from '../print/output.ts';

const POLL_MS = 100;

export default defineCommand({
  builder: (yargs) =>
    yargs
      .positional('id', TASK_ID)
      .options({ follow: { alias: 'f', type: 'boolean', describe: 'Keep printing until the lane ends' } }),
  examples: [
    ['logs login', 'All that its setup, agent, checks and reviewer printed'],
    ['logs login -f', 'Follow it as it works'],
  ],
  async handler({ id, follow }, { cwd, json }) {
    const project = await openToLook(cwd);
    const { key } = taskNamed(project, id);
    const readers = new Map<string, ReturnType<typeof followLog>>();
    const readNew = (): (LogFile & { text: string })[] =>
      project.board.task(key).logs.flatMap((log) => {
        const reader = readers.get(log.file) ?? followLog(log.file);
        readers.set(log.file, reader);
        const text = reader.read();
        return text ? { ...log, text } : [];
      });
    if (json && !follow) return void printJson({ id, logs: readNew() });

    let last: { file: string; text: string } | undefined;
    for (let isOver = false; !isOver && process.stdout.writable; ) {
      isOver = !follow || outcomeOf(project, [key]) !== undefined;
      for (const log of readNew()) {
        if (json) printJson(log, { oneLine: true });
        else {
          if (log.file !== last?.file)
            print([last?.text.endsWith('\n') === false ? '\n' : '', styled('dim', `── ${log.label} ──`)]);
          process.stdout.write(printable(log.text));
        }
        last = log;
      }
      if (!isOver) await sleep(POLL_MS);
    }
    if (!last) note(`${id} has no logs.`);
  },
});
