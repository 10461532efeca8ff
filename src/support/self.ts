import { existsSync, realpathSync } from 'node:fs';
import { dirname, join } from 'node:path';

/** Returns the program and first argument that start this installation of Laneway again. */
export function selfCommand(): [string, string] {
  const entry = process.argv[1] ?? '';
  // The package may have been removed since this process started.
  return [process.execPath, existsSync(entry) ? realpathSync(entry) : entry];
}

/** Returns the path of a file that ships in the package. */
export function packageFile(...path: string[]): string {
  return join(dirname(selfCommand()[1]), '..', ...path);
}
