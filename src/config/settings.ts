import { homedir } from 'node:os';
import { resolve } from 'node:path';
import { agentNamed, isHarness } from '../domain/choices.ts';
import { coneOfPatterns } from '../domain/paths/cone.ts';
import { BraceLimit } from '../domain/paths/syntax.ts';
import {
  type AgentDefinition,
  DEFAULT_REMOTE,
  DEFAULT_WORKERS,
  HARNESSES,
  type ReviewSpec,
  type SandboxSettings,
  type Settings,
  type WorkerSettings,
} from '../domain/settings.ts';
import { inputError } from '../support/errors.ts';
import { oneLine } from '../support/text.ts';
import { normalizeChecks } from './checks.ts';
import { DEFAULT_SETTINGS } from './defaults.ts';
import { checkedAt, compact, type Document, isRecord } from './document.ts';
import { includedPattern } from './patterns.ts';
import { settingsSchema, type WrittenSettings } from './settings-schema.ts';
import { validate } from './validate.ts';
import { parseYaml } from './yaml-document.ts';

/** Expands a leading `~`, because these paths never pass through a shell. */
const withHome = (path: string): string => path.replace(/^~(?=\/|$)/, homedir);

/** Validates the text of `lanes.yaml` and fills in the defaults. `file` is the name to use in errors. */
export function parseSettings(text: string, file: string, root: string): Settings {
  const parsed = parseYaml(text, file);
  const document = { ...parsed, data: parsed.data ?? {} };
  if (Array.isArray(document.data) || (isRecord(document.data) && 'tasks' in document.data)) {
    throw inputError('This file is for settings, not tasks.', {
      where: document.where(['tasks']),
      fix: 'Move the tasks to a file of their own, then run: lanes add --file tasks.yaml',
    });
  }
  const settings = withDefaults(validate(settingsSchema, document), document, root);
  checkedAt(document, ['agent'], () => agentNamed(settings.agent, settings));
  checkedAt(document, ['review', 'agent'], () => agentNamed(settings.review?.agent ?? settings.agent, settings));
  return settings;
}

function withDefaults(written: WrittenSettings, document: Document, root: string): Settings {
  const { $schema, agents, setup, shared, retry, merge, worktrees, hooks, protect, sandbox, ...rest } = written;
  const { timeout, silence, linger, retain, review, verify, forge, holds, workers, ...asWritten } = rest;
  const { quotaLimit, ...retries } = retry ?? {};
  const defaults = structuredClone(DEFAULT_SETTINGS);
  const agentEntries = Object.entries(agents ?? {}).map(([name, entry]) => [
    name,
    checkedAt(document, ['agents', name], () => definitionOf(name, entry)),
  ]);
  const braces = new BraceLimit('one list of paths');
  const sharedEntries = Object.entries(shared ?? {}).map(([raw, rule]) => [
    checkedAt(document, ['shared', raw], () => braces.add(includedPattern(raw, root))),
    rule,
  ]);
  const inputs = (setup?.inputs ?? []).map((raw, index) =>
    checkedAt(document, ['setup', 'inputs', index], () => includedPattern(raw, root)),
  );
  for (const name of Object.keys(written.env ?? {})) checkedAt(document, ['env', name], () => checkVariableName(name));
  const needsRemote = (written.land ?? defaults.land) !== 'local' || holds?.pullRequests !== undefined || workers;
  return {
    ...defaults,
    ...(needsRemote && { remote: DEFAULT_REMOTE }),
    ...compact(asWritten),
    ...compact({ holdsMs: holds?.pullRequests }),
    forge: compact({ ...forge }),
    ...compact({ timeoutMs: timeout, silenceMs: silence, lingerMs: linger, retainMs: retain }),
    ...compact({ review: reviewOf(written), setup: setup?.run.length ? { run: setup.run, inputs } : undefined }),
    ...compact({ sandbox: sandboxOf(sandbox, root), workers: workers && workersOf(workers) }),
    verify: normalizeChecks(verify ?? [], document, root),
    agents: Object.fromEntries(agentEntries),
    shared: Object.fromEntries(sharedEntries),
    protect: (protect ?? []).map((raw, index) =>
      checkedAt(document, ['protect', index], () => includedPattern(raw, root)),
    ),
    retry: { ...defaults.retry, ...compact({ ...retries, quotaLimitMs: quotaLimit }) },
    merge: { ...defaults.merge, ...compact({ ...merge }) },
    worktrees: compact({
      dir: worktrees?.dir && withHome(worktrees.dir),
      keep: worktrees?.keep ?? [],
      sparse: sparseOf(worktrees?.sparse, document, root),
    }),
    hooks: compact({ ...hooks }),
    written: {
      parallel: written.parallel !== undefined,
      limits: Object.keys(written.limits ?? {}).length > 0,
      // `init` writes `retry.check`, which does not say what follows a failure.
      retry: Object.keys(compact({ ...retry, check: undefined })).length > 0,
    },
  } as Settings;
}

function definitionOf(name: string, written: NonNullable<WrittenSettings['agents']>[string]): AgentDefinition {
  const { command, ...forHarness } = compact(written);
  const [extra] = Object.keys(forHarness);
  if (command !== undefined) {
    if (extra === undefined) return { command };
    throw inputError(`Agent ${oneLine(name, 60)} has both "command" and "${extra}".`, {
      fix: `Write the whole command line under "command", or remove it: "${extra}" is for a built-in harness.`,
    });
  }
  const harness = written.harness ?? (isHarness(name) ? name : undefined);
  if (harness) return compact({ ...forHarness, harness, bin: written.bin && withHome(written.bin) });
  throw inputError(`Agent ${oneLine(name, 60)} has neither "command" nor "harness".`, {
    fix: `Give it a shell command, or one of these harnesses: ${HARNESSES.join(', ')}.`,
  });
}

function sparseOf(written: boolean | string[] | undefined, document: Document, root: string): string[] | undefined {
  if (!Array.isArray(written)) return written ? [] : undefined;
  return written.map((raw, index) =>
    checkedAt(document, ['worktrees', 'sparse', index], () => {
      const pattern = includedPattern(raw, root);
      if (coneOfPatterns([pattern])) return pattern;
      throw inputError(`"${oneLine(raw, 60)}" names no folder, so every lane would get the whole tree.`, {
        fix: 'List folders, such as tools/. A lane always has the files at the top of the repository.',
      });
    }),
  );
}

function checkVariableName(name: string): void {
  if (/^(?!LANES_)[A-Za-z_]\w*$/.test(name)) return;
  throw inputError(`"${oneLine(name, 60)}" cannot be set under env.`, {
    fix: 'Use letters, digits and _ for the name. Those that start with LANES_ are set by Laneway.',
  });
}

function sandboxOf(written: WrittenSettings['sandbox'], root: string): SandboxSettings | undefined {
  if (written === undefined) return undefined;
  const { level = 'repo', write = [], hide = [], command } = typeof written === 'object' ? written : { level: written };
  const absolute = (paths: string[]): string[] => paths.map((path) => resolve(root, withHome(path)));
  return level === 'off' ? undefined : { level, write: absolute(write), hide: absolute(hide), ...compact({ command }) };
}

function workersOf({ temporal, queue, timeout }: NonNullable<WrittenSettings['workers']>): WorkerSettings {
  return { temporal, queue: queue ?? DEFAULT_WORKERS.queue, timeoutMs: timeout ?? DEFAULT_WORKERS.timeoutMs };
}

function reviewOf({ review }: WrittenSettings): ReviewSpec | undefined {
  if (typeof review === 'object') return compact(review);
  return review ? {} : undefined;
}
