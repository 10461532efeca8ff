import { preflightOfRun } from '../api/plan.ts';
import { ensureSupervisor, type Requested } from '../api/run.ts';
import type { Project } from '../engine/project/project.ts';
import { latestRun } from '../store/runs.ts';
import { listSome } from '../support/text.ts';
import type { Context } from './command.ts';
import { print, printAll, printJson } from './print/output.ts';
import { preflightLines } from './print/preflight.ts';
import { addedLines } from './print/tasks.ts';

export const LANDING_FLAGS = {
  merge: { type: 'boolean', default: false, describe: 'Land lanes as they become ready' },
  'allow-unverified': { type: 'boolean', default: false, describe: 'With --merge, also land lanes that have no check' },
} as const;

/** Says what was added and answers the four questions, before anything is spent. */
export function announceRun(project: Project, { run, added }: Requested, { json }: Context): void {
  const answers = run && preflightOfRun(project);
  if (json)
    printJson(
      {
        type: 'preflight',
        run: run?.id ?? null,
        ...added,
        ...answers,
        warnings: [...(added?.warnings ?? []), ...(answers?.warnings ?? [])],
      },
      { oneLine: true },
    );
  else
    printAll([...(added ? addedLines(added) : []), ...(answers ? preflightLines(answers, { withFixes: false }) : [])]);
}

/** Leaves the run to a supervisor of its own. */
export async function detach(project: Project, { tasks }: Requested, { json }: Context): Promise<void> {
  await ensureSupervisor(project);
  const ids = tasks.map(({ id }) => id);
  if (json) printJson({ type: 'detached', run: latestRun(project.board)?.id, tasks: ids }, { oneLine: true });
  else
    print(
      `Running in the background: ${listSome(ids)}.`,
      'See it with `lanes watch`, wait with `lanes wait`, end it with `lanes stop --all`.',
    );
}
