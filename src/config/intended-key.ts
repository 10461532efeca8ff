import { closest } from '../support/suggest.ts';

/** Other tools' names for Laneway's keys, which edit distance would not find. */
const SYNONYMS: Record<string, readonly string[]> = {
  after: ['depends', 'dependsOn', 'dependencies', 'deps', 'needs', 'requires', 'blockedBy'],
  prompt: ['description', 'body', 'instructions', 'task'],
  paths: ['files', 'globs'],
  run: ['command', 'cmd', 'script'],
  verify: ['check', 'checks', 'test', 'tests'],
  id: ['name'],
  parallel: ['concurrency', 'jobs', 'workers', 'maxParallel'],
  passes: ['maxPasses', 'iterations', 'maxIterations'],
  target: ['branch', 'base', 'baseBranch'],
};

/** Returns the known key of which `key` is a misspelling or a synonym. */
export function intendedKey(key: string, known: readonly string[]): string | undefined {
  return closest(key, known) ?? known.find((name) => closest(key, SYNONYMS[name] ?? []) !== undefined);
}
