import { compile, contains } from './compile.ts';
import { fold } from './fold.ts';
import type { PathSet } from './types.ts';

export function matches(set: PathSet, file: string): boolean {
  return contains(compile(set), fold(file));
}
