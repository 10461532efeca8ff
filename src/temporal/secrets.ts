import type { Variables } from '../exec/environment.ts';
import { inJson } from '../support/text.ts';

// The server keeps every payload, and whoever may read its namespace can see them.

/** With one of these, a command could send jobs to every worker. */
export const TEMPORAL_SECRET_VARIABLES = [
  'TEMPORAL_API_KEY',
  'TEMPORAL_TLS_CLIENT_KEY_DATA',
  'TEMPORAL_TLS_CLIENT_KEY_PATH',
];

const SECRET_NAME = /KEY|TOKEN|SECRET|PASSWORD|CREDENTIAL/i;
/** A shorter value may be an ordinary word, and hiding that would change paths and commands. */
const MIN_SECRET_LENGTH = 16;

/** Returns a function that takes the values of secret variables out of a JSON text, in case a command printed one. */
export function secretMask(...environments: Variables[]): (json: string) => string {
  const secrets = environments
    .flatMap((variables) => Object.entries(variables))
    .filter(([name]) => SECRET_NAME.test(name))
    .flatMap(([, value = '']) => value.split('\n'))
    .filter((line) => line.length >= MIN_SECRET_LENGTH && !/^[/$]/.test(line))
    // A payload may hold a file that is JSON itself.
    .flatMap((line) => [inJson(line), inJson(inJson(line))])
    .sort((a, b) => b.length - a.length);
  return (json) => secrets.reduce((masked, secret) => masked.replaceAll(secret, '***'), json);
}
