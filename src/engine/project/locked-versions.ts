// Which versions a lockfile pins. One reading serves every format, so a tool that Laneway has not met is covered too.

/** A file's text in the common base, on the target's side and on the lane's. */
export interface Texts {
  base: string;
  ours: string;
  theirs: string;
}

export interface LostVersion {
  name: string;
  version: string;
  side: 'ours' | 'theirs';
  /** What the file has for that name instead. Empty when the package has left it. */
  instead: string[];
  /** The other side raised the same package further, and that was kept. */
  isSuperseded: boolean;
}

type Versions = Map<string, Set<string>>;

const LOCKFILE = /lock|shrinkwrap|requirements|\.(sum|resolved)$/i;
const LONGEST_LINE = 1000;
const NAME = /^\s*(?:"?name"?\s*[:=]\s*"?([^\s",]+)|["']?(@?[^\s"'@]+?)(?:["'@].*)?:(?:\s*\{)?\s*$)/;
const VERSION = /^\s*"?version"?\s*[:=]?\s*["']?v?(\d[\w.+!-]*)/;
const REVISION = /(?:\bgit[+:@]|\.git\b|"rev"|"reference").*\b([0-9a-f]{12})[0-9a-f]{28}\b/;
const NAME_AND_VERSION = /(?:^|[\s"'/])(@?[a-z][\w./-]*)["']?(?:@|\s*[:=]+\s*|\s+\(?)["']?v?(\d+\.\d[\w.+!-]*)/gi;

function versionsIn(path: string, text: string): Versions {
  const versions: Versions = new Map();
  const isLockfile = LOCKFILE.test(path.slice(path.lastIndexOf('/') + 1));
  const add = (name: string | undefined, version: string | undefined): void => {
    // In other generated files, `1.5` is more often a figure that is meant to change.
    if (!name || name === 'version' || !version || !(isLockfile || /^\d+\.\d+\.\d/.test(version))) return;
    // Where npm nests a package depends on what else is installed.
    const bare = name.replace(/.*node_modules\//, '');
    versions.set(bare, (versions.get(bare) ?? new Set()).add(version));
  };
  let owner: string | undefined;
  for (const line of text.split('\n').map((whole) => whole.slice(0, LONGEST_LINE))) {
    const [, named, heading] = NAME.exec(line) ?? [];
    owner = named ?? heading ?? owner;
    add(owner, VERSION.exec(line)?.[1] ?? REVISION.exec(line)?.[1]);
    for (const [, name, version] of line.matchAll(NAME_AND_VERSION)) add(name, version);
  }
  return versions;
}

const isAbove = (version: string, other: string): boolean =>
  [version, other].every((each) => each.includes('.')) && version.localeCompare(other, 'en', { numeric: true }) > 0;

/** The versions that either side has brought in since the base, and that `result` does not have. */
export function lostVersions(path: string, texts: Texts, result: string): LostVersion[] {
  const read = (text: string): Versions => versionsIn(path, text);
  const [base, kept] = [read(texts.base), read(result)];
  const sides = { ours: read(texts.ours), theirs: read(texts.theirs) };
  return (['theirs', 'ours'] as const).flatMap((side) =>
    [...sides[side]].flatMap(([name, versions]) => {
      const [before, instead] = [[...(base.get(name) ?? [])], [...(kept.get(name) ?? [])]];
      const ofOther = sides[side === 'ours' ? 'theirs' : 'ours'].get(name);
      const raised = instead.filter((each) => ofOther?.has(each) && !before.includes(each));
      return [...versions]
        .filter((version) => !before.includes(version) && !instead.includes(version))
        .map((version) => {
          const isDowngrade = before.some((old) => !versions.has(old) && isAbove(old, version));
          const isSuperseded = !isDowngrade && raised.some((each) => isAbove(each, version));
          return { name, version, side, instead, isSuperseded };
        });
    }),
  );
}
