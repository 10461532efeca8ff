import { lstatSync } from 'node:fs';
import { join } from 'node:path';
import { readIfThere, writePrivate } from '../support/files.ts';

type Origin = 'checkout' | 'setup' | 'byproduct';
type Mark = { origin: Origin; stamp: string };

/**
 * The untracked files of a worktree that are not the lane's work. Those that `setup`, a check or a hook made
 * stay out of its commits until someone changes them. Those copied from the user's checkout are never committed.
 */
export class ForeignFiles {
  private readonly file: string;
  private readonly marks: Map<string, Mark>;

  constructor(
    private readonly root: string,
    gitDir: string,
  ) {
    this.file = join(gitDir, 'laneway-foreign.json');
    this.marks = new Map(JSON.parse(readIfThere(this.file) ?? '[]') as [string, Mark][]);
  }

  has(path: string, exceptByproducts: boolean): boolean {
    const mark = this.marks.get(path);
    if (!mark || (exceptByproducts && mark.origin === 'byproduct')) return false;
    return mark.origin === 'checkout' || mark.stamp === this.stamp(path);
  }

  /** Whether a file is unchanged since `setup` made it or it was copied. That is never known of a nested repository. */
  isAsMade(path: string): boolean {
    const mark = this.marks.get(path);
    return (
      mark !== undefined && mark.origin !== 'byproduct' && mark.stamp !== 'folder' && mark.stamp === this.stamp(path)
    );
  }

  privatePaths(): string[] {
    return [...this.marks].filter(([, { origin }]) => origin === 'checkout').map(([path]) => path);
  }

  add(paths: readonly string[], origin: Origin): void {
    if (paths.length === 0) return;
    for (const path of paths)
      this.marks.set(path, { origin: this.marks.get(path)?.origin ?? origin, stamp: this.stamp(path) });
    writePrivate(this.file, JSON.stringify([...this.marks]));
  }

  private stamp(path: string): string {
    const stats = lstatSync(join(this.root, path), { throwIfNoEntry: false });
    return stats?.isDirectory() ? 'folder' : `${stats?.size} ${stats?.mtimeMs}`;
  }
}
