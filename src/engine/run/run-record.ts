import { join } from 'node:path';
import { currentRun, type Run, runFolder } from '../../store/runs.ts';
import { EXIT } from '../../support/errors.ts';
import { writeJson } from '../../support/files.ts';
import type { Project } from '../project/project.ts';
import { exitCodeFor } from './outlook.ts';
import { buildReport, tasksOfRun } from './report.ts';

/** Keeps the run's folder readable without Laneway: its status, and at the end its totals. */
export function writeRunFiles(project: Project, run: Run): void {
  const { id, startedAt, endedAt, exitCode, costUsd, passes, budget, maxPasses, error } = run;
  const folder = runFolder(project.board, run);
  writeJson(join(folder, 'status.json'), {
    run: id,
    status: endedAt !== null ? 'ended' : run.supervisor ? 'running' : 'interrupted',
    startedAt: new Date(startedAt),
    endedAt: endedAt && new Date(endedAt),
    exitCode,
    error,
    costUsd,
    budget,
    passes,
    maxPasses,
    tasks: tasksOfRun(project, run).map(({ id, state, reason }) => ({ id, state, reason })),
  });
  if (endedAt !== null) writeJson(join(folder, 'report.json'), buildReport(project, run));
}

/** Marks the current run as ended. A request that comes after this begins a new one. */
export function endRun(project: Project, patch: Partial<Run> = {}): Run | undefined {
  const { board } = project;
  return board.change(() => {
    const current = currentRun(board);
    if (!current) return undefined;
    const run = { ...current, ...patch, endedAt: Date.now() };
    const exitCode = run.stopRequested ? EXIT.stopped : exitCodeFor(tasksOfRun(project, run), run);
    board.emit({ type: 'run', task: null, text: `Run ${run.id} ${run.stopRequested ? 'stopped' : 'ended'}.` });
    return board.runs.put(String(run.id), { ...run, exitCode });
  });
}
