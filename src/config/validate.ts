import type * as z from 'zod';
import type { LanesError } from '../support/errors.ts';
import { inputError } from '../support/errors.ts';
import { closest, didYouMean } from '../support/suggest.ts';
import { oneLine } from '../support/text.ts';
import { type Document, isRecord, type KeyPath, valueAt } from './document.ts';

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

type Issue = z.core.$ZodIssue;

/** Returns the document's data as parsed by the schema, or throws a `LanesError` for the most relevant problem. */
export function validate<T>(schema: z.ZodType<T>, document: Document): T {
  const result = schema.safeParse(document.data);
  const issue = mostRelevantIssue(result.error?.issues ?? []);
  if (issue) throw errorFor(issue, document);
  return result.data as T;
}

/** Picks the issue to report. In a union, it follows the alternative that the author most likely intended. */
function mostRelevantIssue(issues: readonly Issue[]): Issue | undefined {
  // A misspelt key is reported first, because it is also the reason why a required key is missing.
  const issue = issues.find(({ code }) => code === 'unrecognized_keys') ?? issues[0];
  if (issue?.code !== 'invalid_union') return issue;
  const isScalar = issue.errors.flat().every(({ code, path }) => code === 'invalid_type' && path.length === 0);
  const meant = issue.errors.find((branch) => !branch.every(isWrongShape)) ?? (isScalar ? [] : issue.errors[0]);
  const inner = mostRelevantIssue(meant ?? []);
  return inner ? { ...inner, path: [...issue.path, ...inner.path] } : issue;
}

function isWrongShape(issue: Issue): boolean {
  if (issue.path.length > 0) return false;
  if (issue.code === 'invalid_union') return issue.errors.flat().every(isWrongShape);
  return issue.code === 'invalid_type';
}

function errorFor(issue: Issue, document: Document): LanesError {
  if (issue.code === 'unrecognized_keys') {
    const [key = ''] = issue.keys;
    const known = issue.message.split(', ');
    return inputError(`Unknown key "${oneLine(key, 60)}".${didYouMean(intendedKey(key, known) ?? key, known)}`, {
      where: document.where([...issue.path, key]),
      fix: `Remove it, or use one of: ${issue.message}.`,
    });
  }
  const where = document.where(issue.path);
  const label = labelOf(document, issue.path);
  const value = valueAt(document.data, issue.path);
  if (issue.code === 'too_big') {
    const limit = issue.maximum.toLocaleString('en');
    return inputError(`${label} has more than ${limit} items, which is the limit.`, {
      where,
      fix: 'Shorten the list. One folder or glob can stand for many paths.',
    });
  }
  const choices = issue.code === 'invalid_value' ? issue.values.map(String) : undefined;
  const suggestion = choices && typeof value === 'string' ? didYouMean(value, choices) : '';
  const cause = value === undefined ? `${label} is missing.` : `${label} cannot be ${show(value)}.${suggestion}`;
  return inputError(cause, { where, fix: `Give ${choices ? `one of: ${choices.join(', ')}` : issue.message}.` });
}

function labelOf(document: Document, path: KeyPath): string {
  const names = path.filter((key) => typeof key === 'string').join('.');
  if (names === '') return 'This';
  const label = document.label?.(path) ?? `"${oneLine(names, 80)}"`;
  return typeof path.at(-1) === 'number' && !document.label ? `An item of ${label}` : label;
}

function show(value: unknown): string {
  if (Array.isArray(value)) return 'a list';
  if (isRecord(value)) return 'an object';
  return value === null || String(value).trim() === '' ? 'empty' : `"${oneLine(String(value), 60)}"`;
}

/** Returns the known key of which `key` is a misspelling or a synonym. */
export function intendedKey(key: string, known: readonly string[]): string | undefined {
  return closest(key, known) ?? known.find((name) => closest(key, SYNONYMS[name] ?? []) !== undefined);
}
