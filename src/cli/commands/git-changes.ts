import type { GitChange } from '../../api/index.ts';
import { GIT_CHANGES_ADVICE } from '../../api/index.ts';
import { usageError } from '../../support/errors.ts';
import { defineCommand } from '../command.ts';
import { indent, type Line, print, printAll, printJson, styled } from '../print/output.ts';
import { withProgress } from '../progress.ts';

export default defineCommand({
  builder: (yargs) =>
    yargs.options({
      accept: { type: 'boolean', describe: 'They were yours: commit and land with them from now on' },
      undo: { type: 'boolean', describe: 'Put back what was there before' },
    }),
  examples: [
    ['git-changes', "See what changed in git's config, hooks and info/ while lanes ran"],
    ['git-changes --undo', 'Undo what an agent changed there'],
  ],
  async handler({ accept, undo }, context) {
    if (accept && undo) throw usageError('--accept cannot be combined with --undo.', { fix: 'Give one of them.' });
    const how = accept ? 'accept' : undo ? 'undo' : undefined;
    const changes = await withProgress(context, (lanes) => lanes.gitChanges(how));
    if (context.json) return void printJson({ changes });
    if (changes.length === 0) return void print("No change to git's shared settings needs your decision.");
    printAll([...changes.flatMap(changeLines), '', accept ? 'Accepted.' : undo ? 'Undone.' : GIT_CHANGES_ADVICE]);
  },
});

function changeLines({ name, was, now }: GitChange): Line[] {
  const shown = (label: string, text: string | null): string =>
    indent(
      text?.trim().includes('\n') ? `${label}\n${indent(text.trimEnd())}` : `${label} ${text?.trim() ?? '(none)'}`,
    );
  return [styled('bold', name), shown('was:', was), shown('now:', now)];
}
