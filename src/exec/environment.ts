export type Variables = Record<string, string | undefined>;

const MARKER_PREFIX = 'LANES_MARK_';

/** Set on a process that must outlive its parent, so that it is not killed along with the parent's descendants. */
export const UNGUARDED = 'LANES_UNGUARDED';

/**
 * Lists the variables in which `$LANES_*` is substituted. That happens when a child starts, once all values are known.
 */
const TO_SUBSTITUTE = 'LANES_TO_FILL';

const NOT_INHERITED = new Set([
  // Git sets these for hooks and aliases. In a lane they would point git back at the user's checkout.
  'GIT_ALTERNATE_OBJECT_DIRECTORIES',
  'GIT_COMMON_DIR',
  'GIT_CONFIG',
  'GIT_CONFIG_PARAMETERS',
  'GIT_DIR',
  'GIT_GRAFT_FILE',
  'GIT_IMPLICIT_WORK_TREE',
  'GIT_INDEX_FILE',
  'GIT_INTERNAL_SUPER_PREFIX',
  'GIT_NO_REPLACE_OBJECTS',
  'GIT_OBJECT_DIRECTORY',
  'GIT_PREFIX',
  'GIT_REPLACE_REF_BASE',
  'GIT_SHALLOW_FILE',
  'GIT_WORK_TREE',
  // Claude Code sets these for its servers. They would lead a lane to the user's checkout and conversation.
  'CLAUDE_CODE_MESSAGING_SOCKET',
  'CLAUDE_CODE_MESSAGING_TOKEN',
  'CLAUDE_PROJECT_DIR',
  // These belong to an outer lane when Laneway runs inside one.
  'LANES_BASE',
  'LANES_HOOK',
  'LANES_ITEM',
  'LANES_PASS',
  'LANES_PORT',
  'LANES_PROMPT_FILE',
  'LANES_RESULT_FILE',
  'LANES_ROLE',
  'LANES_SESSION',
  'LANES_TASK',
  'LANES_WORKTREE',
  UNGUARDED,
]);

/** Returns the environment for a child process. An `undefined` value in `extra` removes that variable. */
export function childEnvironment(extra: Variables = {}): Record<string, string> {
  const inherited = keep(process.env, (name) => !NOT_INHERITED.has(name));
  const env = keep({ ...inherited, ...extra }, (name) => name !== TO_SUBSTITUTE);
  for (const name of extra[TO_SUBSTITUTE]?.split(' ') ?? []) {
    const value = env[name]?.replace(
      /\$(LANES_\w+)|\$\{(LANES_\w+)\}/g,
      (_, bare, braced) => env[bare ?? braced] ?? '',
    );
    if (value !== undefined) env[name] = value;
  }
  return env;
}

/** Returns an `extra` for `childEnvironment` that sets these variables and substitutes each `$LANES_*` in them. */
export function withSubstitution(variables: Variables): Variables {
  return { ...variables, [TO_SUBSTITUTE]: Object.keys(variables).join(' ') };
}

/** Returns this process's variables, without those that tie it to its parent. */
export function portableEnvironment(): Variables {
  return keep(childEnvironment(), (name) => !name.startsWith(MARKER_PREFIX));
}

/** Returns an `extra` for `childEnvironment` that sets these variables in place of the inherited ones. */
export function replacingInherited(variables: Variables): Variables {
  return { ...Object.fromEntries(Object.keys(portableEnvironment()).map((name) => [name, undefined])), ...variables };
}

/** The token is part of the name, so that a nested Laneway adds its marker without replacing the outer one. */
export function markerName(token: string): string {
  return `${MARKER_PREFIX}${token}`;
}

export function markerVariable(token: string): Record<string, string> {
  return { [markerName(token)]: '1' };
}

/** Returns the environment for a detached supervisor, which no other process's clean-up may kill. */
export function withoutMarkers(env: Variables): Record<string, string> {
  return { ...keep(env, (name) => !name.startsWith(MARKER_PREFIX)), [UNGUARDED]: '1' };
}

function keep(env: Variables, wanted: (name: string) => boolean): Record<string, string> {
  const kept: Record<string, string> = {};
  for (const [name, value] of Object.entries(env)) {
    if (value !== undefined && wanted(name)) kept[name] = value;
  }
  return kept;
}
