import { chmodSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { evidenceFile } from '../board/evidence.ts';
import type { Task } from '../board/types.ts';
import { programOf } from '../project/program.ts';
import type { Workspace } from '../project/workspace.ts';
import { readIfThere, writePrivate } from '../support/files.ts';
import { shellQuote } from '../support/text.ts';
import type { Place } from './commands.ts';

export const CONTEXT_FILE = 'context.md';

/** Where a task's commands run, with the variables that the manual promises. */
export function placeFor(
  ws: Workspace,
  task: Task,
  where: { cwd: string; pass: number; port?: number; signal?: AbortSignal; base?: string },
): Place {
  const { cwd, pass, port, signal, base = task.lane?.base } = where;
  const env = {
    LANES_TASK: task.id,
    LANES_ROLE: 'execute',
    LANES_PASS: String(pass),
    LANES_BASE: base,
    LANES_PORT: port?.toString(),
    // An agent's call replaces these two with files of its own.
    LANES_PROMPT_FILE: evidenceFile(ws.board, task, CONTEXT_FILE),
    LANES_RESULT_FILE: evidenceFile(ws.board, task, 'command.result.json'),
    PATH: [shimFolder(ws), process.env.PATH].filter(Boolean).join(delimiter),
  };
  return { ws, cwd, env, signal, timeoutMs: task.spec.timeoutMs ?? ws.settings.timeoutMs };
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
