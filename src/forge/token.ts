import { execa } from 'execa';
import { LanesError } from '../support/errors.ts';
import { type ForgeAddress, isGitHubCloud } from './address.ts';

const VARIABLES = { github: ['GH_TOKEN', 'GITHUB_TOKEN'], gitea: ['GITEA_TOKEN'] };
/** As with `gh`, these come first for a GitHub Enterprise Server. */
const GH_ENTERPRISE_VARIABLES = ['GH_ENTERPRISE_TOKEN', 'GITHUB_ENTERPRISE_TOKEN'];
/** A locked keyring can keep `gh` waiting. */
const GH_TIMEOUT_MS = 10_000;

/** Every variable that may hold a forge's token. */
export const FORGE_TOKEN_VARIABLES = [...VARIABLES.github, ...GH_ENTERPRISE_VARIABLES, ...VARIABLES.gitea];

export interface ForgeToken {
  value: string;
  /** The name of a variable, or `gh auth token`. */
  source: string;
}

export async function findToken({ kind, url }: ForgeAddress): Promise<ForgeToken> {
  const isEnterprise = kind === 'github' && !isGitHubCloud(url);
  for (const source of [...(isEnterprise ? GH_ENTERPRISE_VARIABLES : []), ...VARIABLES[kind]]) {
    const value = process.env[source]?.trim();
    if (value) return { value, source };
  }
  const value = kind === 'github' && (await askGh(new URL(url).host));
  if (!value) throw new LanesError('forge-token-missing', { kind, url });
  return { value, source: 'gh auth token' };
}

async function askGh(host: string): Promise<string | undefined> {
  const { failed, stdout } = await execa('gh', ['auth', 'token', '--hostname', host], {
    env: { GH_PROMPT_DISABLED: '1' },
    stdin: 'ignore',
    stderr: 'ignore',
    timeout: GH_TIMEOUT_MS,
    killSignal: 'SIGKILL',
    reject: false,
  });
  return failed ? undefined : stdout.trim();
}
