import type { Token } from './automaton.ts';
import { fold } from './fold.ts';

/**
 * The literal text that every match of a glob has at known positions, such as the start of the second segment or the
 * end of the last. Two globs can intersect only if, at each position, one's text starts with the other's.
 */
export type Anchors = ReadonlyMap<string, string>;

const WILDCARD = '\0';
const MAX_ANCHOR_DEPTH = 6;

export function anchorsOf(tokens: readonly Token[]): Anchors {
  const anchors = new Map<string, string>();
  // Segments can be counted from the front up to the first `**`, and from the back up to the last.
  const sections = [''];
  for (const token of tokens) {
    if (token.kind === 'folders' || token.kind === 'rest') sections.push('');
    else sections[sections.length - 1] += token.kind === 'text' ? fold(token.text) : WILDCARD;
  }
  const sides = { back: sections.at(-1)?.split('/').reverse(), front: sections[0]?.split('/') };
  for (const [side, segments = []] of Object.entries(sides)) {
    for (const [at, segment] of segments.slice(0, MAX_ANCHOR_DEPTH).entries()) {
      if (segment === '') continue;
      const [start] = `${segment}/`.split(WILDCARD, 1);
      const [end] = `${segment.split('').reverse().join('')}/`.split(WILDCARD, 1);
      if (start) anchors.set(`${side} ${at} start`, start);
      if (end) anchors.set(`${side} ${at} end`, end);
    }
  }
  return anchors;
}

export function areCompatible(a: Anchors, b: Anchors): boolean {
  for (const [place, text] of a) {
    const other = b.get(place) ?? '';
    if (!text.startsWith(other) && !other.startsWith(text)) return false;
  }
  return true;
}
