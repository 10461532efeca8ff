// The pinned agent CLIs, for scripts/test-agents.js to install and for the tests to find.
import { fileURLToPath } from 'node:url';

const [major, minor] = process.versions.node.split('.').map(Number);
const runsNewPi = major > 22 || (major === 22 && minor >= 19);

const PINS = {
  claude: ['@anthropic-ai/claude-code', '2.1.358'],
  codex: ['@openai/codex', '0.177.3'],
  pi: ['@earendil-works/pi-coding-agent', runsNewPi ? '1.10.0' : '0.74.2'],
  gemini: ['@google/gemini-cli', '0.72.0'],
  opencode: ['opencode-ai', '1.19.5'],
};

export const CLIENTS = Object.entries(PINS).map(([harness, [npmPackage, version]]) => {
  const label = `${harness}-${version}`;
  const folder = fileURLToPath(new URL(`../../.agents/${label}`, import.meta.url));
  return { harness, npmPackage, version, label, folder, bin: `${folder}/node_modules/.bin/${harness}` };
});

export const clientsNamed = (names) => CLIENTS.filter(({ harness }) => names.includes(harness));
