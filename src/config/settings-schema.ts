import * as z from 'zod';
import { HARNESSES, type HookName, QUEUE_NAME, SERVER_ADDRESS } from '../domain/settings.ts';
import { checks, patterns, schemaKey } from './task-schema.ts';
import {
  args,
  booleanOf,
  command,
  count,
  dollars,
  duration,
  flag,
  keys,
  listOf,
  oneOf,
  type Reader,
  review,
  scalar,
  scope,
  word,
} from './values.ts';

const PLACEHOLDERS = ['{id}', '{title}', '{prompt}', '{response}', '{agent}'];
const NOTIFY = ['bell', 'desktop', 'off'] as const;

const commands = listOf(command);
const mapOf = <T>(value: Reader<T>, expected: string): Reader<Record<string, T>> =>
  z.record(z.string(), value, expected);

const agent = keys({
  command: command.optional().describe('A shell command that acts as the agent. It gets the prompt on stdin.'),
  harness: oneOf(HARNESSES).optional().describe("The built-in agent to run. By default, the entry's own name."),
  bin: word.optional().describe("The harness's program. By default, its name on PATH."),
  model: word.optional().describe('The model, where the task and the project name none.'),
  args: args.optional().describe("Extra arguments for the harness's command line, one per item."),
});

const setup = z.union([
  commands.transform((run) => ({ run, inputs: undefined })),
  keys({
    run: commands.describe('The commands that prepare a worktree.'),
    inputs: patterns
      .optional()
      .describe('Files, such as a lockfile. A reused lane skips setup while they are unchanged.'),
  }),
]);

const retries = (what: string): Reader<number | undefined> => count(0).optional().describe(`Retries after ${what}.`);

const retry = keys({
  agent: retries('the agent crashes or its provider fails'),
  timeout: retries('a timeout'),
  setup: retries('setup fails'),
  collision: retries('a collision at the merge stage'),
  conflict: retries('a conflict with the target'),
  integration: retries('the checks pass in the lane but fail on the merged result'),
  check: retries('a check fails, on the same tree. A check that then passes is recorded as flaky'),
  quota: oneOf(['wait', 'stop']).optional().describe("At a provider's limit, wait for the reset or stop the run."),
  quotaLimit: duration().optional().describe("The maximum total time that one run waits for one agent's quota."),
});

const sharedRule = z.union([
  scalar(
    'merge, union or { regenerate: <command> }',
    (text) => (['merge', 'union'] as const).find((rule) => rule === text.trim()),
    z.enum(['merge', 'union']),
  ),
  keys({ regenerate: command.describe('The command that regenerates the file on the merged result.') }),
]);

const message = scalar(`a template in quotes, whose placeholders are among ${PLACEHOLDERS.join(' ')}`, (text) => {
  const isKnown = (text.match(/\{[^{}\n]*\}/g) ?? []).every((used) => PLACEHOLDERS.includes(used));
  return (isKnown && text.trim()) || undefined;
});

const merge = keys({
  strategy: oneOf(['squash', 'merge']).optional().describe('Land a lane as one commit, or as a merge commit.'),
  collisions: oneOf(['hold', 'warn'])
    .optional()
    .describe('Whether a file that the target also changed holds a lane back, or is only reported.'),
  depth: count(1).optional().describe('How many stacked candidates are verified at once.'),
  message: message.optional().describe(`The commit message. Placeholders: ${PLACEHOLDERS.join(' ')}.`),
  stage: oneOf(['fresh', 'reuse'])
    .optional()
    .describe(
      'With reuse, worktrees.keep and setup.inputs apply on the stage too, where stale files can then pass a check.',
    ),
  recheck: flag
    .optional()
    .describe('Whether a merged result must also pass the own checks of tasks that landed meanwhile.'),
});

const keptName = scalar('a name inside the worktree as .gitignore would have it, such as node_modules', (text) => {
  const name = text.trim().replace(/^(\.\/)+/, '/');
  return /^[/.]*$|\p{Cc}|(^|\/)\.\.(\/|$)/u.test(name) ? undefined : name;
});

const worktrees = keys({
  dir: word.optional().describe("The folder for worktrees, from the repository's root. By default ../<repo>.lanes."),
  keep: listOf(keptName)
    .optional()
    .describe("Ignored files that stay when a lane's folder is reused, in gitignore syntax."),
  sparse: z
    .union([flag, patterns])
    .optional()
    .describe('Gives a lane only the folders of its paths and reads: true, or the folders that every lane needs too.'),
});

const SANDBOX_LEVELS = ['off', 'repo', 'strict'] as const;

const sandboxLevel = scalar(
  `one of: ${SANDBOX_LEVELS.join(', ')}`,
  (text) => {
    const isOn = booleanOf(text);
    if (isOn === undefined) return SANDBOX_LEVELS.find((level) => level === text.trim().toLowerCase());
    return isOn ? 'repo' : 'off';
  },
  z.union([z.enum(SANDBOX_LEVELS), z.boolean()]),
);

const sandboxPaths = listOf(
  scalar('a file or a folder, such as ~/.npm, with no wildcard or variable', (text) =>
    /^$|[*$\p{Cc}]|^~[^/]/u.test(text.trim()) ? undefined : text.trim(),
  ),
);

const sandbox = z.union([
  sandboxLevel,
  keys({
    level: sandboxLevel.optional().describe('How much is read-only. By default, repo.'),
    write: sandboxPaths.optional().describe("More files and folders to write, from ~, / or the repository's root."),
    hide: sandboxPaths.optional().describe('More files and folders to hide.'),
    command: command.optional().describe('Your own wrapper, in place of bubblewrap. It gets the command as arguments.'),
  }),
]);

const hook = (when: string): Reader<string[] | undefined> => commands.optional().describe(`Commands to run ${when}.`);

const hooks = keys({
  runStart: hook('when a run starts'),
  passStart: hook('before each pass; a failure fails the pass'),
  passEnd: hook('after each pass; a failure fails the pass'),
  laneEnd: hook('when a lane ends'),
  merged: hook('when a lane has landed'),
  stale: hook('when a lane stalls'),
  attention: hook('when a lane needs a person'),
  runEnd: hook('when a run ends'),
} satisfies Record<HookName, unknown>);

const notify = scalar(
  `one of: ${NOTIFY.join(', ')}`,
  (text) => {
    const isOn = booleanOf(text);
    if (isOn === undefined) return NOTIFY.find((way) => way === text.trim());
    return isOn ? 'bell' : 'off';
  },
  z.union([z.enum(NOTIFY), z.boolean()]),
);

const matching = (expected: string, pattern: RegExp): Reader<string> =>
  scalar(expected, (text) => (pattern.test(text.trim()) ? text.trim() : undefined));

const remote = matching('the name of a git remote, such as origin', /^\w[\w./-]*$/);

const forge = keys({
  kind: oneOf(['github', 'gitea']).optional().describe('Which API it has. Forgejo counts as gitea.'),
  url: scalar('a web address with no password, such as https://git.example.com', (text) =>
    /^https?:\/\/[^\s/@?#]+(\/[^\s?#]*)?$/.test(text.trim()) ? text.trim().replace(/\/+$/, '') : undefined,
  )
    .optional()
    .describe("The forge's web address, without the repository."),
  repo: matching('owner/name', /^[\w.-]+\/[\w.-]+$/)
    .optional()
    .describe('The repository, as owner/name.'),
});

const holds = keys({
  pullRequests: duration({ maximum: '3650d' })
    .optional()
    .describe("A colleague's open pull request holds its files if it was updated within this time."),
});

const workers = keys({
  temporal: matching('a host and a port, such as temporal.example.com:7233', SERVER_ADDRESS).describe(
    'The address of the Temporal server.',
  ),
  queue: matching('a name of letters, digits, dots and dashes', QUEUE_NAME)
    .optional()
    .describe("The queue of this repository's workers. By default lanes."),
  timeout: duration({ minimum: '3s', maximum: '1h' })
    .optional()
    .describe('How long a worker may be silent before its job goes to another. By default 30s.'),
});

export const settingsSchema = keys({
  $schema: schemaKey,
  target: word
    .optional()
    .describe(
      'The branch that lanes land on. By default, the one checked out when a task is added to a board with no unfinished task.',
    ),
  remote: remote.optional().describe('The git remote that the team shares. By default origin, where one is needed.'),
  land: oneOf(['local', 'push', 'pr'])
    .optional()
    .describe("Whether lanes land on the local branch, on the remote's by a push, or through pull requests."),
  forge: forge.optional().describe("The forge behind the remote. By default it is read from the remote's address."),
  holds: holds.optional().describe('What holds paths besides lanes.'),
  agent: word
    .optional()
    .describe(`The agent for tasks that name none: ${HARNESSES.join(', ')} or a name under agents.`),
  model: word.optional().describe("The model of the project's agent. It does not apply to other agents."),
  agents: mapOf(agent, 'names, each with a command or a harness')
    .optional()
    .describe('Agents by name: a shell command, or a built-in harness with its own defaults.'),
  verify: checks.optional().describe('Commands that must pass in each lane, and again on the merged result.'),
  redTarget: oneOf(['continue', 'wait'])
    .optional()
    .describe('With wait, only a fixesTarget task starts while the target fails its own checks.'),
  setup: setup.optional().describe('Commands that prepare a worktree, or an object with run and inputs.'),
  env: mapOf(
    scalar('text', (text) => text),
    'names with values, such as { CI: 1 }',
  )
    .optional()
    .describe('Environment variables for every command. $LANES_* and the name of the variable itself are filled in.'),
  protect: patterns
    .optional()
    .describe('Paths that only a task which declared them may change. They cannot be claimed.'),
  sandbox: sandbox
    .optional()
    .describe('What agents, checks and setup may write. By default it is off, and true means repo.'),
  parallel: count(1).optional().describe('How many lanes run at once.'),
  limits: mapOf(count(1), 'names with numbers, such as { provider: 4 }')
    .optional()
    .describe('Limits under any names; the smallest caps the width. review also caps running, open and ready lanes.'),
  passes: count(1).optional().describe('The maximum number of passes for a task.'),
  stale: count(1).optional().describe('After this many passes with no change to its tree, a lane has stalled.'),
  timeout: duration().optional().describe('The time limit for each command: agents, checks, setup and hooks.'),
  silence: duration().optional().describe('How long an agent may print nothing.'),
  linger: duration().optional().describe('How long an agent may keep running after its result.'),
  budget: dollars.optional().describe('The maximum that one run may spend, in US dollars.'),
  review: review.optional().describe("Who reviews each lane: true for the task's own agent, a name or an object."),
  retry: retry.optional().describe('How often each kind of failure is retried without a person.'),
  scope: scope.optional().describe("Whether a free path outside a task's paths is refused (strict) or claimed (grow)."),
  preflight: oneOf(['default', 'strict'])
    .optional()
    .describe('With strict, the width is 1 until limits and retry are set explicitly.'),
  shared: mapOf(sharedRule, 'paths with rules, such as { CHANGELOG.md: union }')
    .optional()
    .describe('Paths that any lane may touch, each with how changes combine: merge, union or regenerate.'),
  merge: merge.optional().describe('How lanes land.'),
  worktrees: worktrees.optional().describe('Where worktrees live, what they hold, and what survives their reuse.'),
  workers: workers.optional().describe("Runs passes and the stage's checks on other machines, through Temporal."),
  hooks: hooks.optional().describe('Commands to run at fixed points in a run.'),
  notify: notify.optional().describe('How to get your attention: bell, desktop or off.'),
  keepAwake: flag.optional().describe('Whether a run stops the machine from sleeping while it has work.'),
  retain: duration({ minimum: '0s', maximum: '3650d' })
    .optional()
    .describe('How long clean keeps saved refs and logs.'),
});

export type WrittenSettings = z.output<typeof settingsSchema>;
