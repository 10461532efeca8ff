import { accessSync, constants, statSync } from 'node:fs';
import { delimiter, resolve } from 'node:path';

/** Returns the full path of a program, given its name on PATH or a path to it. It does not run the program. */
export function findProgram(name: string, { PATH = '' } = process.env): string | undefined {
  const folders = name.includes('/') ? ['.'] : PATH.split(delimiter).filter(Boolean);
  return folders.map((folder) => resolve(folder, name)).find(isExecutableFile);
}

function isExecutableFile(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}
