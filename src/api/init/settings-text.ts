import { stringify } from 'yaml';
import { DEFAULT_SETTINGS } from '../../config/defaults.ts';
import { HARNESSES, type SharedRule } from '../../domain/settings.ts';

/** What `init` found, under the keys of `lanes.yaml`. */
export interface Findings {
  agent: string | null;
  verify: string[];
  setup: { run: string[]; inputs: string[] } | null;
  shared: Record<string, SharedRule>;
  keep: string[];
  protect: string[];
}

const inline = (value: unknown): string =>
  stringify(value, { collectionStyle: 'flow', flowCollectionPadding: false, lineWidth: 0 }).trim();

const oneOrList = (commands: string[]): string => inline(commands.length === 1 ? commands[0] : commands);

/** A `lanes.yaml` that explains itself. What was not found is there as a comment, to be filled in. */
export function settingsText({ agent, verify, setup, shared, keep, protect }: Findings): string {
  const rules = Object.entries(shared).flatMap(([file, rule]) =>
    typeof rule === 'string'
      ? [`  ${inline(file)}: ${rule}`]
      : [`  ${inline(file)}:`, `    regenerate: ${inline(rule.regenerate)}`],
  );
  const sections = [
    [`# Who does the work: ${HARNESSES.join(', ')}.`, agent ? `agent: ${agent}` : `# agent: ${DEFAULT_SETTINGS.agent}`],
    [
      '# Must pass in each lane, and again on the merged result.',
      verify.length > 0 ? `verify: ${oneOrList(verify)}` : '# verify: make test',
    ],
    setup && [
      '# Prepares a worktree. A lane skips it while the inputs are unchanged.',
      'setup:',
      `  run: ${oneOrList(setup.run)}`,
      `  inputs: ${inline(setup.inputs)}`,
    ],
    keep.length > 0 && ["# Stays when a lane's folder goes to the next task.", 'worktrees:', `  keep: ${inline(keep)}`],
    rules.length > 0 && ['# Any lane may touch these. Each says how changes to it combine.', 'shared:', ...rules],
    protect.length > 0 && ['# Only a task that declares one of these may change it.', `protect: ${inline(protect)}`],
    [`# parallel: ${DEFAULT_SETTINGS.parallel}  # lanes at once`, '# budget: 20   # US dollars a run; by default none'],
  ];
  return `${sections.flatMap((lines) => (lines ? lines.join('\n') : [])).join('\n\n')}\n`;
}
