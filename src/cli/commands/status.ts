import { Laneway } from '../../api/index.ts';
import { defineCommand } from '../command.ts';
import { printAll, printJson } from '../print/output.ts';
import { statusLines } from '../print/status.ts';

export default defineCommand({
  examples: [
    ['status', 'Every task, what it waits for, and what to do next'],
    ['status --json', 'The same for a script'],
  ],
  async handler(_, { cwd, json }) {
    const status = (await Laneway.openToRead(cwd)).status();
    if (json) printJson(status);
    else printAll(statusLines(status));
  },
});
