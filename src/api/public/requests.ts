// What each operation accepts. The descriptions are for the agents that call them as tools.
import * as z from 'zod';
import { isRecord } from '../../config/document.ts';
import { jsonSchemas } from '../../config/json-schemas.ts';
import type { LanewayClient } from './client.ts';

export type Operation = keyof LanewayClient;

const words = z.string().trim().min(1);
const list = z.array(z.string()).readonly();
const count = z.int().positive();
const flag = (meaning: string) => z.boolean().optional().describe(meaning);

const id = z.string().describe("The task's id.");
const ids = z.array(z.string()).min(1).readonly().describe("The tasks' ids.");
const parallel = count.optional().describe('How many lanes run at once.');
const allowUnverified = flag('Also take lanes that have no check.');
const file = z
  .string()
  .min(1)
  .optional()
  .describe('The path of a task file or checklist, or of a plan by spec-kit, superpowers, Kiro or Task Master.');

export const REQUESTS = {
  // The other keys are those of a task file, whose reader checks them.
  add: z.looseObject({ file }),
  plan: z.strictObject({ file, parallel }),
  run: z.strictObject({
    file,
    only: ids.optional().describe('Run only these tasks.'),
    parallel,
    merge: flag('Land lanes as they become ready, with no review by you.'),
    submit: flag('Open a pull request for each ready lane, and follow it.'),
    allowUnverified,
    budget: z.number().positive().optional().describe('The maximum cost of the run, in US dollars.'),
    maxPasses: count.optional().describe('The maximum number of passes in the whole run.'),
  }),
  status: z.strictObject({}),
  show: z.strictObject({ id }),
  wait: z.strictObject({
    ids: list.optional().describe('The tasks to wait for. By default, the whole run.'),
    any: flag('Return at the first task that ends or needs you, and list only such tasks.'),
    timeoutMs: z.number().nonnegative().optional().describe('Return after this long at the latest.'),
  }),
  diff: z.strictObject({
    id,
    path: z.string().min(1).optional().describe("Only this file or folder, from the repository's root."),
    stat: flag('Only the list of files.'),
    maxBytes: count.optional(),
  }),
  answer: z.strictObject({ id, text: words.describe('The answer.') }),
  tell: z.strictObject({ id, text: words.describe('The guidance.') }),
  retry: z.strictObject({
    ids,
    note: words.optional().describe('What the agent is to do differently. With a note, a ready lane is sent back too.'),
    fresh: flag('Start over from the target. The old work is saved under a ref.'),
  }),
  edit: z.strictObject({
    id,
    prompt: words.optional(),
    paths: list.optional(),
    reads: list.optional(),
    verify: list.optional(),
    after: list.optional(),
    allowEmpty: flag('The task is done if it needs no change and its checks pass.'),
    budget: z.number().positive().optional().describe('In US dollars.'),
  }),
  claim: z.strictObject({ id, paths: ids.describe("Files, folders or globs, from the repository's root.") }),
  finish: z.strictObject({ id }),
  merge: z
    .strictObject({
      ids: ids.optional().describe('The lanes to land. With neither this nor `all`, the next ready one.'),
      all: flag('Land every ready lane.'),
      acceptCollisions: flag('Land although a lane changed files outside its paths, or the target changed its files.'),
      allowUnverified,
    })
    .refine(({ ids, all }) => !(ids && all), '`all` cannot be combined with `ids`'),
  stop: z
    .strictObject({ ids: ids.optional().describe('The lanes to cancel.'), all: flag('End the run.') })
    .refine(({ ids, all }) => Boolean(ids) !== Boolean(all), 'Give either `ids` or `all`'),
  drop: z.strictObject({ ids }),
  report: z.strictObject({ all: flag('The whole board, and not only the last run.') }),
} satisfies Record<Operation, z.ZodType>;

/** Returns the JSON Schema of `add`, which has the keys of a task file as well as `file`. */
export function addRequestSchema(): Record<string, unknown> {
  const taskFile = jsonSchemas()['tasks.schema.json']?.anyOf?.find((form) => isRecord(form) && form.type === 'object');
  const { $schema, ...keys } = taskFile?.properties ?? {};
  return { ...taskFile, properties: { ...keys, ...z.toJSONSchema(REQUESTS.add).properties } };
}
