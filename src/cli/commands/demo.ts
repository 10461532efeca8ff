import { Laneway, makeScratch } from '../../api/index.ts';
import { shellQuote } from '../../support/text.ts';
import { type Context, defineCommand } from '../command.ts';
import type { DemoResult } from '../demo/play.ts';
import { DEMO_RUN, runLiveDemo, runPlainDemo } from '../demo/play.ts';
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
      const lanes = await Laneway.open(scratch.checkout);
      if (!context.json) print(styled('bold', 'Laneway demo'), ...INTRODUCTION, '');
      const { exitCode, seen } = await runDemo(lanes, scratch.checkout, context).finally(() => lanes.stopRun());
      const kept = keep ? scratch.checkout : null;
      const report = lanes.report('board');
      if (context.json) printJson({ type: 'report', ...report, seen, kept, exitCode }, { oneLine: true });
      else printAll(closingLines(seen, `${report.landed.length} of ${report.total} tasks landed on main.`, kept));
      return exitCode;
    } finally {
      if (!keep) scratch.remove();
    }
  },
});

async function runDemo(lanes: Laneway, checkout: string, context: Context): Promise<DemoResult> {
  const incoming = await tasksFromFile(lanes, 'tasks.yaml', checkout);
  const requested = await lanes.requestRun(incoming, DEMO_RUN);
  if (hasTerminal(context)) return runLiveDemo(lanes, requested, context);
  announceRun(lanes, requested, context);
  return runPlainDemo(lanes, requested, context);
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
