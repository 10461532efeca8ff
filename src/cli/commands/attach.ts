import { Laneway } from '../../api/index.ts';
import { defineCommand } from '../command.ts';
import { TASK_ID } from '../flags.ts';
import { notOpened, workInLane } from '../in-lane.ts';
import { withProgress } from '../progress.ts';

export default defineCommand({
  builder: (yargs) => yargs.positional('id', TASK_ID),
  examples: [['attach login', 'Talk to its agent yourself; `lanes finish login` takes the lane back']],
  async handler({ id }, context) {
    const lanes = await Laneway.open(context.cwd);
    const signal = context.interruption();
    const task = await withProgress(context, () => lanes.handOver(id, signal), { lanes, toStderr: true });
    return task.command ? workInLane(lanes, task.id, task.command) : notOpened(task, signal);
  },
});
