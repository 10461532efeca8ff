import { existsSync } from 'node:fs';
import { isAbsolute } from 'node:path';
import type { Settings } from '../../domain/settings.ts';
import { inJson } from '../../support/text.ts';

// The server keeps every payload, and whoever may read its namespace can see them.

const SECRET_NAME = /(KEY|TOKEN|SECRET|PASSWORD|CREDENTIAL)S?(_|$)/i;
/** A shorter value may be an ordinary word, without which an agent could not read a failure. */
const MIN_SECRET_LENGTH = 12;
const PASSWORD_IN_URL = /(:\/\/[^\s/:@]*:)[^\s/@]+@/g;

/** The fields that hold what a command or an agent printed. Masking any other could change what is run or judged. */
const OUTPUT = new Set(
  `text activity output evidence summary response question defects denied message feedback news targetFailure
  gaveUp`.split(/\s+/),
);

/** Returns a copy of a JSON value without the secrets of this machine that a command may have printed. */
export function withoutSecrets<T>(value: T, { env }: Pick<Settings, 'env'>): T {
  const secrets = [...Object.entries(process.env), ...Object.entries(env)]
    .flatMap(([name, secret = '']) => (SECRET_NAME.test(name) ? secret.split('\n') : []))
    .filter((line) => line.length >= MIN_SECRET_LENGTH && !(isAbsolute(line) && existsSync(line)))
    // A log or a record may be JSON itself.
    .flatMap((line) => [line, inJson(line)])
    .sort((a, b) => b.length - a.length);
  const mask = (text: unknown): unknown =>
    typeof text === 'string'
      ? secrets.reduce((masked, secret) => masked.replaceAll(secret, '***'), text).replace(PASSWORD_IN_URL, '$1***@')
      : text;
  const replacer = (key: string, field: unknown): unknown => {
    if (!OUTPUT.has(key)) return field;
    return Array.isArray(field) ? field.map(mask) : mask(field);
  };
  return JSON.parse(JSON.stringify(value, replacer));
}
