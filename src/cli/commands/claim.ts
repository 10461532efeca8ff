import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { claimFor } from '../../api/claim.ts';
import { holdsPaths } from '../../domain/plan/holders.ts';
import { postClaim } from '../../engine/lane/claim-box.ts';
import { openProject } from '../../engine/project/project.ts';
import { openWorkspace } from '../../engine/project/workspace.ts';
import { findRepository } from '../../git/repository.ts';
import { BoardAccessError } from '../../store/store.ts';
import { listSome } from '../../support/text.ts';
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
    const isHeld = await claim(cwd, id, paths);
    if (json) printJson({ id, claimed: paths });
    else if (isHeld) print(`${id} may now touch ${listSome(paths)}.`);
    else print(`Added ${listSome(paths)} to the paths of ${id}. It is not live, so it holds none of them yet.`);
  },
});

/**
 * Returns whether the task holds the paths now. From a sandbox in which the board is read-only or hidden,
 * the run is asked to make the claim.
 */
async function claim(cwd: string, id: string, paths: string[]): Promise<boolean> {
  const { insideLane, boardDir } = findRepository(cwd);
  const ownLane = id === (process.env.LANES_TASK ?? id) ? insideLane : null;
  try {
    if (!ownLane || existsSync(join(boardDir, 'board.db'))) {
      return holdsPaths(await claimFor(openWorkspace(await openProject(cwd)), id, paths));
    }
  } catch (error) {
    if (!ownLane || !(error instanceof BoardAccessError)) throw error;
  }
  await postClaim(ownLane, paths);
  return true;
}
