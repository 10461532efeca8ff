import { Laneway } from '../../api/index.ts';
import { defineCommand } from '../command.ts';
import { splitIds, taskIds } from '../flags.ts';
import { printAll, printJson } from '../print/output.ts';
import { statusLines } from '../print/status.ts';
import { reportingSuspended } from '../progress.ts';

export default defineCommand({
  builder: (yargs) => yargs.positional('ids', taskIds('The lanes to wait for; with none, the run')),
  examples: [
    ['wait', 'Until the run ends or needs you; exits as `run` would'],
    ['wait login && lanes merge login', 'Land one lane as soon as it is ready'],
  ],
  async handler({ ids }, context) {
    const lanes = await Laneway.openToRead(context.cwd);
    const named = splitIds(ids).map((id) => lanes.resolveId(id));
    const exitCode = await reportingSuspended(lanes, () => lanes.wait(named, context.interruption()));
    const status = lanes.status();
    const tasks = status.tasks.filter(({ id }) => named.length === 0 || named.includes(id));
    if (context.json) printJson({ ...status, tasks, exitCode });
    else printAll(statusLines({ ...status, tasks }));
    return exitCode;
  },
});
