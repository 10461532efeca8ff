import { expect } from 'vitest';
import { type Sandbox, type SandboxOptions, sandbox } from '../../support/sandbox.ts';

/** The project's check is the program `check`, which passes until a test rewrites it with `box.program`. */
export function project({ settings, ...options }: SandboxOptions = {}): Sandbox {
  const box = sandbox({ ...options, settings: { verify: 'check', ...settings } });
  box.program('check', 'true');
  return box;
}

/** A task that writes its id to the file `<id>.txt`. */
export const adds = (id: string, more = {}) => ({ id, paths: `${id}.txt`, run: `echo ${id} > ${id}.txt`, ...more });

/** Runs the tasks one after another, so that they queue in this order. */
export async function makeReady(box: Sandbox, ...tasks: object[]) {
  const run = await box.lanes('run', '--parallel', '1', box.tasks(tasks));
  expect(run.code, run.output).toBe(0);
}

export async function succeeds(box: Sandbox, ...words: string[]) {
  const result = await box.lanes(...words);
  expect(result.code, result.output).toBe(0);
  return result;
}

/** The lanes on the target's first-parent line, oldest first. */
export function landed(box: Sandbox, branch = 'main'): string[] {
  const format = '--format=%(trailers:key=Lane,valueonly)';
  return box.git('log', '--first-parent', '--reverse', format, branch, '--').split('\n').filter(Boolean);
}

/** Every task as `status --json` gives it, by id. */
export async function tasksOf(box: Sandbox) {
  return Object.fromEntries((await box.status()).tasks.map((task) => [task.id, task]));
}

/** All that a refused merge must leave alone: refs, index, and the checkout's files. */
export function snapshot(box: Sandbox) {
  const own = box.git('ls-files', '--others', '-z').split('\0').filter(Boolean);
  return {
    refs: box.git('for-each-ref'),
    status: box.git('status', '--porcelain=v2', '--branch', '--ignored'),
    unstaged: box.git('diff'),
    untracked: own.map((path) => [path, box.read(path)]),
  };
}

/** Runs a line as a user would paste it. */
export function paste(box: Sandbox, line: string) {
  box.program('lanes', `exec ${box.precompiledCommand} "$@"`);
  return box.start('sh', '-c', line).done;
}

export const TEN_LINES = '1\n2\n3\n4\n5\n6\n7\n8\n9\n10\n';

/** A command that replaces a whole line, with any `sed`. */
export const replaceLine = (file: string, from: string, to: string) =>
  `sed 's/^${from}$/${to}/' ${file} > .edited && mv .edited ${file}`;
