import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { type ConfigEntry, readConfig, settingIn } from '../../git/config.ts';
import type { Git } from '../../git/git.ts';
import { checkoutGitDir, type Repository } from '../../git/repository.ts';
import type { SharedChange, Source } from '../../git/shared-settings.ts';
import {
  configBefore,
  describeChange,
  fileSources,
  isFileSource,
  isShared,
  itemsOf,
  makePinnedDir,
  makePinnedHooks,
  pathOfSource,
  pinnedGlobalConfig,
  stampOfSource,
  standardSources,
  undoChange,
} from '../../git/shared-settings.ts';
import type { Board } from '../../store/board.ts';
import { addRunWarning } from '../../store/runs.ts';
import { fileFingerprint, readIfExists, writePrivate } from '../../support/files.ts';
import { formatList } from '../../support/text.ts';

/** This is stored in its own file next to the board, because hooks can be large. */
interface Stored {
  /** The path of git's shared folder when this was stored. The repository may have been moved since. */
  commonDir: string;
  /** The contents of each source at the last check. */
  sources: Record<string, Source>;
  /** The changes that were made while lanes ran, and have not been accepted or undone. */
  changes: SharedChange[];
}

const IDENTITY = ['user', 'author', 'committer'].flatMap((role) => [`${role}.name`, `${role}.email`]);
/** Either setting disconnects the user's checkout from git, which nobody does on purpose during a run. */
const BREAKS_CHECKOUT = ['core.bare', 'core.worktree'];

export const GIT_CHANGES_ADVICE =
  'If that was you, run `lanes git-changes --accept`. If not, `lanes git-changes --undo` puts the earlier state back.';

/**
 * The user's git config, hooks and `info/`, as Laneway uses them to commit and land. A change made while a lane's
 * command ran could come from the user or the lane, so Laneway reports it and leaves it in place, but ignores it.
 */
export class GitSettings {
  /** The config of the user's checkout, without the pending changes. */
  config: readonly ConfigEntry[] = [];
  /** The folder that contains the `info` folder to use. */
  dir: string;
  /** A copy of the earlier hooks. Set while a change to the hooks is pending. */
  hooksCopy: string | undefined;
  changes: readonly SharedChange[] = [];
  private readonly file: string;
  private watched: string[];
  private stamp = '';

  constructor(
    private readonly repo: Repository,
    private readonly board: Board,
    private readonly git: Git,
  ) {
    this.dir = repo.commonDir;
    this.file = join(repo.boardDir, 'git-settings.json');
    this.watched = standardSources(repo);
  }

  /** Applies the recorded changes without writing to the record. Read-only commands use this. */
  load(): void {
    const stored = this.read();
    const config = readConfig(this.repo);
    const holds = ({ source, name, now }: SharedChange): boolean =>
      isDeepStrictEqual(itemsOf(source, config)[name] ?? null, now);
    this.pin({ ...stored, changes: stored.changes.filter(holds) }, config);
  }

  /** Returns a warning about the pending changes, if there are any. */
  pendingWarnings(): string[] {
    return this.changes.length > 0 ? [this.describe(this.changes)] : [];
  }

  /** Returns the files and folders that the settings come from, wherever they are. */
  sources(): string[] {
    return this.watched.map(pathOfSource);
  }

  hasChangesOnRecord(): boolean {
    return this.read().changes.length > 0;
  }

  /**
   * Looks for changes since the last check, and returns true if there may be any. Changes are attributed to the user
   * unless `lanesRan` returns true.
   */
  check(lanesRan: () => boolean): boolean {
    if (this.stampNow() === this.stamp) return false;
    this.board.transact(() => {
      const stored = this.read();
      const { config, found } = this.compare(stored);
      const changes = lanesRan() ? found : [];
      const breaking = changes.filter(({ name }) => BREAKS_CHECKOUT.includes(name));
      const isFound = (old: SharedChange): boolean => found.some((change) => isSameItem(change, old));
      const since = changes
        .filter((change) => !breaking.includes(change))
        .map((change) => ({ ...change, was: (stored.changes.find((old) => isSameItem(change, old)) ?? change).was }))
        .filter(({ was, now }) => !isDeepStrictEqual(was, now));
      stored.changes = [...stored.changes.filter((old) => !isFound(old)), ...since];

      for (const change of breaking) undoChange(change);
      this.save(stored, breaking.length > 0 ? this.compare(stored).config : config);
      if (breaking.length > 0)
        addRunWarning(
          this.board,
          `${this.names(breaking)} was set while lanes ran, which breaks your checkout. It has been put back.`,
        );
      if (since.length > 0) addRunWarning(this.board, `${this.describe(since)} ${GIT_CHANGES_ADVICE}`);
    });
    return true;
  }

  /** Accepts or undoes every pending change. Call `check` first. */
  settle(how: 'accept' | 'undo'): void {
    this.board.transact(() => {
      const stored = this.read();
      if (how === 'undo') for (const change of stored.changes) undoChange(change);
      stored.changes = [];
      this.save(stored, this.compare(stored).config);
    });
  }

  /** Updates `stored.sources`, and returns the differences. */
  private compare({ sources }: Stored): { config: ConfigEntry[]; found: SharedChange[] } {
    const { repo } = this;
    // The stamps are read before the contents, so that a write in between is noticed by the next check.
    const stamps = new Map([...this.watched, ...Object.keys(sources)].map((path) => [path, stampOfSource(path)]));
    const config = readConfig(repo);
    const used = new Set([
      ...standardSources(repo),
      ...config.flatMap(({ file }) => file || []),
      ...Object.values(fileSources(repo, config)).filter((source) => isShared(repo, source)),
      // Files that a changed setting no longer names are still watched.
      ...Object.keys(sources).filter(isFileSource),
    ]);
    const differences = (source: string): SharedChange[] => {
      const [before, items] = [sources[source]?.items ?? {}, itemsOf(source, config)];
      sources[source] = { stamp: stamps.get(source) ?? stampOfSource(source), items };
      return Object.keys({ ...before, ...items })
        .map((name) => ({ source, name, was: before[name] ?? null, now: items[name] ?? null }))
        .filter(({ was, now }) => !isDeepStrictEqual(was, now));
    };
    const unknown = [...used].filter((source) => !sources[source]);
    const rewritten = [...used].filter((source) => sources[source] && sources[source].stamp !== stamps.get(source));
    const found = rewritten.flatMap(differences);
    // Another branch, worktree or user reads other files. Their settings count as a change only after a new `include`.
    const inNewSources = unknown.flatMap(differences);
    this.watched = [...used];
    return {
      config,
      found: found.some(({ name }) => name.startsWith('include')) ? [...found, ...inNewSources] : found,
    };
  }

  private save(stored: Stored, config: ConfigEntry[]): void {
    const text = JSON.stringify(stored);
    if (text !== readIfExists(this.file)) writePrivate(this.file, text);
    this.pin(stored, config);
    this.stamp = this.stampNow((source) => stored.sources[source]?.stamp);
  }

  private pin({ sources, changes }: Stored, config: ConfigEntry[]): void {
    const { repo, git } = this;
    this.changes = changes;
    this.config = configBefore(repo, config, changes);
    const before = (source: string): Source['items'] => {
      const undone = changes.filter((change) => change.source === source).map(({ name, was }) => [name, was]);
      const items = Object.entries({ ...sources[source]?.items, ...Object.fromEntries(undone) });
      return Object.fromEntries(items.filter(([, value]) => value)) as Source['items'];
    };
    const { hooks, ...others } = fileSources(repo, this.config);
    this.hooksCopy = changes.some(({ source }) => source === hooks) ? makePinnedHooks(repo, before(hooks)) : undefined;
    this.dir = repo.commonDir;
    git.pins.env = {};
    if (changes.length > 0) {
      const files = Object.entries(others).flatMap(([name, source]) =>
        sources[source] ? [[name, before(source)[''] ?? null]] : [],
      );
      ({ dir: this.dir, config: this.config } = makePinnedDir(repo, this.config, Object.fromEntries(files)));
      git.pins.env = { GIT_COMMON_DIR: this.dir, ...pinnedGlobalConfig(this.dir) };
    }
    // Git ignores an empty author or committer, but rejects an empty user.
    git.pins.config = IDENTITY.flatMap((key) => {
      const value = settingIn(this.config, key) ?? (key.startsWith('user.') ? undefined : '');
      return value === undefined ? [] : `${key}=${value}`;
    });
  }

  private stampNow(stampFor = (source: string): string | undefined => stampOfSource(source)): string {
    // The checkout's branch decides which `includeIf` applies.
    return String([
      fileFingerprint(this.file),
      fileFingerprint(join(checkoutGitDir(this.repo), 'HEAD')),
      ...this.watched.map(stampFor),
    ]);
  }

  private describe(changes: readonly SharedChange[]): string {
    return `Git's shared settings changed while lanes ran: ${this.names(changes)}. Laneway commits and lands without that change.`;
  }

  private names(changes: readonly SharedChange[]): string {
    return formatList(
      changes.map((change) => describeChange(this.repo, change)),
      20,
    );
  }

  private read(): Stored {
    const { commonDir } = this.repo;
    const stored = { commonDir, sources: {}, changes: [], ...JSON.parse(readIfExists(this.file) ?? '{}') } as Stored;
    const moved = (source: string): string => source.replace(`${stored.commonDir}/`, () => `${commonDir}/`);
    return {
      commonDir,
      sources: Object.fromEntries(Object.entries(stored.sources).map(([source, seen]) => [moved(source), seen])),
      changes: stored.changes.map((change) => ({ ...change, source: moved(change.source) })),
    };
  }
}

const isSameItem = (a: SharedChange, b: SharedChange): boolean => a.source === b.source && a.name === b.name;
