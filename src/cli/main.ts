import { statSync } from 'node:fs';
import { resolve } from 'node:path';
import { EXIT, isAbortBy, LanesError } from '../support/errors.ts';
import { parseArguments } from './parser.ts';
import { printError } from './print/errors.ts';

export async function main(argv: readonly string[]): Promise<void> {
  // A reader that goes away, or a terminal that closes, must not cut a run short.
  for (const stream of [process.stdout, process.stderr]) stream.on('error', () => {});
  const interrupted = new AbortController();
  let isListening = false;
  const interruption = (): AbortSignal => {
    if (!isListening) {
      for (const name of ['SIGINT', 'SIGTERM']) process.on(name, () => interrupted.abort());
      // Node undoes `nohup`. A command whose output goes elsewhere has no need of the terminal that closed.
      process.on('SIGHUP', () => process.stdout.isTTY && interrupted.abort());
    }
    isListening = true;
    return interrupted.signal;
  };

  let json = argv.includes('--json');
  // The next command clears up, as after any crash.
  process.on('uncaughtException', (error) => process.exit(printError(error, json)));
  try {
    const invocation = await parseArguments(argv);
    if (!invocation) return;
    const { entry, command, args, folder, rest } = invocation;
    json = invocation.json;
    const context = { cwd: workingFolder(folder), json, rest, interruption };
    if (entry.notForLanes && !args['dry-run']) await refuseLanes(context.cwd, entry.notForLanes);
    process.exitCode = (await command.run(args, context)) ?? EXIT.done;
  } catch (error) {
    process.exitCode = isAbortBy(interrupted.signal, error) ? EXIT.stopped : printError(error, json);
  }
}

async function refuseLanes(cwd: string, action: string): Promise<void> {
  const [{ Board }, { requirePerson }, { BoardAccessError }, { findRepository }] = await Promise.all([
    import('../store/board.ts'),
    import('../store/caller.ts'),
    import('../store/store.ts'),
    import('../git/repository.ts'),
  ]);
  try {
    requirePerson(new Board(findRepository(cwd).boardDir), action);
  } catch (error) {
    // A command that needs the board says so itself.
    if (!(error instanceof BoardAccessError)) throw error;
  }
}

function workingFolder(named: string | undefined): string {
  let folder: string | undefined;
  try {
    folder = resolve(named ?? '.');
    if (statSync(folder).isDirectory()) return folder;
  } catch {
    // Reported below.
  }
  throw new LanesError(`${folder ?? 'The current folder'} is not there, or is not a folder.`, {
    fix: 'Go to a folder of the repository, or name one with `-C <folder>`.',
  });
}
