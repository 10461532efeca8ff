import { BoardAccessError } from '../../board/store.ts';
import { findRepository } from '../../git/repository.ts';
import { postClaim } from '../../lane/claim-box.ts';
import { claimFor } from '../../ops/claim.ts';
import { openProject } from '../../project/project.ts';
import { openWorkspace } from '../../project/workspace.ts';
import { listSome } from '../../support/text.ts';
import { defineCommand } from '../command.ts';
import { withId } from '../flags.ts';
import { print, printJson } from '../print/output.ts';

export default defineCommand({
  options: (yargs) =>
    withId(yargs).positional('paths', {
      type: 'string',
      array: true,
      demandOption: true,
      describe: "From the repository's root",
    }),
  examples: [['claim login src/config.ts', 'Let the lane login touch one more file; exits 5 if another lane holds it']],
  async run({ id, paths }, { cwd, json }) {
    try {
      await claimFor(openWorkspace(await openProject(cwd)), id, paths);
    } catch (error) {
      const lane =
        error instanceof BoardAccessError && id === (process.env.LANES_TASK ?? id) && findRepository(cwd).insideLane;
      if (!lane) throw error;
      await postClaim(lane, paths);
    }
    if (json) printJson({ id, claimed: paths });
    else print(`${id} may now touch ${listSome(paths)}.`);
  },
});
