import { boundedMemo } from '../../support/memo.ts';
import { accepts, automatonOf, type State, type Token } from './automaton.ts';
import { fold, isBracket, piecesOf, unescaped } from './syntax.ts';

const WILDCARD = '\0';
const MAX_ANCHOR_DEPTH = 6;

/** One resolved pattern. Its literal text answers most questions, so the automaton is built only when needed. */
export class Glob {
  readonly pattern: string;
  /** The only path that it matches, as written, or null if it has a wildcard. */
  readonly file: string | null;
  /** The folded text that every match starts with. `suffix` is the same for the end. */
  readonly prefix: string;
  readonly suffix: string;
  /** Whether it matches every path that starts with `prefix`. */
  readonly isFolder: boolean;
  readonly #tokens: readonly Token[];
  readonly #texts: readonly string[];
  #anchors: Anchors | undefined;

  constructor(pattern: string) {
    const tokens = tokensOf(pattern);
    const [first, last] = [tokens[0], tokens.at(-1)];
    this.pattern = pattern;
    this.#tokens = tokens;
    this.#texts = tokens.filter((token) => token.kind === 'text').map(({ text }) => fold(text));
    this.file = tokens.length === 1 && first?.kind === 'text' ? first.text : null;
    this.prefix = first?.kind === 'text' ? (this.#texts[0] ?? '') : '';
    this.suffix = last?.kind === 'text' ? (this.#texts.at(-1) ?? '') : '';
    this.isFolder = last?.kind === 'rest' && tokens.length === (this.prefix ? 2 : 1);
  }

  get start(): State {
    return automata(this.pattern, () => automatonOf(this.#tokens));
  }

  get anchors(): Anchors {
    this.#anchors ??= anchorsOf(this.#tokens);
    return this.#anchors;
  }

  test(foldedPath: string): boolean {
    if (this.file !== null) return foldedPath === this.prefix;
    if (!foldedPath.startsWith(this.prefix) || !foldedPath.endsWith(this.suffix)) return false;
    return this.isFolder || (this.#texts.every((text) => foldedPath.includes(text)) && accepts(this.start, foldedPath));
  }

  /** A quick filter. It returns false only when no path can match both globs. */
  mayIntersect(other: Glob): boolean {
    if (this.file !== null) return other.test(this.prefix);
    if (other.file !== null) return this.test(other.prefix);
    return (
      (this.prefix.startsWith(other.prefix) || other.prefix.startsWith(this.prefix)) &&
      (this.suffix.endsWith(other.suffix) || other.suffix.endsWith(this.suffix)) &&
      areCompatible(this.anchors, other.anchors)
    );
  }

  /** Whether this names a file where `other` needs a folder. */
  conflictsWithFolder(other: Glob): boolean {
    return this.file !== null && other.prefix[this.prefix.length] === '/' && other.prefix.startsWith(this.prefix);
  }
}

// An automaton takes hundreds of bytes for each character of its pattern.
const automata = boundedMemo<State>(100_000, (pattern) => pattern.length);
const globs = boundedMemo<Glob>(50_000);

export function globOf(pattern: string): Glob {
  return globs(pattern, () => new Glob(pattern));
}

function tokensOf(pattern: string): Token[] {
  if (!/[\\*?[]/.test(pattern)) return [{ kind: 'text', text: pattern }];
  const pieces = piecesOf(pattern);
  const tokens: Token[] = [];
  for (let at = 0; at < pieces.length; at++) {
    const piece = pieces[at] ?? '';
    const last = tokens.at(-1);
    if (piece.startsWith('**') && (pieces[at - 1] ?? '/') === '/' && (pieces[at + 1] ?? '/') === '/') {
      if (last?.kind === 'folders') tokens.pop();
      tokens.push({ kind: ++at < pieces.length ? 'folders' : 'rest' });
    } else if (piece.startsWith('*')) tokens.push({ kind: 'star' });
    else if (piece === '?') tokens.push({ kind: 'one' });
    else if (isBracket(piece)) tokens.push({ kind: 'bracket', text: piece });
    else {
      const text = unescaped(piece);
      if (last?.kind === 'text') last.text += text;
      else tokens.push({ kind: 'text', text });
    }
  }
  return tokens;
}

/**
 * The literal text that every match of a glob has at known positions, such as the start of the second segment or the
 * end of the last. Two globs can intersect only if, at each position, one's text starts with the other's.
 */
type Anchors = ReadonlyMap<string, string>;

function anchorsOf(tokens: readonly Token[]): Anchors {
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

function areCompatible(a: Anchors, b: Anchors): boolean {
  for (const [place, text] of a) {
    const other = b.get(place) ?? '';
    if (!text.startsWith(other) && !other.startsWith(text)) return false;
  }
  return true;
}
