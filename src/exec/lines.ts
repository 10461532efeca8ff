const LF = 0x0a;
const MAX_LINE_BYTES = 8 * 1024 * 1024;

/**
 * Splits a stream into lines, and skips overlong ones. `node:readline` does not suit, because it has no length limit
 * and also splits at CR, which may be inside a line.
 */
export function splitLines(onLine: (line: string) => void): { add(chunk: Buffer): void; end(): void } {
  let parts: Buffer[] = [];
  let length = 0;

  const hold = (part: Buffer): void => {
    length += part.length;
    if (length > MAX_LINE_BYTES) parts = [];
    else parts.push(part);
  };
  const release = (): void => {
    const line = length > MAX_LINE_BYTES ? undefined : Buffer.concat(parts).toString();
    parts = [];
    length = 0;
    if (line !== undefined) onLine(line);
  };

  return {
    add(chunk) {
      const first = chunk.indexOf(LF);
      const last = chunk.lastIndexOf(LF);
      if (first >= 0) {
        hold(chunk.subarray(0, first));
        release();
      }
      if (last > first) {
        for (const line of chunk.toString('utf8', first + 1, last).split('\n')) onLine(line);
      }
      hold(chunk.subarray(last + 1));
    },
    end() {
      if (length > 0) release();
    },
  };
}
