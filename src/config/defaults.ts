import type { Settings } from '../domain/settings.ts';

const SECOND = 1000;
const MINUTE = 60 * SECOND;
const HOUR = 60 * MINUTE;

/** The settings of a repository with no `lanes.yaml`. */
export const DEFAULT_SETTINGS: Settings = {
  land: 'local',
  forge: {},
  agent: 'claude',
  agents: {},
  verify: [],
  redTarget: 'continue',
  env: {},
  protect: [],
  parallel: 3,
  limits: {},
  passes: 5,
  stale: 3,
  timeoutMs: 30 * MINUTE,
  silenceMs: 15 * MINUTE,
  lingerMs: 10 * SECOND,
  retry: {
    agent: 2,
    timeout: 0,
    setup: 0,
    collision: 0,
    conflict: 0,
    integration: 0,
    check: 0,
    quota: 'wait',
    quotaLimitMs: 6 * HOUR,
  },
  scope: 'strict',
  preflight: 'default',
  shared: {},
  merge: { strategy: 'squash', collisions: 'hold', depth: 1, message: '{title}', stage: 'fresh', recheck: true },
  worktrees: { keep: [] },
  hooks: {},
  notify: 'bell',
  keepAwake: true,
  retainMs: 30 * 24 * HOUR,
  written: { parallel: false, limits: false, retry: false },
};
