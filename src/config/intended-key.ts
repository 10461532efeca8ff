import { closest } from '../support/suggest.ts';

/** What other tools call our keys. No edit distance finds these. */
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

/** The known key that `key` is a misspelling of, or another word for. */
export function intendedKey(key: string, known: readonly string[]): string | undefined {
  return closest(key, known) ?? known.find((name) => closest(key, SYNONYMS[name] ?? []) !== undefined);
}
