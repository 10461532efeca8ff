// What the tools return. A reply has only the fields that are named here, so that lists of tasks stay short.
import * as z from 'zod';

const text = z.string();
const maybeText = text.nullable();
const texts = z.array(text);
const maybeNumber = z.number().nullable();
const listOf = <Shape extends z.ZodRawShape>(shape: Shape) => z.array(z.object(shape)).readonly();

export const state = z.enum([
  'todo',
  'running',
  'open',
  'ready',
  'submitted',
  'merged',
  'reverted',
  'done',
  'failed',
  'cancelled',
  'dropped',
]);

const waitingOn = listOf({ task: maybeText, why: text, path: maybeText });
const collisions = listOf({ kind: text, path: text, with: maybeText });
const preflight = listOf({ question: text, answer: text, fix: maybeText });
const exitCode = z.number().describe('0 if all is done, 5 if something waits, and otherwise a failure or a limit.');

export const task = z.object({
  id: text,
  title: text,
  group: maybeText,
  state,
  phase: maybeText,
  reason: maybeText,
  question: maybeText,
  detail: maybeText,
  refusal: z.object({ message: text, fix: text }).nullable(),
  waitingOn,
  changes: z.object({ files: z.number(), added: z.number(), removed: z.number() }).nullable(),
  next: maybeText,
});

export const detail = task.extend({
  paths: texts,
  collisions,
  unverified: z.boolean(),
  prompt: maybeText,
  run: maybeText,
  verify: texts,
  after: texts,
  response: maybeText,
  passes: z.number(),
  costUsd: maybeNumber,
  commit: maybeText,
  pullRequest: z.object({ url: text, checks: text, review: text }).nullable(),
  worktree: maybeText,
  evidence: text.describe('The folder with its prompts and logs.'),
  lastPass: z
    .object({
      checks: listOf({ command: text, exitCode: maybeNumber, log: maybeText }),
      review: z.object({ verdict: maybeText, defects: texts }).nullable(),
      fault: z.object({ summary: text, evidence: text }).nullable(),
    })
    .optional(),
});

export const added = z.object({
  added: texts,
  replaced: texts,
  unchanged: texts,
  removed: texts,
  skipped: listOf({ id: text, why: text }),
  warnings: texts,
});

export const plan = z.object({
  target: text,
  parallel: z.number(),
  waves: z.array(texts),
  alone: listOf({ id: text, question: text }),
  overlaps: listOf({ a: text, b: text, path: text }),
  blocked: listOf({ id: text, waitingOn }),
  costliest: z.object({ task: text, pattern: text, blocks: z.number() }).nullable(),
  preflight,
  warnings: texts,
});

export const started = added.partial().extend({
  run: maybeNumber.describe('Null if there was nothing to run.'),
  tasks: texts,
  preflight: preflight.optional(),
});

export const status = z.object({
  target: maybeText,
  run: z.object({ id: z.number(), status: text, costUsd: maybeNumber }).nullable(),
  quota: listOf({ agent: text, until: z.number() }),
  redTarget: maybeText,
  counts: z.record(text, z.number()).describe('The number of tasks in each state.'),
  tasks: z.array(task),
});

export const waited = status.extend({
  timedOut: z.boolean().describe('True if the tasks are still going.'),
  exitCode,
});

export const diff = z.object({
  id: text,
  files: listOf({ path: text, added: z.number(), removed: z.number(), binary: z.boolean() }).optional(),
  patch: text.optional(),
  nextOffset: z.number().optional().describe('Set if the patch has more. Pass it as `offset`.'),
});

export const queued = z.object({ queued: texts, willStart: z.boolean().describe('If false, call `run`.') });

export const claimed = z.object({ id: text, claimed: texts.readonly() });

export const merged = z.object({
  results: listOf({ id: text, outcome: text, commit: maybeText, reason: maybeText, message: text, collisions }),
  exitCode,
  warnings: texts,
});

export const stopped = z.object({ tasks: listOf({ id: text, state }), stopped: z.boolean() }).partial();

export const dropped = z.object({ dropped: texts });

export const report = z.object({
  needsYou: listOf({ id: text, why: text, question: maybeText, detail: maybeText, next: text }),
  run: maybeNumber,
  total: z.number(),
  succeeded: z.number(),
  failed: listOf({ id: text, reason: maybeText }),
  landed: listOf({ id: text, title: text, commit: maybeText }),
  done: listOf({ id: text, result: maybeText }),
  unfinished: listOf({ id: text, state }),
  costUsd: maybeNumber,
  wallSeconds: z.number(),
  warnings: texts,
});

/** What the server may add to any reply, or send in its place. */
export const notices = z
  .object({
    cut: z.record(text, text).describe('The fields that were shortened, and how much of each is left.'),
    stillGoing: z
      .object({ call: z.number(), next: text })
      .describe('Sent alone if the work outlasts the call. Pass `call` to the tool `result`.'),
  })
  .partial();
