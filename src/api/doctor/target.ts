import { commandsOf } from '../../domain/checks.ts';
import { short } from '../../domain/ids.ts';
import { EMPTY_SET } from '../../domain/paths/path-set.ts';
import { newTask } from '../../domain/task.ts';
import { targetLog, tryCommit } from '../../engine/checks/commit-alone.ts';
import { requireStageSandbox } from '../../engine/environment/sandbox-probe.ts';
import { type Project, targetForNewTasks } from '../../engine/project.ts';
import { REPOSITORY_RECORD } from '../../git/saved-refs.ts';
import { oneLine, plural } from '../../support/text.ts';
import { act } from '../act.ts';
import { ok, type Verdict, warning } from './doctor.ts';

/** Commands are always run for a task, so this one stands in. It is never on the board. */
const DOCTOR = newTask({
  key: 0,
  record: REPOSITORY_RECORD,
  spec: { id: 'doctor', title: 'doctor', paths: [], verify: [], after: [] },
  pathSet: EMPTY_SET,
  origin: {},
});

/** Runs `setup` and every check of the project on a clean checkout of the target, as a run's stage would. */
export function tryTarget(project: Project, signal: AbortSignal): Promise<Verdict[]> {
  return act(project, async (ws) => {
    await requireStageSandbox(ws);
    const target = targetForNewTasks(ws);
    const at = await ws.branches.tip(target);
    const commands = commandsOf(ws.settings.verify);
    const flakes: Verdict[] = [];
    const onFlake = (command: string): void =>
      void flakes.push(
        warning(
          `The check \`${oneLine(command, 80)}\` is flaky: it failed, then passed.`,
          `Its output is in ${targetLog(ws, at.commit)}.`,
        ),
      );
    const failed = await tryCommit(ws, { task: DOCTOR, commands, at, signal, onFlake });
    const where = `${target} at ${short(at.commit)}`;
    if (!failed)
      return [
        ok(`${where} passes ${ws.settings.setup ? 'setup and ' : ''}${plural(commands.length, 'check')}.`),
        ...flakes,
      ];
    const message = `The target is red: on ${where}, ${failed.summary}.`;
    const fix = `Fix that, or add a task with --fixes-target. The output is in ${targetLog(ws, at.commit)}.`;
    return [{ level: 'error', message, fix }, ...flakes];
  });
}
