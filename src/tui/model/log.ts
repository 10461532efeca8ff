import { statSync } from 'node:fs';
import type { LogFile } from '../../api/index.ts';
import { readLogTail } from '../../api/index.ts';
import { type Line, line, span } from './text.ts';

const MAX_BYTES = 256 * 1024;
const MAX_LINES = 5000;
/** This many bytes fill a row of any screen. */
const BYTES_PER_ROW = 1000;
const MAX_LINE_LENGTH = 4000;

/** The end of a task's logs. Its size is bounded, however much the agent prints. */
export class LogTail {
  private logs: (LogFile & { size: number })[] = [];

  /** Returns true when a log has changed. It reads no content, so it is cheap to call often. */
  poll(logs: readonly LogFile[]): boolean {
    const now = logs.map((log) => ({ ...log, size: statSync(log.file, { throwIfNoEntry: false })?.size ?? 0 }));
    const isNew = JSON.stringify(now) !== JSON.stringify(this.logs);
    this.logs = now;
    return isNew;
  }

  /** Returns the newest lines, with each log under its label. */
  lines(maxLines = MAX_LINES): Line[] {
    let lines: Line[] = [];
    let bytesLeft = Math.min(MAX_BYTES, maxLines * BYTES_PER_ROW);
    for (const { label, file, size } of this.logs.toReversed()) {
      const all = readLogTail(file, bytesLeft).trimEnd().split('\n');
      const isWhole = size <= bytesLeft && all.length + lines.length <= maxLines;
      // Where reading began in mid-line, that line is left out, unless it is all there is.
      const kept = all.slice(
        Math.max(Number(size > bytesLeft && all.length > 1), all.length + lines.length - maxLines),
      );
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

/** Styles one line of a log: a tool call, a command, an error or plain output. */
export function logLine(raw: string): Line {
  // A progress bar redraws its line, and only the last state is of interest.
  const last = raw.trimEnd().split('\r').at(-1) ?? '';
  // Ink keeps every text that it has measured. A slice would keep the whole read alive with it, and a copy does not.
  const text = structuredClone(last.length > MAX_LINE_LENGTH ? `${last.slice(0, MAX_LINE_LENGTH)}…` : last);
  const [, tool, subject] = /^(> \S+)(.*)/s.exec(text) ?? [];
  if (tool) return [span(tool, 'cyan'), span(subject ?? '')];
  if (text.startsWith('$ ')) return line(text, 'bold');
  return text.startsWith('! ') ? line(text, 'red') : line(text);
}
