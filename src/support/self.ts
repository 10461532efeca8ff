import { realpathSync } from 'node:fs';
import { dirname, join } from 'node:path';

/** The program and first argument that run this Laneway again. */
export function selfCommand(): [string, string] {
  return [process.execPath, realpathSync(process.argv[1] ?? '')];
}

/** A file that ships in the package. */
export function packageFile(...path: string[]): string {
  return join(dirname(selfCommand()[1]), '..', ...path);
}
