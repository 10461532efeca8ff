import type Database from 'libsql';
import type { CommitId, TreeId } from '../domain/ids.ts';
import type { Cause, Landing, Pass, Reason } from '../domain/records.ts';
import type { Phase, TaskState } from '../domain/state.ts';
import type {
  Conversation,
  LandingRefusal,
  Lane,
  Open,
  Origin,
  Position,
  Progress,
  Status,
  Step,
  Task,
} from '../domain/task.ts';

/** A task of format 1: one flat record, in which the state decided which fields had a meaning. */
interface Format1Task
  extends Pick<Task, 'key' | 'id' | 'record' | 'spec' | 'pathSet' | 'claimed' | 'run' | 'selection'>,
    Pick<Task, 'logs' | 'startedAt' | 'endedAt'>,
    Origin,
    Conversation,
    Omit<Progress, 'current'>,
    Pick<Lane, 'changes' | 'collisions' | 'unmarkedConflicts'> {
  state: Exclude<TaskState, 'submitted'>;
  granted?: string[];
  owner: string | null;
  phase: Phase | null;
  activity: string | null;
  returnTo: 'open' | 'failed' | 'cancelled' | null;
  cancelRequested: boolean;
  parkedOn: string | null;
  reverting: boolean;
  lane: Pick<Lane, 'branch' | 'worktree' | keyof Position> | null;
  onAdmission: Lane['start'];
  owesChange?: Lane['needsChange'];
  provenTree: TreeId | null;
  reason: Reason | null;
  cause?: Cause;
  detail: string | null;
  refusal: LandingRefusal | null;
  commit: CommitId;
  rewrittenAs?: CommitId;
  lost?: { restore: string | null };
}

/**
 * Rewrites every task, inside the caller's transaction. Format 2 also keeps two things in the task that format 1 kept
 * beside it: the unfinished pass, and the intent to land.
 */
export function migrateFromFormat1(database: Database.Database, parse: (data: string) => unknown): void {
  const select = <T>(sql: string): T[] =>
    (database.prepare(sql).all() as { data: string }[]).map(({ data }) => parse(data) as T);
  const take = <T>(table: string, key: string): T | undefined => {
    const [row] = database.prepare(`DELETE FROM ${table} WHERE key = ? RETURNING data`).all([key]) as {
      data: string;
    }[];
    return row && (parse(row.data) as T);
  };

  const intent = take<Landing>('facts', 'landing');
  const update = database.prepare('UPDATE tasks SET data = ? WHERE key = ?');
  for (const old of select<Format1Task>('SELECT data FROM tasks')) {
    const current = take<Pass>('passes', `${old.key}/${String(old.passes + 1).padStart(6, '0')}`) ?? null;
    const status = statusFrom(old, intent?.task === old.key ? intent : undefined);
    update.run([JSON.stringify(taskFrom(old, status, current)), old.key]);
  }
}

function taskFrom(old: Format1Task, status: Status, current: Pass | null): Task {
  const { key, id, record, spec, pathSet, claimed, run, selection, logs, startedAt, endedAt } = old;
  const { changes, collisions, unmarkedConflicts, passes, passesBefore, retries, costUsd } = old;
  return {
    ...{ key, id, record, spec, pathSet, claimed, run, selection, logs, startedAt, endedAt, status },
    origin: { file: old.file, unedited: old.unedited, byHand: old.byHand },
    granted: old.granted ?? [],
    leases: 1,
    lane: old.lane && {
      ...old.lane,
      ...{ changes, collisions, unmarkedConflicts },
      start: old.onAdmission,
      needsChange: old.owesChange,
    },
    progress: { passes, passesBefore, current, retries, costUsd },
    conversation: { session: old.session, resume: old.resume, feedback: old.feedback, notes: old.notes },
  };
}

function statusFrom(old: Format1Task, intent: Landing | undefined): Status {
  const { state, activity } = old;
  const lease = old.owner ? { owner: old.owner, serial: 1 } : undefined;
  const proof = old.provenTree === old.lane?.tree ? { tree: old.provenTree } : undefined;
  const stopRequested = old.cancelRequested || undefined;
  const landed = { commit: old.commit, rewrittenAs: old.rewrittenAs };
  const open: Open = { is: 'open', detail: old.detail ?? undefined };
  const failure = { reason: old.reason ?? 'setup', cause: old.cause, detail: old.detail ?? '' };

  if (state === 'merged') {
    if (lease && old.reverting) return { is: 'reverting', lease, landed, activity, intent };
    return intent ? { is: 'unsettled', intent, returnTo: { is: 'merged', landed } } : { is: 'merged', landed, lease };
  }
  if (proof && lease && old.phase === 'merge') return { is: 'landing', lease, proof, activity, stopRequested, intent };
  if (proof && intent) return { is: 'unsettled', intent, returnTo: { is: 'ready', proof } };

  switch (state) {
    case 'todo':
      return { is: 'todo', lease, proof, parkedOn: old.parkedOn ?? undefined };
    case 'running': {
      if (!lease) return { is: 'todo', proof };
      const earlier = { open, failed: { is: 'failed', failure }, cancelled: { is: 'cancelled' } } as const;
      const returnTo = old.returnTo ? earlier[old.returnTo] : undefined;
      return { is: 'running', lease, step: stepFrom(old), activity, proof, stopRequested, returnTo };
    }
    case 'open':
      return open;
    case 'ready':
      return proof ? { is: 'ready', proof, refusal: old.refusal ?? undefined } : open;
    case 'reverted':
      return { is: 'reverted', landed, lease, lost: old.lost && { ...old.lost, detail: failure.detail } };
    case 'failed':
      return { is: 'failed', failure, proof, lease };
    default:
      return { is: state, lease };
  }
}

function stepFrom({ phase, activity }: Format1Task): Step {
  if (phase === 'agent' || phase === 'verify' || phase === 'review') return phase;
  return activity === 'running setup' ? 'setup' : 'prepare';
}
