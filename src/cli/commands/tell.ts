import { defineCommand } from '../command.ts';
import { messageFrom, TASK_ID } from '../flags.ts';
import { print, printJson } from '../print/output.ts';
import { withProgress } from '../progress.ts';

export default defineCommand({
  builder: (yargs) =>
    yargs.positional('id', TASK_ID).positional('text', { type: 'string', array: true, describe: 'The guidance' }),
  examples: [['tell login "Keep the old endpoint"', 'Interrupt the agent, which goes on with its work so far']],
  async handler({ id, text = [] }, context) {
    const guidance = messageFrom([...text, ...context.rest], 'tell');
    const task = await withProgress(context, (lanes) => lanes.tell(id, guidance));
    if (context.json) printJson(task);
    else if (task.state === 'running') print(`${task.id} is interrupted, and goes on with that guidance.`);
    else print(`${task.id} gets that guidance when it starts.`);
  },
});
