import { join } from 'node:path';
import { withLocalStage } from '../engine/checks/stage-job.ts';
import type { Job, StageCalls, StageOutcome, StageRequest } from '../engine/workers/protocol.ts';
import type { Workspace } from '../engine/workspace.ts';
import { changesBetween } from '../git/changes.ts';
import type { CheckResult } from '../pass/commands.ts';
import { type Link, MAX_PATHS_SENT } from './link.ts';

/** Runs a job's checks on a stage of this worker, up to the first failure that must count. */
export async function runChecks(
  ws: Workspace,
  job: Job<StageRequest>,
  link: Link<StageCalls>,
  signal: AbortSignal,
): Promise<StageOutcome> {
  const { task, at, base, checks } = job.job;
  const changed = (await changesBetween(ws.git, base, at.commit)).map(({ path }) => path);
  const log = (name: string, activity: string): string => {
    // Several logs may be copied to one file, so the last must be complete before the next begins.
    link.queueLogs(true);
    link.send('log', name, activity);
    return join(link.folder, `${name}.log`);
  };
  const host = { signal, log, onFlake: (command: string) => link.send('flake', command) };
  const local = { task: { ...task, record: job.lease }, at, base, changed, checks };
  return withLocalStage(ws, local, host, async (stage): Promise<StageOutcome> => {
    if ('setupFailure' in stage) return stage;
    const results: Record<string, CheckResult> = {};
    for (const check of checks) {
      const result = await stage.check(check);
      results[check.name] = result;
      if (result.failed && !check.mayFail) break;
    }
    return { results, tampered: (await stage.tampered()).slice(0, MAX_PATHS_SENT) };
  });
}
