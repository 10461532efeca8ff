import { ACTIONS } from '../input/action-keys.ts';
import type { Binding } from '../input/binding.ts';
import { LOOKING } from '../input/looking-keys.ts';
import type { Host } from '../model/cockpit.ts';
import { fit } from '../text/fit.ts';
import { type Line, line, span } from '../text/line.ts';

const KEY_WIDTH = 12;
const COLUMN_WIDTH = 56;

const LEAVING: Record<Host, [q: string, ctrlC: string]> = {
  watch: ['Leave; the run goes on', 'The same'],
  run: ['Leave; the run goes on', 'Stop the run, keeping all work'],
  demo: ['End the demo', 'The same'],
};

/** Every key, in two columns where they fit. */
export function helpLines(width: number, host: Host): Line[] {
  const entry = (keys: string, text: string): Line => [...fit(line(` ${keys}`, 'cyan', 'bold'), KEY_WIDTH), span(text)];
  const entries = (bindings: readonly Binding[]): Line[] =>
    bindings.flatMap(({ help }) => (help ? [entry(...help)] : []));
  const [q, ctrlC] = LEAVING[host];
  const acting = [line('Act', 'bold'), ...entries(ACTIONS), entry('q', q), entry('Ctrl-C', ctrlC)];
  const looking = [line('Look', 'bold'), ...entries(LOOKING)];
  if (width < COLUMN_WIDTH * 2) return [...acting, [], ...looking];
  return Array.from({ length: Math.max(acting.length, looking.length) }, (_, row) => [
    ...fit(acting[row] ?? [], COLUMN_WIDTH),
    ...(looking[row] ?? []),
  ]);
}
