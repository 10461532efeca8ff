import * as z from 'zod';

// Harnesses change their events often, so a field that is missing or has a new shape gets a default. That keeps the
// rest of the event usable.

export const text = z.string().catch('');
export const count = z.number().nonnegative().catch(0);
export const amount = z.number().nonnegative().nullable().catch(null);
export const flag = z.boolean().catch(false);
export const anything = z.unknown().optional();

export function maybe<Schema extends z.ZodType>(schema: Schema): z.ZodCatch<z.ZodNullable<Schema>> {
  return schema.nullable().catch(null);
}

/** The text of a message, whose content is either a list of typed blocks or one string. */
export const blocks = z
  .union([z.string().transform((whole) => [{ type: 'text', text: whole }]), z.array(z.object({ type: text, text }))])
  .transform((parts) => parts.flatMap((part) => (part.type === 'text' ? [part.text] : [])).join('\n'))
  .catch('');

export function parseJson(source: string): unknown {
  try {
    return JSON.parse(source);
  } catch {
    return undefined;
  }
}
