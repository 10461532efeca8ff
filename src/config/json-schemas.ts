import * as z from 'zod';
import { DEFAULT_SETTINGS } from './defaults.ts';
import { isRecord } from './document.ts';
import { writeDuration } from './duration.ts';
import { settingsSchema } from './settings-schema.ts';
import { taskFileOf, taskSchema } from './task-schema.ts';
import { SHOWN_AS } from './values.ts';

type JsonSchema = z.core.JSONSchema.JSONSchema;

/** Returns the JSON Schemas for editors, keyed by their file names under `schemas/`. */
export function jsonSchemas(): Record<string, JsonSchema> {
  const settings = convert(settingsSchema);
  addDefaults(settings, DEFAULT_SETTINGS);
  return {
    'lanes.schema.json': { title: 'Laneway settings', ...settings },
    'tasks.schema.json': { title: 'Laneway tasks', ...convert(taskFileOf(taskSchema)) },
  };
}

function convert(schema: z.ZodType): JsonSchema {
  return z.toJSONSchema(schema, {
    io: 'input',
    target: 'draft-7',
    override({ zodSchema, jsonSchema }) {
      const shown = SHOWN_AS.get(zodSchema);
      if (!shown) return;
      const { $schema, ...narrower } = convert(shown);
      delete jsonSchema.type;
      delete jsonSchema.anyOf;
      Object.assign(jsonSchema, narrower);
    },
  });
}

function addDefaults({ properties = {} }: JsonSchema, defaults: object): void {
  for (const [key, property] of Object.entries(properties)) {
    if (typeof property !== 'object') continue;
    const ms: unknown = Reflect.get(defaults, `${key}Ms`);
    const value: unknown = typeof ms === 'number' ? writeDuration(ms) : Reflect.get(defaults, key);
    if (isRecord(value)) addDefaults(property, value);
    else if (value !== undefined && !Array.isArray(value)) property.default = value;
  }
}
