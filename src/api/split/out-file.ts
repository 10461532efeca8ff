import { accessSync, constants, lstatSync, writeFileSync } from 'node:fs';
import { dirname, join, parse } from 'node:path';
import { LanesError } from '../../support/errors.ts';
import { SETTINGS_FILE } from '../../support/settings-file.ts';

const isTaken = (file: string): boolean => lstatSync(file, { throwIfNoEntry: false }) !== undefined;

/** Refuses a place where the task file cannot go, before anything is spent on it. */
export function checkOutFile(file: string, { mustBeFree }: { mustBeFree: boolean }): void {
  const fix = 'Name a new file with `--out <file>`.';
  try {
    accessSync(`${dirname(file)}/`, constants.W_OK);
  } catch (cause) {
    throw new LanesError(`${dirname(file)} is not a folder that you can write in.`, { fix, cause });
  }
  if (mustBeFree && isTaken(file)) throw new LanesError(`${file} is already there.`, { fix });
  if (parse(file).base === SETTINGS_FILE) throw new LanesError(`${SETTINGS_FILE} is for settings, not tasks.`, { fix });
}

/** Writes `file`, or beside it under the next free number, and gives the name that it used. */
export function writeNewFile(file: string, text: string): string {
  const { dir, name, ext } = parse(file);
  let free = file;
  for (let number = 2; isTaken(free); number++) free = join(dir, `${name}-${number}${ext}`);
  writeFileSync(free, text, { flag: 'wx' });
  return free;
}
