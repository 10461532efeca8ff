import { Laneway } from '../../api/index.ts';
import { shellQuote } from '../../support/text.ts';
import { patchLineStyle, withControlsShown } from '../../tui/colours.ts';
import { defineCommand } from '../command.ts';
import { TASK_ID } from '../flags.ts';
import { note, printAll, printJson, styled, table, warningLine } from '../print/output.ts';

/** This is more than a terminal's scrollback holds. */
const MAX_TERMINAL_PATCH_BYTES = 2 ** 21;

export default defineCommand({
  builder: (yargs) =>
    yargs
      .positional('id', TASK_ID)
      .options({ stat: { type: 'boolean', describe: 'Only the files, with lines added and removed' } }),
  examples: [
    ['diff login', 'All that the lane has changed, committed or not; or what landed'],
    ['diff login --stat', 'Only the files'],
  ],
  async handler({ id, stat }, { cwd, json }) {
    const lanes = await Laneway.openToRead(cwd);
    if (json)
      return void printJson({
        id,
        files: await lanes.changedFiles(id),
        patch: stat ? undefined : await lanes.patch(id),
      });
    if (stat) {
      const files = await lanes.changedFiles(id);
      return void printAll(
        table(
          files.map(({ path, added, removed, binary }) => [
            binary ? 'binary' : `+${added} -${removed}`,
            withControlsShown(path).replaceAll('\n', '<U+000A>'),
          ]),
        ),
      );
    }
    if (!process.stdout.isTTY) return void (await lanes.printPatch(id));
    const patch = await lanes.patch(id, MAX_TERMINAL_PATCH_BYTES);
    const lines = patch.replace(/\n$/, '').split('\n').map(withControlsShown);
    printAll(
      (patch ? lines : []).map((line) => {
        const style = patchLineStyle(line);
        return style ? styled(style, line) : line;
      }),
    );
    if (Buffer.byteLength(patch) >= MAX_TERMINAL_PATCH_BYTES)
      note(warningLine(`The rest is left out. \`lanes diff ${shellQuote(id)} | less\` has all of it.`));
  },
});
