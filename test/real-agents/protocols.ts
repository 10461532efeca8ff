// One scripted reply in each provider's streaming format. Every reply costs 800 new, 200 cached and 50 output tokens.

export interface Reply {
  id: string;
  text?: string;
  tool?: { name: string; input: object | string; namespace?: string };
}

const typed = (events: { type: string; [key: string]: unknown }[]) =>
  events.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`).join('');
const plain = (chunks: object[]) => chunks.map((chunk) => `data: ${JSON.stringify(chunk)}\n\n`).join('');

export function anthropicMessages({ id, text, tool }: Reply, model: string) {
  const blocks = [
    text && [
      { type: 'text', text: '' },
      { type: 'text_delta', text },
    ],
    tool && [
      { type: 'tool_use', id: `toolu_${id}`, name: tool.name, input: {} },
      { type: 'input_json_delta', partial_json: JSON.stringify(tool.input) },
    ],
  ].filter((block) => Array.isArray(block));
  const usage = { input_tokens: 800, cache_read_input_tokens: 200, output_tokens: 1 };
  return typed([
    {
      type: 'message_start',
      message: { id: `msg_${id}`, type: 'message', role: 'assistant', model, content: [], usage },
    },
    ...blocks.flatMap(([content_block, delta], index) => [
      { type: 'content_block_start', index, content_block },
      { type: 'content_block_delta', index, delta },
      { type: 'content_block_stop', index },
    ]),
    { type: 'message_delta', delta: { stop_reason: tool ? 'tool_use' : 'end_turn' }, usage: { output_tokens: 50 } },
    { type: 'message_stop' },
  ]);
}

export function openaiResponses({ id, text, tool }: Reply) {
  const call =
    typeof tool?.input === 'string'
      ? { type: 'custom_tool_call', input: tool.input }
      : { type: 'function_call', arguments: JSON.stringify(tool?.input) };
  const items = [
    text && { type: 'message', id: `msg_${id}`, role: 'assistant', content: [{ type: 'output_text', text }] },
    tool && { ...call, call_id: `call_${id}`, name: tool.name, namespace: tool.namespace },
  ].filter(Boolean);
  const usage = {
    input_tokens: 1000,
    input_tokens_details: { cached_tokens: 200 },
    output_tokens: 50,
    total_tokens: 1050,
  };
  return typed([
    { type: 'response.created', response: { id } },
    ...items.map((item) => ({ type: 'response.output_item.done', item })),
    { type: 'response.completed', response: { id, usage } },
  ]);
}

export function openaiChat({ id, text, tool }: Reply) {
  const tool_calls = tool && [
    {
      index: 0,
      id: `call_${id}`,
      type: 'function',
      function: { name: tool.name, arguments: JSON.stringify(tool.input) },
    },
  ];
  const usage = { prompt_tokens: 1000, prompt_tokens_details: { cached_tokens: 200 }, completion_tokens: 50 };
  return `${plain([
    { id, choices: [{ index: 0, delta: { role: 'assistant', content: text, tool_calls } }] },
    { id, choices: [{ index: 0, delta: {}, finish_reason: tool ? 'tool_calls' : 'stop' }], usage },
  ])}data: [DONE]\n\n`;
}

export function geminiContent({ text = '', tool }: Reply) {
  const chunk = (parts: object[], finishReason?: string) => ({
    candidates: [{ content: { role: 'model', parts }, finishReason }],
  });
  const usageMetadata = {
    promptTokenCount: 1000,
    cachedContentTokenCount: 200,
    candidatesTokenCount: 50,
    totalTokenCount: 1050,
  };
  const call = tool ? [{ functionCall: { name: tool.name, args: tool.input } }] : [];
  // Gemini passes the pieces on as they come, so the text is split.
  return plain([
    chunk([{ text: text.slice(0, 4) }]),
    { ...chunk([{ text: text.slice(4) }, ...call], 'STOP'), usageMetadata },
  ]);
}
