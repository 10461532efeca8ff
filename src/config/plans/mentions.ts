// Finds the words in a plan's sentences that may name a file or a folder to change.

const MAX_NAME_LENGTH = 300;
/** A code span, or a run of the characters of a path. Scripts without spaces, such as Japanese, end the run. */
const WORD = /`([^`]+)`|[\p{Script=Latin}\d_@.+~$/\\[\]()*<>:#=-]+(?:\{[\w,.-]{1,200}\}[\w./-]*)*/gu;
const LINK = /\[([^[\]]{1,300})\]\([^()\s]{1,300}\)/g;
const CLOSERS: Record<string, string> = { '(': ')', '[': ']', '<': '>' };

/** These words come just before a file that is only to be read. */
const READ_ONLY =
  /\b(?:per|see|read|(?:reads?|loads?) from|like|unlike|follow(?:s|ing)?|mirror(?:s|ing)?|match(?:es|ing)|(?:re)?us(?:e|es|ing)|against|references?|referencing|according to|similar to|same as|(?:based|modell?ed) on|(?:as|defined|described|specified|documented|patterns?|examples?) (?:in|from|of)|(?:not|never|n't) (?:touch|modify|edit|change|create)|e\.g\.,?)[\s:(]+(?:(?:the|existing|current|a)\s+)*$/i;
/** So do these, anywhere earlier in the sentence. */
const READ_ONLY_SENTENCE =
  /^[\s*+-]*(?:\[\w+\]\s*)*(?:(?:run|re-?run|execute|requirements:)\s|(?:import|reuse|copy)\s.*\sfrom\s+$)/i;
const READ_FROM = /\b(?:calls?|imports|cop(?:y|ies))\s(?:(?!\b(?:(?:re)?move|delete|extract)\b).)*\sfrom\s+$/i;
/** Any other text with a space between backticks is a command. */
const SPACED_FILE = /^[^\s.]+\/[\p{L}\p{N} _/-]+\.\w+$/u;
const CHANGE = /\b(?:update|add|create|write|edit|fix|record|amend|extend|document)\b/i;
const CHANGED_HERE = new RegExp(`${CHANGE.source}(?: the|.* (?:in|to|into))?\\s+$`, 'i');
const CONTINUES_LIST = /^[\s,+&/]*(?:(?:and|or)\s+)?$/;
const SENTENCE_END = /[.;!?]\s|。/;

export interface Mention {
  name: string;
  /** It is in backticks. */
  isQuoted: boolean;
  /** Its sentence has asked for a change, as in "Update quickstart.md". */
  isChanged: boolean;
  /** It stands where the format has a path, so it is taken as written. */
  isListed?: boolean;
}

/** Returns what looks like a path in a line, except for files that it only reads or runs. */
export function mentionsIn(written: string): Mention[] {
  const line = written.replace(LINK, '$1');
  const mentions: Mention[] = [];
  let sentenceStart = 0;
  let previous = { end: 0, isRead: false, isChanged: false };
  let scanned = 0;
  for (const { 0: whole, 1: quoted, index } of line.matchAll(WORD)) {
    if (SENTENCE_END.test(line.slice(Math.max(0, scanned - 1), index))) sentenceStart = index;
    scanned = index + whole.length;
    if (whole.length > MAX_NAME_LENGTH) continue;
    const name = withoutLocation(quoted?.trim() ?? withoutPunctuation(whole));
    if ((/\s/.test(name) && !SPACED_FILE.test(name)) || !/[./\\]|file$|^LICENSE$/.test(name)) continue;
    const before = line.slice(Math.max(sentenceStart, index - 200), index + whole.indexOf(name)).replace(/[`*_]/g, '');
    const isInList =
      previous.end > 0 && index - previous.end < 10 && CONTINUES_LIST.test(line.slice(previous.end, index));
    const isChanged = isInList ? previous.isChanged : CHANGED_HERE.test(before);
    const isRead =
      READ_ONLY.test(before.slice(-60)) ||
      READ_FROM.test(before) ||
      (!CHANGE.test(before) && READ_ONLY_SENTENCE.test(before)) ||
      (isInList && previous.isRead);
    previous = { end: scanned, isRead, isChanged };
    if (!isRead) mentions.push({ name, isQuoted: quoted !== undefined, isChanged });
  }
  return mentions;
}

/** Removes the sentence's brackets, emphasis and full stop, and keeps those of `(shop)/[id]/__init__.py`. */
function withoutPunctuation(written: string): string {
  const word = written.replace(/^\*\*(?!\/)|(?<!\/)\*\*$|[.:]$|(?<=\.\w+)_$/g, '');
  if (word !== written) return withoutPunctuation(word);
  const count = (character: string): number => word.split(character).length;
  for (const [opener, closer] of Object.entries(CLOSERS)) {
    const [opens, closes] = [word.startsWith(opener), word.endsWith(closer)];
    if (opens && closes) return withoutPunctuation(word.slice(1, -1));
    if (opens && count(opener) > count(closer)) return withoutPunctuation(word.slice(1));
    if (closes && count(closer) > count(opener)) return withoutPunctuation(word.slice(0, -1));
  }
  return word;
}

/** Removes a place inside a file, as in `a.py:12-40`, `a.py::test_b` and `a.md#usage`. */
function withoutLocation(name: string): string {
  return name.replace(/(?<=\.\w{1,12}|file)(?::|#).*$/, '');
}
