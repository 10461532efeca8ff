import { resolve } from 'node:path';
import type { Requested } from '../../api/index.ts';
import { Laneway } from '../../api/index.ts';
import { usageError } from '../../support/errors.ts';
import type { ExitCode } from '../../support/messages.ts';
import { EXIT } from '../../support/messages.ts';
import { type Context, defineCommand } from '../command.ts';
import { count, dollars, splitIds, words } from '../flags.ts';
import { hasTerminal } from '../live-view.ts';
import { printEvent } from '../print/events.ts';
import { printAll, printJson } from '../print/output.ts';
import { reportLines } from '../print/report.ts';
import { announceRun, detach, LANDING_FLAGS, runInForeground, runLive } from '../running.ts';
import { TASK_FILE, tasksFromFile } from '../task-input.ts';

export default defineCommand({
  builder: (yargs) =>
    yargs
      .positional('file', TASK_FILE)
      .nargs('file', 1)
      .options({
        parallel: count('parallel', 'How many lanes run at once; `limits` still cap it'),
        ...LANDING_FLAGS,
        only: words('Run only these tasks'),
        budget: dollars('budget', 'The maximum cost of the run, in US dollars'),
        'max-passes': count('max-passes', 'The maximum number of passes in the whole run'),
        detach: { type: 'boolean', describe: 'Leave it running in the background, and return' },
      }),
  examples: [
    ['run', 'Run the tasks on the board, and leave the merging to you'],
    ['run tasks.yaml --merge --budget 20 --detach', 'Overnight: land what passes, and spend at most $20'],
    ['run --submit --detach', 'Open pull requests, and follow their checks and reviews'],
    ['run --parallel 1 --merge', 'One task after another'],
  ],
  async handler(args, context) {
    const { file, parallel, merge, submit, budget } = args;
    const only = args.only ? splitIds(args.only) : null;
    if (only?.length === 0) throw usageError('--only names no task.', { fix: 'Write it as in `--only login docs`.' });
    const lanes = await Laneway.open(context.cwd);
    const incoming = file === undefined ? null : await tasksFromFile(lanes, file, context.cwd);
    const request = {
      only,
      parallel,
      merge,
      submit,
      budget,
      allowUnverified: args['allow-unverified'],
      maxPasses: args['max-passes'],
      file: file === undefined || file === '-' ? undefined : resolve(context.cwd, file),
    };
    const signal = context.interruption();
    const mode = args.detach ? 'detached' : hasTerminal(context) ? 'live' : 'plain';
    const stopPrinting = lanes.followEvents((event) => printEvent(event, context.json));
    const start = async (): Promise<{ requested: Requested; exitCode: ExitCode | null }> => {
      const requested = await lanes.requestRun(incoming, request);
      announceRun(lanes, requested, context);
      if (!requested.run) return { requested, exitCode: requested.exitCode };
      if (mode === 'detached') await detach(lanes, requested, context);
      return { requested, exitCode: mode === 'plain' ? await runInForeground(lanes, requested, signal) : null };
    };
    const started = await start().finally(stopPrinting);

    const exitCode = started.exitCode ?? (mode === 'live' ? await runLive(lanes, context) : null);
    if (exitCode !== null) printRunReport(lanes, started.requested, exitCode, context);
    return exitCode ?? EXIT.done;
  },
});

function printRunReport(lanes: Laneway, { run }: Requested, exitCode: ExitCode, { json }: Context): void {
  const report = lanes.report(run ?? 'board');
  if (json) printJson({ type: 'report', ...report, exitCode }, { oneLine: true });
  else if (run) printAll(['', ...reportLines(report, { brief: true })]);
  else
    printAll([
      'Nothing to run.',
      ...(report.total > 0 ? reportLines(report, { brief: true }) : ['Add a task with `lanes add`.']),
    ]);
}
