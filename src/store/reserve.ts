// The board cannot be opened on a full disk, but `lanes clean` needs it. A reserve file keeps some space for that.
import { randomBytes } from 'node:crypto';
import { existsSync, rmSync, statfsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

const RESERVE_BYTES = 1024 * 1024;

const reserveIn = (boardDir: string): string => join(boardDir, 'reserve');

export function keepReserve(boardDir: string): void {
  if (existsSync(reserveIn(boardDir))) return;
  const { bavail, bsize } = statfsSync(boardDir);
  // The bytes are random so that a compressing file system stores them at full size.
  if (bavail * bsize > 4 * RESERVE_BYTES)
    writeFileSync(reserveIn(boardDir), randomBytes(RESERVE_BYTES), { mode: 0o600 });
}

export function freeReserve(boardDir: string): void {
  rmSync(reserveIn(boardDir), { force: true });
}
