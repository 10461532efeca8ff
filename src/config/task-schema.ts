import * as z from 'zod';
import { isId } from './ids.ts';
import { MAX_ID_LENGTH, MAX_LIST_LENGTH } from './limits.ts';
import {
  args,
  command,
  count,
  dollars,
  duration,
  flag,
  keys,
  listOf,
  oneOf,
  prose,
  review,
  scalar,
  scope,
  word,
} from './values.ts';

const ID_RULE = `up to ${MAX_ID_LENGTH} characters with no spaces, slashes or commas, not starting with "-"`;

const id = scalar(`an id such as fix-login: ${ID_RULE}`, (text) => (isId(text.trim()) ? text.trim() : undefined));

// An id cannot contain a comma or a space, so `a, b` can only mean two ids.
const ids = scalar(`ids of tasks, each of ${ID_RULE}`, (text) => {
  const found = text.split(/[\s,]+/).filter(Boolean);
  return found.length > 0 && found.every(isId) ? found : undefined;
});

const PATTERN_RULE =
  'one path or glob per item, as in [src/, "docs/*.md"], in quotes if it contains a bracket or a brace';

// `paths: a, b` is rejected, since it is probably a list without its brackets. Inside a list, a name may have a comma.
export const patterns = listOf(
  scalar(PATTERN_RULE, (text) => text),
  scalar(PATTERN_RULE, (text) => (/,\s/.test(text) ? undefined : text)),
);

export const checks = listOf(
  z.union([
    command,
    keys({
      run: command.describe('The command that must pass.'),
      paths: patterns.optional().describe('It runs only for a change that touches one of these paths.'),
      at: oneOf(['merge']).optional().describe('With merge, it runs only on the merged result.'),
    }),
  ]),
);

const notes = listOf(prose).optional();

const each = z.union([
  scalar('one glob, such as packages/*/, or a list of items', (text) => text),
  z.array(prose).max(MAX_LIST_LENGTH),
]);

/** The keys that `defaults` can give to every task of a file. */
const shared = {
  title: prose.optional().describe('One line for lists and the commit message. By default, the start of the prompt.'),
  prompt: prose.optional().describe('What the agent is to do. Without it, the title is the task.'),
  run: command.optional().describe('A shell command to run in place of an agent.'),
  paths: patterns
    .optional()
    .describe('The files, folders and globs that the task may touch. Without any, it holds everything and runs alone.'),
  reads: patterns
    .optional()
    .describe(
      'The files and folders that its lane needs besides its paths, under `worktrees.sparse`. It holds none of them.',
    ),
  verify: checks.optional().describe("Commands that must pass, on top of the project's."),
  after: listOf(ids)
    .optional()
    .describe('Ids of tasks or groups that must land, or be done, first. The prompt includes their results.'),
  each: each
    .optional()
    .describe(
      'A glob on the target, or a list. It makes one task for each item, whose `paths` default to the item. `{item}` is filled in, and commands get `$LANES_ITEM`.',
    ),
  readOnly: flag.optional().describe('The task holds no path and changes no file. Its response is its result.'),
  fixesTarget: flag.optional().describe('The task runs although the target fails its checks.'),
  allowEmpty: flag
    .optional()
    .describe('If the task changes no file and its checks pass, it ends as done and not as failed.'),
  agent: word.optional().describe("The agent for this task, in place of the project's."),
  model: word.optional().describe("The agent's model."),
  args: args.optional().describe("Extra arguments for the agent's command line, one per item."),
  passes: count(1).optional().describe("The maximum number of passes. By default the project's, or 1 with run."),
  timeout: duration().optional().describe("The time limit for each of the task's commands, such as 10m."),
  budget: dollars.optional().describe('The maximum that the task may spend, in US dollars.'),
  review: review
    .optional()
    .describe("Who reviews: true, an agent's name or an object. false waives the project's review."),
  scope: scope.optional().describe('Whether a free path outside paths is refused (strict) or claimed (grow).'),
  context: keys({
    outcome: prose.optional().describe('What is true once the task is done.'),
    facts: notes.describe('What is already known.'),
    constraints: notes.describe('What the work must respect.'),
    unknowns: notes.describe('What is still to be found out.'),
  })
    .optional()
    .describe('Background for the agent and the reviewer.'),
};

const shape = { id: id.describe(`The task's name in commands and in its branch: ${ID_RULE}.`), ...shared };

export const TASK_KEYS = Object.keys(shape);
export const taskSchema = keys(shape);

export const schemaKey = word.optional().describe('The JSON Schema of this file, for editors.');

/** Returns the schema of a task file whose tasks are read by the `task` schema. */
export function taskFileOf<T>(task: z.ZodType<T>): z.ZodType<T[] | { tasks?: T[] }> {
  const list = z.array(task, 'a list of tasks, each starting with "- id:"');
  const file = keys({
    $schema: schemaKey,
    defaults: keys(shared).optional().describe('Keys for each task of this file that does not set them itself.'),
    tasks: list.optional().describe('The tasks, in order.'),
  });
  return z.union([list, file]);
}
