// Works out which earlier tasks each task needs, for a plan that was written to be followed from top to bottom.
import { posix } from 'node:path';
import { MAX_STEP_SIZE } from './order.ts';
import type { WrittenTask } from './written-tasks.ts';

const NAMED_TASKS =
  /\bTasks?\s(\d{1,4}[\w.]{0,4}(?:(?:\s?[-–—,/&+]\s?|,?\s(?:and|to|through)\s)\d{1,4}[\w.]{0,4}){0,30})/gi;
const DEFINITION =
  /\b(?:function|class|interface|struct|enum|trait|protocol|type|def|fn|fun|func(?: \([^()]{1,80}\))?|export (?:const|let))\s(\w{4,80})/g;
/** A constant or a field, at the start of a line of code. */
const ASSIGNMENT = /^[ \t+]{0,20}(?:(?:const|let|var|pub|readonly) )?(\w{4,80})\??[ \t]{0,20}(?::|=(?!=))/gm;
/** Names such as `retry_limit` and `parseDate`, which are unlikely to be ordinary words. */
const COMPOUND_NAME = /[a-z\d][A-Z]|[A-Za-z\d]_[A-Za-z]/;
const NEEDS = /^[\s*+-]{0,12}(?:Consumes|Depends on|Dependencies|Prerequisites?)[*:]{1,3}(.*)/i;
const NOTHING = /^[\s*]*(?:nothing|none|no\b|n\/a|[-–—]|$)/i;
const TEST_FILE = /(?:^|[/._-])(?:tests?|specs?|e2e)[/._]/i;
const CHECKS_THE_WHOLE = /\b(?:integration tests?|end-to-end|e2e|final|verif(?:y|ication)|smoke|wire|wiring)\b/i;

interface Task extends WrittenTask {
  id: string;
  paths: string[];
  /** The names of the files that it creates. */
  created: string[];
  removesFiles: boolean;
}

/** A task follows the earlier ones whose files it shares or mentions, whose names it uses, or that it cites by number. */
export function inferOrder<Item extends Task>(tasks: readonly Item[]): (Item & { after: string[] })[] {
  const positions = new Map(tasks.map(({ label }, index) => [label, index]));
  /** For each path and file name, the last task to change it. For each name in code, the first to introduce it. */
  const owners = new Map<string, number>();
  const waits: number[][] = [];
  /** The tasks that no later one waits for yet. Waiting for these is waiting for all. */
  const ends = new Set<number>();
  let barrier = -1;

  for (const [index, task] of tasks.entries()) {
    const ownersIn = (text: string): number[] => [
      ...wordsIn(text, task.paths).flatMap((word) => owners.get(word) ?? []),
      ...citedIn(text, positions).filter((other) => other < index),
    ];
    const isVague = task.prose.some((line) => {
      const needs = NEEDS.exec(line)?.[1];
      return needs !== undefined && !NOTHING.test(needs) && ownersIn(needs).length === 0;
    });
    const isBarrier = task.paths.length === 0 || task.paths.some(isWide) || index - barrier > MAX_STEP_SIZE;
    const needsAll = isBarrier || isVague || task.removesFiles || checksEarlierWork(task);
    const shared = task.paths.flatMap((path) => owners.get(path) ?? []);
    const found = needsAll ? [...ends] : [...shared, ...ownersIn(`${task.title}\n${task.body}`)];
    const direct = found.filter((other) => other > barrier);
    if (direct.length === 0 && barrier >= 0) direct.push(barrier);

    for (const other of direct) ends.delete(other);
    ends.add(index);
    if (isBarrier) barrier = index;
    // A finished task is dropped, so what it waited for is passed on.
    const open = direct.flatMap((other) => (tasks[other]?.isFinished ? (waits[other] ?? []) : [other]));
    waits.push([...new Set(open)].sort((a, b) => a - b));
    for (const path of task.paths) owners.set(path, index).set(posix.basename(path), index);
    for (const name of namesFrom(task)) if (!owners.has(name)) owners.set(name, index);
  }
  return tasks.map((task, index) => ({
    ...task,
    after: waits[index]?.flatMap((other) => tasks[other]?.id ?? []) ?? [],
  }));
}

/** What a folder or a glob shares with other tasks is not known. */
const isWide = (path: string): boolean => /[*{]|\/$/.test(path);

function checksEarlierWork({ title, paths }: Task): boolean {
  return CHECKS_THE_WHOLE.test(title) || paths.every((path) => TEST_FILE.test(path));
}

/** Returns each path, file name and word of a text. A task's own paths say nothing about their namesakes elsewhere. */
function wordsIn(text: string, own: readonly string[]): string[] {
  const paths = new Set(text.match(/[\w-]+(?:[./][\w-]+){0,30}/g));
  for (const path of own) paths.delete(path);
  return [...paths].flatMap((path) => [path, ...path.split('/'), ...path.split(/[./]/), ...path.split(/\W/)]);
}

/** Returns the positions of the tasks in phrases such as "Task 2" and "Tasks 1-3 and 5". */
function citedIn(text: string, positions: ReadonlyMap<string, number>): number[] {
  return [...text.matchAll(NAMED_TASKS)].flatMap(([, list = '']) =>
    list.split(/[,/&+]|and/).flatMap((part) => {
      const [first, last = first] =
        part.match(/\d+(?:\.\d+)?[a-z]?/g)?.flatMap((label) => positions.get(label) ?? []) ?? [];
      if (first === undefined || last === undefined) return [];
      return Array.from({ length: Math.min(last - first, MAX_STEP_SIZE) + 1 }, (_, offset) => last - offset);
    }),
  );
}

/** Returns the names by which later tasks may use this one's work: its modules, and what its text and code define. */
function namesFrom({ title, body, prose, created, paths }: Task): string[] {
  // Go refers to a package and never to a file, so any change to one counts.
  const modules = [...created, ...paths.filter((path) => path.endsWith('.go'))]
    .filter((path) => !TEST_FILE.test(path))
    .flatMap((path) => {
      const { dir, name, ext } = posix.parse(path);
      if (/^(?:index|mod|__init__)$/.test(name)) return [posix.basename(dir)];
      // Prose refers to `code-review-prompt.md` as "code-review".
      if (ext === '.md') return [name, name.replace(/-\w*$/, '')].filter((each) => each.includes('-'));
      return ext === '.go' ? [name, posix.basename(dir)] : [name];
    });
  const announced = [title, ...prose.filter((line) => line.includes('Produces'))].join('\n');
  const assigned = [...body.matchAll(ASSIGNMENT)].map(([, name = '']) => name);
  const defined = [...body.matchAll(DEFINITION)].map(([, name = '']) => name).filter((name) => !/^test/i.test(name));
  return [
    ...modules,
    ...[...announced.matchAll(/`([\w.]{3,80})(?:[`(]| =)/g)].map(([, name = '']) => name),
    ...[...(announced.match(/\w+/g) ?? []), ...assigned].filter((name) => COMPOUND_NAME.test(name)),
    ...defined.filter((name) => COMPOUND_NAME.test(name) || /^[A-Z]/.test(name)),
  ].filter(Boolean);
}
