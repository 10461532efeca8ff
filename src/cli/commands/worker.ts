import { Laneway } from '../../api/index.ts';
import { defineCommand } from '../command.ts';
import { count, text } from '../flags.ts';
import { printEvent } from '../print/events.ts';

export default defineCommand({
  builder: (yargs) =>
    yargs.options({
      temporal: text("Temporal's host and port; by default workers.temporal"),
      queue: text('The queue to take jobs from; by default workers.queue, or else lanes'),
      parallel: count('parallel', 'How many passes run here at once'),
    }),
  examples: [
    ['worker --temporal temporal.example.com:7233', 'Work for the queue lanes, from this clone, until Ctrl-C'],
  ],
  async handler({ temporal, queue, parallel }, { cwd, json, interruption }) {
    const signal = interruption();
    const lanes = await Laneway.open(cwd);
    const stop = lanes.followEvents((event) => printEvent(event, json));
    await lanes.work({ temporal, queue, parallel }, signal).finally(stop);
  },
});
