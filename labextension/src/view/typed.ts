/** Whole numbers as people type them, and a box to type an index in. */

import { h } from './dom';

/**
 * Read `3, 7`, `(3, 7)`, `600 × 800` or `1,000,000`; null for anything else.
 *
 * A comma with no space after it groups thousands where it cannot be parting two numbers: if
 * something else parts them, if a part would start with a zero, or if only one is `expected`.
 */
export function wholeNumbers(text: string, expected?: number): number[] | null {
  const words = text
    .replace(/[()[\]_]/g, '')
    .split(/,?[\s×x]+|,$/)
    .filter(Boolean);
  const parts = words.flatMap((word) => {
    const grouped = words.length > 1 || expected === 1 || /,0\d/.test(word);
    return grouped && /^\d{1,3}(,\d{3})+$/.test(word) ? word.replaceAll(',', '') : word.split(',');
  });
  const numbers = parts.map((part) => (/^\d+$/.test(part) ? Number(part) : NaN));
  return numbers.every(Number.isSafeInteger) ? numbers : null;
}

/** A box for an index below `sizes`, of which the last numbers may be left out. */
export class IndexBox {
  readonly input: HTMLInputElement;
  readonly fault = h('span.fault', { role: 'alert' });

  constructor(sizes: number[], choose: (index: number[]) => void) {
    const largest = sizes.map((length) => length - 1).join(', ');
    this.input = h('input', { spellcheck: 'false', style: `width:${largest.length + 3}ch` });
    this.input.addEventListener('change', () => {
      const index = wholeNumbers(this.input.value, sizes.length);
      if (index?.length && index.every((value, axis) => value < (sizes[axis] ?? 1))) {
        choose(sizes.map((_, axis) => index[axis] ?? 0));
      } else {
        this.complain(`Type an index from ${sizes.map(() => 0).join(', ')} to ${largest}.`);
      }
    });
  }

  show(index: number[]): void {
    this.input.value = index.join(', ');
    this.complain('');
  }

  private complain(message: string): void {
    this.fault.textContent = message;
    this.input.setAttribute('aria-invalid', String(!!message));
  }
}
