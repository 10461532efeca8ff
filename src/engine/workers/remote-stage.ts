import type { WorkerSettings } from '../../domain/settings.ts';
import { appendLog } from '../../exec/log.ts';
import type { CheckResult, FailedCommand } from '../../pass/commands.ts';
import { evidenceFile } from '../../store/board.ts';
import type { Stage, StageCheck, StageHost, StageJob } from '../checks/stage-job.ts';
import type { Workspace } from '../workspace.ts';
import type { Handlers } from './lease.ts';
import type { StageCalls, StageOutcome } from './protocol.ts';
import { type Attempt, lossCounter, workersOf } from './workers.ts';

/** Has a worker run all of a job's checks, and returns a stage that answers from the results. */
export async function checkOnWorker(
  ws: Workspace,
  options: WorkerSettings,
  { task, at, base, checks }: StageJob,
  { signal, log, onFlake }: StageHost,
): Promise<Stage | { setupFailure: FailedCommand }> {
  const { key, id, record, spec, progress } = task;
  const { member, timeoutMs } = spec;
  const sent = { key, id, record, lane: null, spec: { member, timeoutMs }, progress: { passes: progress.passes } };
  const logs = new Map<string, string>();
  let worker = '';
  const calls: Handlers<StageCalls>['calls'] = {
    begin(name) {
      worker = name;
    },
    log: (name, activity) => void logs.set(`${name}.log`, log(name, `${activity} on ${worker}`)),
    write({ name, text }) {
      const file = logs.get(name);
      if (file) appendLog(file, text);
    },
    flake: onFlake,
  };
  const attempt: Attempt<StageCalls> = {
    task,
    request: { kind: 'stage', job: { task: sent, at, base, checks } },
    commits: [at.commit, base],
    logsDir: evidenceFile(ws.board, task),
    handlers: () => ({ calls }),
  };

  const workers = await workersOf(ws, options);
  const countLoss = lossCounter(ws, id);
  for (;;) {
    const ended = await workers.attempt<StageCalls, StageOutcome>(attempt, signal);
    signal.throwIfAborted();
    if ('lost' in ended) {
      countLoss(ended.lost);
      continue;
    }
    const { outcome } = ended;
    if ('setupFailure' in outcome) return outcome;
    const check = async ({ name }: StageCheck): Promise<CheckResult> => {
      const result = outcome.results[name];
      if (!result) throw new Error(`The worker ${worker} did not run ${name}.`);
      return { ...result, check: { ...result.check, log: logs.get(`${name}.log`) ?? null } };
    };
    return { check, tampered: async () => outcome.tampered };
  }
}
