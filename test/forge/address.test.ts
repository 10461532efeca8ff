import { expect, test } from 'vitest';
import { locateForge } from '../../src/forge/address.ts';

test.each([
  ['https://github.com/acme/app.git', 'github', 'https://github.com'],
  ['https://me:secret@GitHub.com/acme/app/', 'github', 'https://github.com'],
  ['git@github.com:acme/app.git', 'github', 'https://github.com'],
  ['git@github.com-work:acme/app.git', 'github', 'https://github.com'],
  ['ssh://git@ssh.github.com:443/acme/app.git', 'github', 'https://github.com'],
  ['ssh://git@GitHub.com/acme/app', 'github', 'https://github.com'],
  ['acme@acme.ghe.com:acme/app.git', 'github', 'https://acme.ghe.com'],
  ['https://github.acme.example/acme/app', 'github', 'https://github.acme.example'],
  ['https://notgithub.com/acme/app', 'gitea', 'https://notgithub.com'],
  ['https://github.com@code.example/acme/app', 'gitea', 'https://code.example'],
  ['http://me:secret@127.0.0.1:3000/acme/app.git', 'gitea', 'http://127.0.0.1:3000'],
  ['https://code.example/git/acme/app.git', 'gitea', 'https://code.example/git'],
  ['ssh://git@code.example:2222/acme/app.git', 'gitea', 'https://code.example'],
  ['code.example:/acme/app', 'gitea', 'https://code.example'],
  ['git@[::1]:acme/app.git', 'gitea', 'https://[::1]'],
])('%s is %s at %s', (remote, kind, url) => {
  expect(locateForge('origin', remote, {})).toEqual({ kind, url, repo: 'acme/app' });
});

test.each([
  '',
  '/srv/acme/app.git',
  '../acme/app',
  './a:acme/app',
  'file:///srv/acme/app.git',
  'file://server/acme/app.git',
  'helper::acme/app',
  'https://github.com/acme',
  'git@code.example:app.git',
])('"%s" names no repository', (remote) => {
  expect(() => locateForge('origin', remote, {})).toThrow(expect.objectContaining({ code: 'forge-unknown' }));
});

test('each setting overrides what the address says', () => {
  const locate = (settings: object) => locateForge('origin', 'git@code.example:acme/app.git', settings);
  const read = { kind: 'gitea', url: 'https://code.example', repo: 'acme/app' };
  expect(locate({ kind: 'github' })).toEqual({ ...read, kind: 'github' });
  expect(locate({ repo: 'other/name' })).toEqual({ ...read, repo: 'other/name' });
  expect(locate({ url: 'http://me:secret@web.example:8080/git/' })).toEqual({
    ...read,
    url: 'http://web.example:8080/git',
  });
  expect(locate({ url: 'https://github.com' })).toEqual({ ...read, kind: 'github', url: 'https://github.com' });
  expect(locateForge('origin', '/srv/app.git', { url: read.url, repo: read.repo })).toEqual(read);
});
