import { openToLook } from '../../api/look.ts';
import { forecastLanes, type MergeOptions, mergeLanes } from '../../api/merge.ts';
import type { MergeResult } from '../../engine/merge/types.ts';
import type { Project } from '../../engine/project/project.ts';
import { openWorkspace } from '../../engine/project/workspace.ts';
import { describeCollision } from '../../store/collisions.ts';
import { EXIT, type ExitCode, LanesError } from '../../support/errors.ts';
import { listSome } from '../../support/text.ts';
import { narrated } from '../acting.ts';
import { type Context, defineCommand } from '../command.ts';
import { splitIds, taskIds } from '../flags.ts';
import { printOutcome } from '../print/outcome.ts';
import { print, printAll, printJson, styled } from '../print/output.ts';
import { table } from '../print/table.ts';

export default defineCommand({
  positionals: { ids: taskIds('The lanes to land; with none, the next ready one') },
  flags: {
    all: { type: 'boolean', describe: 'Land every ready lane' },
    'dry-run': { type: 'boolean', describe: 'Forecast order, collisions and conflicts, and move nothing' },
    'accept-collisions': { type: 'boolean', describe: 'Land despite collisions, and record them' },
    'allow-unverified': { type: 'boolean', describe: 'Also land lanes that have no check, without naming them' },
  },
  examples: [
    ['merge login', 'Land one lane'],
    ['merge --dry-run', 'See what the whole queue would meet'],
    ['merge --all', 'Land all that are ready, going on past a refused one'],
  ],
  async run(args, context) {
    const options = {
      ids: splitIds(args.ids),
      all: args.all,
      acceptCollisions: args['accept-collisions'],
      allowUnverified: args['allow-unverified'],
    };
    if (options.all && options.ids.length > 0) {
      throw new LanesError('--all does not go with ids.', { fix: 'Run `lanes merge --all`, or name the lanes.' });
    }
    if (args['dry-run']) return dryRun(options, context);
    const signal = context.interruption();
    return narrated(context, async (ws) => {
      const { results, exitCode } = await mergeLanes(ws, options, signal);
      if (context.json) printJson({ results });
      else if (results.length === 0 && exitCode === EXIT.done)
        print('No lane is ready to land. `lanes status` shows where they stand.');
      else printFailures(ws, results, context);
      return exitCode;
    });
  },
});

/** A refusal has been told in full as it happened; a failure has its evidence and next command still to come. */
function printFailures(project: Project, results: readonly MergeResult[], context: Context): void {
  for (const { id, reason } of results.filter(({ outcome }) => outcome === 'failed')) {
    if (results.length > 1) printAll(['', styled('bold', `${id} (${reason})`)]);
    printOutcome(project, id, context);
  }
}

async function dryRun(options: MergeOptions, { cwd, json }: Context): Promise<ExitCode> {
  const queue = await forecastLanes(openWorkspace(await openToLook(cwd)), options);
  const rows = queue.map(({ id, lands, message, collisions, alreadyOnTarget }, index) => [
    `${index + 1}`,
    styled('bold', id),
    lands
      ? styled('green', alreadyOnTarget ? 'is on the target already' : 'would be verified and land')
      : styled('red', 'would be refused'),
    message ?? (collisions.length > 0 ? `despite ${listSome(collisions.map(describeCollision))}` : ''),
  ]);
  if (json) printJson({ queue });
  else printAll(queue.length > 0 ? table(rows) : ['No lane is ready to land.']);
  return EXIT.done;
}
