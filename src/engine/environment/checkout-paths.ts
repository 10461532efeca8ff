import { readlinkSync } from 'node:fs';
import { isAbsolute, join, relative } from 'node:path';
import { gitSync, type Repository } from '../../git/repository.ts';
import { isWithin, realPath, tryLstat } from '../../support/files.ts';
import { escapeRegExp } from '../../support/text.ts';
import { type Project, worktreesDir } from '../project.ts';

export type Layout = Pick<Project, 'repo' | 'settings'>;

export function readLink(path: string): string | undefined {
  return tryLstat(path)?.isSymbolicLink() ? readlinkSync(path) : undefined;
}

/**
 * Returns the checkout-relative form of an absolute path that is in, or links into, the checkout. Paths in lanes and in
 * git's folder are excluded.
 */
export function innerPath(layout: Layout, path: string): string | undefined {
  const { checkout, commonDir } = layout.repo;
  const found = isWithin(checkout, path) ? path : realPath(path);
  if (found === undefined || !isWithin(checkout, found) || isWithin(commonDir, found)) return undefined;
  const lanes = worktreesDir(layout);
  return isWithin(checkout, lanes) && isWithin(lanes, found) ? undefined : relative(checkout, found);
}

/** Replaces each checkout path in a text, whether it is alone, in a list, after a flag, in quotes or in a URL. */
export function mapCheckoutPaths(
  layout: Layout,
  text: string,
  change: (inner: string, written: string) => string,
): string {
  const replace = (written: string): string => {
    const inner = innerPath(layout, written);
    return inner === undefined ? written : change(inner, written);
  };
  const checkout = escapeRegExp(layout.repo.checkout);
  const embedded = new RegExp(`(?<=^/*|[\\s=,;"'(!]|-[A-Za-z])${checkout}(/[^\\s,;"')]*)?(?![^\\s,;"')])`, 'g');
  return text.replace(/[^:\n]+/g, (part) =>
    isAbsolute(part) && !part.startsWith('//') && realPath(part) ? replace(part) : part.replace(embedded, replace),
  );
}

export function checkoutPathsIn(layout: Layout, text: string): string[] {
  const found: string[] = [];
  mapCheckoutPaths(layout, text, (inner, written) => {
    found.push(inner);
    return written;
  });
  return found;
}

/** Returns the matching path in a worktree, and keeps a trailing slash. */
export function pathIn(worktree: string, inner: string, written: string): string {
  return join(worktree, inner) + (written.endsWith('/') ? '/' : '');
}

/** Runs `git ls-files` in the checkout. */
export function listCheckout({ checkout }: Repository, ...args: string[]): string[] {
  const { lines } = gitSync(checkout, '-c', 'core.fsmonitor=false', '--literal-pathspecs', 'ls-files', '-z', ...args);
  return lines.join('\n').split('\0').slice(0, -1);
}

export interface Listing {
  files: string[];
  links: string[];
}

const listings = new WeakMap<Repository, Listing>();

/** Clears the cache. A supervisor calls this for each new request, because the user may have committed files for it. */
export function forgetListing(repo: Repository): void {
  listings.delete(repo);
}

/** The listing is cached, because every command of every lane may need it. */
export function trackedInCheckout(repo: Repository): Listing {
  const known = listings.get(repo);
  if (known) return known;
  const entries = listCheckout(repo, '--stage');
  const pathOf = (entry: string): string => entry.slice(entry.indexOf('\t') + 1);
  const links = entries.filter((entry) => entry.startsWith('120000 ')).map(pathOf);
  listings.set(repo, { files: entries.map(pathOf), links });
  return trackedInCheckout(repo);
}

/** Returns true if the path is one of these files, or a folder that contains one. */
export function isAmong(files: readonly string[], inner: string): boolean {
  const folder = inner && `${inner}/`;
  return files.some((file) => file === inner || file.startsWith(folder));
}

export function isTracked(repo: Repository, inner: string): boolean {
  return isAmong(trackedInCheckout(repo).files, inner);
}
