import { usageError } from '../../support/errors.ts';
import { EXIT, type ExitCode } from '../../support/messages.ts';
import { formatList } from '../../support/text.ts';
import { type Context, defineCommand } from '../command.ts';
import { taskIds } from '../flags.ts';
import { mergeOptionsOf, runMergeStage } from '../landing.ts';
import { print, printJson } from '../print/output.ts';
import { withProgress } from '../progress.ts';

export default defineCommand({
  builder: (yargs) =>
    yargs.positional('ids', taskIds('The lanes to submit; with none, the next ready one')).options({
      all: { type: 'boolean', describe: 'Submit every ready lane' },
      'accept-collisions': { type: 'boolean', describe: 'Submit despite collisions, and record them' },
      'allow-unverified': { type: 'boolean', describe: 'Also submit lanes that have no check, without naming them' },
      landed: { type: 'boolean', describe: 'Open one pull request for all that has landed on the local target' },
      base: {
        type: 'string',
        requiresArg: true,
        describe: "With --landed, the branch to merge into; by default the forge's",
      },
    }),
  examples: [
    ['submit login', 'Check one lane on the current target, and open or update its pull request'],
    ['submit --all', 'Do that for every ready lane'],
    ['submit --landed --base main', "Open one pull request for a night's work on a local branch"],
  ],
  async handler(args, context) {
    const options = mergeOptionsOf('submit', args);
    const fix = 'Run `lanes submit --landed [--base <branch>]`, or `lanes submit <ids>`.';
    if (args.landed && (options.all || options.ids.length > 0))
      throw usageError('--landed cannot be combined with --all or with ids.', { fix });
    if (!args.landed && args.base !== undefined) throw usageError('--base goes only with --landed.', { fix });
    return args.landed ? submitLanded(args.base, context) : runMergeStage('submit', options, context);
  },
});

function submitLanded(asked: string | undefined, context: Context): Promise<ExitCode> {
  const signal = context.interruption();
  return withProgress(context, async (lanes) => {
    const submitted = await lanes.submitLanded(asked, signal);
    const { pullRequest, base, tasks } = submitted;
    if (context.json) printJson(submitted);
    else if (pullRequest) print(`Pull request #${pullRequest.number} has ${formatList(tasks, 10)}: ${pullRequest.url}`);
    else print(`No task has landed here that ${base} on the remote lacks.`);
    return EXIT.done;
  });
}
