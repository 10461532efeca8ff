// Run twice: by `npm run test:agents` with the real agents, and by `npm test` with what they printed then.
import { expect } from 'vitest';
import type { AgentRequest } from '../../src/agents/types.ts';
import { HARNESSES, type Harness } from '../../src/domain/settings.ts';
import type { Called } from './call-agent.ts';

/** One reply of the scripted model. */
export interface Step {
  say?: string;
  write?: [path: string, content: string];
  shell?: string;
  tool?: { name: string; input: object; namespace?: string };
  refuse?: 'login' | 'unpaid' | 'limit' | 'busy' | 'broken';
  resetAt?: number;
  /** An error that only one provider sends. */
  fail?: { status: number; headers?: Record<string, string>; error: object };
  /** The reply never comes. */
  stall?: true;
}

export type Call = (steps: Step[], request?: Partial<AgentRequest> & { args?: string[] }) => Promise<Called>;

interface Scenario {
  file: string;
  name: string;
  only?: Harness[];
  run(call: Call, harness: Harness): Promise<void>;
}

const PRICED: Harness[] = ['claude', 'pi', 'opencode'];
const RESET_AT = Date.UTC(2040, 0, 2, 15, 4);
const tokensOf = (replies: number) => ({ input: 800 * replies, cached: 200 * replies, output: 50 * replies });

/** For each agent: how its user takes a permission away, a step that needs it, and what is then recorded. */
const REFUSALS: Record<Harness, { args?: string[]; env?: Record<string, string>; step: Step; denied: string }> = {
  claude: { args: ['--disallowedTools', 'Bash(touch *)'], step: { shell: 'touch a.txt' }, denied: 'Bash touch a.txt' },
  codex: { args: ['-s', 'read-only'], step: { write: ['a.txt', 'two\n'] }, denied: 'edit' },
  pi: { args: ['--tools', 'read'], step: { shell: 'touch a.txt' }, denied: 'bash touch a.txt' },
  gemini: {
    args: ['--approval-mode', 'auto_edit'],
    step: { shell: 'touch a.txt' },
    denied: 'run_shell_command touch a.txt',
  },
  opencode: {
    env: { OPENCODE_PERMISSION: '{"bash":{"touch *":"deny"}}' },
    step: { shell: 'touch a.txt' },
    denied: 'bash touch a.txt',
  },
};

const SCENARIOS: Scenario[] = [
  {
    file: 'edit-and-resume',
    name: 'edits, resumes, and counts each call by itself',
    async run(call, harness) {
      const answer = 'Done. The API now answers 429 when the rate limit is hit, and 401 Unauthorized without a key.';
      const first = await call([
        { say: 'Writing.', write: ['a.txt', 'one\n'] },
        { shell: 'cat a.txt' },
        { say: answer },
      ]);
      expect(first).toMatchObject({ failure: null, exitCode: 0, response: answer, tokens: tokensOf(3), verdict: null });
      expect(first.events[0]).toEqual({ type: 'session', id: first.session?.id });
      expect(first.activity).toContainEqual(expect.stringContaining('cat a.txt'));
      expect(first.log).toMatch(/Writing\.\n> \w+ \S*a\.txt\n.*> \w+ .*cat a\.txt.*Done\. The API/s);

      const second = await call([{ say: 'Nothing is left.' }], { resume: first.session ?? undefined });
      expect(second).toMatchObject({ failure: null, response: 'Nothing is left.', tokens: tokensOf(1) });
      expect(second.session).toMatchObject({ id: first.session?.id, tokens: tokensOf(4) });
      const costs = [first.costUsd, second.costUsd, second.session?.costUsd];
      if (!PRICED.includes(harness)) return expect(costs).toEqual([null, null, null]);
      expect(second.costUsd).toBeGreaterThan(0);
      expect(costs).toEqual([3, 1, 4].map((replies) => expect.closeTo(replies * Number(second.costUsd), 8)));
    },
  },
  {
    file: 'review',
    name: 'gives a verdict',
    async run(call) {
      const verdict = { verdict: 'reject', defects: ['a.txt: the {second} line is missing'] };
      const say = `I read it.\n\n\`\`\`json\n${JSON.stringify(verdict, null, 2)}\n\`\`\``;
      expect(await call([{ say }], { role: 'review' })).toMatchObject({ failure: null, verdict });
    },
  },
  {
    file: 'denied',
    name: 'is refused a tool',
    async run(call, harness) {
      const { step, denied, ...request } = REFUSALS[harness];
      expect(await call([step, { say: 'Done.' }], request)).toMatchObject({ failure: null, denied: [denied] });
    },
  },
  {
    file: 'subagent',
    name: "counts its subagents' tokens",
    only: ['claude'],
    async run(call) {
      const tool = { name: 'Agent', input: { description: 'Count', prompt: 'Count to two' } };
      const result = await call([{ tool }, { say: 'Two.' }, { say: 'Done.' }]);
      expect(result).toMatchObject({ failure: null, response: 'Done.', tokens: tokensOf(3) });
    },
  },
  {
    file: 'blocked',
    name: 'asks a question',
    async run(call) {
      const { failure } = await call([{ say: 'I looked.\nBLOCKED: Which database?' }]);
      expect(failure).toEqual({ kind: 'question', message: 'Which database?' });
    },
  },
  {
    file: 'lost-session',
    name: 'has lost a conversation',
    async run(call, harness) {
      const id = harness === 'opencode' ? 'ses_0123456789abcdef' : '01234567-89ab-4def-8123-456789abcdef';
      const result = await call([{ say: 'Hello.' }], { resume: { id, costUsd: 1, tokens: null } });
      expect(result).toMatchObject({ failure: { kind: 'lost-session' }, session: null });
    },
  },
  {
    file: 'login',
    name: 'is blocked by a 401',
    async run(call) {
      const message = expect.stringMatching(/authentication|API key|credentials/);
      expect((await call([{ refuse: 'login' }])).failure).toEqual({ kind: 'blocked', message });
    },
  },
  {
    file: 'unpaid',
    name: 'is blocked by an account with no credit',
    async run(call) {
      expect((await call([{ refuse: 'unpaid' }])).failure).toMatchObject({ kind: 'blocked' });
    },
  },
  {
    file: 'limit',
    name: 'hits a usage limit',
    async run(call, harness) {
      const { failure, session } = await call([{ refuse: 'limit', resetAt: RESET_AT }], { env: { TZ: 'UTC' } });
      // Codex prints the minute, in its own time zone.
      const resetAt = { claude: RESET_AT, codex: new Date(2040, 0, 2, 15, 5).getTime(), opencode: RESET_AT };
      expect(failure).toEqual({ kind: 'quota', message: expect.any(String), resetAt: resetAt[harness] ?? null });
      expect(session).not.toBeNull();
    },
  },
  {
    file: 'busy',
    name: 'has hit a limit when a 429 outlasts its time',
    // Pi 0.74 waits without a word.
    only: ['claude', 'codex', 'gemini', 'opencode'],
    async run(call, harness) {
      const { failure } = await call([{ refuse: 'busy' }], { timeoutMs: harness === 'codex' ? 8000 : 30_000 });
      expect(failure).toMatchObject({ kind: 'quota' });
    },
  },
  {
    file: 'no-key',
    name: 'is blocked without a key',
    only: ['claude', 'codex', 'gemini'],
    async run(call) {
      const env = { CLAUDE_CODE_OAUTH_TOKEN: undefined, OPENAI_API_KEY: undefined, GEMINI_API_KEY: undefined };
      expect((await call([{ say: 'Hello.' }], { env })).failure).toMatchObject({ kind: 'blocked' });
    },
  },
  {
    file: 'stopped',
    name: 'is stopped in mid-turn, and resumes',
    async run(call, harness) {
      const stop = new AbortController();
      const first = await call([{ shell: 'true' }, { say: 'Waiting.', shell: 'sleep 1' }, { shell: 'sleep 100' }], {
        signal: stop.signal,
        onEvent: (event) => event.type === 'activity' && event.text.includes('sleep 1') && stop.abort(),
      });
      expect(first.failure).toMatchObject({ kind: 'aborted' });
      expect(first.costUsd).toEqual(PRICED.includes(harness) ? expect.toSatisfy((usd) => usd > 0) : null);
      const second = await call([{ say: 'Done.' }], { resume: first.session ?? undefined });
      expect(second).toMatchObject({ failure: null, response: 'Done.', session: { id: first.session?.id } });
    },
  },
  {
    file: 'stalled',
    name: 'reports its cost when it runs out of time',
    only: ['claude'],
    async run(call) {
      const result = await call([{ shell: 'true' }, { stall: true }], { timeoutMs: 8000 });
      expect(result).toMatchObject({ failure: { kind: 'timeout' }, tokens: tokensOf(1) });
      expect(result.costUsd).toBeGreaterThan(0);
    },
  },
  {
    file: 'broken',
    name: 'fails on any other error',
    async run(call) {
      const { failure } = await call([{ say: 'Adding a rate limit (429).', shell: 'true' }, { refuse: 'broken' }]);
      expect(failure).toEqual({ kind: 'crashed', message: expect.stringContaining('makes no sense') });
    },
  },
  {
    file: 'budget',
    name: 'stops at its budget',
    only: PRICED,
    async run(call) {
      const steps = Array.from({ length: 20 }, (_, index) => ({ shell: `sleep 0.3; echo ${index}` }));
      const result = await call([...steps, { say: 'Done.' }], { budgetUsd: 0.004 });
      expect(result.failure).toMatchObject({ kind: 'budget' });
      expect(result.costUsd).toBeGreaterThanOrEqual(0.004);
      expect(result.costUsd).toBeLessThan(0.02);
    },
  },
];

export const scenariosFor = (harness: Harness) =>
  SCENARIOS.filter(({ only = HARNESSES }) => only.includes(harness)).map(
    (scenario) => [scenario.name, scenario] as const,
  );
