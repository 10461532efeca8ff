import { act } from '../../api/act.ts';
import { askForRun } from '../../api/run.ts';
import { stopRun } from '../../api/stop.ts';
import { openProject } from '../../engine/project/project.ts';
import type { Workspace } from '../../engine/project/workspace.ts';
import { buildReport } from '../../engine/run/report.ts';
import { shellQuote } from '../../support/text.ts';
import { type Context, defineCommand } from '../command.ts';
import type { DemoResult } from '../demo/play.ts';
import { DEMO_RUN, runLiveDemo, runPlainDemo } from '../demo/play.ts';
import { makeScratch } from '../demo/scratch.ts';
import { hasTerminal } from '../live-view.ts';
import { type Line, print, printAll, printJson, styled } from '../print/output.ts';
import { announceRun } from '../running.ts';
import { tasksFromFile } from '../task-input.ts';

const INTRODUCTION = [
  'Five tasks on a small shop, in a scratch repository.',
  'The agent is scripted and calls no model. The planner, worktrees, checks and merges are real.',
];

const FIRST_STEPS = [
  'lanes init',
  'lanes add login --paths src/auth/ --prompt "Rate-limit failed logins"',
  'lanes plan',
  'lanes run',
];

export default defineCommand({
  builder: (yargs) =>
    yargs.options({ keep: { type: 'boolean', describe: 'Keep the scratch repository, to look around in' } }),
  examples: [
    ['demo', 'Under a minute; it needs no agent, key or repository'],
    ['demo --keep', 'Then try `lanes report` and `lanes why` in its repository'],
  ],
  async handler({ keep }, context) {
    // From here on, Ctrl-C lets the demo clean up before it exits.
    context.interruption();
    const scratch = makeScratch();
    try {
      const project = await openProject(scratch.checkout);
      if (!context.json) print(styled('bold', 'Laneway demo'), ...INTRODUCTION, '');
      const { exitCode, seen } = await act(project, (ws) => runDemo(ws, context).finally(() => stopRun(ws)));
      const kept = keep ? scratch.checkout : null;
      const report = buildReport(project, undefined);
      if (context.json) printJson({ type: 'report', ...report, seen, kept, exitCode }, { oneLine: true });
      else printAll(closingLines(seen, `${report.landed.length} of ${report.total} tasks landed on main.`, kept));
      return exitCode;
    } finally {
      if (!keep) scratch.remove();
    }
  },
});

async function runDemo(ws: Workspace, context: Context): Promise<DemoResult> {
  const incoming = await tasksFromFile(ws, 'tasks.yaml', { ...context, cwd: ws.repo.checkout });
  const requested = await askForRun(ws, incoming, DEMO_RUN);
  if (hasTerminal(context)) return runLiveDemo(ws, requested, context);
  announceRun(ws, requested, context);
  return runPlainDemo(ws, requested, context);
}

function closingLines(seen: string[], outcome: string, kept: string | null): Line[] {
  return [
    '',
    styled('bold', 'What happened'),
    ...seen.map((sentence) => `  - ${sentence}`),
    `  ${outcome}`,
    '',
    kept
      ? `Look around in it: cd ${shellQuote(kept)} && lanes report`
      : 'The scratch repository is removed. `lanes demo --keep` keeps it.',
    '',
    styled('bold', 'Try it on your own repository'),
    ...FIRST_STEPS.map((step) => styled('cyan', `  ${step}`)),
  ];
}
