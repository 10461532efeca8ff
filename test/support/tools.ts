import { createHash } from 'node:crypto';
import { chmodSync, existsSync, mkdirSync, mkdtempSync, renameSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { findProgram } from '../../src/exec/find-program.ts';

const UTILITIES =
  `[ awk base64 basename bash bwrap cat chmod cmp cp cut date dd diff dirname du echo env expr false find git
  grep gzip head id kill ln ls mkdir mkfifo mktemp mv nohup npm printenv printf ps pwd readlink realpath rm rmdir sed seq
  setsid sh sleep sort ssh-keygen stat stty tail tar tee test touch tr true uname uniq wc which xargs yes`.split(/\s+/);

let folder: string | undefined;

/** A folder to use as the whole PATH: node, git and the usual utilities, and so no real agent. */
export function toolsFolder(): string {
  folder ??= linkTools();
  return folder;
}

function linkTools(): string {
  const links = [['node', process.execPath], ...UTILITIES.map((name) => [name, findProgram(name)])];
  const cache = fileURLToPath(new URL('../../node_modules/.cache', import.meta.url));
  const tools = join(cache, `test-tools-${createHash('sha256').update(String(links)).digest('hex').slice(0, 12)}`);
  if (existsSync(tools)) return tools;

  mkdirSync(cache, { recursive: true });
  const draft = mkdtempSync(`${tools}-`);
  // Some tests run as another user.
  chmodSync(draft, 0o755);
  for (const [name, target] of links) if (name && target) symlinkSync(target, join(draft, name));
  try {
    renameSync(draft, tools);
  } catch (error) {
    // Another test worker may have been quicker.
    rmSync(draft, { recursive: true });
    if (!existsSync(tools)) throw error;
  }
  return tools;
}
