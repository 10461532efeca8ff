// Decides which of the names in a plan are paths in the repository, and turns them into patterns.

import { readdirSync, statSync } from 'node:fs';
import { basename, join } from 'node:path';
import { literalPattern } from '../../domain/paths/syntax.ts';
import { foldersOf } from '../../domain/paths/tree.ts';
import { groupedBy } from '../../support/collections.ts';
import { LanesError } from '../../support/errors.ts';
import { oneLine } from '../../support/text.ts';
import type { Source } from '../formats/importer.ts';
import { noteAbout } from '../formats/notes.ts';
import { normalizePattern } from '../patterns.ts';
import type { Mention } from './mentions.ts';
import { fromRoot } from './plan.ts';

const EXTENSIONS = `astro bat c cc cfg cjs clj cmake conf cpp cs cshtml csproj css csv cts dart ejs erb ex exs gd go gql
  gradle graphql h hbs hpp hs html ico ini ipynb java jpg js json jsonc jsonl jsx kt kts less lua md mdc mdx mjs mts nix
  php plist png prisma properties proto ps1 py razor rb rs rst sass scala scss sh sln sol sql svelte svg swift tf toml
  ts tsx txt vue xaml xml yaml yml zig`;
const KNOWN_FILE = new RegExp(
  `[^./]\\.(?:${EXTENSIONS.split(/\s+/).join('|')})$|(?:^|/)(?:(?:Docker|Make|Gem|Proc|Just)file|LICENSE|go\\.(?:mod|sum)|` +
    '\\.(?:env(?:\\.\\w+)?\\.(?:example|sample|template)|\\w+(?:rc|ignore)|editorconfig|gitattributes|gitkeep))$',
);
/** The names of libraries, and calls such as `res.json`, which only look like files. */
const NOT_A_FILE =
  /^(?:[A-Z]\w*|node|next|nuxt|vue|three|chart|express)\.js$|^(?:res|req|response|request|express)\.json$/;
const NOT_A_PATH =
  /:\/\/|^@|^www\.|^[\w.-]+\.(?:com|org|net|io|dev|in)\/|["'=|;]|\(\)|(?:^|\/)(?:\.\.\.|node_modules)(?:\/|$)/;
const ON_A_MACHINE =
  /^(?:\/(?:Users|home|root|tmp|var|etc|opt|mnt|workspaces?)\/|~\/|[a-z]:\/|\.\.\/|\$\{?[A-Z_]+\}?\/)/i;
const GENERATED_FOLDER = /^(?:\.(?!github$).*|node_modules|vendor|dist|build|out|target|coverage|venv|__pycache__)$/;
const MAX_FILES_SEARCHED = 100_000;
/** More files of one name than this, such as `index.ts`, are not told apart. */
const MAX_NAMESAKES = 200;

/** Finds the paths of one plan's items. */
export class PlanPaths {
  readonly #root: string;
  readonly #plan: string | undefined;
  readonly #inPlan: Map<string, string[]>;
  #inRepository: Map<string, string[]> | undefined;
  readonly #unusable = new Set<string>();

  /** `mentions` has those of all items, because one item may give the folder of a file that another only names. */
  constructor({ root, path }: Source, mentions: readonly Mention[] = []) {
    this.#root = root;
    this.#plan = path && fromRoot(path, root);
    const names = mentions.map(({ name }) => name).filter((name) => /^\w.*\//.test(name) && !NOT_A_PATH.test(name));
    this.#inPlan = byName([...new Set(names)]);
  }

  /** Returns patterns for the entries of a list of files. */
  listed(names: readonly string[]): string[] {
    const paths = names.flatMap((name) => this.#inside(name.replace(/\\(?![[\]])/g, '/')) ?? []);
    return this.#patterns(paths);
  }

  /** Returns patterns for the files and folders that one item's sentences mention. */
  mentioned(mentions: readonly Mention[]): string[] {
    const candidates = mentions.flatMap((mention) => {
      const written = mention.name.replace(/\\(?=[_[\]*])/g, '').replaceAll('\\', '/');
      const name = NOT_A_PATH.test(written) ? undefined : this.#inside(written);
      return name && this.#isPath(name, mention) ? [{ ...mention, name }] : [];
    });
    const names = candidates.map(({ name }) => name).slice(0, MAX_NAMESAKES);
    const folders = [...new Set(names.filter((name) => name.includes('/')).map(folderOf))];
    const paths = candidates.flatMap((mention) => this.#locate(mention, names, folders) ?? []);
    // A folder that is named together with files in it only says where they go.
    const parents = new Set(paths.map(withoutSlash).flatMap(foldersOf));
    return this.#patterns(paths.filter((path) => !parents.has(withoutSlash(path))));
  }

  get notes(): string[] {
    const names = [...this.#unusable].map((name) => oneLine(name, 80));
    return noteAbout(names, (list) => `Took no path from ${list}: not a place in the repository that a task can hold.`);
  }

  /** Makes a name relative to the root. A route such as `/api/users` gives nothing. */
  #inside(name: string): string | undefined {
    const isOnMachine = ON_A_MACHINE.test(name);
    if (!isOnMachine && !name.startsWith('/')) return name.replace(/^\.\//, '');
    if (name.startsWith(`${this.#root}/`)) return name.slice(this.#root.length + 1);
    // The plan may have been written in another checkout of this repository.
    const [, inCheckout] = name.split(`/${basename(this.#root)}/`);
    if (isOnMachine && inCheckout) return inCheckout;
    if (isOnMachine) this.#unusable.add(name);
    else if (KNOWN_FILE.test(name) && this.#kind(name.split('/')[1] ?? '')) return name.slice(1);
    return undefined;
  }

  #isPath(name: string, { isQuoted, isListed }: Mention): boolean {
    if (isListed && (!name.includes(' ') || KNOWN_FILE.test(name))) return true;
    const segments = name.split('/');
    if (!/\p{L}/u.test(segments[0] ?? '')) return false;
    if (this.#kind(name)) return segments.length > 1 || this.#kind(name) === 'file';
    if (segments.slice(0, -1).some((segment) => KNOWN_FILE.test(segment))) return false;
    if (segments.length === 1)
      return (
        KNOWN_FILE.test(name) &&
        !name.includes('*') &&
        !/^\.\w+\.[jt]sx?$/.test(name) &&
        (isQuoted || !NOT_A_FILE.test(name))
      );
    if (name.endsWith('/')) return isQuoted || segments.length > 2 || /^[a-z][\w-]*\/$/.test(name);
    if (KNOWN_FILE.test(name)) return isQuoted || !NOT_A_FILE.test(basename(name)) || /^[a-z]/.test(name);
    const isInKnownFolder = this.#kind(segments[0] ?? '') === 'folder';
    return isInKnownFolder && (isQuoted || /\.[a-z]\w*$|\*$/.test(name));
  }

  /** Finds the file that a name means, if it leaves out some or all of its folders. */
  #locate(
    { name, isChanged, isListed }: Mention,
    names: readonly string[],
    folders: readonly string[],
  ): string | undefined {
    const isBare = !name.includes('/');
    const isFrom = (path: string): boolean => path.endsWith(`/${name}`);
    if (!isListed && names.some(isFrom)) return undefined;
    // The documents beside the plan are there to be read, unless the sentence says otherwise.
    const planFolder = folderOf(this.#plan ?? '');
    const document = this.#kind(name) ? name : planFolder + name;
    if (planFolder && document.startsWith(planFolder) && this.#kind(document)) return isChanged ? document : undefined;
    if (this.#kind(name) || name.endsWith('/')) return name;
    if (!isBare && this.#kind(name.split('/')[0] ?? '')) return name;

    const near = folders.map((folder) => folder + name).find((path) => this.#kind(path));
    if (near) return near;
    const named = (files: Map<string, string[]>) =>
      files.get(basename(name))?.slice(0, MAX_NAMESAKES).filter(isFrom) ?? [];
    const planned = named(this.#inPlan);
    this.#inRepository ??= byName(filesUnder(this.#root));
    const [only, another] = planned.length > 0 ? planned : named(this.#inRepository);
    if (only && !another) return only;
    if (!isBare || (isListed && !only)) return name;
    const [folder, otherFolder] = names.filter((each) => each.endsWith('/'));
    return folder && !otherFolder && !only ? folder + name : `**/${name}`;
  }

  #patterns(paths: readonly string[]): string[] {
    const patterns = paths
      .filter((path) => path !== this.#plan)
      .flatMap((path) => {
        try {
          return [normalizePattern(this.#kind(path) ? literalPattern(path) : patternFor(path), this.#root)];
        } catch (error) {
          if (!(error instanceof LanesError)) throw error;
          this.#unusable.add(path);
          return [];
        }
      });
    return [...new Set(patterns)];
  }

  #kind(path: string): 'file' | 'folder' | undefined {
    try {
      const stats = statSync(join(this.#root, path), { throwIfNoEntry: false });
      return stats && (stats.isDirectory() ? 'folder' : 'file');
    } catch {
      return undefined;
    }
  }
}

const byName = (paths: readonly string[]): Map<string, string[]> => groupedBy(paths, (path) => basename(path));
const folderOf = (path: string): string => path.slice(0, path.lastIndexOf('/') + 1);
const withoutSlash = (path: string): string => path.replace(/\/$/, '');

/** Brackets are part of a name. Stars and `{a,b}` keep their meaning, and a placeholder such as `<date>` becomes a star. */
function patternFor(path: string): string {
  return path
    .replace(/\\(?=[[\]])/g, '')
    .replace(/<[\w -]{1,40}>|\{[\w-]{1,40}\}/g, '*')
    .replace(/[^*{}]+/g, literalPattern);
}

/** Lists the checkout's own files, nearest the root first. */
function filesUnder(root: string): string[] {
  const files: string[] = [];
  const folders = [''];
  for (const folder of folders) {
    if (files.length + folders.length > MAX_FILES_SEARCHED) break;
    try {
      for (const entry of readdirSync(join(root, folder), { withFileTypes: true })) {
        if (!entry.isDirectory()) files.push(folder + entry.name);
        else if (!GENERATED_FOLDER.test(entry.name)) folders.push(`${folder}${entry.name}/`);
      }
    } catch {
      // A folder that cannot be read has no file that a task could change.
    }
  }
  return files;
}
