import { LanesError } from '../support/errors.ts';

export type KeyPath = readonly PropertyKey[];

/** Unvalidated data, together with the means to say where each value came from in an error. */
export interface Document {
  data: unknown;
  /** Returns the `file:line` of a value, or of its nearest parent. Returns undefined for values from flags. */
  where(path: KeyPath): string | undefined;
  /** Returns the name for a value in messages. By default its keys are used. */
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

/** Runs a check, and adds the location of the checked value to any `LanesError` that it throws. */
export function checkedAt<T>(document: Document, path: KeyPath, check: () => T): T {
  try {
    return check();
  } catch (cause) {
    if (!(cause instanceof LanesError)) throw cause;
    throw cause.at(document.where(path));
  }
}

/** Removes undefined values from an object, so that it is unchanged by a round trip through JSON. */
export function compact<T extends object>(object: T): T {
  return Object.fromEntries(Object.entries(object).filter(([, value]) => value !== undefined)) as T;
}
