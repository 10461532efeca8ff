import { setTimeout as sleep } from 'node:timers/promises';
import { Laneway } from '../../api/index.ts';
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
    const logs = (await Laneway.openToRead(cwd)).followLogs(id);
    if (json && !follow) return void printJson({ id, logs: logs.read() });

    let last: { file: string; text: string } | undefined;
    for (let isOver = false; !isOver && process.stdout.writable; ) {
      isOver = !follow || logs.isOver();
      for (const log of logs.read()) {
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
