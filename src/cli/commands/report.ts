import { Laneway } from '../../api/index.ts';
import { usageError } from '../../support/errors.ts';
import { defineCommand } from '../command.ts';
import { count, EXPAND, momentFrom, text } from '../flags.ts';
import { print, printAll, printJson } from '../print/output.ts';
import { reportLines } from '../print/report.ts';
import { reportMarkdown } from '../print/report-markdown.ts';

export default defineCommand({
  builder: (yargs) =>
    yargs.options({
      markdown: { type: 'boolean', describe: "As short Markdown, for a team's chat" },
      since: text('All that happened since then: 12h, 18:00 or 2026-01-31'),
      run: count('run', 'The run with this number, and not the last one'),
      all: { type: 'boolean', describe: 'The whole board, and not only the last run' },
      expand: EXPAND,
    }),
  examples: [
    ['report', 'What needs you, with the command for each; then what landed, and its cost'],
    ['report --since 18:00 --markdown', 'Every run since the evening, to paste into a chat'],
  ],
  async handler({ markdown, since, run, all, expand }, { cwd, json }) {
    requireAtMostOne({ markdown, json });
    requireAtMostOne({ since, run, all });
    const span = since === undefined ? (run ?? (all ? 'board' : 'last-run')) : { since: momentFrom(since, 'since') };
    const report = (await Laneway.openToRead(cwd)).report(span);
    if (json) printJson(report);
    else if (markdown) print(reportMarkdown(report, { expand }));
    else printAll(reportLines(report, { expand }));
  },
});

function requireAtMostOne(flags: Record<string, unknown>): void {
  const [first, second] = Object.keys(flags).filter((name) => flags[name] !== undefined && flags[name] !== false);
  if (second)
    throw usageError(`--${first} cannot be combined with --${second}.`, {
      fix: 'Run `lanes report` with one of them.',
    });
}
