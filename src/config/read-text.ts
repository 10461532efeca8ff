import { isUtf8 } from 'node:buffer';
import { readFileSync, statSync } from 'node:fs';
import { getBOMEncoding } from '@exodus/bytes/encoding-lite.js';
import { codeOf, inputError, messageOf } from '../support/errors.ts';
import { MAX_FILE_BYTES, MAX_LINES } from './limits.ts';

const SPLIT_FIX = 'Split it, or move long texts into files that the prompts name.';

/** Reads a file as text with `\n` line endings and no byte order mark. `name` is the name to use in errors. */
export function readText(file: string, name = file): string {
  const stats = withFileErrors(name, () => statSync(file));
  // Opening a pipe or a device could block forever.
  if (!stats.isFile()) {
    throw inputError(`This is ${stats.isDirectory() ? 'a folder' : 'a pipe or a device'}, not a regular file.`, {
      where: name,
      fix: 'Name a regular file. To read tasks from a pipe, give "-" as the file.',
    });
  }
  checkSize(stats.size, name);
  const bytes = withFileErrors(name, () => readFileSync(file));
  return decode(bytes, name);
}

export async function readStream(stream: AsyncIterable<Buffer>, name: string): Promise<string> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of stream) {
    size += chunk.length;
    checkSize(size, name);
    chunks.push(chunk);
  }
  return decode(Buffer.concat(chunks), name);
}

/** Normalises text from git in the way that `readText` normalises a file. */
export function plainText(text: string): string {
  return text.replace(/^\ufeff/, '').replace(/\r\n?/g, '\n');
}

/** Runs `read`, and turns a file system error into a `LanesError`. */
export function withFileErrors<T>(name: string, read: () => T): T {
  try {
    return read();
  } catch (cause) {
    const code = codeOf(cause);
    const isMissing = code === 'ENOENT' || code === 'ENOTDIR';
    throw inputError(isMissing ? 'There is no such file.' : `This cannot be read (${code ?? messageOf(cause)}).`, {
      where: name,
      fix: isMissing ? 'Check the name, and the folder you are in.' : 'Check the name and its permissions.',
      cause,
    });
  }
}

function checkSize(bytes: number, name: string): void {
  if (bytes <= MAX_FILE_BYTES) return;
  throw inputError(`This is larger than the limit of ${MAX_FILE_BYTES / 2 ** 20} MB.`, {
    where: name,
    fix: SPLIT_FIX,
  });
}

function decode(bytes: Buffer, name: string): string {
  const encoding = getBOMEncoding(bytes) ?? 'utf-8';
  const text = new TextDecoder(encoding).decode(bytes).replace(/\r\n?/g, '\n');
  if (text.includes('\0')) {
    throw inputError('This is binary data, or text in an unknown encoding.', {
      where: name,
      fix: 'Name a text file, saved as UTF-8.',
    });
  }
  if (encoding === 'utf-8' && !isUtf8(bytes)) {
    const line = text.slice(0, text.indexOf('\ufffd')).split('\n').length;
    throw inputError('This line is not valid UTF-8.', { where: `${name}:${line}`, fix: 'Save the file as UTF-8.' });
  }
  if (text.length > MAX_LINES && text.split('\n', MAX_LINES + 2).length > MAX_LINES + 1) {
    const message = `This is longer than the limit of ${MAX_LINES.toLocaleString('en')} lines.`;
    throw inputError(message, { where: name, fix: SPLIT_FIX });
  }
  return text;
}
