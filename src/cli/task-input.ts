// The two ways to give tasks to a command: flags, and a task file.
import type { Incoming, Laneway, TaskFlags } from '../api/index.ts';
import { splitIds, text, texts, words } from './flags.ts';
import { note } from './print/output.ts';

export const TASK_FLAGS = {
  prompt: text('What the agent is to do'),
  run: text('A shell command, in place of an agent'),
  title: text("One line for lists and the commit's subject"),
  paths: words('The files, folders and globs that it may change'),
  reads: words('What else a sparse lane needs'),
  verify: texts("A check, in addition to the project's"),
  after: words('Tasks that must land first'),
  'read-only': { type: 'boolean', describe: 'It changes no file, and its response is its result' },
  'fixes-target': { type: 'boolean', describe: 'It runs although the target fails its checks' },
  'allow-empty': { type: 'boolean', describe: 'It is done if it needs no change and its checks pass' },
  agent: text('claude, codex, pi, gemini, opencode, or a name under `agents`'),
  model: text("The agent's model"),
  args: texts('An extra argument for the agent'),
  passes: text('The maximum number of passes'),
  timeout: text('The time limit for each command, such as 10m'),
  budget: text('The maximum cost, in US dollars'),
  review: { type: 'string', describe: 'Review it, optionally with this agent; --no-review skips the review' },
  scope: text('strict, or grow to claim the free paths that it touches'),
  outcome: text('The desired outcome'),
  facts: texts('A known fact'),
  constraints: texts('A constraint'),
  unknowns: texts('An open question'),
} as const;

/** Returns the task's flags, or undefined if none was given. */
export function taskFlagsOf(
  args: TaskFlags & { 'read-only'?: boolean; 'fixes-target'?: boolean; 'allow-empty'?: boolean },
): TaskFlags | undefined {
  if (!Object.keys(TASK_FLAGS).some((flag) => flag in args)) return undefined;
  return {
    ...args,
    readOnly: args['read-only'],
    fixesTarget: args['fixes-target'],
    allowEmpty: args['allow-empty'],
    after: args.after && splitIds(args.after),
    review: args.review === '' ? true : args.review,
  };
}

export const TASK_FILE = { type: 'string', describe: 'A task file or folder, or - for stdin' } as const;

/** Reads a task file, and reports on stderr what it skipped. */
export async function tasksFromFile(
  lanes: Laneway,
  file: string,
  cwd: string,
): Promise<Incoming & { skipped: string[] }> {
  const incoming = await lanes.tasksFromFile(file, cwd);
  for (const sentence of incoming.skipped) note(sentence);
  return incoming;
}
