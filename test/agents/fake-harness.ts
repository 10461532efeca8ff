import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Harness } from '../../src/domain/settings.ts';
import { writeFile } from '../support/scratch.ts';

let serial = 0;

/** Shell lines that print an event on stdout, or a string on stderr. */
export const printing = (output: (object | string)[]) =>
  output
    .map((item) => (typeof item === 'string' ? ['>&2', item] : ['', JSON.stringify(item)]))
    .map(([stream, line]) => `printf '%s\\n' '${line?.replaceAll("'", `'\\''`)}' ${stream}`)
    .join('\n');

/** A real program in a harness's place, which notes how it was started and then runs `script`. */
export function fakeHarness(dir: string, harness: Harness, script: string, args: string[] = []) {
  const bin = join(dir, `${harness}-${++serial}`);
  const noting = `printf '%s\\n' "$@" > "$0.args"; cat > "$0.stdin"; env > "$0.env"`;
  // Codex is asked for its MCP servers before a review.
  const listing = `case "$*" in *'mcp list --json') echo '[{"name":"notes"}]'; exit;; esac`;
  writeFile(bin, `#!/bin/sh\n${listing}\n${noting}\n${script}\n`, 0o755);
  const noted = (what: 'args' | 'stdin' | 'env') => readFileSync(`${bin}.${what}`, 'utf8');
  return { agent: { name: harness, harness, bin, args }, noted };
}

/** The fewest events with which each harness gives an answer and ends its turn. */
export const ANSWERING: Record<Harness, (text: string) => object[]> = {
  claude: (result) => [
    { type: 'system', subtype: 'init', session_id: 's1' },
    { type: 'result', subtype: 'success', is_error: false, result },
  ],
  codex: (text) => [
    { type: 'thread.started', thread_id: 's1' },
    { type: 'item.completed', item: { type: 'agent_message', text } },
    { type: 'turn.completed' },
  ],
  pi: (text) => [
    { type: 'session', id: 's1' },
    { type: 'message_end', message: { role: 'assistant', content: [{ type: 'text', text }], stopReason: 'stop' } },
  ],
  gemini: (content) => [
    { type: 'init', session_id: 's1' },
    { type: 'message', role: 'assistant', content },
    { type: 'result', status: 'success' },
  ],
  opencode: (text) => [
    { type: 'text', sessionID: 's1', part: { text } },
    { type: 'step_finish', sessionID: 's1', part: { reason: 'stop', cost: 0 } },
  ],
};
