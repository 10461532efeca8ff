import type { Initialised, SkillFile } from '../../api/index.ts';
import { addSkill, initialise } from '../../api/index.ts';
import { hasCode } from '../../support/errors.ts';
import { defineCommand } from '../command.ts';
import { type Line, printAll, printJson, styled, table, warningLine } from '../print/output.ts';

export default defineCommand({
  builder: (yargs) =>
    yargs.options({
      force: { type: 'boolean', describe: 'Replace a lanes.yaml that is there, except with --skill' },
      skill: { type: 'boolean', describe: 'Also write a skill that teaches your own agent to drive Laneway' },
    }),
  examples: [
    ['init', 'Find the agent, the test and install commands and the lockfile, and write them down'],
    ['init --skill', 'Write the skill, and lanes.yaml if there is none; nothing is replaced'],
  ],
  async handler({ force = false, skill }, { cwd, json }) {
    const settings = await initialise(cwd, { force: force && !skill }).catch((error: unknown) => {
      if (!skill || !hasCode(error, 'settings-exist')) throw error;
    });
    const skills = skill ? await addSkill(cwd) : undefined;
    if (json) printJson({ ...settings, skills });
    else printAll([...(skills ?? []).map(skillLine), ...(settings ? resultLines(settings) : ['Kept lanes.yaml.'])]);
  },
});

function skillLine({ file, outcome }: SkillFile): Line {
  if (outcome === 'blocked')
    return warningLine(`Did not write ${file}, because the way to it is not a folder inside this checkout.`);
  return outcome === 'written' ? `Wrote ${file}.` : `Kept ${file}, which is already there.`;
}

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
