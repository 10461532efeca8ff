import type { Harness } from '../domain/settings.ts';
import type { Adapter } from './adapter.ts';
import { claude } from './claude.ts';
import { codex } from './codex.ts';
import { gemini } from './gemini.ts';
import { opencode } from './opencode.ts';
import { pi } from './pi.ts';

export const ADAPTERS: Record<Harness, Adapter> = { claude, codex, pi, gemini, opencode };
