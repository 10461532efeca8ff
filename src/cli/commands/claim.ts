import { claimFiles } from '../../api/index.ts';
import { formatList } from '../../support/text.ts';
import { defineCommand } from '../command.ts';
import { TASK_ID } from '../flags.ts';
import { print, printJson } from '../print/output.ts';

export default defineCommand({
  builder: (yargs) =>
    yargs
      .positional('id', TASK_ID)
      .positional('paths', { type: 'string', array: true, demandOption: true, describe: "From the repository's root" }),
  examples: [['claim login src/config.ts', 'Let the lane login touch one more file; exits 5 if another lane holds it']],
  async handler({ id, paths }, { cwd, json }) {
    const isHeld = await claimFiles(cwd, id, paths);
    if (json) printJson({ id, claimed: paths });
    else if (isHeld) print(`${id} may now touch ${formatList(paths)}.`);
    else print(`Added ${formatList(paths)} to the paths of ${id}. It is not live, so it holds none of them yet.`);
  },
});
