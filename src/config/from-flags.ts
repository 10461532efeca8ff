import type { TaskSpec, WrittenTask } from '../domain/settings.ts';
import { compact, type KeyPath } from './document.ts';
import { readNative } from './formats/native.ts';
import { taskListOf } from './task-list.ts';
import { AGENT_KEYS, buildSpec, taskData } from './task-spec.ts';

/** The keys of a task, as they are given on the command line. */
export interface TaskFlags {
  /** Only a new task takes this. */
  each?: string | readonly string[];
  title?: string;
  prompt?: string;
  run?: string;
  paths?: readonly string[];
  reads?: readonly string[];
  verify?: readonly string[];
  after?: readonly string[];
  agent?: string;
  model?: string;
  args?: readonly string[];
  passes?: number | string;
  timeout?: number | string;
  budget?: number | string;
  review?: string | boolean;
  scope?: string;
  readOnly?: boolean;
  fixesTarget?: boolean;
  allowEmpty?: boolean;
  outcome?: string;
  facts?: readonly string[];
  constraints?: readonly string[];
  unknowns?: readonly string[];
}

export function specFromFlags(id: string, flags: TaskFlags, root: string): WrittenTask {
  return withFlags(compact({ id, each: flags.each }), flags, root);
}

/** Applies flags to a task. A new prompt removes its command, and a new command removes its prompt and agent. */
export function editSpec(spec: TaskSpec, flags: TaskFlags, root: string): TaskSpec {
  const base = taskData(spec);
  if (flags.prompt !== undefined) delete base.run;
  if (flags.run !== undefined) for (const key of AGENT_KEYS) delete base[key];
  return compact({ ...withFlags(base, flags, root), member: spec.member });
}

/** Builds tasks from data in the shape of a task file, such as a plan that an agent proposes. */
export function specsFromData(data: unknown, root: string): TaskSpec[] {
  const where = (path: KeyPath): string => {
    const index = path.find((key) => typeof key === 'number');
    return index === undefined ? 'the plan' : `task ${index + 1}`;
  };
  return taskListOf(readNative({ data, where }, root)).tasks.map(({ spec }) => spec);
}

function withFlags(base: Record<string, unknown>, flags: TaskFlags, root: string): WrittenTask {
  // Callers may pass all their parsed arguments, so the task's keys are picked by name.
  const { title, prompt, run, paths, verify, after, agent, model, args, passes, timeout, budget, review, scope } =
    flags;
  const { reads, readOnly, fixesTarget, allowEmpty, outcome, facts, constraints, unknowns } = flags;
  const data = {
    ...base,
    ...compact({
      title,
      prompt,
      run,
      paths,
      reads,
      verify,
      after,
      agent,
      model,
      args,
      passes,
      timeout,
      budget,
      review,
      scope,
      readOnly,
      fixesTarget,
      allowEmpty,
    }),
    context: { ...(base.context as object | undefined), ...compact({ outcome, facts, constraints, unknowns }) },
  };
  return buildSpec({ data, where: () => undefined, label: flagAt }, root);
}

function flagAt(path: KeyPath): string {
  const key = path.findLast((part) => typeof part === 'string');
  return key === 'id' ? 'The id' : `--${key}`;
}
