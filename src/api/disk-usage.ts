import { lstatSync, readdirSync } from 'node:fs';

interface DiskUsage {
  bytes: number;
  /** When anything in it was last written. */
  newest: number;
}

/** Follows no link, and passes over what cannot be read or has just gone. */
export function diskUsage(path: string): DiskUsage {
  const usage = { bytes: 0, newest: 0 };
  const visit = (file: Buffer): void => {
    try {
      const stats = lstatSync(file);
      usage.bytes += stats.blocks * 512;
      usage.newest = Math.max(usage.newest, stats.mtimeMs);
      if (!stats.isDirectory()) return;
      for (const name of readdirSync(file, 'buffer')) visit(Buffer.concat([file, Buffer.from('/'), name]));
    } catch {
      // The figure is then a little low.
    }
  };
  visit(Buffer.from(path));
  return usage;
}
