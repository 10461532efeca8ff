const FIELD = /^(\s*)([-*+]\s+)?(?:\*\*)?(id|paths|verify|after)(?:\*\*:|:\*\*|:)(.*)$/is;
const BULLET = /^(\s*)[-*+]\s+(\S.*)$/s;

export interface Field {
  key: string;
  value: string;
  line: number;
}

export interface Fields {
  fields: Field[];
  /** The lines that the fields occupy, which are left out of the prompt. */
  taken: number[];
  /** Lines such as `Verify: the page loads`, which may be a sentence and so must not become a command. */
  ambiguous: number[];
}

/** Reads `key: value` lines, and `key:` above a list of values. */
export function fieldsOf(textLines: readonly number[], lines: readonly string[]): Fields {
  const found: Fields = { fields: [], taken: [], ambiguous: [] };
  let list: { key: string; indent: number } | undefined;
  for (const line of textLines) {
    const text = lines[line] ?? '';
    const [, bulletIndent = '', item] = BULLET.exec(text) ?? [];
    const [, indent = '', bullet, written, rest = ''] = FIELD.exec(text) ?? [];
    if (list && item && !written && bulletIndent.length >= list.indent) {
      found.fields.push({ key: list.key, value: item.trim(), line });
      found.taken.push(line);
      continue;
    }
    list = undefined;
    if (!written) continue;
    const [key, value] = [written.toLowerCase(), rest.trim()];
    if (key !== written && key !== 'paths' && !value.startsWith('`')) {
      found.ambiguous.push(line);
      continue;
    }
    if (value) found.fields.push({ key, value, line });
    else list = { key, indent: indent.length + (bullet ? 1 : 0) };
    found.taken.push(line);
  }
  return found;
}

/** Removes the backticks or quotes that surround a whole value. */
export function unwrap(value: string): string {
  const [, ...inner] = /^(?:`([^`]+)`|``(.+)``|"([^"]+)"|'([^']+)')$/s.exec(value) ?? [];
  return inner.find(Boolean)?.trim() ?? value;
}

/** Splits a value into commands. A line counts as several commands only if each is in backticks. */
export function commandsIn(value: string): string[] {
  const isList = value.replace(/`[^`]+`/g, '').replace(/[\s,]/g, '') === '';
  return isList ? (value.match(/`[^`]+`/g) ?? [value]).map(unwrap) : [unwrap(value)];
}

/** Turns `[a, b]` into `a, b`, and leaves a glob such as `[ab]*.ts` unchanged. */
export function withoutBrackets(value: string): string {
  return value.startsWith('[') && value.endsWith(']') ? value.slice(1, -1) : value;
}

/** Splits at commas and spaces, except inside quotes, backticks and a glob's braces. */
export function wordsIn(value: string): string[] {
  const words: string[] = [];
  let word = '';
  let quote: string | undefined;
  let braces = 0;
  for (const character of withoutBrackets(value)) {
    if (character === quote) quote = undefined;
    else if (quote) word += character;
    else if (word === '' && '`"\''.includes(character)) quote = character;
    else if (braces === 0 && /[\s,]/.test(character)) {
      words.push(word);
      word = '';
    } else {
      if (character === '{') braces += 1;
      if (character === '}' && braces > 0) braces -= 1;
      word += character;
    }
  }
  return [...words, word].filter(Boolean);
}
