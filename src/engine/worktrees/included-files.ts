import {
  copyFileSync,
  existsSync,
  lstatSync,
  mkdirSync,
  readFileSync,
  readlinkSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join, relative, resolve } from 'node:path';
import type { Repository } from '../../git/repository.ts';
import type { Worktree } from '../../git/worktree.ts';
import { foldersAbove, readIfExists, tryLstat } from '../../support/files.ts';
import { formatList } from '../../support/text.ts';
import {
  innerPath,
  isTracked,
  type Layout,
  listCheckout,
  mapCheckoutPaths,
  pathIn,
} from '../environment/checkout-paths.ts';
import type { Workspace } from '../workspace.ts';

const INCLUDE_FILE = '.worktreeinclude';
/** Installers write absolute paths into Python's editable installs and into launcher scripts. */
export const EDITABLE_FILE = /(\.pth|\.egg-link|(^|\/)_[^/]*editable[^/]*\.py)$/;
const LAUNCHER = /(^|\/)\.?bin\/[^/]+$/;
const MAX_SCRIPT_BYTES = 256 * 1024;

/** Returns the `git ls-files` arguments that list the untracked files named in `.worktreeinclude`. */
export function includedFilesQuery({ checkout }: Repository): string[] | undefined {
  const list = join(checkout, INCLUDE_FILE);
  return existsSync(list) ? ['--others', '--ignored', `--exclude-from=${list}`] : undefined;
}

/** Agents read logins, keys and instructions from these files, which people often keep out of git. */
const AGENT_FILES = `.env .gemini/.env .gemini/settings.json GEMINI.md CLAUDE.md CLAUDE.local.md .mcp.json
  .claude/settings.json AGENTS.md AGENTS.override.md .codex/config.toml .pi/settings.json
  opencode.json opencode.jsonc`.split(/\s+/);

/** Returns advice if the checkout has files for agents that a lane would silently lack. */
export function proposeIncludedFiles(repo: Repository): { message: string; fix: string } | undefined {
  const present = AGENT_FILES.filter((name) => existsSync(join(repo.checkout, name)));
  if (present.length === 0) return undefined;
  const query = includedFilesQuery(repo);
  const included = query ? listCheckout(repo, ...query, '--', ...present) : [];
  const lines = (readIfExists(join(repo.checkout, INCLUDE_FILE)) ?? '').split('\n').map((line) => line.trim());
  const isDecided = (name: string): boolean =>
    included.includes(name) || lines.includes(`!${name}`) || lines.includes(`!/${name}`);
  const absent = listCheckout(repo, '--others', '--', ...present).filter((name) => !isDecided(name));
  if (absent.length === 0) return undefined;
  return {
    message: `Git does not track ${formatList(absent, 20)}, so agents in a lane will not find ${absent.length > 1 ? 'them' : 'it'}.`,
    fix: `To copy a file into each lane, add a line such as \`/${absent[0]}\` to ${INCLUDE_FILE}. To leave it out on purpose, add \`!/${absent[0]}\`.`,
  };
}

/** Copies the untracked files named in `.worktreeinclude`, such as `.env`. Links to the checkout are redirected. */
export async function copyIncludedFiles(ws: Workspace, worktree: Worktree): Promise<void> {
  const { repo, git } = ws;
  const query = includedFilesQuery(repo);
  if (!query) return;
  const named = new Set(await git.in(repo.checkout).fields(['ls-files', '-z', ...query]));
  const isInLane = (path: string): boolean => tryLstat(join(worktree.path, path)) !== undefined;
  const folders = new Set([...named].flatMap(foldersAbove));
  const willBeInLane = (path: string): boolean =>
    folders.has(path) || [path, ...foldersAbove(path)].some((each) => named.has(each)) || isInLane(path);

  /** Maps each copied path to its link target, if it is a link into the checkout. */
  const copies = new Map<string, string | undefined>();
  for (const path of named) {
    const stats = tryLstat(join(repo.checkout, path));
    if (!stats || stats.isDirectory() || isInLane(path)) continue;
    const target = stats.isSymbolicLink() ? innerPath(ws, linkTarget(join(repo.checkout, path))) : undefined;
    copies.set(path, target);
    // A link target that the lane would lack is copied to the same path, where the lane's own build can replace it.
    if (target === undefined || willBeInLane(target) || isTracked(repo, target)) continue;
    for (const file of listCheckout(repo, '--others', '--', target)) named.add(file);
  }
  worktree.foreignFiles().add([...copies.keys()], 'checkout');
  for (const [path, target] of copies) {
    const [from, to] = [join(repo.checkout, path), join(worktree.path, path)];
    mkdirSync(dirname(to), { recursive: true });
    if (target !== undefined) symlinkSync(relative(dirname(to), join(worktree.path, target)) || '.', to);
    else if (staysLink(from)) symlinkSync(linkTarget(from), to);
    else copyFile(ws, path, worktree.path);
  }
  // The files were marked before in case of a crash. Marking them again records their stamps, to detect edits.
  worktree.foreignFiles().add([...copies.keys()], 'checkout');
}

export function linkTarget(link: string): string {
  return resolve(dirname(link), readlinkSync(link));
}

/** Programs stay links so that they find their libraries. Plain files are copied so that no lane can change them. */
function staysLink(path: string): boolean {
  if (!lstatSync(path).isSymbolicLink()) return false;
  const stats = existsSync(path) ? statSync(path) : undefined;
  return !stats?.isFile() || (stats.mode & 0o111) !== 0;
}

function copyFile(layout: Layout, path: string, worktree: string): void {
  const [from, to] = [join(layout.repo.checkout, path), join(worktree, path)];
  const text = EDITABLE_FILE.test(path) || LAUNCHER.test(path) ? readScript(from) : undefined;
  const own = text && mapCheckoutPaths(layout, text, (inner, written) => pathIn(worktree, inner, written));
  if (own && own !== text) writeFileSync(to, own, { mode: statSync(from).mode });
  else copyFileSync(from, to);
}

/** Returns the content of a small text file, or undefined for anything else. */
export function readScript(file: string): string | undefined {
  try {
    const stats = statSync(file, { throwIfNoEntry: false });
    const text = stats?.isFile() && stats.size <= MAX_SCRIPT_BYTES ? readFileSync(file, 'utf8') : undefined;
    return text?.includes('\0') || text?.includes('\ufffd') ? undefined : text;
  } catch {
    return undefined;
  }
}
