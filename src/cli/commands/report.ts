import { Laneway } from '../../api/index.ts';
import { usageError } from '../../support/errors.ts';
import { defineCommand } from '../command.ts';
import { print, printAll, printJson } from '../print/output.ts';
import { reportLines, reportMarkdown } from '../print/report.ts';

export default defineCommand({
  builder: (yargs) =>
    yargs.options({
      markdown: { type: 'boolean', describe: 'As Markdown' },
      all: { type: 'boolean', describe: 'The whole board, and not only the last run' },
    }),
  examples: [
    ['report', 'What landed, what needs you, what failed and the command that fixes it'],
    ['report --all --markdown', 'Every task on the board, to paste somewhere'],
  ],
  async handler({ markdown, all }, { cwd, json }) {
    if (markdown && json) {
      throw usageError('--markdown cannot be combined with --json.', {
        fix: 'Run `lanes report` with one of them.',
      });
    }
    const lanes = await Laneway.openToRead(cwd);
    const report = lanes.report(all ? 'board' : 'last-run');
    if (json) printJson(report);
    else if (markdown) print(reportMarkdown(report));
    else printAll(reportLines(report));
  },
});
