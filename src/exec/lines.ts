const LF = 0x0a;
const LONGEST_LINE_BYTES = 8 * 1024 * 1024;

/** Cuts a stream into lines at LF only: JSON events may hold CR, U+2028 and U+2029. Skips overlong lines. */
export function splitLines(onLine: (line: string) => void): { add(chunk: Buffer): void; end(): void } {
  let parts: Buffer[] = [];
  let length = 0;

  const hold = (part: Buffer): void => {
    length += part.length;
    if (length > LONGEST_LINE_BYTES) parts = [];
    else parts.push(part);
  };
  const release = (): void => {
    const line = length > LONGEST_LINE_BYTES ? undefined : Buffer.concat(parts).toString();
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
