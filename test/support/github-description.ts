// Holds the stand-in for GitHub, and its callers, to GitHub's published description of its API.
import { readFileSync } from 'node:fs';
import { Ajv } from 'ajv';
import addFormats from 'ajv-formats';

interface Schema {
  $ref?: string;
  type?: string;
  format?: string;
  nullable?: boolean;
  enum?: unknown[];
  required?: string[];
  properties?: Record<string, Schema>;
  items?: Schema;
  anyOf?: Schema[];
  oneOf?: Schema[];
}

const FILE = new URL('openapi/node_modules/@octokit/openapi/generated/api.github.com.json', import.meta.url);
const BLANKS = { string: 'x', integer: 1, number: 1, boolean: false, array: [], object: {} };
const FORMATTED = { uri: 'https://example.com/', email: 'x@example.com', 'date-time': '2020-01-01T00:00:00Z' };

const description = JSON.parse(readFileSync(FILE, 'utf8'));
const ajv = new Ajv({ strict: false, logger: false, inlineRefs: false, validateSchema: false });
addFormats(ajv);

const resolve = (node) =>
  node.$ref
    ?.split('/')
    .slice(1)
    .reduce((parent, key) => parent[key], description) ?? node;
const jsonSchemaOf = (message): Schema | undefined => message && resolve(message).content?.['application/json']?.schema;

/** OpenAPI's `nullable` also holds beside an `enum` and where no `type` is given, and Ajv's does not. */
function forAjv(node: unknown) {
  if (Array.isArray(node)) return node.map(forAjv);
  if (!node || typeof node !== 'object') return node;
  const { nullable, example: _, ...schema } = node as Schema & { example?: unknown };
  if (typeof schema.$ref === 'string') return { $ref: register(schema.$ref) };
  const converted = Object.fromEntries(Object.entries(schema).map(([key, value]) => [key, forAjv(value)]));
  return nullable ? { anyOf: [{ type: 'null' }, converted] } : converted;
}

const registered = new Set<string>();

function register($ref: string): string {
  const name = $ref.split('/').at(-1) as string;
  if (!registered.has(name)) {
    registered.add(name);
    ajv.addSchema(forAjv(resolve({ $ref })), name);
  }
  return name;
}

const validators = new Map<Schema, ReturnType<typeof ajv.compile>>();

function validate(what: string, schema: Schema, value: unknown): void {
  const isValid = validators.get(schema) ?? ajv.compile(forAjv(schema));
  validators.set(schema, isValid);
  if (!isValid(value)) throw new Error(ajv.errorsText(isValid.errors, { dataVar: what }));
}

/** GitHub ignores a name that it does not know, so a misspelt one would otherwise pass. */
function requireKnown(what: string, given: object, known: object = {}): void {
  const unknown = Object.keys(given).filter((name) => !(name in known));
  if (unknown.length > 0) throw new Error(`${what} has no ${unknown.join(' or ')}`);
}

/** Adds the required fields that the stand-in has no use for, such as the dozens of addresses of a repository. */
function complete(reference: Schema, given: unknown): unknown {
  const schema: Schema = resolve(reference);
  const [choice] = schema.anyOf ?? schema.oneOf ?? [];
  if (choice) return complete(choice, given);
  if (given === null || (given === undefined && schema.nullable)) return null;
  const value = given ?? schema.enum?.[0] ?? FORMATTED[schema.format as string] ?? BLANKS[schema.type as string];
  if (Array.isArray(value)) return value.map((item) => complete(schema.items ?? {}, item));
  const { properties, required = [] } = schema;
  if (!properties || typeof value !== 'object') return value;
  requireKnown(reference.$ref ?? 'the reply', value, properties);
  const names = [...Object.keys(value).filter((name) => value[name] !== undefined), ...required];
  return Object.fromEntries(names.map((name) => [name, complete(properties[name], value[name])]));
}

/** `route` is spelt as in the description, such as `GET /repos/{owner}/{repo}`. Each method throws on a mismatch. */
export function operation(route: string) {
  const [method, path] = route.split(' ');
  const { parameters = [], requestBody, responses } = description.paths[path][method.toLowerCase()];
  const schemas = Object.fromEntries(parameters.map(resolve).map(({ name, schema }) => [name, schema]));

  return {
    checkRequest(given: Record<string, string>, body: object | undefined): void {
      requireKnown(route, given, schemas);
      for (const [name, text] of Object.entries(given))
        validate(name, schemas[name], resolve(schemas[name]).type === 'integer' ? Number(text) : text);
      const schema = jsonSchemaOf(requestBody);
      requireKnown(`The body of ${route}`, body ?? {}, schema?.properties);
      if (schema) validate('body', schema, body);
    },
    /** Returns the body, completed. */
    checkReply(status: number, body: unknown): unknown {
      if (!responses[status]) throw new Error(`${route} never answers ${status}`);
      const schema = jsonSchemaOf(responses[status]);
      if (!schema) return undefined;
      const whole = complete(schema, body);
      validate('reply', schema, whole);
      return whole;
    },
  };
}
