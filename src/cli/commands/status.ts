import { clearUpAfterCrash } from '../../ops/look.ts';
import { boardStatus } from '../../ops/status.ts';
import { openProject } from '../../project/project.ts';
import { defineCommand } from '../command.ts';
import { printAll, printJson } from '../print/output.ts';
import { statusLines } from '../print/status.ts';

export default defineCommand({
  examples: [
    ['status', 'Every task, what it waits for, and what to do next'],
    ['status --json', 'The same for a script'],
  ],
  async run(_, { cwd, json }) {
    const project = await openProject(cwd, { remembered: true });
    await clearUpAfterCrash(project);
    const status = boardStatus(project);
    if (json) printJson(status);
    else printAll(statusLines(status));
  },
});
