import {
  isAlias,
  isMap,
  isNode,
  isScalar,
  isSeq,
  Lexer,
  LineCounter,
  type Node,
  parseDocument,
  type YAMLError,
  type YAMLMap,
} from 'yaml';
import { inputError } from '../support/errors.ts';
import { oneLine } from '../support/text.ts';
import { type FileDocument, isRecord, type KeyPath } from './document.ts';
import { MAX_FILE_BYTES, MAX_YAML_TOKENS } from './limits.ts';

const NULLS = new Set(['', '~', 'null', 'Null', 'NULL']);
const PROSE_KEYS = new Set(['title', 'prompt', 'description']);
/** The size that each node adds, on top of its text, when the expansion of aliases is measured. */
const NODE_WEIGHT = 16;

const JSON_COMMENT = /(^|[,[{])[ \t]*\/[/*]/m;
const UNQUOTED_START = /(?:^\s*|[:-]\s+|[[{,]\s*)([*!](?:\{[^{}\s]*\}|[^\s,:\]}])*)/;
const QUOTE_FIX = 'Put the whole value in single quotes, or write it under "key: |" as an indented block.';

type Fail = (offset: number, advice: Advice) => never;

const offsetOf = (node: unknown): number | undefined => (isNode(node) ? node.range?.[0] : undefined);

/** Parses YAML, which includes JSON. Scalars stay text until a schema reads them, so `010` and `1.10` are preserved. */
export function parseYaml(text: string, file: string): FileDocument {
  checkTokenCount(text, file);
  const lineCounter = new LineCounter();
  const locationOf = (offset: number): string => `${file}:${Math.max(1, lineCounter.linePos(offset).line)}`;
  const fail: Fail = (offset, { message, fix }) => {
    throw inputError(message, { fix, where: locationOf(offset) });
  };
  const options = { schema: 'failsafe', uniqueKeys: false, prettyErrors: false, lineCounter };
  const { contents, errors } = parseDocument(text, options);
  const [error] = errors;
  if (error) fail(error.pos[0], adviceFor(error, text));
  return { data: dataOf(contents, text, fail), where: (path) => locationOf(offsetAt(contents, path)) };
}

function checkTokenCount(text: string, file: string): void {
  if (text.length <= MAX_YAML_TOKENS) return;
  let count = 0;
  for (const _ of new Lexer().lex(text)) {
    count += 1;
    if (count <= MAX_YAML_TOKENS) continue;
    const message = `This has more than ${MAX_YAML_TOKENS.toLocaleString('en')} YAML tokens, which is the limit.`;
    throw inputError(message, { where: file, fix: 'Split the file, or shorten its lists.' });
  }
}

/**
 * Converts nodes to data, keeping every scalar as text. The library's own conversion is not used, because it takes
 * quadratic time on aliases and repeated keys, and silently drops the `!` of a pattern or a command.
 */
function dataOf(root: unknown, text: string, fail: Fail): unknown {
  const anchors = new Map<string, { value: unknown; weight: number }>();
  let weight = 0;
  let aliasedWeight = 0;

  function followAlias(name: string, offset: number): unknown {
    const anchor = anchors.get(name) ?? fail(offset, adviceForUnquoted(`*${name}`));
    weight += anchor.weight;
    aliasedWeight += anchor.weight;
    if (aliasedWeight > MAX_FILE_BYTES) {
      fail(offset, { message: 'Aliases make this file grow past the size limit.', fix: 'Use fewer aliases.' });
    }
    return anchor.value;
  }

  function rejectTag(node: Node): never {
    const start = text.lastIndexOf(node.tag ?? '!', offsetOf(node));
    const tagged = isScalar(node) && node.value !== '' ? text.slice(start, node.range?.[1]) : node.tag;
    return fail(start, adviceForUnquoted(tagged ?? '!'));
  }

  function convertMap(map: YAMLMap): Record<string, unknown> {
    const entries = new Map<string, unknown>();
    let merged: unknown[] = [];
    for (const pair of map.items) {
      const offset = offsetOf(pair.key) ?? offsetOf(map) ?? 0;
      const key = convert(pair.key);
      if (typeof key !== 'string') {
        fail(offset, { message: 'YAML finds no plain key here.', fix: 'Quote a value that starts with "{" or "[".' });
      }
      if (entries.has(key)) {
        const fix = 'Keep one of them. A new task starts with "- ".';
        fail(offset, { message: `The key "${oneLine(key, 60)}" appears twice.`, fix });
      }
      const { value: node } = pair;
      if (PROSE_KEYS.has(key) && isScalar(node) && node.type === 'PLAIN' && /^\d/.test(node.comment ?? '')) {
        const message = `YAML cuts this ${key} short at "#", which starts a comment.`;
        fail(offset, { message, fix: 'Put the text in quotes, or a space after the "#" of a comment.' });
      }
      const value = convert(node);
      if (key === '<<' && [value].flat().every(isRecord)) merged = [value].flat().reverse();
      else entries.set(key, value);
    }
    return Object.fromEntries([...merged.filter(isRecord).flatMap(Object.entries), ...entries]);
  }

  function convert(node: unknown): unknown {
    if (!isNode(node)) return null;
    if (isAlias(node)) return followAlias(node.source, offsetOf(node) ?? 0);
    if (node.tag !== undefined && !node.tag.startsWith('tag:yaml.org,')) rejectTag(node);
    const before = weight;
    let value: unknown;
    if (isMap(node)) value = convertMap(node);
    else if (isSeq(node)) value = node.items.map(convert);
    else value = node.type === 'PLAIN' && NULLS.has(node.source ?? '') ? null : node.source;
    weight += NODE_WEIGHT + (typeof value === 'string' ? value.length : 0);
    if (node.anchor) anchors.set(node.anchor, { value, weight: weight - before });
    return value;
  }

  return convert(root);
}

function offsetAt(root: unknown, path: KeyPath): number {
  let node = root;
  let offset = offsetOf(root) ?? 0;
  for (const key of path) {
    const pair = isMap(node) ? node.items.find((item) => isScalar(item.key) && item.key.source === key) : undefined;
    node = isSeq(node) && typeof key === 'number' ? node.items[key] : pair?.value;
    offset = offsetOf(pair?.key ?? node) ?? offset;
  }
  return offset;
}

interface Advice {
  message: string;
  fix: string;
}

/** Explains the error for a value such as `*.md` or `!src/old/`, whose first character has a meaning in YAML. */
function adviceForUnquoted(value: string): Advice {
  const shown = oneLine(value, 80);
  const meaning = shown.startsWith('*') ? 'an alias' : 'a tag';
  return {
    message: `YAML reads the unquoted "${shown[0]}" of ${shown} as ${meaning}.`,
    fix: `Put it in quotes: '${shown.replaceAll("'", "''")}'`,
  };
}

/** Says what a syntax error most likely means in a task or settings file. */
function adviceFor(error: YAMLError, text: string): Advice {
  const [offset] = error.pos;
  const lineStart = text.lastIndexOf('\n', offset - 1) + 1;
  const line = text.slice(lineStart, lineStart + 500).split('\n')[0] ?? '';
  const message = `This is not valid YAML or JSON: ${oneLine(error.message, 120)}.`;
  if (/^(<{7}|={7}|>{7})/m.test(text)) {
    return { message: 'The file contains git conflict markers.', fix: 'Resolve the conflict first.' };
  }
  if (/(^|[:-]) {0,40}\u00a0/m.test(text)) {
    return {
      message,
      fix: 'The file has no-break spaces, as text from a web page does. Replace them with plain spaces.',
    };
  }
  if (/^\s*```/.test(text)) return { message, fix: 'Remove the ``` lines around the data.' };
  const isJson = /^\s*([[{]|\/[/*])/.test(text);
  if (isJson && JSON_COMMENT.test(text)) return { message, fix: 'Start a comment with "#", or remove it.' };
  const unquoted = UNQUOTED_START.exec(line.split(/["'#]/)[0] ?? '')?.[1];
  if (unquoted) return adviceForUnquoted(unquoted);
  switch (error.code) {
    case 'TAB_AS_INDENT':
      return { message: 'YAML cannot be indented with tabs.', fix: 'Indent with spaces.' };
    case 'MULTIPLE_DOCS':
      return { message: 'A second YAML document starts here.', fix: 'Remove the "---" line, and keep one document.' };
    case 'RESOURCE_EXHAUSTION':
      return { message: 'The data is nested too deeply.', fix: 'Check for brackets that are never closed.' };
    case 'BAD_DQ_ESCAPE':
      return { message, fix: 'Inside double quotes, write a backslash twice. In a path, "/" works everywhere.' };
    case 'BAD_SCALAR_START':
      return { message, fix: QUOTE_FIX };
    case 'BLOCK_AS_IMPLICIT_KEY':
      return { message, fix: `Check the next line's indentation. Does the text contain ": "? ${QUOTE_FIX}` };
    default:
      return isJson || !/[[{*!&]/.test(line)
        ? { message, fix: 'Check the indentation, commas, quotes and brackets on this line and the one before.' }
        : {
            message,
            fix: `Close every bracket, and quote each value that contains one of [ ] { } * ! &, as in 'src/*.{ts,js}'.`,
          };
  }
}
