import type { Incoming } from '../api/add-steps.ts';
import { specFromFlags, type TaskFlags } from '../config/from-flags.ts';
import type { Project } from '../engine/project/project.ts';
import { splitIds, text, texts, words } from './flags.ts';

export const TASK_FLAGS = {
  prompt: text('What the agent is to do'),
  run: text('A shell command, in place of an agent'),
  title: text("One line for lists and the commit's subject"),
  paths: words('The files, folders and globs that it may touch'),
  verify: texts("A check, on top of the project's"),
  after: words('Tasks that must land first'),
  agent: text('claude, codex, pi, gemini, opencode, or a name under `agents`'),
  model: text("The agent's model"),
  args: texts('An extra argument for the agent'),
  passes: text('The most passes that it gets'),
  timeout: text('The longest that one command may take, such as 10m'),
  budget: text('The most that it may cost, in US dollars'),
  review: { type: 'string', describe: 'Have it reviewed, by the agent named if one is; --no-review waives that' },
  scope: text('strict, or grow to claim the free paths that it touches'),
  outcome: text('The desired outcome'),
  facts: texts('A known fact'),
  constraints: texts('A constraint'),
  unknowns: texts('An open question'),
} as const;

/** The task's own flags among the arguments, or undefined when there are none. */
export function taskFlagsOf(args: TaskFlags): TaskFlags | undefined {
  if (!Object.keys(TASK_FLAGS).some((flag) => flag in args)) return undefined;
  return { ...args, after: args.after && splitIds(args.after), review: args.review === '' ? true : args.review };
}

export function incomingFromFlags({ repo }: Project, id: string, args: TaskFlags): Incoming {
  return { tasks: [{ spec: specFromFlags(id, taskFlagsOf(args) ?? {}, repo.checkout) }] };
}
