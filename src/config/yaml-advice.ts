import type { YAMLError } from 'yaml';
import { oneLine } from '../support/text.ts';

export interface Advice {
  message: string;
  fix: string;
}

const JSON_COMMENT = /(^|[,[{])[ \t]*\/[/*]/m;
const UNQUOTED_START = /(?:^\s*|[:-]\s+|[[{,]\s*)([*!](?:\{[^{}\s]*\}|[^\s,:\]}])*)/;
const QUOTE_FIX = 'Put the whole value in single quotes, or write it under "key: |" as an indented block.';

/** Explains the error for a value such as `*.md` or `!src/old/`, whose first character has a meaning in YAML. */
export function adviceForUnquoted(value: string): Advice {
  const shown = oneLine(value, 80);
  const meaning = shown.startsWith('*') ? 'an alias' : 'a tag';
  return {
    message: `YAML reads the unquoted "${shown[0]}" of ${shown} as ${meaning}.`,
    fix: `Put it in quotes: '${shown.replaceAll("'", "''")}'`,
  };
}

/** Says what a syntax error most likely means in a task or settings file. */
export function adviceFor(error: YAMLError, text: string): Advice {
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
