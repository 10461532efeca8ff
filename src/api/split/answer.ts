import { isRecord } from '../../config/document.ts';
import { parseYaml } from '../../config/yaml-document.ts';
import { LanesError } from '../../support/errors.ts';

// A fence inside a prompt is indented further than the one around the answer.
const FENCED = /^([ \t]*)(`{3,}|~{3,})[\w-]*[ \t]*\n([\s\S]*?)^\1\2[ \t]*$/gm;
const OPENS_JSON = /\{\s*"tasks"\s*:|^[ \t]*\[\s*\{/m;
const OPENS_YAML = /^(tasks:|- id:)/m;
const PROSE_AFTER_YAML = /\n(?![\s#]|- |$)/;

/** The part of a text that is a list of tasks, without the words around it. */
function dataIn(text: string): string | undefined {
  const [json, yaml] = [text.search(OPENS_JSON), text.search(OPENS_YAML)];
  if (yaml >= 0 && (json < 0 || yaml < json)) return text.slice(yaml).split(PROSE_AFTER_YAML)[0];
  if (json < 0) return /^\s*\{[\s\S]*"tasks"/.test(text) ? text : undefined;
  const rest = text.slice(json).trim();
  let depth = 0;
  for (const { 0: token, index } of rest.matchAll(/"(?:[^"\\]|\\.)*"|[[\]{}]/g)) {
    if ('[{'.includes(token)) depth++;
    else if (']}'.includes(token) && --depth === 0) return rest.slice(0, index + 1);
  }
  return rest;
}

/** The tasks in an agent's response, not yet validated: JSON or YAML, from its last code block that has any. */
export function tasksIn(response: string): unknown[] {
  const text = response.replaceAll('\r\n', '\n');
  const blocks = [...text.matchAll(FENCED)].map(([, indent = '', , body = '']) =>
    body.replace(new RegExp(`^${indent}`, 'gm'), ''),
  );
  const source = [text, ...blocks].map(dataIn).findLast(Boolean);
  const data = source && parseYaml(source, 'the answer').data;
  const tasks = isRecord(data) ? data.tasks : data;
  if (Array.isArray(tasks) && tasks.length > 0) return tasks;
  throw new LanesError('The answer holds no list of tasks.', { fix: 'Answer in the form that is asked for.' });
}
