// The well-known credentials that the sandbox hides at the `strict` level.
// docs/reference/environment.md lists them too.
import { homedir } from 'node:os';
import { join } from 'node:path';
import type { Settings } from '../../domain/settings.ts';
import type { Variables } from '../../exec/environment.ts';
import { rulesFor, type Sandbox } from '../../exec/sandbox.ts';
import { FORGE_TOKEN_VARIABLES } from '../../forge/token.ts';

const SECRETS_IN_HOME =
  `.ssh .gnupg .netrc .git-credentials .password-store .local/share/keyrings .aws .azure .oci .kube
  .docker .vault-token .terraform.d/credentials.tfrc.json .pypirc .gem/credentials`.split(/\s+/);
const SECRETS_IN_CONFIG = ['gh', 'hub', 'glab-cli', 'tea', 'git/credentials', 'gcloud', 'doctl', 'op', 'temporalio'];
/** Each of these names a file or a socket that gives access to credentials. */
const SECRET_PATH_VARIABLES = [
  'SSH_AUTH_SOCK',
  'GNUPGHOME',
  'GH_CONFIG_DIR',
  'DOCKER_CONFIG',
  'KUBECONFIG',
  'AWS_SHARED_CREDENTIALS_FILE',
  'GOOGLE_APPLICATION_CREDENTIALS',
];
const SECRET_VARIABLES = [
  ...FORGE_TOKEN_VARIABLES,
  'GITLAB_TOKEN',
  'AWS_ACCESS_KEY_ID',
  'AWS_SECRET_ACCESS_KEY',
  'AWS_SESSION_TOKEN',
  'AZURE_CLIENT_SECRET',
  'VAULT_TOKEN',
];
/** These are in `/run` or the user's own runtime folder. Their daemons hold keys, or would write on a command's behalf. */
const SOCKETS = ['docker.sock', 'podman', 'containerd', 'systemd/private', 'dbus', 'bus', 'gnupg', 'keyring'];

/** With one of these, a command could send jobs to every worker. */
const TEMPORAL_SECRET_VARIABLES = ['TEMPORAL_API_KEY', 'TEMPORAL_TLS_CLIENT_KEY_DATA', 'TEMPORAL_TLS_CLIENT_KEY_PATH'];

/** The forge's token and the key to Temporal are there for Laneway, so they are left out at every level. */
export function withoutOwnSecrets({ remote, workers }: Settings, shell: Variables): Variables {
  const names = [...(remote ? FORGE_TOKEN_VARIABLES : []), ...(workers ? TEMPORAL_SECRET_VARIABLES : [])];
  return { ...shell, ...Object.fromEntries(names.map((name) => [name, undefined])) };
}

/** A variable that is in `wanted` stays, and so does the file that it names. */
export function hideSecrets(shell: Variables, wanted: Variables): Pick<Sandbox, 'rules' | 'env'> {
  const { HOME = homedir(), XDG_CONFIG_HOME, XDG_RUNTIME_DIR, CARGO_HOME } = shell;
  const fixed = [
    ...SECRETS_IN_HOME.map((name) => join(HOME, name)),
    ...SECRETS_IN_CONFIG.map((name) => join(XDG_CONFIG_HOME || join(HOME, '.config'), name)),
    ...['credentials', 'credentials.toml'].map((name) => join(CARGO_HOME || join(HOME, '.cargo'), name)),
    ...['/run', XDG_RUNTIME_DIR || '/run'].flatMap((folder) => SOCKETS.map((name) => join(folder, name))),
  ];
  const named = SECRET_PATH_VARIABLES.flatMap((name) => {
    const paths = (shell[name] ?? '').split(':').filter((path) => path.startsWith('/'));
    return rulesFor(name in wanted ? 'read' : 'hide', paths);
  });
  const removed = [...SECRET_VARIABLES, ...SECRET_PATH_VARIABLES].filter((name) => !(name in wanted));
  return {
    rules: [...rulesFor('hide', fixed), ...named],
    env: Object.fromEntries(removed.map((name) => [name, undefined])),
  };
}
