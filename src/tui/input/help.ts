import type { Host } from '../model/cockpit.ts';
import { type Line, line, span, widthOf } from '../model/text.ts';
import { ACTION_KEYS } from './action-keys.ts';
import type { Binding } from './keys.ts';
import { NAVIGATION_KEYS } from './navigation-keys.ts';
import { REVIEW_KEYS } from './review-keys.ts';

const KEY_WIDTH = 12;
const COLUMN_WIDTH = 56;

const EXIT_HELP: Record<Host, [q: string, ctrlC: string]> = {
  watch: ['Leave; the run goes on', 'The same'],
  run: ['Leave; the run goes on', 'Stop the run, keeping all work'],
  demo: ['End the demo', 'The same'],
};

/**
 * Lists every key, in two columns where they fit. In a diff, the review's keys come first. The help is a text like any
 * tab's, so that it can be searched.
 */
export function helpLines(width: number, host: Host, isInDiff: boolean): Line[] {
  const entry = (keys: string, text: string): Line => [span(` ${keys}`.padEnd(KEY_WIDTH), 'cyan', 'bold'), span(text)];
  const entries = (bindings: readonly Binding[]): Line[] =>
    bindings.flatMap(({ help }) => (help ? [entry(...help)] : []));
  const [q, ctrlC] = EXIT_HELP[host];
  const actions = [line('Act', 'bold'), ...entries(ACTION_KEYS), entry('q', q), entry('Ctrl-C', ctrlC)];
  const navigation = [line('Look', 'bold'), ...entries(NAVIGATION_KEYS)];
  const review = [line('Review', 'bold'), ...entries(REVIEW_KEYS)];
  const right = isInDiff ? [...review, [], ...navigation] : [...navigation, [], ...review];
  if (width < COLUMN_WIDTH * 2) return isInDiff ? [...right, [], ...actions] : [...actions, [], ...right];
  return Array.from({ length: Math.max(actions.length, right.length) }, (_, row) => {
    const left = actions[row] ?? [];
    return [...left, span(''.padEnd(COLUMN_WIDTH - widthOf(left))), ...(right[row] ?? [])];
  });
}
