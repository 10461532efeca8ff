import { Laneway } from '../../api/index.ts';
import { defineCommand } from '../command.ts';

/** The background supervisor, which `run` and `start` launch. */
export default defineCommand({
  examples: [],
  async handler(_, context) {
    const signal = context.interruption();
    await (await Laneway.open(context.cwd)).superviseInBackground(signal);
  },
});
