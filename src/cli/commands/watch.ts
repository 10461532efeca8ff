import { Laneway } from '../../api/index.ts';
import { defineCommand } from '../command.ts';
import { hasTerminal, openView, printRunNotice, showView } from '../live-view.ts';
import { printEvent } from '../print/events.ts';
import { printAll, printJson } from '../print/output.ts';
import { statusLines } from '../print/status.ts';

export default defineCommand({
  examples: [['watch', 'The live view; with no terminal, plain lines until the run ends or needs you']],
  async handler(_, context) {
    const { cwd, json } = context;
    const lanes = await Laneway.openToRead(cwd);
    if (hasTerminal(context)) {
      await showView(await openView(lanes, 'watch'), context);
      printRunNotice(lanes);
      return;
    }
    const stop = lanes.followEvents((event) => printEvent(event, json));
    const status = lanes.status();
    if (json) printJson({ type: 'status', ...status }, { oneLine: true });
    else printAll(statusLines(status));
    await lanes.until(() => lanes.outcome()).finally(stop);
  },
});
