import {
  fromJsonSchema,
  type JsonSchemaValidator,
  type jsonSchemaValidator,
  type StandardSchemaWithJSON,
} from '@modelcontextprotocol/server';
import * as z from 'zod';
import type { AddRequest, LanewayClient, Status, Task, TaskDetail } from '../api/public/client.ts';
import { addRequestSchema, type Operation, REQUESTS } from '../api/public/requests.ts';
import { PAGE_LENGTH, pageOf } from './bounded.ts';
import * as replies from './replies.ts';

export interface Tool<Input = unknown, Output extends z.ZodObject = z.ZodObject> {
  description: string;
  /** A tool that `destroys` ends, replaces or lands work. One that `adds` leaves all that exists as it is. */
  effect: 'reads' | 'adds' | 'destroys';
  /** Set if it may reach a remote, a forge or a model, or run the project's commands. */
  reachesOut?: true;
  input: StandardSchemaWithJSON<unknown, Input>;
  output: Output;
  call(lanes: LanewayClient, input: Input, timeoutMs: number): Promise<z.input<Output>>;
}

const tool = <Input, Output extends z.ZodObject>(definition: Tool<Input, Output>): Tool => definition;

/** The reader of task files checks the tasks, and its errors say more than a JSON Schema validator's. */
const NO_VALIDATOR: jsonSchemaValidator = {
  getValidator<T>(): JsonSchemaValidator<T> {
    return (input) => ({ valid: true, data: input as T, errorMessage: undefined });
  },
};

/** The rest of a call's time is for starting the wait and for reading the board after it. */
const WAIT_SHARE = 0.85;
/** No UTF-16 code unit takes more bytes in UTF-8. */
const BYTES_PER_UNIT = 3;

const offset = z.int().nonnegative().default(0);

export const TOOLS: Record<Operation, Tool> = {
  add: tool({
    description:
      'Put tasks on the board, from `tasks` or from `file`. A run that is under way starts them at once, and otherwise ' +
      'they wait for `run`. Give each task a prompt that stands alone, the paths that it may change, and a check. Only ' +
      'tasks whose paths do not overlap run together.',
    // A file that is added again replaces its tasks that have not started.
    effect: 'destroys',
    reachesOut: true,
    input: fromJsonSchema<AddRequest>(addRequestSchema(), NO_VALIDATOR),
    output: replies.added,
    call: (lanes, request) => lanes.add(request),
  }),
  plan: tool({
    description:
      'Show which tasks would run together, and which overlap or run alone. `file` is only previewed: `add` it before `edit`.',
    effect: 'reads',
    reachesOut: true,
    input: REQUESTS.plan,
    output: replies.plan,
    call: (lanes, request) => lanes.plan(request),
  }),
  run: tool({
    description:
      'Start the tasks in the background, which calls agents and costs money. It returns once the run has begun, and ' +
      'the run goes on if you leave. Call `wait` next.',
    effect: 'destroys',
    reachesOut: true,
    input: REQUESTS.run,
    output: replies.started,
    call: (lanes, request) => lanes.run(request),
  }),
  status: tool({
    description: 'List the tasks, starting with those that need you.',
    effect: 'reads',
    input: z.strictObject({
      state: replies.state.optional().describe('Only the tasks in this state.'),
      offset: offset.describe('Skip this many tasks, to see those that were cut.'),
    }),
    output: replies.status,
    async call(lanes, { state, offset }) {
      const status = overviewOf(await lanes.status());
      return { ...status, tasks: status.tasks.filter((task) => task.state === (state ?? task.state)).slice(offset) };
    },
  }),
  show: tool({
    description: "Show one task, with its agent's response and the checks and review of its last pass.",
    effect: 'reads',
    input: REQUESTS.show,
    output: replies.detail,
    call: async (lanes, request) => withLastPass(await lanes.show(request)),
  }),
  wait: tool({
    description:
      'Wait until the run or the named tasks have ended or need you. If `timedOut` is true, they are still going: ' +
      'call it again. If it is false and a task is `todo` with nothing to wait for, call `run`.',
    effect: 'reads',
    input: REQUESTS.wait,
    output: replies.waited,
    call: async (lanes, { timeoutMs = Infinity, ...request }, limitMs) =>
      overviewOf(await lanes.wait({ ...request, timeoutMs: Math.min(timeoutMs, limitMs * WAIT_SHARE) })),
  }),
  diff: tool({
    description: 'Show what a task has changed. A long patch comes in pages, of which the first lists the files.',
    effect: 'reads',
    input: REQUESTS.diff.omit({ maxBytes: true }).extend({
      offset: offset.describe('The `nextOffset` of the page before. With `stat`, the number of files to skip.'),
    }),
    output: replies.diff,
    async call(lanes, { offset, ...request }) {
      const maxBytes = (offset + PAGE_LENGTH + 1) * BYTES_PER_UNIT;
      const { id, files, patch } = await lanes.diff({ ...request, maxBytes });
      if (patch === undefined) return { id, files: files.slice(offset) };
      return { id, files: offset === 0 ? files : undefined, ...pageOf(patch, offset) };
    },
  }),
  answer: tool({
    description: "Answer a task's `question`, and queue it again. Ask the user if the decision is theirs.",
    effect: 'adds',
    input: REQUESTS.answer,
    output: replies.queued,
    call: (lanes, request) => lanes.answer(request),
  }),
  tell: tool({
    description: 'Give a running or waiting agent new guidance. It keeps its work.',
    effect: 'adds',
    input: REQUESTS.tell,
    output: replies.task,
    call: (lanes, request) => lanes.tell(request),
  }),
  retry: tool({
    description: 'Queue failed or cancelled tasks again, or send a ready one back with a note.',
    effect: 'destroys',
    input: REQUESTS.retry,
    output: replies.queued,
    call: (lanes, request) => lanes.retry(request),
  }),
  edit: tool({
    description: 'Change a task that is not running. Each key replaces what the task has.',
    effect: 'destroys',
    input: REQUESTS.edit,
    output: replies.detail,
    call: async (lanes, request) => withLastPass(await lanes.edit(request)),
  }),
  claim: tool({
    description: "Add to a task's paths, if no other lane holds them.",
    effect: 'adds',
    input: REQUESTS.claim,
    output: replies.claimed,
    call: (lanes, request) => lanes.claim(request),
  }),
  finish: tool({
    description: 'Check a stopped lane as it is, as after `claim` or `edit`, and make it ready if it passes.',
    effect: 'adds',
    reachesOut: true,
    input: REQUESTS.finish,
    output: replies.detail,
    call: async (lanes, request) => withLastPass(await lanes.finish(request)),
  }),
  merge: tool({
    description:
      'Check ready lanes on the target branch, and land those that pass. Read `diff` first. It goes on if you leave.',
    effect: 'destroys',
    reachesOut: true,
    input: REQUESTS.merge,
    output: replies.merged,
    call: (lanes, request) => lanes.merge(request),
  }),
  stop: tool({
    description: 'Cancel lanes, or end the run. Their work is kept.',
    effect: 'destroys',
    input: REQUESTS.stop,
    output: replies.stopped,
    call: (lanes, request) => lanes.stop(request),
  }),
  drop: tool({
    description: 'Abandon tasks, free their paths and close their pull requests. Their work is saved under a git ref.',
    effect: 'destroys',
    reachesOut: true,
    input: REQUESTS.drop,
    output: replies.dropped,
    call: (lanes, request) => lanes.drop(request),
  }),
  report: tool({
    description: 'Say what needs you, what landed and what it cost.',
    effect: 'reads',
    input: REQUESTS.report,
    output: replies.report,
    call: (lanes, request) => lanes.report(request),
  }),
};

/** Counts the tasks, and puts first those that matter most, since a long list loses its end. */
function overviewOf<Given extends Status>(status: Given): Given & { counts: Record<string, number> } {
  const counts: Record<string, number> = {};
  for (const { state } of status.tasks) counts[state] = (counts[state] ?? 0) + 1;
  const rank = ({ next, state }: Task): number => (next ? 0 : state === 'running' ? 1 : state === 'todo' ? 2 : 3);
  return { ...status, counts, tasks: status.tasks.toSorted((a, b) => rank(a) - rank(b)) };
}

function withLastPass(task: TaskDetail): z.input<typeof replies.detail> {
  return { ...task, lastPass: task.history.at(-1) };
}
