// The other end of the client's calls, which runs in the process that the client starts for each.
import { posix, resolve } from 'node:path';
import type * as z from 'zod';
import { toDotPath } from 'zod/v4/core';
import type { KeyPath } from '../../config/document.ts';
import { readNative } from '../../config/formats/native.ts';
import { taskListOf } from '../../config/task-list.ts';
import { findRepository } from '../../git/repository.ts';
import { usageError } from '../../support/errors.ts';
import { isWithin } from '../../support/files.ts';
import { claimFiles } from '../change-task.ts';
import { Laneway } from '../laneway.ts';
import type { LanewayClient } from './client.ts';
import { type Operation, REQUESTS } from './requests.ts';

interface Context {
  cwd: string;
  /** After this is called, an interruption aborts the signal instead of ending the process. */
  interruption(): AbortSignal;
}

type Requests = { [Name in Operation]: z.output<(typeof REQUESTS)[Name]> };
type Operations = {
  [Name in Operation]: (request: Requests[Name], context: Context) => ReturnType<LanewayClient[Name]>;
};

const OPERATIONS: Operations = {
  async add({ file, ...data }, { cwd }) {
    if ((file === undefined) === (Object.keys(data).length === 0))
      throw usageError('Give either `tasks`, with any `defaults`, or only `file`.', {
        fix: 'Call `add` again with one of them.',
      });
    const lanes = await Laneway.openToRead(cwd);
    const incoming =
      file === undefined
        ? taskListOf(readNative({ data, where: placeIn }, findRepository(cwd).checkout))
        : await lanes.tasksFromFile(file, cwd);
    return withSkipped(await lanes.add(incoming), incoming);
  },

  async plan({ file, parallel }, { cwd }) {
    const lanes = await Laneway.openToRead(cwd);
    const incoming = file === undefined ? null : await lanes.tasksFromFile(file, cwd);
    return withSkipped(await lanes.plan(incoming, parallel), incoming);
  },

  async run({ file, only = null, merge = false, allowUnverified = false, ...others }, { cwd, interruption }) {
    const lanes = await Laneway.open(cwd);
    const incoming = file === undefined ? null : await lanes.tasksFromFile(file, cwd);
    const request = { ...others, only, merge, allowUnverified, file: file && resolve(cwd, file) };
    const requested = await lanes.requestRun(incoming, request, interruption());
    const announcement = lanes.announcementOf(requested);
    await lanes.ensureSupervisor();
    return withSkipped({ ...announcement, tasks: requested.tasks.map(({ id }) => id) }, incoming);
  },

  status: async (_, { cwd }) => (await Laneway.openToRead(cwd)).status(),

  show: async ({ id }, { cwd }) => (await Laneway.openToRead(cwd)).task(id),

  wait: async ({ ids = [], ...options }, { cwd, interruption }) =>
    (await Laneway.openToRead(cwd)).wait(ids, options, interruption()),

  async diff({ id, path, stat, maxBytes }, { cwd }) {
    const lanes = await Laneway.openToRead(cwd);
    const range = await lanes.range(id, await lanes.version(id));
    const part = path === undefined ? undefined : posix.normalize(`${path}/.`);
    const files = (await lanes.changedFiles(range)).filter((file) => part === undefined || isWithin(part, file.path));
    return { id, files, patch: stat ? undefined : files.length > 0 ? await lanes.patch(range, maxBytes, part) : '' };
  },

  async answer({ id, text }, { cwd }) {
    const { queued, willStart } = await (await Laneway.open(cwd)).answer(id, text);
    return { queued, willStart };
  },

  tell: async ({ id, text }, { cwd }) => (await Laneway.open(cwd)).tell(id, text),

  async retry({ ids, ...options }, { cwd }) {
    const { queued, willStart } = await (await Laneway.open(cwd)).retry(ids, options);
    return { queued, willStart };
  },

  async edit({ id, ...changes }, { cwd }) {
    if (Object.keys(changes).length === 0)
      throw usageError('No key says what to change.', { fix: 'Call `edit` again with a key such as `paths`.' });
    const lanes = await Laneway.open(cwd);
    await lanes.edit(id, changes);
    return lanes.task(id);
  },

  async claim({ id, paths }, { cwd }) {
    await claimFiles(cwd, id, paths);
    return { id, claimed: paths };
  },

  async finish({ id }, { cwd, interruption }) {
    const lanes = await Laneway.open(cwd);
    await lanes.finish(id, interruption());
    return lanes.task(id);
  },

  async merge({ ids = [], ...options }, { cwd, interruption }) {
    const lanes = await Laneway.open(cwd);
    // Only a warning says why a lane that was not named is left out.
    const warnings: string[] = [];
    const stop = lanes.followEvents(({ type, pid, task, text }) => {
      if (type === 'warning' && pid === process.pid) warnings.push(task ? `${task}: ${text}` : text);
    });
    return { ...(await lanes.merge({ ids, ...options }, interruption()).finally(stop)), warnings };
  },

  async stop({ ids }, { cwd }) {
    const lanes = await Laneway.openToStop(cwd, { endsRun: !ids }, () => {});
    if (!ids) return { stopped: await lanes.stopRun() };
    return { tasks: (await lanes.stop(ids)).map(({ id, state }) => ({ id, state })) };
  },

  drop: async ({ ids }, { cwd }) => ({ dropped: await (await Laneway.open(cwd)).drop(ids) }),

  report: async ({ all }, { cwd }) => (await Laneway.openToRead(cwd)).report(all ? 'board' : 'last-run'),
};

const SCHEMAS: { [Name in Operation]: z.ZodType<Requests[Name]> } = REQUESTS;

export const isOperation = (name: string): name is Operation => Object.hasOwn(OPERATIONS, name);

export function perform<Name extends Operation>(name: Name, request: unknown, context: Context): Promise<object> {
  const parsed = SCHEMAS[name].safeParse(request);
  if (parsed.success) return OPERATIONS[name](parsed.data, context);
  const problems = parsed.error.issues.map(({ path, message }) => `${placeIn(path)}: ${message}.`);
  throw usageError(problems.join(' '), { fix: `Correct that, and call \`${name}\` again.` });
}

function placeIn(path: KeyPath): string {
  return toDotPath(path) || 'the request';
}

/** The commands print what a file's reader left out on stderr, which a caller of the client never sees. */
function withSkipped<Result extends { warnings: string[] }>(
  result: Result,
  incoming: { skipped: string[] } | null,
): Result {
  return { ...result, warnings: [...(incoming?.skipped ?? []), ...result.warnings] };
}
