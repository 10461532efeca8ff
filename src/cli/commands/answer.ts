import { defineCommand } from '../command.ts';
import { messageFrom, TASK_ID } from '../flags.ts';
import { printQueued } from '../print/tasks.ts';
import { withProgress } from '../progress.ts';

export default defineCommand({
  builder: (yargs) =>
    yargs.positional('id', TASK_ID).positional('text', { type: 'string', array: true, describe: 'Your answer' }),
  examples: [['answer login "Use Postgres"', 'Every later pass and the reviewer see the question and the answer']],
  async handler({ id, text = [] }, context) {
    const answer = messageFrom([...text, ...context.rest], 'answer');
    printQueued(await withProgress(context, (lanes) => lanes.answer(id, answer)), context);
  },
});
