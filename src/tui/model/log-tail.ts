import { statSync } from 'node:fs';
import { readLogTail } from '../../exec/read-log.ts';
import type { LogFile } from '../../store/types.ts';
import { type Line, line, span } from '../text/line.ts';

const MOST_BYTES = 256 * 1024;
const MOST_LINES = 5000;
/** Enough to fill a row of any screen. */
const BYTES_PER_ROW = 1000;
const LONGEST_LINE = 4000;

/** The end of a task's logs. Its size is bounded, however much the agent prints. */
export class LogTail {
  private logs: (LogFile & { size: number })[] = [];

  /** True when there is something new. It reads no content, so it is cheap to ask often. */
  look(logs: readonly LogFile[]): boolean {
    const now = logs.map((log) => ({ ...log, size: statSync(log.file, { throwIfNoEntry: false })?.size ?? 0 }));
    const isNew = JSON.stringify(now) !== JSON.stringify(this.logs);
    this.logs = now;
    return isNew;
  }

  /** The newest lines, each log under its label. */
  lines(most = MOST_LINES): Line[] {
    let lines: Line[] = [];
    let bytesLeft = Math.min(MOST_BYTES, most * BYTES_PER_ROW);
    for (const { label, file, size } of this.logs.toReversed()) {
      const all = readLogTail(file, bytesLeft).trimEnd().split('\n');
      const isWhole = size <= bytesLeft && all.length + lines.length <= most;
      // Where reading began in mid-line, that line is left out, unless it is all there is.
      const kept = all.slice(Math.max(Number(size > bytesLeft && all.length > 1), all.length + lines.length - most));
      const heading = isWhole
        ? line(`── ${label}`, 'dim')
        : line(`── ${label} (\`lanes logs\` prints what came before)`, 'dim');
      lines = [heading, ...(size > 0 ? kept.map(logLine) : []), ...lines];
      bytesLeft -= size;
      if (!isWhole) break;
    }
    return lines;
  }
}

export function logLine(raw: string): Line {
  // A progress bar redraws its line, and only the last state is of interest.
  const last = raw.trimEnd().split('\r').at(-1) ?? '';
  const text = last.length > LONGEST_LINE ? `${last.slice(0, LONGEST_LINE)}…` : last;
  const [, tool, subject] = /^(> \S+)(.*)/s.exec(text) ?? [];
  if (tool) return [span(tool, 'cyan'), span(subject ?? '')];
  if (text.startsWith('$ ')) return line(text, 'bold');
  return text.startsWith('! ') ? line(text, 'red') : line(text);
}
