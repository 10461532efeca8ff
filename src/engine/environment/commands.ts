import { chmodSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import type { CommitId } from '../../domain/ids.ts';
import type { HookName } from '../../domain/settings.ts';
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
import { receiveShells } from './shells.ts';

export const CONTEXT_FILE = 'context.md';

/** For what a worktree must not share. It is emptied whenever the worktree is filled. */
export const ownFolder = (gitDir: string): string => join(gitDir, 'laneway-own');

/** The variables of the shell that asked for a task. */
export function shellOf(board: Board, task: Task): Variables {
  return receiveShells(board).get(task.key) ?? portableEnvironment();
}

/** Where a task's commands run, with the variables that the manual promises. */
export function commandOptionsFor(
  ws: Workspace,
  task: Task,
  where: { cwd: string; pass: number; port?: number; signal?: AbortSignal; base?: CommitId },
): CommandOptions {
  const { cwd, pass, port, signal, base = task.lane?.base } = where;
  const ofTask = {
    LANES_TASK: task.id,
    LANES_ROLE: 'execute',
    LANES_PASS: String(pass),
    LANES_BASE: base,
    LANES_PORT: port?.toString(),
    // An agent's call replaces these two with files of its own.
    LANES_PROMPT_FILE: evidenceFile(ws.board, task, CONTEXT_FILE),
    LANES_RESULT_FILE: evidenceFile(ws.board, task, 'command.result.json'),
  };
  return {
    tracker: ws.tracker,
    cwd,
    // Worked out for each command, since where a variable leads depends on what `setup` has made.
    get env() {
      const env = environmentIn(ws, cwd, shellOf(ws.board, task));
      return { ...env, ...ofTask, PATH: [shimFolder(ws), env.PATH].filter(Boolean).join(delimiter) };
    },
    signal,
    timeoutMs: task.spec.timeoutMs ?? ws.settings.timeoutMs,
  };
}

/** A shell's variables, led away from the checkout if `cwd` is a worktree, and then the `env` setting. */
export function environmentIn(ws: Workspace, cwd: string, shell = portableEnvironment()): Variables {
  const gitDir = ws.pool.gitDirOf(cwd);
  const redirected = { ...shell, ...(gitDir && redirects(ws, shell, cwd, ownFolder(gitDir))) };
  const written = Object.entries(ws.settings.env).map(([name, value]) => {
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

/** Lets an agent call `lanes claim` however Laneway was started. */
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

/** Holds ten ports against every other lane and candidate of this board while `action` runs. */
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

/** Runs one of the hooks that only hear of something. Its failure is reported, and changes nothing. */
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
