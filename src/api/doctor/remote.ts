import { type BranchName, short } from '../../domain/ids.ts';
import { type Connected, connect, remoteOf, requireWriteAccess } from '../../engine/remote/connection.ts';
import { LanesError } from '../../support/errors.ts';
import { ok, type Verdict } from './doctor.ts';

/** Asks the remote for the target, and whether git can log in to push. Nothing is fetched or pushed. */
export async function checkRemoteTarget(ws: Connected, branch: BranchName): Promise<Verdict> {
  const remote = remoteOf(ws);
  const commit = await remote.peek(branch);
  if (!commit) throw new LanesError('no-remote-branch', { remote: remote.name, branch });
  await remote.checkPush();
  return ok(`${branch} on ${remote.name}, at ${short(commit)}`);
}

/** Checks the token, and tries each kind of request that the settings will need, as far as that changes nothing. */
export async function checkForge(ws: Connected): Promise<Verdict> {
  const connection = await connect(ws);
  const { forge, address, tokenSource } = connection;
  const submits = ws.settings.land === 'pr';
  const { user, canWrite, defaultBranch } = await (submits ? requireWriteAccess(connection) : forge.access());
  await forge.openPullRequests(defaultBranch, Date.now());
  if (user) await forge.canWrite(user);
  const commit = submits && (await remoteOf(ws).peek(defaultBranch));
  if (commit) await forge.checksOf(commit);
  const rights = `${user ?? 'an app'}, who may ${canWrite ? 'write to' : 'read'} ${address.repo}`;
  return ok(`${address.kind} at ${address.url}. The token from ${tokenSource} belongs to ${rights}.`);
}
