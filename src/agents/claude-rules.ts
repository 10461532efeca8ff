// When it only reads, Claude Code loads nothing from the lane, so the project's rules are read from a commit for it.
import { join, posix } from 'node:path';
import type { CommitId } from '../domain/ids.ts';
import type { Git } from '../git/git.ts';
import { foldersAbove, readIfExists } from '../support/files.ts';
import type { RuleSource } from './adapter.ts';

const LOCAL_RULES = 'CLAUDE.local.md';
const RULE_FILE = /^\.claude\/rules\/.*\.md$/;
const IMPORT = /(?<=^|\s)@[^\s`]*[^\s`.,;:)]/g;

/** Returns the files of rules that Claude Code would load for these changes, with the files that they import. */
export async function claudeRules({ git, commit, checkout, changed }: RuleSource): Promise<Map<string, string>> {
  const tracked = new Set(await git.fields(['ls-tree', '-r', '-z', '--name-only', '--full-tree', commit]));
  const wanted = new Set([
    ...[...new Set(['.', ...changed.flatMap(foldersAbove)])].flatMap((folder) => {
      const own = ['CLAUDE.md', '.claude/CLAUDE.md'].map((name) => posix.join(folder, name));
      return own.some((path) => tracked.has(path)) ? own : posix.join(folder, 'AGENTS.md');
    }),
    ...[...tracked].filter((path) => RULE_FILE.test(path)),
    LOCAL_RULES,
  ]);

  const rules = new Map<string, string>();
  // A set's iterator also visits the imports that are added on the way.
  for (const path of wanted) {
    const untracked = path === LOCAL_RULES ? readIfExists(join(checkout, path)) : undefined;
    const text = tracked.has(path) ? await readThroughLinks(git, commit, path) : untracked;
    if (!text?.trim()) continue;
    rules.set(path, text);
    for (const name of text.match(IMPORT) ?? []) wanted.add(posix.join(posix.dirname(path), name.slice(1)));
  }
  return rules;
}

/** CLAUDE.md is often a link to AGENTS.md. */
async function readThroughLinks(git: Git, commit: CommitId, path: string): Promise<string | undefined> {
  const output = await git.output(['cat-file', '--batch', '--follow-symlinks'], { input: `${commit}:${path}\n` });
  return /^\w+ blob \d+\n(.*)\n$/s.exec(output)?.[1];
}
