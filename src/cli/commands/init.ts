import type { Initialised } from '../../api/index.ts';
import { initialise } from '../../api/index.ts';
import { defineCommand } from '../command.ts';
import { type Line, printAll, printJson, styled, table } from '../print/output.ts';

export default defineCommand({
  builder: (yargs) => yargs.options({ force: { type: 'boolean', describe: 'Replace a lanes.yaml that is there' } }),
  examples: [['init', 'Find the agent, the test and install commands and the lockfile, and write them down']],
  async handler({ force = false }, { cwd, json }) {
    const result = await initialise(cwd, { force });
    if (json) printJson(result);
    else printAll(resultLines(result));
  },
});

function resultLines({ file, agent, verify, setup, shared, keep, sandbox, missing }: Initialised): Line[] {
  const found = {
    agent,
    verify: verify.join('; '),
    setup: setup?.run.join('; '),
    keep: keep.join(', '),
    shared: Object.keys(shared).join(', '),
    sandbox,
  };
  return [
    `Wrote ${file}.`,
    ...table(Object.entries(found).flatMap(([key, value]) => (value ? [[styled('dim', `  ${key}`), value]] : []))),
    ...missing.map((sentence) => [styled('yellow', 'to do: '), sentence]),
    '',
    'Next, add a task: lanes add <id> --paths <paths> --prompt "<what to do>"',
    'Or have an agent propose some: lanes split "<goal>"',
  ];
}
