import { openToLook } from '../../api/look.ts';
import { boardStatus } from '../../api/status.ts';
import { waitFor } from '../../api/wait.ts';
import { taskNamed } from '../../engine/project/project.ts';
import { defineCommand } from '../command.ts';
import { splitIds, taskIds } from '../flags.ts';
import { printAll, printJson } from '../print/output.ts';
import { statusLines } from '../print/status.ts';
import { reportingSuspended } from '../progress.ts';

export default defineCommand({
  builder: (yargs) => yargs.positional('ids', taskIds('The lanes to wait for; with none, the run')),
  examples: [
    ['wait', 'Until the run ends or needs you; exits as `run` would'],
    ['wait login && lanes merge login', 'Land one lane as soon as it is ready'],
  ],
  async handler({ ids }, context) {
    const project = await openToLook(context.cwd);
    const named = splitIds(ids).map((id) => taskNamed(project, id));
    const keys = named.length > 0 ? named.map(({ key }) => key) : null;
    const exitCode = await reportingSuspended(project.board, () => waitFor(project, keys, context.interruption()));
    const status = boardStatus(project);
    const tasks = status.tasks.filter(({ id }) => named.length === 0 || named.some((task) => task.id === id));
    if (context.json) printJson({ ...status, tasks, exitCode });
    else printAll(statusLines({ ...status, tasks }));
    return exitCode;
  },
});
