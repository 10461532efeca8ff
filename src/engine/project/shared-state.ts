import { isOwnerAlive } from '../../store/owners.ts';
import { lookAtStash, lookAtTarget, stampOfRefs } from './shared-refs.ts';
import type { Workspace } from './workspace.ts';

interface Watch {
  /** How many lanes and candidates of this process are at work. */
  active: number;
  refs?: ReturnType<typeof stampOfRefs>;
  looking: Promise<unknown>;
}

const watches = new WeakMap<Workspace, Watch>();

function watchOf(ws: Workspace): Watch {
  const watch = watches.get(ws) ?? { active: 0, looking: Promise.resolve() };
  watches.set(ws, watch);
  return watch;
}

/**
 * Looks for changes to what all worktrees share: git's config, hooks and `info/`, the stash and the target.
 * Call it before committing or landing. It costs a few `stat` calls when nothing has changed.
 */
export function checkSharedState(ws: Workspace): Promise<void> {
  const watch = watchOf(ws);
  const { board } = ws;
  const look = async (): Promise<void> => {
    const watchers = board.fact('watchers') ?? [];
    lookAtGitSettings(ws);
    const refs = stampOfRefs(ws);
    if (refs.stash !== watch.refs?.stash) await lookAtStash(ws, watchers.length > 0);
    if (refs.target !== watch.refs?.target) await lookAtTarget(ws, watchers.length > 0);
    watch.refs = refs;
    // Those of a process that died count for this one look, since its commands ran on after its last.
    const dead = watchers.filter((token) => !isOwnerAlive(board, token));
    if (dead.length > 0) setWatchers(ws, (tokens) => tokens.filter((token) => !dead.includes(token)));
  };
  const looking = watch.looking.then(look, look);
  watch.looking = looking;
  return looking;
}

/** The part of `checkSharedState` that decides how files are read and committed. Returns whether it may have changed. */
export function lookAtGitSettings({ gitSettings, board }: Workspace): boolean {
  return gitSettings.look(() => Boolean(board.fact('watchers')?.length));
}

/** Runs commands of a lane or a candidate. What changes in git's shared state meanwhile is not taken for the user's. */
export async function watchingSharedState<T>(ws: Workspace, action: () => Promise<T>): Promise<T> {
  const watch = watchOf(ws);
  await checkSharedState(ws);
  if (watch.active++ === 0) setWatchers(ws, (tokens) => [...tokens, ws.token]);
  try {
    return await action();
  } finally {
    try {
      await checkSharedState(ws);
    } finally {
      if (--watch.active === 0) setWatchers(ws, (tokens) => tokens.filter((token) => token !== ws.token));
    }
  }
}

function setWatchers({ board }: Workspace, change: (tokens: string[]) => string[]): void {
  board.transact(() => board.setFact('watchers', change(board.fact('watchers') ?? [])));
}
