// Two kinds of change make a passing check meaningless: a change to what the check runs, and a link to files outside
// the repository. A lane may make them only if a person named the file, in the task's paths or with `lanes claim`.

import { basename, dirname, isAbsolute, join, normalize } from 'node:path';
import type { CommitId, Treeish } from '../domain/ids.ts';
import { literalPattern } from '../domain/paths/syntax.ts';
import { namedBy } from '../domain/scope.ts';
import type { Position } from '../domain/task.ts';
import type { Change } from '../git/changes.ts';
import { readFileAt } from '../git/commits.ts';
import type { Git } from '../git/git.ts';

/** The configuration files that decide what a program checks, keyed by the program's name. */
const SETTINGS_OF: Record<string, RegExp> = {
  npm: /^\.npmrc$/,
  pnpm: /^\.npmrc$/,
  yarn: /^\.yarnrc/,
  make: /^(GNUm|M|m)akefile$/,
  just: /^\.?justfile$/i,
  vitest: /^vitest\.(config|workspace)\./,
  jest: /^jest\.config\./,
  mocha: /^\.mocharc/,
  playwright: /^playwright\.config\./,
  eslint: /^(eslint\.config\.|\.eslint(rc|ignore))/,
  biome: /^biome\.jsonc?$/,
  pytest: /^\.?pytest\.(ini|toml)$/,
  tox: /^tox\.(ini|toml)$/,
  nox: /^noxfile\.py$/,
};

/** Matches the script that a command starts, directly or through an interpreter. */
const SCRIPT =
  /(?:^|[;&|(]|\b(?:if|then|else|do) )[\s@]*(?:(?:\w+=\S*|env|exec|time|source|\.)\s+)*(?:(?:sh|bash|zsh|node|tsx|python3?|ruby|perl)\s+(?:-\w+\s+)*)?(?:\.\/)?([\w./-]+)/gm;

export interface UnapprovedChange {
  path: string;
  why: string;
}

/** Returns the lane's changes that need a person's consent and do not have it. */
export async function changesNeedingConsent(
  git: Git,
  { base, tree }: Position,
  changes: readonly Change[],
  { declared, granted, checks }: Record<'declared' | 'granted' | 'checks', readonly string[]>,
): Promise<UnapprovedChange[]> {
  const found: UnapprovedChange[] = [];
  for (const { path } of changes.filter(({ isLink }) => isLink)) {
    const to = await git.output(['cat-file', 'blob', `${tree}:${path}`]);
    const leaves = isAbsolute(to) || leavesRepository(join(dirname(path), to));
    if (leaves && ![...declared, ...granted].includes(literalPattern(path)))
      found.push({ path, why: `a link out of the repository, to ${to}` });
  }

  const files = changes.map(({ path }) => path);
  const named = new Set(declared.some((pattern) => !pattern.startsWith('!')) ? namedBy(declared, files) : files);
  for (const path of namedBy(granted, files)) named.add(path);
  const gained = changes.filter(({ path }) => !named.has(path));
  if (gained.length === 0) return found;

  const commands = await commandsReached(git, base, checks);
  const words = wordsOf(commands);
  // Only the end of the path is compared, because the command may have changed folder first.
  const isStarted = (path: string): boolean =>
    scriptsIn(commands).some((script) => path === script || (script.includes('.') && path.endsWith(`/${script}`)));
  const changesManifest = async (path: string): Promise<boolean> => {
    const [before, after] = await Promise.all(
      [base, tree].map(async (side) => {
        const manifest = await manifestIn(git, side, path);
        // Test runners also read their configuration from a key with their own name.
        return JSON.stringify([
          scriptsRun(manifest, commands),
          ['jest', 'mocha', 'ava'].map((key) => words.has(key) && manifest[key]),
        ]);
      }),
    );
    return before !== after;
  };
  for (const { path, status } of gained) {
    const name = basename(path);
    const decides =
      Object.entries(SETTINGS_OF).some(([program, file]) => words.has(program) && file.test(name)) ||
      (status !== 'A' && (name === 'package.json' ? await changesManifest(path) : isStarted(path)));
    if (decides) found.push({ path, why: 'it decides what the checks do' });
  }
  return found;
}

const leavesRepository = (path: string): boolean => isAbsolute(path) || /^\.\.(\/|$)/.test(normalize(path));

const scriptsIn = (commands: readonly string[]): string[] =>
  commands.flatMap((command) => [...command.matchAll(SCRIPT)].flatMap(([, file]) => file ?? []));

/** Returns the checks, plus the package scripts, make rules and shell scripts that they call in this commit. */
async function commandsReached(git: Git, commit: CommitId, checks: readonly string[]): Promise<string[]> {
  const read = async (path: string): Promise<string> =>
    leavesRepository(path) ? '' : ((await readFileAt(git, commit, normalize(path))) ?? '');
  const manifest = await manifestIn(git, commit, 'package.json');
  const rules = [...(await read('Makefile')).matchAll(/^(\w[\w-]*):(?!=)(.*(?:\n\t.*)*)/gm)];
  const commands = new Set(checks);
  for (const command of commands) {
    const words = wordsOf([command]);
    const called = Object.values(scriptsRun(manifest, [command]));
    const isMake = words.has('make') || words.has('MAKE');
    const isDefault = /\bmake( -\S+)*\s*($|[;&|])/m.test(command);
    // Each rule is added as a `make` call, so that its prerequisites are found in a later iteration.
    for (const [index, [, name = '', body]] of rules.entries()) {
      if (isMake && (words.has(name) || (isDefault && index === 0))) called.push(`make ${name} ${body}`);
    }
    for (const script of new Set(scriptsIn([command]).filter((file) => /\/|\.(ba)?sh$/.test(file)))) {
      const text = await read(script);
      if (/\.(ba)?sh$/.test(script) || /^#!.*sh\b/.test(text)) called.push(text.replace(/^\s*#.*/gm, ''));
    }
    for (const more of called) commands.add(more);
  }
  return [...commands];
}

type Manifest = Record<string, unknown> & { scripts?: Record<string, string> };

async function manifestIn(git: Git, at: Treeish, path: string): Promise<Manifest> {
  const text = (await readFileAt(git, at, path)) ?? '';
  try {
    return JSON.parse(text.trim()) ?? {};
  } catch {
    // A missing or invalid manifest has no scripts.
    return {};
  }
}

const wordsOf = (commands: readonly string[]): Set<string> => new Set(commands.join(' ').match(/[\w:-]+/g));

/** Returns the manifest's scripts that these commands call, directly or indirectly. */
function scriptsRun({ scripts }: Manifest, commands: readonly string[]): Record<string, string> {
  const run: Record<string, string> = {};
  const words = wordsOf(commands);
  for (const word of words) {
    for (const name of [`pre${word}`, word, `post${word}`].filter((each) => Object.hasOwn(scripts ?? {}, each))) {
      run[name] = String(scripts?.[name]);
      for (const more of wordsOf([run[name]])) words.add(more);
    }
  }
  return run;
}
