import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, onTestFinished } from 'vitest';
import { parseTasks, readTasks } from '../../src/config/read-tasks.ts';
import { LanesError, messageOf } from '../../src/support/errors.ts';

export const ROOT = '/repo';
export const FIXTURES = fileURLToPath(new URL('../../fixtures/task-files', import.meta.url));

export const specsOf = (list) => list.tasks.map(({ spec }) => spec);
export const idsOf = (list) => specsOf(list).map(({ id }) => id);
export const readFixture = (name) => readTasks(name, { cwd: FIXTURES, root: ROOT });
export const parse = async (text, file = 'tasks.yaml') => parseTasks(text, file, ROOT);

export function folderWith(files) {
  const folder = mkdtempSync(join(tmpdir(), 'lanes-tasks-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content);
  }
  return folder;
}

/** What the user is told, having checked that it is a usage error with a fix. */
export async function refusal(action) {
  const error = await Promise.resolve()
    .then(action)
    .catch((thrown) => thrown);
  expect(error).toBeInstanceOf(LanesError);
  expect(error).toMatchObject({ exitCode: 2, fix: expect.stringMatching(/\S/) });
  return messageOf(error);
}
