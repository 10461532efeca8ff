import type { ForgeSettings } from '../domain/settings.ts';
import { LanesError } from '../support/errors.ts';

export type ForgeAddress = Required<ForgeSettings>;

/** Git's `user@host:path`. A slash before the colon makes it a local path. */
const SCP_LIKE = /^(?:[^/]*@)?(\[[^\]]+\]|[^/:]+):(?!\/\/|:)(.*)$/;
const REPOSITORY_PATH = /^(.*)\/([\w.-]+\/[\w.-]+?)(?:\.git)?\/*$/;
const GITHUB_HOST = /^github\.|\.ghe\.com$/;
/** Other names of github.com, among them the usual ssh alias for a second account, such as `github.com-work`. */
const GITHUB_COM_ALIAS = /^(?:(?:ssh|www)\.github\.com|github\.com-[\w-]+)$/;

/** Returns the repository that a remote's address names. Each setting overrides what the address says. */
export function locateForge(remoteName: string, remoteUrl: string, settings: ForgeSettings): ForgeAddress {
  const read = readRemote(remoteUrl);
  const web = URL.parse(settings.url ?? read?.url ?? '');
  const repo = settings.repo ?? read?.repo;
  if (!web || !repo) throw new LanesError('forge-unknown', { remote: remoteName });
  return {
    kind: settings.kind ?? (GITHUB_HOST.test(web.hostname) ? 'github' : 'gitea'),
    url: `${web.origin}${web.pathname.replace(/\/+$/, '')}`,
    repo,
  };
}

function readRemote(address: string): { url: string; repo: string | undefined } | undefined {
  const remote = URL.parse(address.replace(SCP_LIKE, 'ssh://$1/$2'));
  if (!remote?.hostname || remote.protocol === 'file:') return undefined;
  const [, folder = '', repo] = REPOSITORY_PATH.exec(remote.pathname) ?? [];
  if (GITHUB_COM_ALIAS.test(remote.hostname)) return { url: 'https://github.com', repo };
  // The port and the folder of an ssh address say nothing about the web server.
  return { url: /^https?:$/.test(remote.protocol) ? `${remote.origin}${folder}` : `https://${remote.hostname}`, repo };
}

/** Returns true if GitHub itself runs this forge. Any other GitHub is an Enterprise Server. */
export function isGitHubCloud(url: string): boolean {
  const { hostname } = new URL(url);
  return hostname === 'github.com' || hostname.endsWith('.ghe.com');
}
