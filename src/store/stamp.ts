import { writeFileSync } from 'node:fs';

/** A run commits hundreds of times a second, and each write wakes every watcher. */
const LEAST_GAP_MS = 60;

/** The file that is rewritten after commits, to wake other processes. */
export class Stamp {
  private quiet: NodeJS.Timeout | undefined;
  private isDue = false;

  constructor(readonly file: string) {}

  touch(): void {
    if (!this.quiet) this.write();
    else if (!this.isDue) {
      this.isDue = true;
      process.once('exit', this.write);
    }
  }

  private readonly write = (): void => {
    process.off('exit', this.write);
    this.isDue = false;
    this.quiet = setTimeout(() => {
      this.quiet = undefined;
      if (this.isDue) this.write();
    }, LEAST_GAP_MS).unref();
    try {
      writeFileSync(this.file, '', { mode: 0o600 });
    } catch {
      // The commit stands, and watchers also poll.
    }
  };
}
