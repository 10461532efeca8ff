import { realpathSync } from 'node:fs';
import { isAbsolute, relative, resolve, sep } from 'node:path';
import { expandBraces, literalPattern, wildcardsIn } from '../domain/paths/syntax.ts';
import type { LanesError } from '../support/errors.ts';
import { inputError } from '../support/errors.ts';
import { oneLine } from '../support/text.ts';

const MAX_LENGTH = 1024;
const MAX_WILDCARDS = 32;
const ABSOLUTE_PATH = /^(\/|~\/|[a-z]:\/)/i;

/** Returns the canonical form of a declared pattern: relative to `root`, with forward slashes and no `.` or `..`. */
export function normalizePattern(raw: string, root: string): string {
  const sign = raw.startsWith('!') ? '!' : '';
  const body = raw.slice(sign.length);
  checkText(raw, body);
  const slashed = body.replace(/\\(?![[\]{}!])/g, '/');
  const inside = slashed.startsWith('/') ? withinRoot(slashed, root) : slashed;
  if (inside === null) throw outsideRepository(raw);
  const clean = withoutDots(inside, raw).replace(/^!/, '\\!');
  for (const expansion of expandBraces(clean)) checkExpansion(expansion, raw);
  checkText(raw, clean);
  return sign + clean;
}

/** Like `normalizePattern`, for a list in which `!` has no meaning. */
export function includedPattern(raw: string, root: string): string {
  const pattern = normalizePattern(raw, root);
  if (!pattern.startsWith('!')) return pattern;
  throw inputError(`"${oneLine(raw, 60)}" takes paths out, which only a task's paths can do.`, {
    fix: 'List just the paths that are meant.',
  });
}

function checkText(raw: string, body: string): void {
  if (body.length > MAX_LENGTH) {
    throw invalidPath(raw, `is longer than ${MAX_LENGTH} characters`, 'Split it into several paths, or name a folder.');
  }
  if (body.trim() === '') throw invalidPath(raw, 'is empty', 'Name a file, a folder or a glob, such as src/.');
  if (/\p{Cc}/u.test(body)) {
    throw invalidPath(raw, 'contains a line break or a control character', 'Give each path as a separate item.');
  }
  if (/\\[*?]/.test(body)) {
    const fix = 'Write folders with /, as in src/*.ts. For a real * or ? in a name, write [*] or [?].';
    throw invalidPath(raw, 'has a backslash before a wildcard, which could be an escape or a Windows separator', fix);
  }
}

function checkExpansion(expansion: string, raw: string): void {
  const segments = expansion.split('/');
  if (ABSOLUTE_PATH.test(expansion) || segments.includes('..')) throw outsideRepository(raw);
  if (segments.some((segment) => segment.toLowerCase() === '.git')) {
    throw invalidPath(raw, 'is inside .git, which belongs to git', 'Name files that can be committed.');
  }
  if (segments.every((segment) => segment === '' || segment === '.')) {
    throw invalidPath(raw, 'has a choice that names nothing', 'Remove the empty choice from the braces.');
  }
  if (wildcardsIn(expansion) > MAX_WILDCARDS) {
    throw invalidPath(raw, `has more than ${MAX_WILDCARDS} wildcards`, 'Use a simpler glob, or name a folder.');
  }
}

function withoutDots(pattern: string, raw: string): string {
  const written = pattern.split('/');
  const segments: string[] = [];
  for (const segment of written) {
    if (segment === '..') {
      const parent = segments.pop();
      if (parent === undefined) throw outsideRepository(raw);
      if (/[*{}]/.test(parent)) throw invalidPath(raw, 'has .. after a glob', 'Write the path without "..".');
    } else if (segment !== '' && segment !== '.') segments.push(segment);
  }
  if (segments.length === 0) return '**';
  const isFolder = ['', '.', '..'].includes(written.at(-1) ?? '');
  return segments.join('/') + (isFolder ? '/' : '');
}

/**
 * Makes a path relative to the root. Symlinks inside the repository are not followed, since git tracks them as files.
 */
function withinRoot(absolute: string, root: string): string | null {
  const realRoot = realPath(root);
  const segments = absolute.split('/');
  for (let count = 1; count <= segments.length; count++) {
    const entry = relative(realRoot, realPath(segments.slice(0, count).join('/') || '/'));
    if (entry.split(sep)[0] === '..' || isAbsolute(entry)) continue;
    return ['.', literalPattern(entry), ...segments.slice(count)].join('/');
  }
  return null;
}

function realPath(path: string): string {
  try {
    return realpathSync.native(path);
  } catch {
    return resolve(path);
  }
}

function outsideRepository(raw: string): LanesError {
  return invalidPath(raw, 'is outside the repository', "Write it relative to the repository's root, such as src/ui/.");
}

function invalidPath(raw: string, problem: string, fix: string): LanesError {
  return inputError(`The path "${oneLine(raw, 80)}" ${problem}.`, { fix });
}
