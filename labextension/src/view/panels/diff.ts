/** A unified diff, coloured. Each line keeps its + or −, so colour is not all that tells them. */

import { h } from '../dom';

export function diffView(diff: string): HTMLElement {
  const lines = diff.replace(/^--- before\n\+\+\+ after\n(?=@@)/gm, '').split('\n');
  const label = { tabindex: 0, role: 'group', 'aria-label': 'Diff of the fix' };
  return h('pre.diff', label, h('code', ...lines.map(line)));
}

function line(text: string): HTMLElement {
  if (text.startsWith('@@')) return h('span.hunk', `line ${/\+(\d+)/.exec(text)?.[1]}`);
  return h(text.startsWith('+') ? 'ins' : text.startsWith('-') ? 'del' : 'span', text);
}
