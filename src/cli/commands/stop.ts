import type { TaskStatus } from '../../api/index.ts';
import { Laneway } from '../../api/index.ts';
import { usageError } from '../../support/errors.ts';
import { defineCommand } from '../command.ts';
import { splitIds, taskIds } from '../flags.ts';
import { note, print, printJson } from '../print/output.ts';
import { withProgress } from '../progress.ts';

export default defineCommand({
  builder: (yargs) =>
    yargs.positional('ids', taskIds('The lanes to cancel')).options({
      all: {
        type: 'boolean',
        describe: 'End the run; running lanes go back to todo with their work',
      },
    }),
  examples: [
    ['stop login', 'Cancel one lane, and keep its work for a retry'],
    ['stop --all', 'End the run, as Ctrl-C does'],
  ],
  async handler({ ids, all }, context) {
    if (Boolean(all) === ids.length > 0) {
      throw usageError('Give either ids, or --all.', { fix: 'Run `lanes stop <id>` or `lanes stop --all`.' });
    }
    const lanes = await Laneway.openToStop(context.cwd, { endsRun: Boolean(all) }, note);
    const options = { lanes, toStderr: true };
    if (all) {
      const stopped = await withProgress(context, () => lanes.stopRun(), options);
      if (context.json) return void printJson({ stopped });
      return void print(
        stopped
          ? 'The run has stopped, and its lanes keep their work. `lanes run` resumes it.'
          : 'No run is under way.',
      );
    }
    const tasks = await withProgress(context, () => lanes.stop(splitIds(ids)), options);
    if (context.json) printJson({ tasks: tasks.map(({ id, state }) => ({ id, state })) });
    else print(...tasks.map(stoppedLine));
  },
});

function stoppedLine(task: TaskStatus): string {
  const next = task.state === 'cancelled' ? ` for \`${task.next}\`` : '';
  return `${task.id} is ${task.state}. Its work is kept${next}.`;
}
