import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { buildSync } from 'esbuild';
import { launch } from '../support/launch.ts';
import { scratch } from '../support/scratch.ts';

const root = fileURLToPath(new URL('../..', import.meta.url));

/** A folder for a board, and a way to start processes that run `script` on it. The script imports from src/board. */
export function boardProcesses(script: string) {
  const { dir, marker } = scratch();
  const [outfile, boardDir] = [join(dir, 'script.cjs'), join(dir, 'lanes')];
  const stdin = { contents: script, resolveDir: join(root, 'src/store') };
  buildSync({ stdin, outfile, bundle: true, platform: 'node', external: ['libsql'], logLevel: 'error' });
  const env = { ...marker, NODE_PATH: join(root, 'node_modules'), BOARD: boardDir };
  return { boardDir, start: (...args: string[]) => launch(process.execPath, [outfile, ...args], { cwd: dir, env }) };
}
