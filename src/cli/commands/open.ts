import { Laneway } from '../../api/index.ts';
import { defineCommand } from '../command.ts';
import { TASK_ID } from '../flags.ts';
import { notOpened, workInLane } from '../in-lane.ts';
import { print, printJson } from '../print/output.ts';
import { withProgress } from '../progress.ts';
import { TASK_FLAGS, taskFlagsOf } from '../task-input.ts';

export default defineCommand({
  builder: (yargs) => yargs.positional('id', TASK_ID).options(TASK_FLAGS),
  examples: [
    ['open hotfix --paths src/api/', 'Print the folder of a new lane: cd "$(lanes open …)"'],
    ['open ui --paths src/ui/ -- claude', 'Run an interactive agent in it'],
  ],
  async handler(args, context) {
    const lanes = await Laneway.open(context.cwd);
    const flags = taskFlagsOf(args);
    const signal = context.interruption();
    const task = await withProgress(context, () => lanes.openLane(args.id, flags, signal), { lanes, toStderr: true });
    if (task.state !== 'open') return notOpened(task, signal);
    const [program, ...words] = context.rest;
    if (program === undefined) return void (context.json ? printJson(lanes.task(task.id)) : print(task.worktree ?? ''));
    return workInLane(lanes, task.id, [program, ...words]);
  },
});
