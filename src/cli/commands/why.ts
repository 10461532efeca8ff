import type { Origin } from '../../api/index.ts';
import { Laneway, short } from '../../api/index.ts';
import { defineCommand } from '../command.ts';
import { type Line, printAll, printJson, styled } from '../print/output.ts';
import { blockLines, checkLines, reviewLines } from '../print/tasks.ts';

const NOT_CHECKED =
  'this commit was made or rewritten by hand or by a forge, and its tree is not the one that was checked';

export default defineCommand({
  builder: (yargs) =>
    yargs.positional('place', { type: 'string', demandOption: true, describe: 'file, or file:line as on the target' }),
  examples: [
    ['why src/auth/limit.ts:42', 'The task, prompt, response and proof behind a line'],
    ['why src/auth/limit.ts', 'The same for the last change to a file'],
  ],
  async handler({ place }, { cwd, json }) {
    const origin = await (await Laneway.openToRead(cwd)).why(cwd, place);
    if (json) printJson(origin);
    else printAll(originLines(origin));
  },
});

function originLines({
  commit,
  subject,
  author,
  date,
  task,
  kind,
  prompt,
  response,
  agent,
  rewritten,
  checks,
  review,
  evidence,
}: Origin): Line[] {
  const header: Line = [styled('yellow', short(commit)), ` ${subject}`, styled('dim', `  ${author}, ${date}`)];
  if (task === null) return [header, 'No lane on this board made that change.'];
  return [
    header,
    [
      kind === 'revert' ? 'It reverts the task ' : 'It landed the task ',
      styled('bold', task),
      agent ? `, done by ${agent}.` : '.',
    ],
    ...blockLines('Prompt', prompt),
    ...blockLines('Response', response),
    '',
    styled('bold', 'Proof'),
    ...(checks.length > 0 ? checkLines(checks) : [`  None: ${rewritten ? NOT_CHECKED : 'it landed unverified'}.`]),
    ...reviewLines(review),
    '',
    `Its prompts and logs are in ${evidence}.`,
  ];
}
