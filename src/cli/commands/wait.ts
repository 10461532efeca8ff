import { Laneway } from '../../api/index.ts';
import { defineCommand } from '../command.ts';
import { durationFrom, splitIds, taskIds, text } from '../flags.ts';
import { note, print, printAll, printJson } from '../print/output.ts';
import { statusLines } from '../print/status.ts';
import { reportingSuspended } from '../progress.ts';

export default defineCommand({
  builder: (yargs) =>
    yargs.positional('ids', taskIds('The lanes to wait for; with none, the run')).options({
      any: { type: 'boolean', describe: 'Return at the first lane that ends or needs you, and list only such lanes' },
      timeout: text('Exit 5 after this long, such as 10m; the lanes go on'),
    }),
  examples: [
    ['wait', 'Until the run ends or needs you; exits as `run` would'],
    ['wait login && lanes merge login', 'Land one lane as soon as it is ready'],
    ['wait --any --timeout 10m --json', 'Until some lane ends or needs you, for ten minutes at most'],
  ],
  async handler({ ids, any, timeout }, context) {
    const timeoutMs = timeout === undefined ? undefined : durationFrom(timeout.trim(), 'timeout', ['10m']);
    const lanes = await Laneway.openToRead(context.cwd);
    const waited = await reportingSuspended(lanes, () =>
      lanes.wait(splitIds(ids), { any, timeoutMs }, context.interruption()),
    );
    const { tasks, exitCode, timedOut } = waited;
    if (context.json) printJson(waited);
    else if (!any || tasks.length > 0) printAll(statusLines(waited));
    else if (!timedOut) print('No lane can end by itself now. `lanes status` lists the tasks.');
    if (timedOut && !context.json) note(`The time is up after ${timeout}. The lanes go on.`);
    return exitCode;
  },
});
