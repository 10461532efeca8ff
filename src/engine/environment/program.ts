// An upgrade or a rebuild can replace the installed package at any time, so a run's agents call a copy of it.
import { constants, copyFileSync, cpSync, existsSync, linkSync, mkdirSync, rmSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import type { Board } from '../../store/board.ts';
import { packageFile, selfCommand } from '../../support/self.ts';
import type { Workspace } from '../workspace.ts';

const BUNDLE = 'dist/lanes.mjs';

const folderOf = (board: Board, token: string): string => join(board.dir, 'programs', token);

/** Makes a copy of Laneway that lasts as long as this process is registered on the board. */
export function copyProgram({ board, token }: Pick<Workspace, 'board' | 'token'>): void {
  const folder = folderOf(board, token);
  if (existsSync(folder)) return;
  try {
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    for (const part of [BUNDLE, 'fixtures/demo'])
      cpSync(packageFile(part), join(folder, part), { recursive: true, mode: constants.COPYFILE_FICLONE });
    for (const file of libsqlFiles()) place(file, join(folder, file.slice(file.lastIndexOf('/node_modules/'))));
  } catch {
    // The disk may be full. The run can still use the installed package.
    removeProgram(board, token);
  }
}

export function removeProgram(board: Board, token: string): void {
  rmSync(folderOf(board, token), { recursive: true, force: true });
}

/** Returns the command with which child processes start Laneway, and the folder for a `lanes` script that runs it. */
export function programOf({ board, token }: Pick<Workspace, 'board' | 'token'>): { command: string[]; bin: string } {
  const folder = folderOf(board, token);
  return existsSync(folder)
    ? { command: [process.execPath, join(folder, BUNDLE)], bin: join(folder, 'bin') }
    : { command: selfCommand(), bin: join(board.dir, 'bin') };
}

/** Returns the files that libsql has loaded, with their packages' manifests. libsql is not in the bundle. */
function libsqlFiles(): Set<string> {
  const { cache, resolve } = createRequire(packageFile(BUNDLE));
  const modules = new Set([cache[resolve('libsql')]]);
  const files = new Set<string>();
  for (const module of modules) {
    const root = module?.filename.match(/^.*\/node_modules\/(@[^/]+\/)?[^/]+/)?.[0];
    if (!module || !root) throw new Error('libsql was not loaded from node_modules.');
    files.add(module.filename).add(join(root, 'package.json'));
    for (const child of module.children) modules.add(child);
  }
  return files;
}

function place(file: string, copy: string): void {
  mkdirSync(dirname(copy), { recursive: true });
  try {
    // A hard link saves copying the large native module. It is safe because installers replace the file, not edit it.
    if (file.endsWith('.node')) linkSync(file, copy);
  } catch {
    // The file is on another disk, so it is copied below.
  }
  if (!existsSync(copy)) copyFileSync(file, copy, constants.COPYFILE_FICLONE);
}
