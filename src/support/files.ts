import { createHash, randomUUID } from 'node:crypto';
import {
  lstatSync,
  mkdirSync,
  openSync,
  readdirSync,
  readFileSync,
  realpathSync,
  renameSync,
  type Stats,
  statSync,
  unlinkSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, relative } from 'node:path';
import { codeOf } from './errors.ts';

const isMissing = (error: unknown): boolean => ['ENOENT', 'ENOTDIR', 'EISDIR'].includes(codeOf(error) ?? '');

export function readIfExists(file: string): string | undefined {
  try {
    return readFileSync(file, 'utf8');
  } catch (error) {
    if (isMissing(error)) return undefined;
    throw error;
  }
}

export function listIfExists(folder: string): string[] {
  try {
    return readdirSync(folder);
  } catch (error) {
    if (isMissing(error)) return [];
    throw error;
  }
}

/** Returns a path's `lstat`, or undefined on any error, since another process may be changing the files. */
export function tryLstat(path: string | Buffer): Stats | undefined {
  try {
    return lstatSync(path);
  } catch {
    return undefined;
  }
}

export function isWithin(folder: string, path: string): boolean {
  return !/^\.\.(\/|$)/.test(relative(folder, path));
}

/** Returns the folders above a relative path, outermost first. */
export function foldersAbove(path: string): string[] {
  const parent = dirname(path);
  return parent === '.' ? [] : [...foldersAbove(parent), parent];
}

/** Returns undefined for a path that is missing or inaccessible. */
export function realPath(path: string): string | undefined {
  try {
    return realpathSync.native(path);
  } catch {
    return undefined;
  }
}

/** Atomically writes a file that only its owner can read. */
export function writePrivate(file: string, content: string): void {
  mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
  const draft = `${file}.${process.pid}.tmp`;
  writeFileSync(draft, content, { mode: 0o600 });
  renameSync(draft, file);
}

/** Opens a temporary file that is gone once it is closed, even if this process is killed. */
export function openNamelessFile(): number {
  const path = join(tmpdir(), `lanes-${randomUUID()}`);
  const file = openSync(path, 'wx+', 0o600);
  unlinkSync(path);
  return file;
}

export function writeJson(file: string, value: unknown): void {
  writePrivate(file, `${JSON.stringify(value, null, 2)}\n`);
}

/** Returns whether an error from the system, SQLite or git means that the disk is full or cannot be written. */
export function isDiskFailure(error: unknown): boolean {
  if (!(error instanceof Error)) return false;
  return (
    /^(ENOSPC|EDQUOT|EFBIG|EIO|EROFS|SQLITE_(FULL|IOERR))/.test(codeOf(error) ?? '') ||
    /No space left on device|Disk quota exceeded|Out of diskspace/.test(error.message) ||
    isDiskFailure(error.cause)
  );
}

/** Returns a string that changes whenever the file does. It follows symlinks. */
export function fileFingerprint(file: string): string {
  try {
    const stats = statSync(file, { bigint: true, throwIfNoEntry: false });
    return stats ? `${stats.ino} ${stats.size} ${stats.ctimeNs}` : 'missing';
  } catch {
    return 'missing';
  }
}

/**
 * Returns a hash that changes when anything at or under these paths is written, added or removed. It follows no
 * symlink.
 */
export function treeFingerprint(paths: readonly string[]): string {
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
