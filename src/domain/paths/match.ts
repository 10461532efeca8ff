import { compile, contains } from './sets.ts';
import { fold } from './syntax.ts';
import type { PathSet } from './types.ts';

export function matches(set: PathSet, file: string): boolean {
  return contains(compile(set), fold(file));
}
