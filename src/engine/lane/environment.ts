import { chmodSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { filledIn, inPlaceOfOwn, portableEnvironment, type Variables } from '../../exec/environment.ts';
import { evidenceFile } from '../../store/evidence.ts';
import type { Task } from '../../store/types.ts';
import { readIfThere, writePrivate } from '../../support/files.ts';
import { shellQuote } from '../../support/text.ts';
import { programOf } from '../project/program.ts';
import type { Workspace } from '../project/workspace.ts';
import type { Place } from './commands.ts';
import { redirects } from './redirect.ts';
import { receiveShells } from './shells.ts';

export const CONTEXT_FILE = 'context.md';

/** For what a worktree must not share. It is emptied whenever the worktree is filled. */
export const ownFolder = (gitDir: string): string => join(gitDir, 'laneway-own');

/** The variables of the shell that asked for a task. */
export function shellOf({ board }: Workspace, task: Task): Variables {
  return receiveShells(board).get(task.key) ?? portableEnvironment();
}

/** Where a task's commands run, with the variables that the manual promises. */
export function placeFor(
  ws: Workspace,
  task: Task,
  where: { cwd: string; pass: number; port?: number; signal?: AbortSignal; base?: string },
): Place {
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
    ws,
    cwd,
    // Worked out for each command, since where a variable leads depends on what `setup` has made.
    get env() {
      const env = environmentIn(ws, cwd, shellOf(ws, task));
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
  return { ...inPlaceOfOwn(redirected), ...filledIn(Object.fromEntries(written)), LANES_WORKTREE: cwd };
}

const shimFolders = new WeakMap<Workspace, string>();

/** Lets an agent call `lanes claim` however Laneway was started. */
function shimFolder(ws: Workspace): string {
  const known = shimFolders.get(ws);
  if (known) return known;
  const { command, bin: folder } = programOf(ws);
  const shim = join(folder, 'lanes');
  const script = `#!/bin/sh\nexec ${command.map(shellQuote).join(' ')} "$@"\n`;
  if (readIfThere(shim) !== script) writePrivate(shim, script);
  chmodSync(shim, 0o700);
  shimFolders.set(ws, folder);
  return folder;
}
