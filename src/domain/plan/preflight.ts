import { listSome, plural } from '../../support/text.ts';
import type { Settings } from '../settings.ts';
import { isUnverified } from './alone.ts';
import { recoverySummary } from './recoveries.ts';
import type { PlanInput, PlannedTask } from './types.ts';
import { missingStrictKeys, widthOf } from './width.ts';

export interface Answer {
  question: 'isolation' | 'quota' | 'evidence' | 'recovery';
  answer: string;
  /** What the user can do to answer the question, or null if it is already answered. */
  fix: string | null;
}

/** Answers the four pre-flight questions for the selected tasks that are waiting or running. */
export function preflight(input: PlanInput): Answer[] {
  const tasks = input.tasks.filter(
    ({ state, selection }) => state === 'running' || (state === 'todo' && (input.selectAll || selection !== null)),
  );
  return [isolation(tasks), quota(input), evidence(tasks, input.settings), recovery(input.settings)];
}

function isolation(tasks: readonly PlannedTask[]): Answer {
  const ids = tasks.filter(({ spec }) => spec.paths.length === 0).map(({ id }) => id);
  if (ids.length === 0) return { question: 'isolation', answer: 'Every task declares its paths.', fix: null };
  return {
    question: 'isolation',
    answer: runAlone(ids, 'paths'),
    fix: `Declare what it may touch: lanes edit ${ids[0]} --paths <paths>`,
  };
}

function quota({ settings, parallel }: PlanInput): Answer {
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

function evidence(tasks: readonly PlannedTask[], settings: Settings): Answer {
  const ids = tasks.filter(({ spec }) => isUnverified(spec, settings)).map(({ id }) => id);
  if (ids.length === 0) return { question: 'evidence', answer: 'Every task has a check.', fix: null };
  return {
    question: 'evidence',
    answer: runAlone(ids, 'check'),
    fix: `Set verify in lanes.yaml, or run: lanes edit ${ids[0]} --verify <command>`,
  };
}

function recovery({ retry, written }: Settings): Answer {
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
    : `${listSome(ids)} have no ${lacking}, so each runs alone.`;
}
