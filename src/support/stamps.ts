import { createHash } from 'node:crypto';
import { lstatSync, readdirSync, statSync } from 'node:fs';

/** Returns a string that changes whenever the file does. It follows symlinks. */
export function stampOf(file: string): string {
  try {
    const { ino, size, ctimeNs } = statSync(file, { bigint: true });
    return `${ino} ${size} ${ctimeNs}`;
  } catch {
    return 'missing';
  }
}

/**
 * Returns a hash that changes when anything at or under these paths is written, added or removed. It follows no
 * symlink.
 */
export function stampOfTrees(paths: readonly string[]): string {
  const hash = createHash('sha256');
  const visit = (file: Buffer): void => {
    hash.update(file);
    try {
      const stats = lstatSync(file);
      if (!stats.isDirectory()) return void hash.update(`\0${stats.ino} ${stats.size} ${stats.ctimeMs}\0`);
      hash.update(`\0${stats.mode}\0`);
      for (const name of readdirSync(file, 'buffer')) visit(Buffer.concat([file, Buffer.from('/'), name]));
    } catch {
      hash.update('\0unreadable\0');
    }
  };
  for (const path of paths) visit(Buffer.from(path));
  return hash.digest('hex');
}
