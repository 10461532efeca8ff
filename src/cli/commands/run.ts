import { resolve } from 'node:path';
import { act } from '../../api/act.ts';
import { followEvents } from '../../api/events.ts';
import { askForRun, type Requested } from '../../api/run.ts';
import { openProject, type Project } from '../../engine/project/project.ts';
import { exitCodeFor } from '../../engine/run/outlook.ts';
import { buildReport } from '../../engine/run/report.ts';
import { EXIT, type ExitCode, LanesError } from '../../support/errors.ts';
import { type Context, defineCommand } from '../command.ts';
import { count, dollars, splitIds, words } from '../flags.ts';
import { hasTerminal } from '../live-view.ts';
import { printEvent } from '../print/events.ts';
import { printAll, printJson } from '../print/output.ts';
import { reportLines } from '../print/report.ts';
import { announceRun, detach, LANDING_FLAGS, runLive, superviseOrFollow } from '../running.ts';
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
    ['run --parallel 1 --merge', 'One task after another'],
  ],
  async handler(args, context) {
    const { file, parallel, merge, budget } = args;
    const only = args.only ? splitIds(args.only) : null;
    if (only?.length === 0)
      throw new LanesError('--only names no task.', { fix: 'Write it as in `--only login docs`.' });
    const project = await openProject(context.cwd);
    const incoming = file === undefined ? null : await tasksFromFile(project, file, context);
    const request = {
      only,
      parallel,
      merge,
      budget,
      allowUnverified: args['allow-unverified'],
      maxPasses: args['max-passes'],
      file: file === undefined || file === '-' ? undefined : resolve(context.cwd, file),
    };
    const signal = context.interruption();
    const mode = args.detach ? 'detached' : hasTerminal(context) ? 'live' : 'plain';
    const stopPrinting = followEvents(project.board, (event) => printEvent(event, context.json));
    const started = await act(project, async (ws) => {
      const requested = await askForRun(ws, incoming, request);
      announceRun(ws, requested, context);
      if (!requested.run) return { requested, exitCode: exitCodeWithoutRun(requested) };
      if (mode === 'detached') await detach(ws, requested, context);
      return { requested, exitCode: mode === 'plain' ? await superviseOrFollow(ws, requested, signal) : null };
    }).finally(stopPrinting);

    const exitCode = started.exitCode ?? (mode === 'live' ? await runLive(project, context) : null);
    if (exitCode !== null) printRunReport(project, started.requested, exitCode, context);
    return exitCode ?? EXIT.done;
  },
});

function exitCodeWithoutRun({ tasks }: Requested): ExitCode {
  const unselected = tasks.map((task) => ({ ...task, selection: null }));
  return exitCodeFor(unselected, undefined);
}

function printRunReport(project: Project, { run }: Requested, exitCode: ExitCode, { json }: Context): void {
  const report = buildReport(project, run && project.board.runs.get(String(run.id)));
  if (json) printJson({ type: 'report', ...report, exitCode }, { oneLine: true });
  else if (run) printAll(['', ...reportLines(report, { brief: true })]);
  else
    printAll([
      'Nothing to run.',
      ...(report.total > 0 ? reportLines(report, { brief: true }) : ['Add a task with `lanes add`.']),
    ]);
}
