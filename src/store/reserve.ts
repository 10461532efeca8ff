// On a full disk the board cannot even be opened, and `lanes clean` needs it. So a little room is kept back for that.
import { randomBytes } from 'node:crypto';
import { existsSync, rmSync, statfsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

const RESERVE_BYTES = 1024 * 1024;

const reserveIn = (boardDir: string): string => join(boardDir, 'reserve');

export function keepReserve(boardDir: string): void {
  if (existsSync(reserveIn(boardDir))) return;
  const { bavail, bsize } = statfsSync(boardDir);
  // Random, so that a file system that compresses holds it at full size.
  if (bavail * bsize > 4 * RESERVE_BYTES)
    writeFileSync(reserveIn(boardDir), randomBytes(RESERVE_BYTES), { mode: 0o600 });
}

export function freeReserve(boardDir: string): void {
  rmSync(reserveIn(boardDir), { force: true });
}
