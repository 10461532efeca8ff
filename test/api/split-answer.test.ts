import { expect, test } from 'vitest';
import { tasksIn } from '../../src/api/split/proposal.ts';

const tasks = [{ id: 'a', prompt: 'Write "}" as in\n```js\nx\n```\n' }];
const json = JSON.stringify({ tasks }, null, 2);
const yaml = 'tasks:\n- id: a\n  prompt: |\n    Write "}" as in\n    ```js\n    x\n    ```\n';

test.each([
  ['bare JSON', json],
  ['a bare list', JSON.stringify(tasks)],
  ['JSON among words', `Here {it} is: ${json} Good luck [really].`],
  ['JSON with another key first', JSON.stringify({ note: 'Hello', tasks })],
  ['bare YAML', yaml],
  ['YAML among words', `My plan:\n\n${yaml}\nThat is all: enjoy.`],
  ['fenced YAML with CRLF', `Plan:\n\`\`\`yaml\n${yaml}\`\`\`\nDone.`.replaceAll('\n', '\r\n')],
  ['an indented fence', `1. Plan:\n${`~~~\n${yaml}~~~`.replace(/^/gm, '   ')}`],
  ['the last of two drafts', `\`\`\`\n{"tasks": []}\n\`\`\`\n\`\`\`json\n${json}\n\`\`\`\n\`\`\`sh\nlanes run\n\`\`\``],
])('finds the tasks in %s', (_, response) => {
  expect(tasksIn(response)).toEqual(tasks);
});

test.each(['', 'Which goal do you mean?', '{"tasks": []}'])('finds none in %j', (response) => {
  expect(() => tasksIn(response)).toThrow('no list of tasks');
});

test('an answer that was cut off is refused', () => {
  expect(() => tasksIn(json.slice(0, -8))).toThrow(
    expect.objectContaining({ where: expect.stringMatching(/^the answer:/) }),
  );
});
