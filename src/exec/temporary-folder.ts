import { mkdirSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

/** Holds the temporary files of the Laneway process with this token. It is removed with that process, or after its crash. */
export const temporaryRoot = (token: string): string => join(tmpdir(), `lanes-${token}`);

export function temporaryFolder(token: string, name: string): string {
  const folder = join(temporaryRoot(token), name);
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  return folder;
}
