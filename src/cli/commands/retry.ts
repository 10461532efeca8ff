import { usageError } from '../../support/errors.ts';
import { defineCommand } from '../command.ts';
import { splitIds, taskIds, text } from '../flags.ts';
import { printQueued } from '../print/tasks.ts';
import { withProgress } from '../progress.ts';

export default defineCommand({
  builder: (yargs) =>
    yargs.positional('ids', taskIds('The tasks to queue again')).options({
      failed: { type: 'boolean', describe: 'Every failed task' },
      fresh: { type: 'boolean', describe: 'Start over from the target; the old work is saved under a ref' },
      note: text('Guidance for the agent'),
    }),
  examples: [
    ['retry login --note "Use the existing Redis client"', 'Continue its work and its conversation'],
    ['retry login --fresh', 'Start over'],
    ['retry --failed', 'Every failed task'],
  ],
  async handler({ ids, failed, fresh, note }, context) {
    if (Boolean(failed) === ids.length > 0) {
      throw usageError('Give either ids, or --failed.', {
        fix: 'Run `lanes retry <id>` or `lanes retry --failed`.',
      });
    }
    const retried = await withProgress(context, (lanes) =>
      lanes.retry(failed ? 'failed' : splitIds(ids), { fresh, note }),
    );
    printQueued(retried, context);
  },
});
