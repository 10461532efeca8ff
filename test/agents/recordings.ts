// What the real agents printed, kept in fixtures/recorded/<harness>-<version>/<scenario>.json: one entry a call.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { Harness } from '../../src/domain/settings.ts';
import { writeFile } from '../support/scratch.ts';
import type { Called } from './call-agent.ts';

const FOLDER = fileURLToPath(new URL('../../fixtures/recorded', import.meta.url));
const MAX_STRING_LENGTH = 300;
/** What a harness lists about itself: long, and of no interest here. */
const INVENTORIES = ['slash_commands', 'skills', 'plugins', 'sections', 'toolsAdded'];

export interface Recording {
  /** An object is an event on stdout; a string is a line on stderr. */
  output: (object | string)[];
  exitCode: number | null;
}

/** `places` maps this machine's paths to neutral ones. Long strings, such as a harness's own prompts, are cut. */
export function recordingOf({ rawLog, exitCode }: Called, places: Record<string, string>): Recording {
  let text = rawLog ?? '';
  for (const [place, neutral] of Object.entries(places)) {
    // Some agents also make a folder name out of a path.
    text = text.replaceAll(place, neutral).replaceAll(place.replace(/\W/g, '-'), neutral.replace(/\W/g, '-'));
  }
  const shorten = (key: string, value: unknown) => {
    if (INVENTORIES.includes(key)) return undefined;
    return typeof value === 'string' && value.length > MAX_STRING_LENGTH
      ? `${value.slice(0, MAX_STRING_LENGTH)}…`
      : value;
  };
  const lines = text.split('\n').filter((line) => line && !/^\s+at /.test(line));
  const output = lines.map((line) => (line.startsWith('{"') ? JSON.parse(line, shorten) : line));
  return { output, exitCode };
}

export function saveRecordings(label: string, file: string, recordings: Recording[]) {
  const list = (items: unknown[]) => `[${items.map((item) => `\n  ${JSON.stringify(item)}`).join(',')}]`;
  const calls = recordings.map(({ output, exitCode }) => `{"exitCode": ${exitCode}, "output": ${list(output)}}`);
  writeFile(join(FOLDER, label, `${file}.json`), `[${calls.join(',\n')}]\n`);
}

export const loadRecordings = (label: string, file: string): Recording[] =>
  JSON.parse(readFileSync(join(FOLDER, label, `${file}.json`), 'utf8'));

export const recordedClients = () =>
  readdirSync(FOLDER).map((label) => ({ label, harness: label.split('-')[0] as Harness }));
