import type { MergeOptions, MergeResult } from '../../api/index.ts';
import { describeCollision, Laneway } from '../../api/index.ts';
import { usageError } from '../../support/errors.ts';
import type { ExitCode } from '../../support/messages.ts';
import { EXIT } from '../../support/messages.ts';
import { formatList } from '../../support/text.ts';
import { type Context, defineCommand } from '../command.ts';
import { splitIds, taskIds } from '../flags.ts';
import { print, printAll, printJson, styled, table } from '../print/output.ts';
import { printOutcome } from '../print/tasks.ts';
import { withProgress } from '../progress.ts';

export default defineCommand({
  builder: (yargs) =>
    yargs.positional('ids', taskIds('The lanes to land; with none, the next ready one')).options({
      all: { type: 'boolean', describe: 'Land every ready lane' },
      'dry-run': { type: 'boolean', describe: 'Forecast order, collisions and conflicts, and move nothing' },
      'accept-collisions': { type: 'boolean', describe: 'Land despite collisions, and record them' },
      'allow-unverified': { type: 'boolean', describe: 'Also land lanes that have no check, without naming them' },
    }),
  examples: [
    ['merge login', 'Land one lane'],
    ['merge --dry-run', 'Forecast the result for the whole queue'],
    ['merge --all', 'Land all that are ready, continuing past a refused one'],
  ],
  async handler(args, context) {
    const options = {
      ids: splitIds(args.ids),
      all: args.all,
      acceptCollisions: args['accept-collisions'],
      allowUnverified: args['allow-unverified'],
    };
    if (options.all && options.ids.length > 0) {
      throw usageError('--all cannot be combined with ids.', {
        fix: 'Run `lanes merge --all`, or name the lanes.',
      });
    }
    if (args['dry-run']) return dryRun(options, context);
    const signal = context.interruption();
    return withProgress(context, async (lanes) => {
      const { results, exitCode } = await lanes.merge(options, signal);
      if (context.json) printJson({ results });
      else if (results.length === 0 && exitCode === EXIT.done)
        print('No lane is ready to land. `lanes status` shows where they stand.');
      else printFailures(lanes, results, context);
      return exitCode;
    });
  },
});

/** A refusal was printed in full as an event. A failure still needs its evidence and the next command. */
function printFailures(lanes: Laneway, results: readonly MergeResult[], context: Context): void {
  for (const { id, reason } of results.filter(({ outcome }) => outcome === 'failed')) {
    if (results.length > 1) printAll(['', styled('bold', `${id} (${reason})`)]);
    printOutcome(lanes, id, context);
  }
}

async function dryRun(options: MergeOptions, { cwd, json }: Context): Promise<ExitCode> {
  const queue = await (await Laneway.openToRead(cwd)).forecastMerge(options);
  const rows = queue.map(({ id, lands, message, collisions, alreadyOnTarget }, index) => [
    `${index + 1}`,
    styled('bold', id),
    lands
      ? styled('green', alreadyOnTarget ? 'is on the target already' : 'would be verified and land')
      : styled('red', 'would be refused'),
    message ?? (collisions.length > 0 ? `despite ${formatList(collisions.map(describeCollision))}` : ''),
  ]);
  if (json) printJson({ queue });
  else printAll(queue.length > 0 ? table(rows) : ['No lane is ready to land.']);
  return EXIT.done;
}
