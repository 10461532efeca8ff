import { existsSync, symlinkSync } from 'node:fs';
import { dirname, isAbsolute, join, relative, resolve } from 'node:path';
import type { Repository } from '../../git/repository.ts';
import { codeOf } from '../../support/errors.ts';
import { isWithin, realPath, tryLstat } from '../../support/files.ts';
import { type Listing, readLink, trackedInCheckout } from '../environment/checkout-paths.ts';
import { readScript } from './included-files.ts';

const MANIFEST =
  /(^|\/)(package\.json|pnpm-workspace\.yaml|tsconfig[\w.-]*\.json|Cargo\.toml|go\.(mod|work)|pyproject\.toml|Pipfile|requirements[\w.-]*\.txt|Gemfile|composer\.json|pubspec\.yaml|mix\.exs|Package\.swift|settings\.gradle(\.kts)?)$/;
const UPWARD_PATH = /(?<![\w./])(\.\/)?(\.\.\/)+[\w@+-][\w@+./-]*/g;
const COMMENT = /^\s*(#|\/\/).*/gm;

/** A path outside the repository that a tracked file refers to by a relative path. */
export interface ExternalPath {
  file: string;
  /** The path relative to the checkout, such as `../kit`. */
  path: string;
}

const known = new WeakMap<Listing, ExternalPath[]>();

export function externalPathsOf(repo: Repository): ExternalPath[] {
  const listing = trackedInCheckout(repo);
  const paths = known.get(listing) ?? findExternalPaths(repo, listing);
  known.set(listing, paths);
  return paths;
}

function findExternalPaths({ checkout }: Repository, { files, links }: Listing): ExternalPath[] {
  const written = (file: string): string[] => {
    const link = readLink(join(checkout, file));
    return link ? [link] : (readScript(join(checkout, file))?.replace(COMMENT, '').match(UPWARD_PATH) ?? []);
  };
  return [...files.filter((file) => MANIFEST.test(file)), ...links].flatMap((file) =>
    written(file)
      .filter((path) => !isAbsolute(path))
      .map((path) => ({ file, path: join(dirname(file), path) }))
      .filter(({ path }) => path.startsWith('../') && existsSync(join(checkout, path))),
  );
}

/** Returns the link that makes an external path work from the worktrees in `dir`, if Laneway may create it. */
export function linkFor(repo: Repository, dir: string, { path }: ExternalPath): { at: string; to: string } | undefined {
  const [, name = '..'] = path.split('/');
  const [at, to] = [join(dir, name), resolve(repo.checkout, '..', name)];
  // A folder that the user chose may contain other things, and one with a `.gitignore` is inside a working copy.
  const isOwnFolder = dir === repo.defaultWorktreesDir && !existsSync(join(dir, '.gitignore'));
  const isFree = !/^(\.\.$|lane-|stage-|node_modules$)/.test(name) && (!tryLstat(at) || realPath(at) === realPath(to));
  const isApart = ![to, realPath(to) ?? to].some((each) => isWithin(each, repo.checkout) || isWithin(each, dir));
  return isOwnFolder && isFree && isApart ? { at, to } : undefined;
}

export function linkExternalPaths(repo: Repository, dir: string): void {
  for (const external of externalPathsOf(repo)) {
    const link = linkFor(repo, dir, external);
    try {
      if (link) symlinkSync(relative(realPath(dir) ?? dir, link.to), link.at);
    } catch (error) {
      if (codeOf(error) !== 'EEXIST') throw error;
    }
  }
}
