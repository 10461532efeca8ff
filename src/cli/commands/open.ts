import { openLane } from '../../api/by-hand.ts';
import { runInLane } from '../../api/shell.ts';
import { taskDetail } from '../../api/status.ts';
import { openProject } from '../../engine/project/project.ts';
import { isFinished } from '../../store/transitions.ts';
import { EXIT } from '../../support/errors.ts';
import { shellQuote } from '../../support/text.ts';
import { defineCommand } from '../command.ts';
import { TASK_ID } from '../flags.ts';
import { note, print, printJson } from '../print/output.ts';
import { withProgress } from '../progress.ts';
import { TASK_FLAGS, taskFlagsOf, tasksFromFlags } from '../task-input.ts';

export default defineCommand({
  builder: (yargs) => yargs.positional('id', TASK_ID).options(TASK_FLAGS),
  examples: [
    ['open hotfix --paths src/api/', 'Print the folder of a new lane: cd "$(lanes open …)"'],
    ['open ui --paths src/ui/ -- claude', 'Run an interactive agent in it'],
  ],
  async handler(args, context) {
    const project = await openProject(context.cwd);
    const flags = taskFlagsOf(args);
    const signal = context.interruption();
    const task = await withProgress(
      context,
      (ws) => {
        const isNew = !ws.board.tasks().some((each) => each.id === args.id && !isFinished(each));
        return openLane(ws, args.id, isNew ? { add: tasksFromFlags(ws, args.id, args) } : { edit: flags }, signal);
      },
      { project, toStderr: true },
    );
    if (task.state !== 'open') {
      note(task.detail ?? '');
      return signal.aborted ? EXIT.stopped : EXIT.failed;
    }
    const [program, ...words] = context.rest;
    if (program === undefined)
      return void (context.json ? printJson(taskDetail(project, task.id)) : print(task.lane?.worktree ?? ''));
    const exitCode = await runInLane(project, task.id, [program, ...words]);
    note(`${task.id} is still open. When it is done, run \`lanes finish ${shellQuote(task.id)}\`.`);
    return exitCode;
  },
});
