import { resolve } from 'node:path';
import { checkoutGitDir, gitLinesSync, type Repository } from './repository.ts';

export interface ConfigEntry {
  scope: string;
  /** This is empty for an entry from the environment. */
  file: string;
  /** The key's section and name are in lower case. */
  key: string;
  value: string;
}

/** Returns every setting that applies in the user's checkout. Later entries override earlier ones. */
export function readConfig(repo: Repository): ConfigEntry[] {
  const gitDir = checkoutGitDir(repo);
  const list = ['config', '--list', '--show-scope', '--show-origin', '-z'];
  const lines = gitLinesSync(gitDir, `--git-dir=${gitDir}`, ...list);
  const entries = [...lines.join('\n').matchAll(/([^\0]*)\0([^\0]*)\0([^\n\0]*)(?:\n([^\0]*))?\0/g)];
  // A key with no value means true.
  return entries
    .map(([, scope = '', origin = '', key = '', value = 'true']) => {
      return {
        scope,
        file: origin.startsWith('file:') ? resolve(gitDir, origin.slice('file:'.length)) : '',
        key,
        value,
      };
    })
    .filter(({ scope, key }) => scope !== 'command' || !key.startsWith('safe.'));
}

export function settingIn(config: readonly ConfigEntry[], key: string): string | undefined {
  return config.findLast((entry) => entry.key === key)?.value;
}

export function isOn(value: string | undefined): boolean {
  return /^(true|yes|on|-?[1-9]\d*)$/i.test(value ?? '');
}

/** These settings tie a config to one checkout, or include files whose entries are already listed. */
const CHECKOUT_SPECIFIC = /^(core\.(bare|worktree|sparse.*)|index\.sparse|include(if)?\..*)$/;

/** Returns the text of a config file that gives another git folder the same settings. */
export function configText(config: readonly Pick<ConfigEntry, 'key' | 'value'>[]): string {
  const quoted = (text: string): string => `"${text.replace(/["\\]/g, '\\$&').replaceAll('\n', '\\n')}"`;
  return config
    .filter(({ key }) => !CHECKOUT_SPECIFIC.test(key))
    .map(({ key, value }) => {
      const [, section, subsection, name] = /^([^.]*)(?:\.(.*))?\.([^.]*)$/s.exec(key) ?? [];
      return `[${section}${subsection === undefined ? '' : ` ${quoted(subsection)}`}]\n\t${name} = ${quoted(value)}\n`;
    })
    .join('');
}
