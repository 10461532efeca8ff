import type { Cleaned } from '../../api/index.ts';
import { Laneway, writeDuration } from '../../api/index.ts';
import { EXIT } from '../../support/messages.ts';
import { plural } from '../../support/text.ts';
import { defineCommand } from '../command.ts';
import { durationFrom, text } from '../flags.ts';
import { note, printAll, printJson, warningLine } from '../print/output.ts';
import { withProgress } from '../progress.ts';

export default defineCommand({
  builder: (yargs) =>
    yargs.options({
      'dry-run': { type: 'boolean', describe: 'Show what would be removed, and change nothing' },
      all: {
        type: 'boolean',
        describe: 'Also remove the folders of failed, cancelled and interrupted tasks; their work is kept',
      },
      'older-than': text('How long to keep saved refs, logs and events, in place of `retain`'),
    }),
  examples: [
    ['clean --dry-run', 'See what would be freed'],
    ['clean --all --older-than 7d', 'Free every folder that can be made again, and records over a week old'],
  ],
  async handler(args, context) {
    const olderThan = args['older-than'] === undefined ? undefined : durationOf(args['older-than']);
    const lanes = await (args['dry-run'] ? Laneway.open : Laneway.openToClean)(context.cwd);
    const retainMs = olderThan ?? lanes.settings.retainMs;
    const options = { dryRun: args['dry-run'] ?? false, all: args.all ?? false, retainMs };
    const cleaned = await withProgress(context, () => lanes.clean(options), { lanes });
    for (const { path, error } of cleaned.failed) note(warningLine(`${path} could not be removed: ${error}`));
    if (context.json) printJson(cleaned);
    else printAll(describe(cleaned));
    return cleaned.failed.length > 0 ? EXIT.failed : EXIT.done;
  },
});

function durationOf(given: string): number {
  return given === '0' ? 0 : durationFrom(given, 'older-than', ['7d', '12h']);
}

function describe({ dryRun, folders, refs, logs, events, bytes, kept, keptRefs, retainMs }: Cleaned): string[] {
  const removed = dryRun ? 'Would remove' : 'Removed';
  const whose = (task: string | null): string =>
    task ? `. The work of ${task} stays on its branch, and the folder is made again when needed.` : '';
  const removals = [
    ...folders.map((folder) => `${removed} ${folder.path} (${formatBytes(folder.bytes)})${whose(folder.task)}`),
    ...refs.map(({ ref, commit }) => `${removed} ${ref} (${commit})`),
    ...logs.map((log) => `${removed} the logs in ${log.path} (${formatBytes(log.bytes)})`),
    ...(events > 0 ? [`${removed} ${plural(events, 'event')}`] : []),
  ];
  const total = dryRun
    ? `Would free ${formatBytes(bytes)}, saving any uncommitted work first. Nothing has been changed.`
    : `Freed ${formatBytes(bytes)}.`;
  const days = retainMs / 86_400_000;
  const time = Number.isInteger(days) ? plural(days, 'day') : writeDuration(retainMs);
  return [
    ...removals,
    ...kept.map(({ path, why }) => `Kept ${path}: ${why}.`),
    removals.length > 0 ? total : 'Nothing to remove.',
    `Saved refs (${keptRefs} now), logs and events are kept for ${time}, and always while their task is unfinished.`,
  ];
}

function formatBytes(bytes: number): string {
  if (bytes >= 1e9) return `${(bytes / 1e9).toFixed(1)} GB`;
  return bytes >= 1e6 ? `${(bytes / 1e6).toFixed(1)} MB` : `${Math.ceil(bytes / 1e3)} kB`;
}
