import { relative } from 'node:path';
import type { Split } from '../../api/index.ts';
import { Laneway } from '../../api/index.ts';
import { usageError } from '../../support/errors.ts';
import { formatCost, formatList, oneLine, plural, shellQuote } from '../../support/text.ts';
import { defineCommand } from '../command.ts';
import { count, dollars, text } from '../flags.ts';
import { indent, type Line, note, printAll, printJson, styled, table, warningLine } from '../print/output.ts';
import { tasksFromFile } from '../task-input.ts';

const DEFAULT_ROUNDS = 3;

export default defineCommand({
  builder: (yargs) =>
    yargs.positional('goal', { type: 'string', describe: 'What is to be done, in quotes' }).options({
      file: text('In place of a goal: a task list that lacks paths, or - for stdin'),
      out: text('The task file to write; by default tasks.yaml, or the next free name'),
      agent: text("The agent that plans; by default the project's"),
      model: text("The agent's model"),
      rounds: count('rounds', `The maximum number of times to ask the agent; by default ${DEFAULT_ROUNDS}`),
      budget: dollars('budget', "The maximum cost, in US dollars; by default the project's budget"),
    }),
  examples: [
    ['split "Add CSV export to invoices, orders and customers"', 'Write tasks.yaml, for you to read and run'],
    ['split --file prd.json --out stories.yaml', "Give paths to another tool's list"],
  ],
  async handler({ goal, file, out, agent, model, budget, rounds = DEFAULT_ROUNDS }, context) {
    if (file === undefined ? !goal?.trim() : goal !== undefined) {
      throw usageError('Give either a goal, or --file.', {
        fix: 'Run `lanes split "<goal>"`, or `lanes split --file <file>`.',
      });
    }
    const { cwd } = context;
    const lanes = await Laneway.open(cwd);
    const from = file === undefined ? { goal: goal ?? '' } : await tasksFromFile(lanes, file, context.cwd);
    const onRound = (round: number, faults: readonly string[]): void =>
      note(
        `Round ${round} of at most ${rounds}: ${round === 1 ? 'the agent is reading the repository.' : 'asking again.'}`,
        ...faults.slice(0, 3).map((fault) => `  ${fault}`),
      );
    const request = { from, cwd, out, agent, model, budget, rounds, onRound, signal: context.interruption() };
    const result = await lanes.split(request);
    if (context.json) printJson(result);
    else printAll(resultLines(result));
  },
});

function resultLines({ file, tasks, waves, checks, warnings, rounds, costUsd, logs }: Split): Line[] {
  const near = relative(process.cwd(), file);
  const name = shellQuote(/^(\.\.|-)/.test(near) ? file : near);
  const rows = tasks.map(({ id, paths }) => [styled('bold', `  ${id}`), oneLine(formatList(paths as string[]))]);
  return [
    `Wrote ${name}: ${plural(tasks.length, 'task')} in ${plural(waves.length, 'wave')}. Nothing was added or started.`,
    ...table(rows),
    ...(checks.length > 0 ? ['', 'Its checks are commands that the agent wrote. Read them before you run it:'] : []),
    ...checks.map((command) => indent(command)),
    '',
    ...warnings.map(warningLine),
    `Cost: ${formatCost(costUsd)}, in ${plural(rounds, 'round')}. The logs are in ${logs}.`,
    `Next: \`lanes plan ${name}\`, then \`lanes run ${name}\`.`,
  ];
}
