/** The commands and files of one of the repository's toolchains. */
export interface Toolchain {
  program: string;
  test?: string;
  install?: string;
  /** The files that decide what `install` does. */
  inputs: string[];
  /** The output of `install` and of builds that is worth keeping from one lane to the next. */
  keep: string[];
  /** `regenerate` must change no other tracked file, or the merge stage refuses it. */
  lock?: { file: string; regenerate: string };
}

/** Returns the text of a file at the repository's root. Ignored files count as missing, as they are in a lane. */
export type ReadFile = (name: string) => string | undefined;

interface PackageManager {
  lockfiles: string[];
  inputs: string[];
  install: string;
  /** The install command for a project without a lockfile. It must not create one. */
  installUnlocked: string;
  regenerate: string;
  test: string;
}

const MANAGERS = {
  pnpm: {
    lockfiles: ['pnpm-lock.yaml'],
    inputs: ['.npmrc', 'pnpm-workspace.yaml'],
    install: 'pnpm install --frozen-lockfile',
    installUnlocked: 'pnpm install --no-lockfile',
    regenerate: 'pnpm install --lockfile-only --no-frozen-lockfile --ignore-scripts',
    test: 'pnpm test',
  },
  yarn: {
    lockfiles: ['yarn.lock'],
    inputs: ['.yarnrc'],
    install: 'yarn install --frozen-lockfile',
    installUnlocked: 'yarn install --no-lockfile',
    regenerate: 'yarn install --ignore-scripts --non-interactive',
    test: 'yarn test',
  },
  bun: {
    lockfiles: ['bun.lock'],
    inputs: ['bunfig.toml'],
    install: 'bun install --frozen-lockfile',
    installUnlocked: 'bun install --no-save',
    regenerate: 'bun install --lockfile-only',
    test: 'bun run test',
  },
  npm: {
    lockfiles: ['npm-shrinkwrap.json', 'package-lock.json'],
    inputs: ['.npmrc'],
    install: 'npm ci',
    installUnlocked: 'npm install --no-package-lock',
    regenerate: 'npm install --package-lock-only --ignore-scripts --no-audit',
    test: 'npm test',
  },
} satisfies Record<string, PackageManager>;

const YARN_BERRY: PackageManager = {
  ...MANAGERS.yarn,
  inputs: ['.yarnrc.yml'],
  install: 'yarn install --immutable',
  installUnlocked: 'yarn install --no-immutable',
  regenerate: 'yarn install --mode=update-lockfile',
};

function manifestOf(text: string): { packageManager?: unknown; scripts?: { test?: unknown } } {
  try {
    return JSON.parse(text.trim()) ?? {};
  } catch {
    // An invalid manifest has no test script, so `init` reports that it found none.
    return {};
  }
}

function node(read: ReadFile): Toolchain | undefined {
  const text = read('package.json');
  if (text === undefined) return undefined;
  const { packageManager, scripts } = manifestOf(text);
  const [declared, version = ''] = String(packageManager).split('@');
  const lockfileOf = ({ lockfiles }: PackageManager): string | undefined =>
    lockfiles.find((name) => read(name) !== undefined);
  const known = Object.entries(MANAGERS);
  const [program, found] = known.find(([name]) => name === declared) ??
    known.find(([, each]) => lockfileOf(each)) ?? ['npm', MANAGERS.npm];
  const isBerry =
    program === 'yarn' &&
    (version ? !version.startsWith('1.') : read('.yarnrc.yml') || read('yarn.lock')?.includes('\n__metadata:'));
  const manager = isBerry ? YARN_BERRY : found;
  const file = lockfileOf(manager);
  const script = typeof scripts?.test === 'string' ? scripts.test.trim() : '';
  return {
    program,
    test: script && !script.includes('no test specified') ? manager.test : undefined,
    install: file ? manager.install : manager.installUnlocked,
    inputs: ['**/package.json', ...(file ? [file] : []), ...manager.inputs.filter((name) => read(name) !== undefined)],
    keep: isBerry ? ['node_modules', '.yarn', '.pnp.*'] : ['node_modules'],
    lock: file ? { file, regenerate: manager.regenerate } : undefined,
  };
}

function cargo(read: ReadFile): Toolchain | undefined {
  const manifest = read('Cargo.toml');
  if (manifest === undefined) return undefined;
  // In a workspace whose root is a package, Cargo tests only that package, unless `default-members` names others.
  const testsAll = /^\s*\[workspace[\].]/m.test(manifest) && !/^\s*default-members\s*=/m.test(manifest);
  const common = { program: 'cargo', test: testsAll ? 'cargo test --workspace' : 'cargo test', keep: ['/target'] };
  if (read('Cargo.lock') === undefined) return { ...common, inputs: [] };
  return {
    ...common,
    install: 'cargo fetch --locked',
    inputs: ['**/Cargo.toml', 'Cargo.lock'],
    // Unlike generate-lockfile, this keeps the versions that are already locked.
    lock: { file: 'Cargo.lock', regenerate: 'cargo update --workspace' },
  };
}

function go(read: ReadFile): Toolchain | undefined {
  if (read('go.mod') === undefined) return undefined;
  return {
    program: 'go',
    test: 'go test ./...',
    install: 'go mod download',
    inputs: ['go.mod', 'go.sum'],
    keep: [],
    // Tidying may also rewrite go.mod, which is not shared.
    lock: { file: 'go.sum', regenerate: 'go mod tidy && git restore go.mod' },
  };
}

function uv(read: ReadFile): Toolchain | undefined {
  const lockfile = read('uv.lock');
  if (lockfile === undefined) return undefined;
  // By default, uv installs only the members of a workspace that its root package depends on.
  const scope = /^members = \[/m.test(lockfile) ? ' --all-packages' : '';
  return {
    program: 'uv',
    test: /^name = "pytest"/m.test(lockfile) ? `uv run${scope} pytest` : undefined,
    install: `uv sync --locked${scope}`,
    inputs: ['**/pyproject.toml', 'uv.lock'],
    keep: ['.venv'],
    lock: { file: 'uv.lock', regenerate: 'uv lock' },
  };
}

export function findToolchains(read: ReadFile): Toolchain[] {
  const found = [node, cargo, go, uv].flatMap((find) => find(read) ?? []);
  const onlyMakeTests = !found.some(({ test }) => test) && /^test\s*:(?!=)/m.test(read('Makefile') ?? '');
  return onlyMakeTests ? [...found, { program: 'make', test: 'make test', inputs: [], keep: [] }] : found;
}
