import { join } from 'node:path';
import { CONTEXT_FILE } from '../engine/environment/commands.ts';
import type { FilePiece } from '../engine/workers/protocol.ts';
import { followLog } from '../exec/log.ts';
import { fileFingerprint, listIfExists, readIfExists, tryLstat } from '../support/files.ts';

/** Whole lines, or a piece of one that is too long. A secret is recognised only if it is in one piece. */
const PIECE = /.{1,200000}$|.{0,199999}\n|.{1,200000}/gsy;
const MAX_UNFINISHED_LINE = 10_000;

/** Follows the folder in which a job keeps its logs, prompts and records. */
export class LogFolder {
  private readonly logs = new Map<string, { read(): string; unfinished: string }>();
  private readonly stamps = new Map<string, string>();

  constructor(private readonly root: string) {}

  /** Returns what has been added to each log since the last call, and each other file that has changed. */
  read(isComplete: boolean): FilePiece[] {
    return this.files('').flatMap((name) => {
      const isLog = name.endsWith('.log');
      const pieces = (isLog ? this.added(name, isComplete) : this.ifChanged(name)).match(PIECE) ?? [];
      return pieces.map((text, index) => ({ name, text, isAppended: isLog || index > 0 }));
    });
  }

  /** An agent can write to its outbox, and what counts there is moved out afterwards. The coordinator has the context. */
  private files(folder: string): string[] {
    return listIfExists(join(this.root, folder))
      .filter((name) => !/\.(tmp|outbox)$/.test(name) && name !== CONTEXT_FILE)
      .map((name) => join(folder, name))
      .flatMap((name) => {
        const stats = tryLstat(join(this.root, name));
        return stats?.isDirectory() ? this.files(name) : stats?.isFile() ? name : [];
      });
  }

  private added(name: string, isComplete: boolean): string {
    const log = this.logs.get(name) ?? { ...followLog(join(this.root, name)), unfinished: '' };
    this.logs.set(name, log);
    const text = log.unfinished + log.read();
    const linesEnd = text.lastIndexOf('\n') + 1;
    const end = isComplete || text.length - linesEnd > MAX_UNFINISHED_LINE ? text.length : linesEnd;
    log.unfinished = text.slice(end);
    return text.slice(0, end);
  }

  private ifChanged(name: string): string {
    const file = join(this.root, name);
    const stamp = fileFingerprint(file);
    if (this.stamps.get(name) === stamp) return '';
    this.stamps.set(name, stamp);
    return readIfExists(file) ?? '';
  }
}
