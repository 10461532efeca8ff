import { matches } from '../../domain/paths/match.ts';
import { weakMemo } from '../../domain/paths/memo.ts';
import { resolvePaths } from '../../domain/paths/resolve.ts';
import { NOTHING, unite } from '../../domain/paths/sets.ts';
import { treeOf } from '../../domain/paths/tree.ts';
import type { PathSet } from '../../domain/paths/types.ts';
import type { Settings, SharedRule } from '../../domain/settings.ts';
import type { MergeInput } from '../../git/merge-trees.ts';
import { lostVersions } from './locked-versions.ts';
import { mergeJson } from './merge-lockfile.ts';

/** Resolved without the target's files, so that every process reads `shared` the same way at all times. */
const resolveShared = weakMemo(({ shared }: Settings) => {
  const rules = Object.entries(shared).map(([pattern, rule]): [PathSet, SharedRule] => [
    resolvePaths([pattern], treeOf([])),
    rule,
  ]);
  return { all: rules.reduce((all, [set]) => unite(all, set), NOTHING), rules };
});

export function sharedPaths(settings: Settings): PathSet {
  return resolveShared(settings).all;
}

export function sharedRuleFor(settings: Settings, file: string): SharedRule | undefined {
  return resolveShared(settings).rules.find(([set]) => matches(set, file))?.[1];
}

/**
 * How conflicts in shared files are settled. A file that is regenerated is merged by key if it is JSON, and otherwise
 * starts from the target's side. Unless it is regenerated straight away, that must not drop a version of the lane's.
 */
export function settleShared(settings: Settings, { willRegenerate = false } = {}): MergeInput['settle'] {
  return (path) => {
    const rule = sharedRuleFor(settings, path);
    if (typeof rule !== 'object') return rule === 'union' ? rule : undefined;
    return (texts) =>
      mergeJson(texts) ??
      (willRegenerate || lostVersions(path, texts, texts.ours).length === 0 ? texts.ours : undefined);
  };
}
