import { filesOf, patchOf } from '../../ops/diff.ts';
import { openToLook } from '../../ops/look.ts';
import { patchLineStyle } from '../../ops/wording.ts';
import { openWorkspace } from '../../project/workspace.ts';
import { defineCommand } from '../command.ts';
import { TASK_ID } from '../flags.ts';
import { printAll, printJson, styled } from '../print/output.ts';
import { table } from '../print/table.ts';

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
    const lines = (await patchOf(ws, id)).split('\n').slice(0, -1);
    printAll(
      lines.map((line) => {
        const style = patchLineStyle(line);
        return style ? styled(style, line) : line;
      }),
    );
  },
});
