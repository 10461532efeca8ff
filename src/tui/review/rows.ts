// How the parts of a diff look. Everything that has a colour also has a sign or a word.
import type { Comment, PatchLine, ReviewFile } from '../../api/index.ts';
import { placeOf } from '../../api/index.ts';
import { splitAtControls } from '../../support/invisible.ts';
import { plural } from '../../support/text.ts';
import {
  join,
  keepEnd,
  type Line,
  line,
  patternFor,
  type Span,
  type Style,
  span,
  widthOf,
  wrap,
} from '../model/text.ts';
import type { Stretch } from './changed-words.ts';

const SIGN_STYLES: Record<PatchLine['sign'], Style[]> = {
  '+': ['green'],
  '-': ['red'],
  ' ': [],
  '@': ['cyan'],
  '\\': ['dim'],
};
const MATCH: Style[] = ['yellow', 'inverse', 'underline'];
const CONTROL: Style[] = ['magenta', 'inverse'];
const MODES: Record<string, string> = { '100755': 'executable', '120000': 'symlink', '160000': 'submodule' };
const GAP = span(' ');

/** Styles a text from the repository, with its changed words, the matches of a search and its invisible characters. */
function marked(text: string, styles: Style[], query: string, changed: readonly Stretch[] = []): Span[] {
  const looks: Style[][] = [styles, [...styles, 'inverse'], MATCH];
  const lookAt = new Uint8Array(text.length);
  for (const [from, to] of changed) lookAt.fill(1, from, to);
  for (const { 0: match, index } of query ? text.matchAll(patternFor(query, 'g')) : [])
    lookAt.fill(2, index, index + match.length);

  const spans: Span[] = [];
  for (let from = 0, to = 1; to <= text.length; to++) {
    if (lookAt[to] === lookAt[from]) continue;
    const own = looks[lookAt[from] ?? 0] ?? styles;
    for (const [at, piece] of splitAtControls(text.slice(from, to)).entries())
      spans.push(span(piece, ...(at % 2 ? CONTROL : own)));
    from = to;
  }
  return spans;
}

interface CodeOptions {
  width: number;
  /** The width of a line number. */
  digits: number;
  query: string;
  changed: readonly Stretch[] | undefined;
}

/** Shows a line of a patch behind its old and new number. A long one goes on in further rows. */
export function codeRows(patchLine: PatchLine, { width, digits, query, changed }: CodeOptions): Line[] {
  const { sign, text, omitted, oldNumber, newNumber } = patchLine;
  const styles = SIGN_STYLES[sign];
  const number = (value: number, side: string): string =>
    (sign === ' ' || sign === side ? `${value}` : '').padStart(digits);
  const numbers = span(`${number(oldNumber, '-')} ${number(newNumber, '+')} `, 'dim');
  const code = marked(text, styles, sign === '@' ? '' : query, changed);
  if (omitted > 0) code.push(span(` … and ${plural(omitted, 'more byte')}`, 'yellow', 'bold'));
  const blank = span(' '.repeat(numbers.width));
  const rows = wrap(code, width - numbers.width - 1);
  // A hunk's header is no part of the change, so it may be cut short.
  return (sign === '@' ? rows.slice(0, 1) : rows).map((row, index) => [
    index === 0 ? numbers : blank,
    span(sign, ...styles),
    ...row,
  ]);
}

function counts({ patch }: ReviewFile): Line {
  if (patch.isBinary) return line('binary', 'dim');
  const [added, removed] = [patch.added > 0 ? `+${patch.added}` : '', patch.removed > 0 ? `-${patch.removed}` : ''];
  return join([line(added, 'green'), line(removed, 'red')], GAP);
}

/** Shows a file's name and counts in a rule, and under it whatever its lines do not say. */
export function headingRows(file: ReviewFile, isFolded: boolean, width: number, query: string): Line[] {
  const { patch, concerns, kind, hadConflict } = file;
  const title = join([line('──', 'dim'), marked(patch.path, ['bold'], query), counts(file)], GAP);
  const rule = span(` ${'─'.repeat(Math.max(0, width - widthOf(title) - 1))}`, 'dim');
  const [before, after] = patch.modes.map((mode) => MODES[mode] ?? 'file');
  const facts = [
    patch.status === 'A' && `new ${after}`,
    patch.status === 'D' && `deleted ${before}`,
    patch.status === 'R' && `renamed from ${patch.oldPath}`,
    patch.status !== 'A' && patch.status !== 'D' && before !== after && `${before} → ${after}`,
    hadConflict && "it had a conflict: the old side has the target's version, and then the one that you read",
    patch.isBinary ? 'z shows it as text' : isFolded && `${kind ?? 'folded'}: z unfolds it`,
  ].filter((fact) => fact !== false);
  const notes = join(
    [
      line(concerns.length > 0 ? `! ${concerns.join('; ')}` : '', 'red', 'bold'),
      marked(facts.join(' · '), ['dim'], query),
    ],
    span(' · ', 'dim'),
  );
  return [
    ...wrap(widthOf(title) < width ? [...title, rule] : title, width),
    ...(widthOf(notes) > 0 ? wrap([span('   '), ...notes], width) : []),
  ];
}

/** With `hasPlace`, the comment names its line, because it is not shown under it. */
export function commentRows(comment: Comment, width: number, hasPlace = false): Line[] {
  const place = hasPlace && comment.path !== null ? `${placeOf(comment)}: ` : '';
  return wrap([span(place, 'dim'), span(comment.text, 'yellow', 'bold')], width - 5).map((row, index) => [
    span(index === 0 ? '   ✎ ' : '     ', 'yellow', 'bold'),
    ...row,
  ]);
}

/** Shows a file in the list. */
export function fileRow(file: ReviewFile, state: { isSelected: boolean; comments: number }, width: number): Line {
  const { patch, concerns, kind } = file;
  const status = span(patch.status, patch.status === 'A' ? 'green' : patch.status === 'D' ? 'red' : 'yellow');
  const start = [
    span(state.isSelected ? '▸' : ' ', 'bold'),
    span(concerns.length > 0 ? '!' : ' ', 'red', 'bold'),
    status,
    GAP,
  ];
  const end = join([line(state.comments > 0 ? `✎${state.comments}` : '', 'yellow', 'bold'), counts(file)], GAP);
  const room = width - widthOf(start) - widthOf(end) - 1;
  const styles: Style[] = state.isSelected ? ['bold', 'inverse'] : kind ? ['dim'] : [];
  const name = keepEnd(marked(patch.path, styles, ''), room);
  return [...start, ...name, span(' '.repeat(Math.max(1, room + 1 - widthOf(name)))), ...end];
}
