import { formatList, oneLine } from '../../support/text.ts';
import { defineCommand } from '../command.ts';
import { nextStepLine, printAll, printJson, styled, table } from '../print/output.ts';
import { stateLabel, summaryOf } from '../print/tasks.ts';
import { withProgress } from '../progress.ts';

export default defineCommand({
  builder: (yargs) => yargs,
  examples: [['sync', 'Take in merges, and queue the lanes whose checks failed or whose review asks for changes']],
  handler(_args, context) {
    const signal = context.interruption();
    return withProgress(context, async (lanes) => {
      const { tasks, holds, exitCode } = await lanes.sync(signal);
      if (context.json) {
        printJson({ tasks, holds });
        return exitCode;
      }
      const rows = tasks
        .map(({ id }) => lanes.task(id))
        .map((task) => [styled('bold', task.id), stateLabel(task), summaryOf(task)]);
      const needsRun =
        tasks.some(({ state }) => state === 'todo' || state === 'ready') && lanes.runStatus()?.status !== 'running';
      printAll([
        ...(rows.length > 0 ? table(rows) : ['Fetched. No lane has an open pull request.']),
        ...holds.map(({ number, files }) => `Pull request #${number} holds ${oneLine(formatList(files, 3))}.`),
        ...(needsRun ? [nextStepLine('lanes run')] : []),
      ]);
      return exitCode;
    });
  },
});
