import { freeBoard } from '../../api/insist.ts';
import { stopRun, stopTasks } from '../../api/stop.ts';
import { DEFAULT_SETTINGS } from '../../config/defaults.ts';
import { nextStep } from '../../engine/lane/next-step.ts';
import { loadSettings, taskNamed } from '../../engine/project/project.ts';
import { findRepository } from '../../git/repository.ts';
import { Board } from '../../store/board.ts';
import type { Task } from '../../store/types.ts';
import { LanesError } from '../../support/errors.ts';
import { defineCommand } from '../command.ts';
import { splitIds, taskIds } from '../flags.ts';
import { note, print, printJson } from '../print/output.ts';
import { withProgress } from '../progress.ts';

export default defineCommand({
  builder: (yargs) =>
    yargs.positional('ids', taskIds('The lanes to cancel')).options({
      all: {
        type: 'boolean',
        describe: 'End the run; running lanes go back to todo with their work',
      },
    }),
  examples: [
    ['stop login', 'Cancel one lane, and keep its work for a retry'],
    ['stop --all', 'End the run, as Ctrl-C does'],
  ],
  async handler({ ids, all }, context) {
    if (Boolean(all) === ids.length > 0) {
      throw new LanesError('Give either ids, or --all.', { fix: 'Run `lanes stop <id>` or `lanes stop --all`.' });
    }
    const repo = findRepository(context.cwd);
    // A mistake in lanes.yaml must not prevent the user from stopping a run.
    const project = {
      repo,
      board: new Board(repo.boardDir),
      settings: await loadSettings(repo).catch(() => DEFAULT_SETTINGS),
    };
    freeBoard(project.board, { endsRun: Boolean(all) }, note);
    const options = { project, toStderr: true };
    if (all) {
      const stopped = await withProgress(context, stopRun, options);
      if (context.json) return void printJson({ stopped });
      return void print(
        stopped
          ? 'The run has stopped, and its lanes keep their work. `lanes run` resumes it.'
          : 'No run is under way.',
      );
    }
    const named = splitIds(ids).map((id) => taskNamed(project, id).id);
    const tasks = await withProgress(context, (ws) => stopTasks(ws, named), options);
    if (context.json) printJson({ tasks: tasks.map(({ id, state }) => ({ id, state })) });
    else print(...tasks.map(stoppedLine));
  },
});

function stoppedLine(task: Task): string {
  const next = task.state === 'cancelled' ? ` for \`${nextStep(task)}\`` : '';
  return `${task.id} is ${task.state}. Its work is kept${next}.`;
}
