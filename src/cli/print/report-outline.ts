// What a report says and in which order, for both the terminal and Markdown.
import type { Need, Report, ReportEntry } from '../../api/index.ts';
import { describePullRequest } from '../../api/index.ts';
import { groupedBy } from '../../support/collections.ts';
import { formatCost, formatDuration, oneLine, plural, shellQuote } from '../../support/text.ts';
import { addCost } from '../../support/usage.ts';
import { ASKS, describeReason } from '../../tui/colours.ts';

/** One task, or several that need a person for one cause. */
export interface Item {
  ids: string[];
  /** The task that speaks for all. */
  first: ReportEntry;
  /** This is empty if it would only repeat the id. */
  title: string;
  /** The state, size, passes and cost. */
  facts: string[];
  commands: string[];
}

type Entries = readonly [ReportEntry, ...ReportEntry[]];

export interface Section {
  title: string;
  items: Item[];
}

interface Part {
  headline: string;
  sections: Section[];
}

export interface Outline {
  needs: Part;
  outcome: Part;
  flakes: string[];
  /** True if some line stands for several tasks of a group. */
  isFolded: boolean;
}

const LIMITS = { budget: 'its budget', passes: '--max-passes', quota: "a provider's limit" };

const NEED_TITLES: Record<Need['why'], string> = {
  question: 'Questions',
  failed: 'Failed',
  ready: 'Ready for review',
  'pull-request': 'Pull requests',
  open: 'Open by hand',
  cancelled: 'Stopped',
  blocked: 'Blocked',
  target: 'Waiting for a red target',
  queued: 'Waiting for a run',
};

const isFilled = ({ items }: Section): boolean => items.length > 0;

export interface OutlineOptions {
  /** Leaves out the landings, which a run has just shown. */
  brief?: boolean;
  /** Gives each member of a group its own line. */
  expand?: boolean;
}

type Fold = <T extends ReportEntry>(entries: readonly T[]) => readonly T[];

export function outlineOf(report: Report, { brief, expand }: OutlineOptions): Outline {
  const { length } = report.needsYou;
  let isFolded = false;
  const fold: Fold = (entries) => {
    const lines = expand ? entries : foldGroups(entries);
    isFolded ||= lines.length < entries.length;
    return lines;
  };
  return {
    needs: {
      headline: length > 0 ? `Needs you: ${plural(length, 'task')}` : 'Nothing needs you.',
      sections: needSections(report, fold),
    },
    outcome: {
      headline: headline(report),
      sections: outcomeSections(brief ? { ...report, landed: [] } : report, fold),
    },
    flakes: report.flaky.map(
      ({ command, count }) => `${oneLine(command, 120)} failed and then passed ${plural(count, 'time')}`,
    ),
    isFolded,
  };
}

/** Returns a member's next command as it is for all those of its group that are in its state, where there is one. */
function nextForGroup({ id, group, state, next }: ReportEntry): string | null {
  const verbs = state === 'ready' ? ['merge', 'submit'] : state === 'cancelled' ? ['retry'] : [];
  const verb = verbs.find((each) => next === `lanes ${each} ${shellQuote(id)}`);
  return verb && group ? `lanes ${verb} ${shellQuote(group)}` : next;
}

/** Puts one entry in place of a group's members that have one state and one command. Each failure keeps its own. */
function foldGroups<T extends ReportEntry>(entries: readonly T[]): T[] {
  const alike = groupedBy(entries, (entry) =>
    entry.group && entry.state !== 'failed' ? `${entry.group} ${entry.state} ${nextForGroup(entry)}` : entry,
  );
  return [...alike.values()].map((members) => {
    const [first] = members;
    if (members.length === 1 || first.group === null) return first;
    const sum = (count: (entry: T) => number | undefined): number =>
      members.reduce((total, entry) => total + (count(entry) ?? 0), 0);
    return {
      ...first,
      id: first.group,
      title: plural(members.length, 'task'),
      detail: members.every(({ detail }) => detail === first.detail) ? first.detail : null,
      result: null,
      commit: null,
      pullRequest: null,
      changes: first.changes && {
        files: sum(({ changes }) => changes?.files),
        added: sum(({ changes }) => changes?.added),
        removed: sum(({ changes }) => changes?.removed),
      },
      unverified: members.some(({ unverified }) => unverified),
      unsentComments: sum(({ unsentComments }) => unsentComments),
      passes: sum(({ passes }) => passes),
      costUsd: members.map(({ costUsd }) => costUsd).reduce(addCost, null),
      next: nextForGroup(first),
    };
  });
}

function itemOf(entries: Entries, commands: string[]): Item {
  return {
    ids: entries.map(({ id }) => id),
    first: entries[0],
    title: titleOf(entries),
    facts: factsOf(entries),
    commands,
  };
}

function needSections({ needsYou }: Report, fold: Fold): Section[] {
  const groupOf = (first: Need): Item => {
    const entries = [first, ...needsYou.filter(({ sameAs }) => sameAs === first.id)] as const;
    return itemOf(entries, commandsFor(entries));
  };
  const sections = Object.entries(NEED_TITLES).map(([why, title]) => ({
    title,
    items: fold(needsYou.filter((need) => need.why === why && need.sameAs === null)).map(groupOf),
  }));
  return sections.filter(isFilled);
}

/** `retry` and `merge` take many ids, so tasks that need the same one share it. */
function commandsFor(needs: readonly Need[]): string[] {
  const shared = new Map<string, { start: string; ids: string[]; flags: string }>();
  for (const { id, next } of needs) {
    const start = ['lanes retry', 'lanes merge'].find((verb) => `${next} `.startsWith(`${verb} ${shellQuote(id)} `));
    const flags = start ? next.slice(`${start} ${shellQuote(id)}`.length) : '';
    const key = start ? start + flags : next;
    const ids = start ? [...(shared.get(key)?.ids ?? []), shellQuote(id)] : [];
    shared.set(key, { start: start ?? next, ids, flags });
  }
  return [...shared.values()].map(({ start, ids, flags }) => [start, ...ids].join(' ') + flags);
}

/** Returns what became of the span's tasks, leaving out those that need a person. */
function outcomeSections(report: Report, fold: Fold): Section[] {
  const { needsYou, landed, done, failed, submitted, ready, unfinished, reverted, dropped } = report;
  // An archived task may have the id of a listed one, but not its state.
  const listed = new Map(needsYou.map(({ id, state }) => [id, state]));
  const section = (title: string, entries: ReportEntry[]): Section => ({
    title,
    items: fold(entries.filter(({ id, state }) => listed.get(id) !== state)).map((entry) =>
      itemOf([entry], entry.next ? [entry.next] : []),
    ),
  });
  const cost = landed.map(({ costUsd }) => costUsd).reduce(addCost, null);
  return [
    section(cost === null ? 'Landed' : `Landed, for ${formatCost(cost)}`, landed),
    section('Done', done),
    section('Unfinished', [...failed, ...submitted, ...ready, ...unfinished]),
    section('Reverted', reverted),
    section('Dropped', dropped),
  ].filter(isFilled);
}

function headline(report: Report): string {
  const { run, since, total, landed, submitted, ready, done, unfinished, reverted, dropped, costUsd, limit } = report;
  const asking = report.failed.filter(({ question }) => question);
  const failed = report.failed.filter(({ question }) => !question);
  const groups = { landed, submitted, ready, done, asking, failed, unfinished, reverted, dropped };
  const counts = Object.entries(groups).flatMap(([what, { length }]) => (length > 0 ? `${length} ${what}` : []));
  const span = run !== null ? `Run ${run}` : since !== null ? `Since ${localTime(since)}` : 'The board';
  const cost = costUsd === null ? '' : `, ${formatCost(costUsd)}`;
  const ending = limit ? ` It stopped at ${LIMITS[limit]}.` : '';
  return `${span}: ${[plural(total, 'task'), ...counts].join(', ')}; ${formatDuration(report.wallSeconds * 1000)}${cost}.${ending}`;
}

/** Sweden writes dates in the ISO order. */
const localTime = (at: number): string => new Date(at).toLocaleString('sv', { dateStyle: 'short', timeStyle: 'short' });

function factsOf(entries: Entries): string[] {
  const [first] = entries;
  const { state, question, commit, pullRequest, changes, unverified, unsentComments } = first;
  const passes = entries.reduce((sum, entry) => sum + entry.passes, 0);
  const cost = entries.map(({ costUsd }) => costUsd).reduce(addCost, null);
  return [
    question ? ASKS : state === 'failed' ? describeReason(first) : state === 'merged' ? commit?.slice(0, 8) : state,
    entries.length === 1 && pullRequest && describePullRequest(pullRequest),
    state === 'ready' && changes && `${plural(changes.files, 'file')} +${changes.added} -${changes.removed}`,
    state === 'ready' && unverified && 'unverified',
    entries.length === 1 && unsentComments > 0 && plural(unsentComments, 'unsent comment'),
    passes > 0 && plural(passes, 'pass', 'passes'),
    cost !== null && formatCost(cost),
  ].filter((fact) => typeof fact === 'string');
}

function titleOf(entries: Entries): string {
  const [{ id, title, state }] = entries;
  if (entries.length > 1) return `${entries.length} ${state === 'failed' ? 'with one cause' : 'tasks'}`;
  return title === id ? '' : oneLine(title, 80);
}
