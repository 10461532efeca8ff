import { statSync } from 'node:fs';
import { isAbsolute, resolve } from 'node:path';
import { isAbortBy, usageError } from '../support/errors.ts';
import { EXIT } from '../support/messages.ts';
import { printError } from './print/errors.ts';
import { note } from './print/output.ts';

const STOP_SIGNALS = ['SIGINT', 'SIGTERM'];
/** By this time after Ctrl-C, agents and checks have been killed, and a git call that still runs may be stuck. */
const GIT_NOTICE_AFTER_MS = 3000;

void main(process.argv.slice(2));

async function main(argv: readonly string[]): Promise<void> {
  // A reader that goes away, or a terminal that closes, must not cut a run short.
  for (const stream of [process.stdout, process.stderr]) stream.on('error', () => {});
  const interrupted = new AbortController();
  let isListening = false;
  const interruption = (): AbortSignal => {
    if (!isListening) {
      for (const name of STOP_SIGNALS) process.on(name, () => interrupted.abort());
      // Node resets the signal that `nohup` ignores. A command whose output is redirected can outlive its terminal.
      process.on('SIGHUP', () => process.stdout.isTTY && interrupted.abort());
      interrupted.signal.addEventListener('abort', () => setTimeout(offerToEndGit, GIT_NOTICE_AFTER_MS).unref());
    }
    isListening = true;
    return interrupted.signal;
  };

  let json = argv.includes('--json');
  // The next command cleans up, as after any crash.
  process.on('uncaughtException', (error) => process.exit(printError(error, json)));
  try {
    const startedIn = currentFolder();
    const { parseArguments } = await import('./parser.ts');
    const invocation = await parseArguments(argv);
    if (!invocation) return;
    const { command, args, folder, rest } = invocation;
    json = invocation.json;
    const context = { cwd: workingFolder(startedIn, folder), json, rest, interruption };
    if (command.notForLanes && !args['dry-run'])
      (await import('../api/index.ts')).refuseIfCalledByLane(context.cwd, command.notForLanes);
    process.exitCode = (await command.handler(args, context)) ?? EXIT.done;
  } catch (error) {
    process.exitCode = isAbortBy(interrupted.signal, error) ? EXIT.stopped : printError(error, json);
  }
}

/** The first Ctrl-C lets git finish. A later one ends git and this process, which the next command treats as a crash. */
async function offerToEndGit(): Promise<void> {
  const { endGitCalls, isGitRunning } = await import('../api/index.ts');
  const quit = (): void => {
    if (!isGitRunning()) return;
    endGitCalls();
    process.exit(EXIT.stopped);
  };
  for (const name of STOP_SIGNALS) process.on(name, quit);
  if (isGitRunning())
    note('Waiting for git to finish. Press Ctrl-C again to end it, then run `lanes status` to clean up.');
}

/** Returns undefined if the current folder has been deleted, and then leaves it, because yargs cannot load there. */
function currentFolder(): string | undefined {
  try {
    return process.cwd();
  } catch {
    process.chdir('/');
    return undefined;
  }
}

function workingFolder(startedIn: string | undefined, named = '.'): string {
  const folder = startedIn !== undefined || isAbsolute(named) ? resolve(named) : undefined;
  try {
    if (folder !== undefined && statSync(folder).isDirectory()) return folder;
  } catch {
    // Reported below.
  }
  throw usageError(`${folder ?? 'The current folder'} is not there, or is not a folder.`, {
    fix: 'Go to a folder of the repository, or name one with `-C <folder>`.',
  });
}
