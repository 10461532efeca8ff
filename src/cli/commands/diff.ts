import { type DiffRange, Laneway } from '../../api/index.ts';
import { withControlsShown } from '../../support/invisible.ts';
import { shellQuote } from '../../support/text.ts';
import { defineCommand } from '../command.ts';
import { TASK_ID } from '../flags.ts';
import { type Line, note, printAll, printJson, styled, table, warningLine } from '../print/output.ts';

/** This is more than a terminal's scrollback holds. */
const MAX_TERMINAL_PATCH_BYTES = 2 ** 21;

export default defineCommand({
  builder: (yargs) =>
    yargs.positional('id', TASK_ID).options({
      stat: { type: 'boolean', describe: 'Only the files, with lines added and removed' },
      unread: { type: 'boolean', describe: 'Only what the lane has changed since it was marked as read' },
      'mark-read': { type: 'boolean', describe: 'Then mark the version that was printed as read' },
    }),
  examples: [
    ['diff login', 'All that the lane has changed, committed or not; or what landed'],
    ['diff login --stat', 'Only the files'],
    ['diff login --unread --mark-read', 'What is new since the last time, without what the target brought in'],
  ],
  async handler({ id, stat, unread, 'mark-read': marksRead }, { cwd, json }) {
    const lanes = await Laneway.openToRead(cwd);
    const range = await lanes.range(id, await lanes.version(id), { unread });
    if (json) {
      const [files, patch] = [await lanes.changedFiles(range), stat ? undefined : await lanes.patch(range)];
      if (marksRead) lanes.markRead(id, range.version);
      return void printJson({ id, files, patch });
    }
    if (stat) await printFiles(lanes, range);
    else if (!process.stdout.isTTY) await lanes.printPatch(range);
    else if (!(await printForReading(lanes, range))) {
      const command = ['lanes diff', shellQuote(id), unread && '--unread', marksRead && '--mark-read'].filter(Boolean);
      return void note(warningLine(`The rest is left out. \`${command.join(' ')} | less\` has all of it.`));
    }

    if (unread && range.from === range.version.tree) note(`${id} has changed nothing since it was marked as read.`);
    if (!marksRead) return;
    lanes.markRead(id, range.version);
    note(`${id} is marked as read. \`lanes diff ${shellQuote(id)} --unread\` shows what it changes from now on.`);
  },
});

async function printFiles(lanes: Laneway, range: DiffRange): Promise<void> {
  const files = await lanes.changedFiles(range);
  const rows = files.map(({ path, added, removed, binary }) => [
    binary ? 'binary' : `+${added} -${removed}`,
    withControlsShown(path),
  ]);
  printAll(table(rows));
}

/** Returns false if the patch was too long to print whole. */
async function printForReading(lanes: Laneway, range: DiffRange): Promise<boolean> {
  const patch = await lanes.patch(range, MAX_TERMINAL_PATCH_BYTES);
  if (patch) printAll(patch.replace(/\n$/, '').split('\n').map(withControlsShown).map(coloured));
  return Buffer.byteLength(patch) < MAX_TERMINAL_PATCH_BYTES;
}

function coloured(line: string): Line {
  if (/^(diff --git|\+\+\+ (b\/|\/dev)|--- (a\/|\/dev))/.test(line)) return styled('bold', line);
  if (line.startsWith('@@')) return styled('cyan', line);
  if (line.startsWith('+')) return styled('green', line);
  return line.startsWith('-') ? styled('red', line) : line;
}
