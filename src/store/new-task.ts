import { randomUUID } from 'node:crypto';
import type { PathSet } from '../domain/paths/types.ts';
import type { TaskSpec } from '../domain/settings.ts';
import type { Task } from './types.ts';

/** An id as a part of a ref or file name: letters, digits, `-`, `_` and single dots inside. */
export function safeNameOf(id: string): string {
  const safe = id.normalize('NFC').replace(/[^\p{L}\p{N}\p{M}_.-]+|\.{2,}/gu, '-');
  return (
    [...safe]
      .slice(0, 48)
      .join('')
      .replace(/^[.-]+|\.+$/g, '')
      .replace(/\.lock$/, '-lock') || 'task'
  );
}

export function newTask(spec: TaskSpec, pathSet: PathSet): Omit<Task, 'key'> {
  return {
    id: spec.id,
    spec,
    state: 'todo',
    pathSet,
    record: `${safeNameOf(spec.id)}.${randomUUID().slice(0, 6)}`,
    claimed: [],
    selection: null,
    run: null,
    parkedOn: null,
    reverting: false,
    owner: null,
    phase: null,
    returnTo: null,
    cancelRequested: false,
    activity: null,
    lane: null,
    onAdmission: 'continue',
    changes: null,
    collisions: [],
    provenTree: null,
    passes: 0,
    passesBefore: 0,
    retries: {},
    costUsd: null,
    session: null,
    resume: false,
    feedback: null,
    notes: [],
    reason: null,
    detail: null,
    refusal: null,
    commit: null,
    logs: [],
    startedAt: null,
    endedAt: null,
  };
}
