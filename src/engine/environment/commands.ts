import { chmodSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import type { CommitId } from '../../domain/ids.ts';
import type { HookName, Settings } from '../../domain/settings.ts';
import type { Task } from '../../domain/task.ts';
import { portableEnvironment, replacingInherited, type Variables, withSubstitution } from '../../exec/environment.ts';
import { findPorts } from '../../exec/ports.ts';
import type { CommandOptions } from '../../pass/commands.ts';
import { runHook } from '../../pass/commands.ts';
import type { Board } from '../../store/board.ts';
import { evidenceFile } from '../../store/board.ts';
import { readIfExists, writePrivate } from '../../support/files.ts';
import { shellQuote } from '../../support/text.ts';
import type { Project } from '../project.ts';
import type { Workspace } from '../workspace.ts';
import { programOf } from './program.ts';
import { redirects } from './redirect.ts';
import { sandboxFor } from './sandbox.ts';
import { withoutOwnSecrets } from './secrets.ts';
import { receiveShells } from './shells.ts';

export const CONTEXT_FILE = 'context.md';

/** Returns a folder for data that a worktree must not share. It is emptied whenever the worktree is filled. */
export const ownFolder = (gitDir: string): string => join(gitDir, 'laneway-own');

/** What a command needs to know of its task. A worker is sent this much. */
export type CommandTask = Pick<Task, 'key' | 'id' | 'record' | 'lane'> & {
  spec: Pick<Task['spec'], 'member' | 'timeoutMs'>;
};

/** Returns the variables of the shell that requested a task. */
export function shellOf(board: Board, task: Pick<Task, 'key'>): Variables {
  return receiveShells(board).get(task.key) ?? portableEnvironment();
}

/** Returns the options for running a task's commands, including the documented `LANES_*` variables. */
export function commandOptionsFor(
  ws: Workspace,
  task: CommandTask,
  where: { cwd: string; pass: number; port?: number; signal?: AbortSignal; base?: CommitId },
): CommandOptions {
  const { cwd, pass, port, signal, base = task.lane?.base } = where;
  const ofTask = {
    LANES_TASK: task.id,
    LANES_ITEM: task.spec.member?.item,
    LANES_ROLE: 'execute',
    LANES_PASS: String(pass),
    LANES_BASE: base,
    LANES_PORT: port?.toString(),
    // An agent's call replaces this and the result file with files of its own.
    LANES_PROMPT_FILE: evidenceFile(ws.board, task, CONTEXT_FILE),
  };
  return {
    tracker: ws.tracker,
    cwd,
    // This is computed for each command, because the redirects depend on what `setup` has created.
    get env() {
      const env = environmentIn(ws, cwd, shellOf(ws.board, task));
      // The task's records are read-only in a sandbox.
      const resultFolder = (ws.settings.sandbox && ws.pool.gitDirOf(cwd)) || evidenceFile(ws.board, task);
      return {
        ...env,
        ...ofTask,
        LANES_RESULT_FILE: join(resultFolder, 'command.result.json'),
        PATH: [shimFolder(ws), env.PATH].filter(Boolean).join(delimiter),
      };
    },
    get sandbox() {
      return sandboxFor(ws, cwd, shellOf(ws.board, task));
    },
    signal,
    timeoutMs: task.spec.timeoutMs ?? ws.settings.timeoutMs,
  };
}

/** Returns a shell's variables with the `env` setting applied. In a worktree, checkout paths are redirected first. */
export function environmentIn(ws: Workspace, cwd: string, shell = portableEnvironment()): Variables {
  const gitDir = ws.pool.gitDirOf(cwd);
  // Only the user's own hooks run in the checkout.
  const allowed = cwd === ws.repo.checkout ? shell : withoutOwnSecrets(ws.settings, shell);
  const redirected = { ...allowed, ...(gitDir && redirects(ws, allowed, cwd, ownFolder(gitDir))) };
  return withEnvSetting(ws.settings, cwd, shell, redirected);
}

export function withEnvSetting(settings: Settings, cwd: string, shell: Variables, redirected = shell): Variables {
  const written = Object.entries(settings.env).map(([name, value]) => {
    const itself = new RegExp(`\\$${name}\\b|\\$\\{${name}\\}`, 'g');
    // `NAME: $NAME` is how a redirect is turned off.
    return [
      name,
      value.match(itself)?.[0] === value ? shell[name] : value.replace(itself, () => redirected[name] ?? ''),
    ];
  });
  return { ...replacingInherited(redirected), ...withSubstitution(Object.fromEntries(written)), LANES_WORKTREE: cwd };
}

const shimFolders = new WeakMap<Workspace, string>();

/** Returns a folder with a `lanes` script, so that an agent can run `lanes claim` however Laneway was started. */
function shimFolder(ws: Workspace): string {
  const known = shimFolders.get(ws);
  if (known) return known;
  const { command, bin: folder } = programOf(ws);
  const shim = join(folder, 'lanes');
  const script = `#!/bin/sh\nexec ${command.map(shellQuote).join(' ')} "$@"\n`;
  if (readIfExists(shim) !== script) writePrivate(shim, script);
  chmodSync(shim, 0o700);
  shimFolders.set(ws, folder);
  return folder;
}

/** Reserves ten ports while `action` runs, so that no other lane or candidate on this board uses them. */
export async function withPorts<T>(
  { board, token }: Pick<Workspace, 'board' | 'token'>,
  action: (first: number) => Promise<T>,
): Promise<T> {
  const isTaken = (first: number): boolean => board.ports.get(String(first)) !== undefined;
  for (;;) {
    const first = await findPorts(isTaken, board.dir);
    if (!board.transact(() => !isTaken(first) && board.ports.put(String(first), { token, first }))) continue;
    try {
      return await action(first);
    } finally {
      board.ports.delete(String(first));
    }
  }
}

/** Runs a notification hook. A failure is reported as a warning and has no other effect. */
export async function notifyHook(
  { board, settings }: Project,
  options: CommandOptions,
  name: HookName,
  logFile: string,
  env?: Variables,
): Promise<void> {
  const failed = await runHook(options, settings.hooks, name, logFile, env);
  if (failed)
    board.warn(
      options.env.LANES_TASK ?? null,
      `The ${name} hook failed: ${failed.summary}. Its output is in ${logFile}.`,
    );
}
