import { Laneway } from '../../api/index.ts';
import { defineCommand } from '../command.ts';
import { count, EXPAND } from '../flags.ts';
import { printAll, printJson } from '../print/output.ts';
import { planLines } from '../print/plan.ts';
import { TASK_FILE, tasksFromFile } from '../task-input.ts';

export default defineCommand({
  builder: (yargs) =>
    yargs
      .positional('file', TASK_FILE)
      .nargs('file', 1)
      .options({ parallel: count('parallel', 'Plan for this width'), expand: EXPAND }),
  examples: [
    ['plan', 'The plan for the board'],
    ['plan tasks.yaml --parallel 6', 'As if this file had been added, and six lanes ran at once'],
  ],
  async handler({ file, parallel, expand }, context) {
    const lanes = await Laneway.openToRead(context.cwd);
    const incoming = file === undefined ? null : await tasksFromFile(lanes, file, context.cwd);
    const plan = await lanes.plan(incoming, parallel);
    if (context.json) printJson(plan);
    else printAll(planLines(plan, { file, expand }));
  },
});
