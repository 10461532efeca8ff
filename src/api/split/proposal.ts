import { isRecord } from '../../config/document.ts';
import { specsFromData } from '../../config/from-flags.ts';
import { idKey } from '../../config/ids.ts';
import { TASK_KEYS } from '../../config/task-schema.ts';
import { parseYaml } from '../../config/yaml-document.ts';
import { hasNoCheck } from '../../domain/checks.ts';
import { pathWarnings, resolvePaths } from '../../domain/paths/resolve.ts';
import type { TargetTree } from '../../domain/paths/tree.ts';
import { type Forecast, forecast } from '../../domain/plan/forecast.ts';
import { lacksPaths } from '../../domain/scope.ts';
import type { TaskSpec } from '../../domain/settings.ts';
import { newTask } from '../../domain/task.ts';
import type { Project } from '../../engine/project.ts';
import { planInput } from '../../engine/project.ts';
import { inputError } from '../../support/errors.ts';
import { formatList, oneLine } from '../../support/text.ts';
import { checkAgainstBoard } from '../add.ts';

// A fence inside a prompt is indented further than the one around the answer.
const FENCED = /^([ \t]*)(`{3,}|~{3,})[\w-]*[ \t]*\n([\s\S]*?)^\1\2[ \t]*$/gm;
const OPENS_JSON = /\{\s*"tasks"\s*:|^[ \t]*\[\s*\{/m;
const OPENS_YAML = /^(tasks:|- id:)/m;
const PROSE_AFTER_YAML = /\n(?![\s#]|- |$)/;

/** Extracts the list of tasks from a text, without the prose around it. */
function dataIn(text: string): string | undefined {
  const [json, yaml] = [text.search(OPENS_JSON), text.search(OPENS_YAML)];
  if (yaml >= 0 && (json < 0 || yaml < json)) return text.slice(yaml).split(PROSE_AFTER_YAML)[0];
  if (json < 0) return /^\s*\{[\s\S]*"tasks"/.test(text) ? text : undefined;
  const rest = text.slice(json).trim();
  let depth = 0;
  for (const { 0: token, index } of rest.matchAll(/"(?:[^"\\]|\\.)*"|[[\]{}]/g)) {
    if ('[{'.includes(token)) depth++;
    else if (']}'.includes(token) && --depth === 0) return rest.slice(0, index + 1);
  }
  return rest;
}

/** Returns the unvalidated tasks in an agent's response, as JSON or YAML from the last code block that has any. */
export function tasksIn(response: string): unknown[] {
  const text = response.replaceAll('\r\n', '\n');
  const blocks = [...text.matchAll(FENCED)].map(([, indent = '', , body = '']) =>
    body.replace(new RegExp(`^${indent}`, 'gm'), ''),
  );
  const source = [text, ...blocks].map(dataIn).findLast(Boolean);
  const data = source && parseYaml(source, 'the answer').data;
  const tasks = isRecord(data) ? data.tasks : data;
  if (Array.isArray(tasks) && tasks.length > 0) return tasks;
  throw inputError('The answer holds no list of tasks.', { fix: 'Answer in the form that is asked for.' });
}

/** What to split: a goal to turn into tasks, or tasks of which some need paths. */
export type Subject = { goal: string } | { specs: TaskSpec[] };

export interface Proposal extends Pick<Forecast, 'waves' | 'overlaps'> {
  specs: TaskSpec[];
  /** Problems that are valid but probably mistakes. They are shown to the agent, and to the user if they remain. */
  warnings: string[];
}

/** The other keys choose what runs, with which permissions and at what cost, so only the user may set them. */
const PROPOSED_KEYS = ['id', 'title', 'prompt', 'paths', 'verify', 'after', 'context'];

/** Validates an agent's tasks, and throws a LanesError that says what the agent must fix. */
export function proposalFrom(project: Project, subject: Subject, answer: unknown[], tree: TargetTree): Proposal {
  const specs = 'goal' in subject ? newTasks(project, answer) : withPaths(project, subject.specs, answer);
  const proposed = 'goal' in subject ? specs : specs.filter((_, at) => subject.specs[at]?.paths.length === 0);
  const pathless = specs.filter(lacksPaths).map(({ id }) => id);
  if (pathless.length > 0) {
    throw inputError(`There are no paths for ${formatList(pathless, 20)}.`, { fix: 'Give every task its paths.' });
  }

  const tasks = specs.map((spec, key) =>
    newTask({ key, record: '', spec, pathSet: resolvePaths(spec.paths, tree), origin: {} }),
  );
  const { waves, overlaps } = forecast({ ...planInput(project), tasks, selectAll: true, files: () => tree.files() });
  const isProposed = new Set(proposed.map(({ id }) => id));
  const earlierThan = predecessorsIn(specs);
  const needless = overlaps.filter(({ a, b }) => (isProposed.has(a) || isProposed.has(b)) && !earlierThan(b).has(a));
  const unchecked = 'goal' in subject ? specs.filter((spec) => hasNoCheck(spec, project.settings)) : [];
  const warnings = [
    ...proposed.flatMap(({ id, paths }) => pathWarnings(paths, tree).map((warning) => `${id}: ${warning}`)),
    ...needless.map(({ a, b, path }) => `${a} and ${b} overlap on ${path}, so they cannot run together.`),
    ...unchecked.map(({ id }) => `${id} has no check, so it runs alone.`),
  ];
  return { specs, waves, overlaps, warnings };
}

function newTasks(project: Project, answer: unknown[]): TaskSpec[] {
  const keys = answer.filter(isRecord).flatMap(Object.keys);
  const refused = keys.find((key) => TASK_KEYS.includes(key) && !PROPOSED_KEYS.includes(key));
  if (refused) {
    throw inputError(`A proposed task may not have "${refused}".`, {
      fix: `Use only ${PROPOSED_KEYS.join(', ')}.`,
    });
  }
  const specs = specsFromData(answer, project.repo.checkout);
  const taken = new Set(project.board.tasks().map(({ id }) => idKey(id)));
  for (const { id, title, prompt } of specs) {
    if (taken.has(idKey(id))) throw inputError(`The id ${id} is already in use.`, { fix: 'Choose another.' });
    if (!prompt && title === id) throw inputError(`Task ${id} has no prompt.`, { fix: 'Say what is to be done.' });
  }
  checkAgainstBoard(
    project,
    specs.map((spec) => ({ spec })),
  );
  return specs;
}

/** Takes only the paths from the answer, and only for the tasks that have none. */
function withPaths({ repo }: Project, specs: readonly TaskSpec[], answer: unknown[]): TaskSpec[] {
  const trimmed = answer.map((item) => (isRecord(item) ? { id: item.id, paths: item.paths } : item));
  const pathsOf = new Map(specsFromData(trimmed, repo.checkout).map(({ id, paths }) => [id, paths]));
  const ids = new Set(specs.map(({ id }) => id));
  const unknown = [...pathsOf.keys()].find((id) => !ids.has(id));
  if (unknown !== undefined) {
    throw inputError(`There is no task "${oneLine(unknown)}" in the list.`, { fix: 'Keep the ids as they are.' });
  }
  return specs.map((spec) => (lacksPaths(spec) ? { ...spec, paths: pathsOf.get(spec.id) ?? [] } : spec));
}

/** Returns a function that finds a task's direct and indirect dependencies. */
function predecessorsIn(specs: readonly TaskSpec[]): (id: string) => Set<string> {
  const afterOf = new Map(specs.map(({ id, after }) => [id, after]));
  return (id) => {
    const found = new Set(afterOf.get(id));
    for (const each of found) for (const earlier of afterOf.get(each) ?? []) found.add(earlier);
    return found;
  };
}
