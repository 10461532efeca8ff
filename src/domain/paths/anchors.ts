import type { Token } from './automaton.ts';
import { fold } from './fold.ts';

/**
 * The fixed text at known places of every match, such as the start of the second segment or the end of the last.
 * Two globs can only meet if, at each place, one's text starts with the other's.
 */
export type Anchors = ReadonlyMap<string, string>;

const WILD = '\0';
const DEPTH = 6;

export function anchorsOf(tokens: readonly Token[]): Anchors {
  const anchors = new Map<string, string>();
  // Segments can be counted from the front up to the first `**`, and from the back up to the last.
  const stretches = [''];
  for (const token of tokens) {
    if (token.kind === 'folders' || token.kind === 'rest') stretches.push('');
    else stretches[stretches.length - 1] += token.kind === 'text' ? fold(token.text) : WILD;
  }
  const sides = { back: stretches.at(-1)?.split('/').reverse(), front: stretches[0]?.split('/') };
  for (const [side, segments = []] of Object.entries(sides)) {
    for (const [at, segment] of segments.slice(0, DEPTH).entries()) {
      if (segment === '') continue;
      const [start] = `${segment}/`.split(WILD, 1);
      const [end] = `${segment.split('').reverse().join('')}/`.split(WILD, 1);
      if (start) anchors.set(`${side} ${at} start`, start);
      if (end) anchors.set(`${side} ${at} end`, end);
    }
  }
  return anchors;
}

export function agree(a: Anchors, b: Anchors): boolean {
  for (const [place, text] of a) {
    const other = b.get(place) ?? '';
    if (!text.startsWith(other) && !other.startsWith(text)) return false;
  }
  return true;
}
