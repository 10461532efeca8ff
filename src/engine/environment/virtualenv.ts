import { copyFileSync, existsSync, mkdirSync, rmSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { delimiter, dirname, isAbsolute, join, relative } from 'node:path';
import type { Variables } from '../../exec/environment.ts';
import { listIfExists } from '../../support/files.ts';
import { EDITABLE_FILE, readScript } from '../worktrees/included-files.ts';

const CONFIG = 'pyvenv.cfg';
/** Python reads `.pth` files in name order. This one must come first, because the others may import from its folder. */
const BASE_PACKAGES = '0-laneway.pth';

export const isVirtualenv = (folder: string): boolean => isAbsolute(folder) && existsSync(join(folder, CONFIG));

/** Returns the activated virtual environment, or else the first one whose programs are on PATH. */
export function activeVirtualenv({ VIRTUAL_ENV = '', PATH = '' }: Variables): string | undefined {
  return [VIRTUAL_ENV.replace(/\/$/, ''), ...PATH.split(delimiter).map(dirname)].find(isVirtualenv);
}

function sitePackages(prefix: string): string[] {
  const lib = join(prefix, 'lib');
  const pythons = existsSync(lib) ? listIfExists(lib).filter((name) => /^py(thon|py)\d/.test(name)) : [];
  return pythons.map((name) => join(lib, name, 'site-packages'));
}

/** Returns the files through which a Python installation imports from other folders. */
export function editableFiles(prefix: string): string[] {
  return sitePackages(prefix).flatMap((site) =>
    listIfExists(site).flatMap((name) => (EDITABLE_FILE.test(name) ? join(site, name) : [])),
  );
}

/**
 * Creates a thin environment on top of `venv`, unless it exists. The overlay imports the same packages, passes the
 * paths of editable installs through `redirect`, and receives anything that is installed later.
 */
export function makeOverlay(venv: string, overlay: string, redirect: (text: string) => string): void {
  if (isVirtualenv(overlay)) return;
  rmSync(overlay, { recursive: true, force: true });
  const own = (path: string): string => join(overlay, relative(venv, path));
  mkdirSync(join(overlay, 'bin'), { recursive: true });
  for (const site of sitePackages(venv)) {
    mkdirSync(own(site), { recursive: true });
    writeFileSync(join(own(site), BASE_PACKAGES), `${site}\n`);
  }
  for (const file of editableFiles(venv)) {
    const text = readScript(file)?.replace(/^\.\.?\/.*/gm, (line) => join(dirname(file), line));
    if (text !== undefined) writeFileSync(own(file), redirect(text));
  }
  for (const name of listIfExists(join(venv, 'bin'))) {
    const program = join(venv, 'bin', name);
    const script = readScript(program);
    const text = script && redirect(rebased(script, venv, overlay));
    if (text && text !== script) writeFileSync(own(program), text, { mode: statSync(program).mode });
    else symlinkSync(program, own(program));
  }
  if (existsSync(join(venv, 'lib64'))) symlinkSync('lib', join(overlay, 'lib64'));
  // The config is written last, so that an incomplete overlay is created again.
  copyFileSync(join(venv, CONFIG), join(overlay, CONFIG));
}

function rebased(script: string, venv: string, overlay: string): string {
  // A shebang line cannot name an interpreter with a space in its path.
  const safe = /\s/.test(overlay) ? script.replace(`#!${venv}/bin/`, '#!/usr/bin/env ') : script;
  return safe.split(venv).join(overlay);
}
