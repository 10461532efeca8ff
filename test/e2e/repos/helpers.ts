import { existsSync, lstatSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import type { Sandbox } from '../../support/sandbox.ts';

/** A task that writes `<id>.txt`. */
export const writes = (id: string, more: object = {}) => ({
  id,
  paths: `${id}.txt`,
  run: `echo ${id} > ${id}.txt`,
  verify: `test -s ${id}.txt`,
  ...more,
});

/** Runs the command, and shows its output unless it ends with `code`. */
export async function exits(code: number, box: Sandbox, ...args: Parameters<Sandbox['lanes']>) {
  const result = await box.lanes(...args);
  expect(result.code, result.output).toBe(code);
  return result;
}

export const lands = (box: Sandbox, tasks: object[], how = {}) =>
  exits(0, box, 'run', '--merge', box.tasks(tasks), how);

export const folder = (box: Sandbox, name: string) => join(`${box.root}.lanes`, name);

export const folders = (box: Sandbox) => (existsSync(folder(box, '')) ? readdirSync(folder(box, '')).sort() : []);

export const savedRefs = (box: Sandbox) =>
  box.git('for-each-ref', '--format=%(refname)', 'refs/lanes').split('\n').filter(Boolean);

/** The file's content in each saved ref that has it. */
export const savedCopies = (box: Sandbox, file: string) =>
  savedRefs(box)
    .filter((ref) => box.git('ls-tree', ref, '--', file))
    .map((ref) => box.git('cat-file', 'blob', `${ref}:${file}`));

/** Every file of the sandbox with its size and time, but for those that SQLite keeps beside a board that it reads. */
export const snapshot = (box: Sandbox) =>
  readdirSync(box.dir, { recursive: true, encoding: 'utf8' })
    .filter((name) => !/board\.db-/.test(name))
    .flatMap((name) => {
      const stats = lstatSync(join(box.dir, name));
      return stats.isDirectory() ? name : `${name} ${stats.size} ${stats.mtimeMs}`;
    })
    .sort();
