import { LanesError } from '../support/errors.ts';

export type KeyPath = readonly PropertyKey[];

/** Data that is not validated yet, with what an error needs to point at a part of it. */
export interface Document {
  data: unknown;
  /** `file:line` of a value, or of the nearest thing around it. Flags have no place. */
  where(path: KeyPath): string | undefined;
  /** What a message calls a value, if not by its keys. */
  label?(path: KeyPath): string;
}

export interface FileDocument extends Document {
  where(path: KeyPath): string;
}

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

export function valueAt(data: unknown, path: KeyPath): unknown {
  let value = data;
  for (const key of path) value = typeof value === 'object' && value !== null ? Reflect.get(value, key) : undefined;
  return value;
}

export function partOf(document: FileDocument, ...start: KeyPath): FileDocument {
  return { data: valueAt(document.data, start), where: (path) => document.where([...start, ...path]) };
}

/** Runs a check that knows nothing of files, and gives its error the place of the value it checked. */
export function checkedAt<T>(document: Document, path: KeyPath, check: () => T): T {
  try {
    return check();
  } catch (cause) {
    if (!(cause instanceof LanesError)) throw cause;
    throw new LanesError(cause.message, { fix: cause.fix, where: document.where(path), cause });
  }
}

/** The same object without its undefined keys, so that it equals itself after a trip through JSON. */
export function compact<T extends object>(object: T): T {
  return Object.fromEntries(Object.entries(object).filter(([, value]) => value !== undefined)) as T;
}
