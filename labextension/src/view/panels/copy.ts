/** Code to read and to copy. */

import { button, fill, h } from '../dom';
import type { CellText } from '../report';

const MOST_ROWS = 14;

export function cellTexts(cells: CellText[]): HTMLElement[] {
  return cells.map(({ name, text }) => copyable(`New text of ${name}`, text));
}

export function copyable(name: string, code: string): HTMLElement {
  const rows = Math.min(code.split('\n').length, MOST_ROWS);
  const box = h('textarea', { readonly: true, rows, wrap: 'off', 'aria-label': name }, code);
  const details = h('details', h('summary', name), box);
  const copy = button('Copy', async () => {
    try {
      await navigator.clipboard.writeText(code);
      fill(copy, 'Copied');
    } catch {
      // Plain HTTP pages and sandboxed frames have no clipboard, but a selection can be copied.
      details.open = true;
      box.focus();
      box.select();
      fill(copy, 'Selected: copy it with the keyboard');
    }
  });
  return h('div.copy', details, copy);
}
