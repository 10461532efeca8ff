// This file brings in the HTTP client, so import it with `import()`.
import type { ForgeAddress } from './address.ts';
import type { RequestLimits } from './client.ts';
import type { Forge } from './forge.ts';
import { Gitea } from './gitea.ts';
import { GitHub } from './github.ts';

/** Sends no request. Once `signal` is aborted, every method throws its reason. */
export function openForge(address: ForgeAddress, token: string, limits: RequestLimits): Forge {
  return address.kind === 'github' ? new GitHub(address, token, limits) : new Gitea(address, token, limits);
}
