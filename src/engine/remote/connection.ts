import { DEFAULT_REMOTE } from '../../domain/settings.ts';
import { type ForgeAddress, locateForge } from '../../forge/address.ts';
import type { Forge } from '../../forge/forge.ts';
import { type ForgeToken, findToken } from '../../forge/token.ts';
import type { Git } from '../../git/git.ts';
import { Remote } from '../../git/remote.ts';
import { hasCode, LanesError } from '../../support/errors.ts';
import type { Workspace } from '../workspace.ts';

// How a process reaches the team's remote and its forge. The token is only ever in memory.

export type Connected = Pick<Workspace, 'repo' | 'settings' | 'git'>;

const REQUEST_TIMEOUT_MS = 30_000;
const RIGHTS_FRESH_MS = 5 * 60_000;

const remotes = new WeakMap<Git, Remote>();

export function remoteOf(ws: Connected, name = ws.settings.remote ?? DEFAULT_REMOTE): Remote {
  const known = remotes.get(ws.git);
  if (known?.name === name) return known;
  const remote = new Remote(ws.repo, ws.git, name, async (url) => {
    try {
      const { land, holdsMs, forge } = ws.settings;
      const address = locateForge(name, url, forge);
      // The token goes to no other server than its forge. A server that is only pushed to may not be a Gitea.
      if (land === 'push' && holdsMs === undefined && address.kind === 'gitea' && !forge.kind) return undefined;
      return url.replace(/\/\/[^/]*@/, '//').startsWith(`${address.url}/`)
        ? (await findToken(address)).value
        : undefined;
    } catch (error) {
      if (!hasCode(error, 'forge-unknown', 'forge-token-missing')) throw error;
      return undefined;
    }
  });
  remotes.set(ws.git, remote);
  return remote;
}

export interface Connection {
  forge: Forge;
  address: ForgeAddress;
  tokenSource: ForgeToken['source'];
}

export async function connect(ws: Connected, signal = new AbortController().signal): Promise<Connection> {
  const remote = remoteOf(ws);
  const address = locateForge(remote.name, await remote.url(), ws.settings.forge);
  const [token, { openForge }] = await Promise.all([findToken(address), import('../../forge/open.ts')]);
  const forge = openForge(address, token.value, { signal, timeoutMs: REQUEST_TIMEOUT_MS });
  return { forge, address, tokenSource: token.source };
}

/** Throws unless the forge answers and the token may write to the repository. */
export async function requireWriteAccess({ forge, address }: Connection): ReturnType<Forge['access']> {
  const access = await forge.access();
  if (!access.canWrite) throw new LanesError('forge-read-only', { repo: address.repo, user: access.user });
  return access;
}

const rights = new Map<string, { canWrite: boolean; at: number }>();

/** Returns the items whose authors may write to the repository. Anyone else's words and pull requests do not count. */
export async function byColleagues<T extends { author: string }>(
  { forge, address }: Connection,
  items: readonly T[],
): Promise<T[]> {
  const keyOf = (author: string): string => `${address.url}/${address.repo} ${author}`;
  for (const { author } of items) {
    if (Date.now() - (rights.get(keyOf(author))?.at ?? 0) > RIGHTS_FRESH_MS)
      rights.set(keyOf(author), { canWrite: await forge.canWrite(author), at: Date.now() });
  }
  return items.filter(({ author }) => rights.get(keyOf(author))?.canWrite);
}

/** Returns true for an error that passes by itself. */
export function isOutage(error: unknown): error is LanesError<'remote-unavailable' | 'forge-unavailable'> {
  return hasCode(error, 'remote-unavailable', 'forge-unavailable');
}
