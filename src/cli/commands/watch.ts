import { followEvents } from '../../api/events.ts';
import { openToLook } from '../../api/look.ts';
import { boardStatus } from '../../api/status.ts';
import { outcomeOf } from '../../api/wait.ts';
import { untilBoard } from '../../store/watch.ts';
import { defineCommand } from '../command.ts';
import { hasTerminal, openView, printRunNotice, showView } from '../live-view.ts';
import { printEvent } from '../print/events.ts';
import { printAll, printJson } from '../print/output.ts';
import { statusLines } from '../print/status.ts';

export default defineCommand({
  examples: [['watch', 'The live view; with no terminal, plain lines until the run ends or needs you']],
  async handler(_, context) {
    const { cwd, json } = context;
    const project = await openToLook(cwd);
    if (hasTerminal(context)) {
      await showView(await openView(project, 'watch'), context);
      printRunNotice(project);
      return;
    }
    const stop = followEvents(project.board, (event) => printEvent(event, json));
    const status = boardStatus(project);
    if (json) printJson({ type: 'status', ...status }, { oneLine: true });
    else printAll(statusLines(status));
    await untilBoard(project.board, () => outcomeOf(project, null)).finally(stop);
  },
});
