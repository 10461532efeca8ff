import { BraceLimit } from '../domain/paths/syntax.ts';
import type { CheckSpec } from '../domain/settings.ts';
import { checkedAt, compact, type Document } from './document.ts';
import { normalizePattern } from './patterns.ts';

/** Validates the paths under `verify`, and removes duplicates. A check with no condition becomes its plain command. */
export function normalizeChecks(written: readonly CheckSpec[], document: Document, root: string): CheckSpec[] {
  const braces = new BraceLimit('one list of paths');
  const checks = written.map((check, index): CheckSpec => {
    if (typeof check === 'string') return check;
    const paths = (check.paths ?? []).map((raw, at) =>
      checkedAt(document, ['verify', index, 'paths', at], () => braces.add(normalizePattern(raw, root))),
    );
    if (paths.length === 0 && !check.at) return check.run;
    return compact({ run: check.run, paths: paths.length > 0 ? paths : undefined, at: check.at });
  });
  return [...new Map(checks.map((check) => [JSON.stringify(check), check])).values()];
}
