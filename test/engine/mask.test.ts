import { expect, test } from 'vitest';
import { withoutSecrets } from '../../src/engine/workers/mask.ts';

const env = { DEPLOY_TOKEN: '/abc+def"ghi/jkl', KEYCLOAK_URL: 'http://localhost:8080', DB_PASSWORD: 'postgres' };

test('a secret is taken out of what was printed, and never out of a command or a path', () => {
  const secret = env.DEPLOY_TOKEN;
  const value = {
    command: `! grep ${secret}`,
    paths: [secret],
    fault: { evidence: `a ${secret} b`, defects: [secret] },
  };
  expect(withoutSecrets(value, { env })).toEqual({ ...value, fault: { evidence: 'a *** b', defects: ['***'] } });
  expect(withoutSecrets({ text: JSON.stringify([secret]) }, { env })).toEqual({ text: '["***"]' });
});

test("a URL loses its password, and a short value or another variable's stays", () => {
  const text = 'postgres://app:hunter2@db/x http://localhost:8080';
  expect(withoutSecrets({ text }, { env }).text).toBe('postgres://app:***@db/x http://localhost:8080');
});
