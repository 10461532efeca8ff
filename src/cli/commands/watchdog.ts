import { Laneway } from '../../api/index.ts';
import { defineCommand } from '../command.ts';

/** The process that cleans up after a worker, which `worker` launches. */
export default defineCommand({
  builder: (yargs) => yargs.positional('token', { type: 'string', demandOption: true }),
  examples: [],
  async handler({ token }, { cwd }) {
    await (await Laneway.open(cwd)).watchWorker(token);
  },
});
