import type { MergeOptions } from '../../api/index.ts';
import { describeCollision, Laneway } from '../../api/index.ts';
import type { ExitCode } from '../../support/messages.ts';
import { EXIT } from '../../support/messages.ts';
import { formatList } from '../../support/text.ts';
import { type Context, defineCommand } from '../command.ts';
import { taskIds } from '../flags.ts';
import { mergeOptionsOf, runMergeStage } from '../landing.ts';
import { printAll, printJson, styled, table } from '../print/output.ts';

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
    const options = mergeOptionsOf('merge', args);
    return args['dry-run'] ? dryRun(options, context) : runMergeStage('merge', options, context);
  },
});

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
