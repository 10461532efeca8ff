import { formatDuration, formatList, plural, shellQuote } from '../../support/text.ts';
import { hasNoCheck } from '../checks.ts';
import { lacksPaths } from '../scope.ts';
import type { RetrySettings, Settings } from '../settings.ts';
import { isLive } from '../state.ts';
import { missingStrictKeys, widthOf } from './admit.ts';
import { TaskIndex } from './holders.ts';
import { type Queued, queueOf } from './queue.ts';
import type { PlanInput, PlannedTask } from './types.ts';

export interface PreflightAnswer {
  question: 'isolation' | 'quota' | 'evidence' | 'recovery';
  answer: string;
  /** What the user can do to answer the question, or null if it is already answered. */
  fix: string | null;
}

/** Answers the four pre-flight questions for the selected tasks that are waiting or running. */
export function preflight(input: PlanInput): PreflightAnswer[] {
  const tasks = input.tasks.filter(
    ({ status, selection }) =>
      status.is === 'running' || (status.is === 'todo' && (input.selectAll || selection !== null)),
  );
  return [isolation(tasks), quota(input), evidence(tasks, input.settings), recovery(input.settings)];
}

function isolation(tasks: readonly PlannedTask[]): PreflightAnswer {
  const pathless = tasks.filter(({ spec }) => lacksPaths(spec));
  const ids = pathless.map(({ id }) => id);
  if (ids.length === 0) return { question: 'isolation', answer: 'Every task declares its paths.', fix: null };
  const file = pathless.map(({ origin }) => origin.file).findLast(Boolean);
  const byAgent = file ? `, or have an agent propose them: lanes split --file ${shellQuote(file)}` : '';
  return {
    question: 'isolation',
    answer: runAlone(ids, 'paths'),
    fix: `Declare what it may touch: lanes edit ${ids[0]} --paths <paths>${byAgent}`,
  };
}

function quota({ settings, parallel }: PlanInput): PreflightAnswer {
  const { width, limit } = widthOf(settings, parallel);
  const missing = missingStrictKeys(settings);
  const lanes = `${plural(width, 'lane')} at once`;
  const isDefault = parallel === null && !settings.written.parallel && !settings.written.limits;
  if (isDefault && missing.length === 0) {
    const fix = 'Set parallel, or your real limits, in lanes.yaml: limits: { provider: 4, review: 5 }';
    return { question: 'quota', answer: `${lanes}, by default.`, fix };
  }
  const fix = missing.length > 0 ? `Set ${missing.join(' and ')} in lanes.yaml.` : null;
  return { question: 'quota', answer: `${lanes}, set by ${limit}.`, fix };
}

function evidence(tasks: readonly PlannedTask[], settings: Settings): PreflightAnswer {
  const ids = tasks.filter(({ spec }) => hasNoCheck(spec, settings)).map(({ id }) => id);
  if (ids.length === 0) return { question: 'evidence', answer: 'Every task has a check.', fix: null };
  return {
    question: 'evidence',
    answer: runAlone(ids, 'check'),
    fix: `Set verify in lanes.yaml, or run: lanes edit ${ids[0]} --verify <command>`,
  };
}

function recovery({ retry, written }: Settings): PreflightAnswer {
  return {
    question: 'recovery',
    answer: `${recoverySummary(retry)}${written.retry ? '' : ' (the defaults)'}.`,
    fix: written.retry
      ? null
      : `Choose your own in lanes.yaml: retry: { agent: ${retry.agent}, quota: ${retry.quota} }`,
  };
}

function runAlone(ids: readonly string[], lacking: string): string {
  return ids.length === 1
    ? `${ids[0]} has no ${lacking}, so it runs alone.`
    : `${formatList(ids)} have no ${lacking}, so each runs alone.`;
}

const MANUAL_STEPS = {
  agent: 'lanes retry <id>',
  timeout: 'lanes retry <id>, after lanes edit <id> --timeout <time> if it needs longer',
  setup: 'fix setup in lanes.yaml and run lanes retry <id>',
  check: 'another pass, and after the last one lanes retry <id>',
  collision: 'lanes merge <id> --accept-collisions, or lanes retry <id>',
  conflict: 'lanes retry <id>',
  integration: 'lanes retry <id> --note <what broke>',
} as const;
const RETRYABLE = Object.keys(MANUAL_STEPS) as (keyof typeof MANUAL_STEPS)[];

/** Describes what follows each kind of failure: the automatic retries, and then the command for the user to run. */
export function recoveries({ retry }: Settings): { failure: string; retry: string }[] {
  return [
    { failure: 'lost conversation', retry: 'lanes retry <id>, which keeps the work' },
    { failure: 'wrong task', retry: 'lanes edit <id> --prompt <text> and lanes retry <id> --fresh' },
    { failure: 'broken tree', retry: 'lanes retry <id> --fresh' },
    { failure: 'spent quota', retry: `${onQuota(retry)}, then lanes retry --failed and lanes run` },
    ...RETRYABLE.map((failure) => ({
      failure,
      retry:
        retry[failure] > 0
          ? `retried ${plural(retry[failure], 'time')}, then ${MANUAL_STEPS[failure]}`
          : MANUAL_STEPS[failure],
    })),
  ];
}

function recoverySummary(retry: RetrySettings): string {
  const retried = RETRYABLE.filter((failure) => retry[failure] > 0).map((failure) => `${failure} ×${retry[failure]}`);
  const automatic = retried.length > 0 ? `Retries ${retried.join(', ')}` : 'No automatic retries';
  return `${automatic}; on a spent quota it ${onQuota(retry)}`;
}

function onQuota({ quota, quotaLimitMs }: RetrySettings): string {
  return quota === 'wait' ? `waits up to ${formatDuration(quotaLimitMs)}` : 'stops the run';
}

type Need = 'merge' | 'evidence' | 'finish';

/** Returns warnings about the points at which the selected tasks will have to wait for the user. */
export function manualStepWarnings(input: PlanInput): string[] {
  const lanes = input.tasks.filter(isLive);
  const queue = [...queueOf(input)].filter(({ willRun }) => willRun);
  const tasks = [...lanes, ...queue.map(({ task }) => task)];
  const needing = (need: Need): PlannedTask[] => tasks.filter((task) => needOf(task, input) === need);
  const [unmerged, unverified, open] = [needing('merge'), needing('evidence'), needing('finish')];
  const sentences: string[] = [];

  const merge = waitingFor(unmerged, queue, input);
  const how = input.settings.land === 'pr' ? 'Merge their pull requests' : 'Run lanes merge as lanes become ready';
  if (merge) sentences.push(`${merge} to be merged. ${how}, or add --merge.`);
  if (unverified.length > 0) {
    const behind = waitingFor(unverified, queue, input);
    const fact = `${idsOf(unverified)} will not land without a check${behind ? `, and ${behind}` : ''}`;
    sentences.push(`${fact}. Add verify, run lanes merge <id>, or add --allow-unverified.`);
  }
  const finish = waitingFor(open, queue, input);
  if (finish) sentences.push(`${finish}, open for work by hand. Run lanes finish <id>, then lanes merge <id>.`);

  const cap = input.settings.limits.review;
  const last = queue.at(-1)?.task;
  const staying = [...unmerged, ...unverified, ...open].filter((task) => task !== last);
  if (last && cap !== undefined && staying.length >= cap) {
    sentences.push(`limits.review stops the run at ${plural(cap, 'unmerged lane')}. Run lanes merge to make room.`);
  }
  return sentences;
}

function needOf({ status, selection, spec }: PlannedTask, { settings }: PlanInput): Need | null {
  if (spec.readOnly) return null;
  if (status.is === 'open') return 'finish';
  if (!selection?.merge) return 'merge';
  return hasNoCheck(spec, settings) && !selection.allowUnverified ? 'evidence' : null;
}

/** Returns text such as `b, c will wait for a`, or null if no queued task depends on or overlaps one of `blockers`. */
function waitingFor(blockers: PlannedTask[], queue: Queued<PlannedTask>[], { shared }: PlanInput): string | null {
  if (blockers.length === 0) return null;
  const byId = new Map(blockers.map((task) => [task.id, task]));
  const ahead = new TaskIndex(shared, blockers.filter(isLive));
  const waiting: PlannedTask[] = [];
  const blocking = new Set<PlannedTask>();
  for (const { task, unlanded } of queue) {
    const found = [...unlanded.flatMap((id) => byId.get(id) ?? []), ...ahead.overlapping(task.pathSet, 1)];
    if (found.length > 0) waiting.push(task);
    for (const blocker of found) blocking.add(blocker);
    if (byId.has(task.id)) ahead.add(task);
  }
  return waiting.length > 0 ? `${idsOf(waiting)} will wait for ${idsOf([...blocking])}` : null;
}

function idsOf(tasks: readonly PlannedTask[]): string {
  return formatList(tasks.map(({ id }) => id));
}
