import { matches } from '../paths/match.ts';
import { weakMemo } from '../paths/memo.ts';
import { resolvePaths } from '../paths/resolve.ts';
import { NOTHING, unite } from '../paths/sets.ts';
import { treeOf } from '../paths/tree.ts';
import type { PathSet } from '../paths/types.ts';
import type { Settings, SharedRule } from '../tasks/types.ts';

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

/** How conflicts in shared files are settled. A file that is regenerated starts from the target's version. */
export function settleShared(settings: Settings): (path: string) => 'union' | 'ours' | undefined {
  return (path) => {
    const rule = sharedRuleFor(settings, path);
    if (rule === 'union') return rule;
    return typeof rule === 'object' ? 'ours' : undefined;
  };
}
