import { filesOf, patchOf, printPatchOf } from '../../api/diff.ts';
import { openToLook } from '../../api/look.ts';
import { patchLineStyle, withControlsShown } from '../../api/wording.ts';
import { openWorkspace } from '../../engine/project/workspace.ts';
import { shellQuote } from '../../support/text.ts';
import { defineCommand } from '../command.ts';
import { TASK_ID } from '../flags.ts';
import { note, printAll, printJson, styled, warningLine } from '../print/output.ts';
import { table } from '../print/table.ts';

/** In bytes, and more than a terminal keeps. */
const MOST_ON_A_TERMINAL = 2 ** 21;

export default defineCommand({
  positionals: { id: TASK_ID },
  flags: { stat: { type: 'boolean', describe: 'Only the files, with lines added and removed' } },
  examples: [
    ['diff login', 'All that the lane has changed, committed or not; or what landed'],
    ['diff login --stat', 'Only the files'],
  ],
  async run({ id, stat }, { cwd, json }) {
    const ws = openWorkspace(await openToLook(cwd));
    if (json)
      return void printJson({ id, files: await filesOf(ws, id), patch: stat ? undefined : await patchOf(ws, id) });
    if (stat) {
      const files = await filesOf(ws, id);
      return void printAll(
        table(files.map(({ path, added, removed, binary }) => [binary ? 'binary' : `+${added} -${removed}`, path])),
      );
    }
    if (!process.stdout.isTTY) return void (await printPatchOf(ws, id));
    const patch = await patchOf(ws, id, MOST_ON_A_TERMINAL);
    const lines = patch.replace(/\n$/, '').split('\n').map(withControlsShown);
    printAll(
      (patch ? lines : []).map((line) => {
        const style = patchLineStyle(line);
        return style ? styled(style, line) : line;
      }),
    );
    if (Buffer.byteLength(patch) >= MOST_ON_A_TERMINAL)
      note(warningLine(`The rest is left out. \`lanes diff ${shellQuote(id)} | less\` has all of it.`));
  },
});
