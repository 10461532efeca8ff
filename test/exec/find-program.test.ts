import { join, relative } from 'node:path';
import { afterEach, expect, test, vi } from 'vitest';
import { findProgram } from '../../src/exec/find-program.ts';
import { scratch, writeFile } from '../support/scratch.ts';

afterEach(() => vi.unstubAllEnvs());

test('finds the first executable file on PATH, or the one a path names', () => {
  const { dir } = scratch();
  writeFile(join(dir, 'folder/tool/inside'), '');
  const plain = writeFile(join(dir, 'plain/tool'), '');
  const [tool] = ['first', 'second'].map((folder) => writeFile(join(dir, folder, 'tool'), '', 0o755));
  vi.stubEnv('PATH', ['missing', 'folder', 'plain', 'first', 'second'].map((name) => join(dir, name)).join(':'));
  expect(['tool', tool, relative('.', tool)].map((name) => findProgram(name))).toEqual([tool, tool, tool]);
  expect(['other', plain, '', 'a\0b'].filter((name) => findProgram(name))).toEqual([]);
});
