import type { SurvivingWork } from '../../api/index.ts';
import { diagnose, short } from '../../api/index.ts';
import { EXIT } from '../../support/messages.ts';
import { plural } from '../../support/text.ts';
import { defineCommand } from '../command.ts';
import { print, printAll, printJson, styled, table } from '../print/output.ts';

const COLOURS = { ok: 'green', warning: 'yellow', error: 'red' } as const;

export default defineCommand({
  builder: (yargs) =>
    yargs.options({ run: { type: 'boolean', describe: "Also run setup and the project's checks on the target" } }),
  examples: [
    ['doctor', 'Find what would stop a run, without starting or changing anything'],
    ['doctor --run', 'Find a red target before the night does'],
  ],
  async handler({ run }, context) {
    const { cwd, json } = context;
    const diagnosis = await diagnose(cwd, run ? { signal: context.interruption() } : undefined);
    const { healthy, findings, work } = diagnosis;
    if (json) printJson(diagnosis);
    else {
      const rows = findings.flatMap(({ check, level, message, fix }) => [
        [styled(COLOURS[level], level), check, message],
        ...(fix ? [['', '', fix]] : []),
      ]);
      printAll(table(rows));
      if (work) printAll(workLines(work));
      const errors = findings.filter(({ level }) => level === 'error').length;
      print('', healthy ? 'Nothing would stop a run.' : `${plural(errors, 'error')} would stop a run.`);
    }
    return healthy ? EXIT.done : EXIT.usage;
  },
});

function workLines({ branches, folders, refs }: SurvivingWork): string[] {
  const section = (title: string, lines: string[]): string[] =>
    lines.length > 0 ? ['', title, ...lines.map((line) => `  ${line}`)] : [];
  const lines = [
    ...section(
      'Branches of lanes (`git log <branch>` shows one):',
      branches.map(({ branch, commit }) => `${branch} at ${short(commit)}`),
    ),
    ...section(
      'Folders that hold work:',
      folders.map(
        ({ path, branch, uncommitted }) =>
          `${path}${branch ? `, on ${branch}` : ''}${uncommitted ? `, with ${plural(uncommitted, 'uncommitted file')}` : ''}`,
      ),
    ),
    ...section(
      'Saved refs (`git branch <name> <ref>` gets one back):',
      refs.map(({ ref }) => ref),
    ),
  ];
  return lines.length > 0 ? lines : ['', 'No branch, folder or saved ref holds the work of a lane.'];
}
