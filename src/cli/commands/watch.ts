import { untilBoard } from '../../board/watch.ts';
import { followEvents } from '../../ops/events.ts';
import { openToLook } from '../../ops/look.ts';
import { boardStatus } from '../../ops/status.ts';
import { outcomeOf } from '../../ops/wait.ts';
import { defineCommand } from '../command.ts';
import { printEvent } from '../print/events.ts';
import { printAll, printJson } from '../print/output.ts';
import { statusLines } from '../print/status.ts';

export default defineCommand({
  options: (yargs) => yargs,
  examples: [['watch', 'The live view; with no terminal, plain lines until the run ends or needs you']],
  async run(_, { cwd, json }) {
    const project = await openToLook(cwd);
    const stop = followEvents(project.board, (event) => printEvent(event, json));
    const status = boardStatus(project);
    if (json) printJson({ type: 'status', ...status }, { oneLine: true });
    else printAll(await statusLines(status));
    await untilBoard(project.board, () => outcomeOf(project, null)).finally(stop);
  },
});
