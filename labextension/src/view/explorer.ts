/** `gridmagic.explore`: the inspector under live controls. Python judges each change. */

import { button, fill, h } from './dom';
import { trimmed } from './format';
import { type Host, reasonOf } from './host';
import { inspector } from './inspector';
import { AXES, orders } from './model/geometry';
import type { ExplorerState, Report } from './report';
import { wholeNumbers } from './typed';

type Field = HTMLInputElement;
type Change = (state: ExplorerState) => Partial<ExplorerState>;

export class Explorer {
  readonly element: HTMLElement;
  private readonly body = h('div');
  private readonly fault = h('p.fault', { role: 'alert' });
  private readonly grid = this.sizeFields('grid');
  private readonly block = this.sizeFields('block');
  private readonly shape = h('input.shape', {
    'aria-label': 'shape',
    placeholder: 'none',
    spellcheck: 'false',
  });
  private readonly device = h('select', { 'aria-label': 'device' });
  private readonly subscript = h('p.axes');
  private readonly cover = button('Cover', () => this.change(covering), {
    title: 'Use the smallest grid that covers the array',
  });
  private readonly swap = button('Swap axes', () => this.change(swapped));
  private state!: ExplorerState;
  /** Settles once the kernel has answered every change so far. */
  private pending = Promise.resolve();

  constructor(private readonly host: Host) {
    this.watchTyping(this.shape);
    this.shape.addEventListener('change', () => this.readShape());
    this.device.addEventListener('change', () => {
      const device = this.device.value;
      this.change(() => ({ device }));
    });
    const group = (name: string, ...fields: HTMLElement[]) =>
      h('div.control', h('code', name), h('div', ...fields));
    const controls = h(
      'fieldset.controls',
      { disabled: !host.explore, 'aria-label': 'Launch configuration' },
      group('grid', ...this.grid, this.cover),
      group('block', ...this.block),
      group('shape', this.shape, this.swap),
      group('device', this.device),
      this.subscript,
      this.fault,
      !host.explore && h('p.muted', 'Run this cell again to use the controls.'),
    );
    this.element = h('div.card.explorer', controls, this.body);
  }

  /** The controls stay in place, so that typing and the keyboard's focus are not disturbed. */
  update(report: Report): void {
    const { devices, ...state } = report.explorer!;
    this.state = state;
    this.showState();
    fill(
      this.device,
      ...devices.map((name) => h('option', { selected: name === state.device }, name)),
    );
    const element = h('code', `a[${[...state.axes].join(', ')}]`);
    const assumption = [h('span.assumed', 'assumed:'), 'each thread writes', element];
    fill(this.subscript, ...(state.shape ? assumption : []));
    this.swap.hidden = (state.shape?.length ?? 0) < 2;
    fill(this.body, inspector(report, 0, this.host));
  }

  private showState(): void {
    const { grid, block, shape, device } = this.state;
    const set = (field: Field, value: unknown) => {
      // An answer to an earlier keystroke must not overwrite a later one.
      if (!field.dataset.typing) field.value = String(value);
      fit(field);
    };
    for (const [axis, field] of this.grid.entries()) set(field, grid[axis] ?? 1);
    for (const [axis, field] of this.block.entries()) set(field, block[axis] ?? 1);
    set(this.shape, shape?.join(', ') ?? '');
    this.device.value = device;
  }

  private sizeFields(name: 'grid' | 'block'): HTMLInputElement[] {
    const fields = AXES.map((axis) =>
      h('input', {
        type: 'number',
        min: 0,
        'aria-label': `${name}.${axis}`,
        title: `${name}.${axis}`,
      }),
    );
    for (const field of fields) {
      this.watchTyping(field);
      field.addEventListener('input', () => {
        const sizes = fields.map((each) => each.valueAsNumber);
        if (!sizes.every(Number.isSafeInteger)) {
          this.complain(`The ${name} takes three whole numbers.`);
          return;
        }
        this.change(() => ({ [name]: trimmed(sizes) })).then(() => {
          if (field.valueAsNumber === sizes[fields.indexOf(field)]) delete field.dataset.typing;
        });
      });
    }
    return fields;
  }

  /** A field keeps what is typed in it until it is left, and then shows what is in effect. */
  private watchTyping(field: Field): void {
    field.addEventListener('input', () => {
      field.dataset.typing = 'yes';
      fit(field);
    });
    field.addEventListener('blur', async () => {
      await this.pending;
      if (field.matches(':focus')) return;
      delete field.dataset.typing;
      this.showState();
    });
  }

  private readShape(): void {
    const shape = wholeNumbers(this.shape.value);
    if (!shape || shape.length > 3) {
      this.complain('A shape is up to three whole numbers, such as 600, 1000.');
      return;
    }
    delete this.shape.dataset.typing;
    this.change(() => ({ shape: shape.length ? shape : null }));
  }

  private complain(message: string): void {
    this.pending = this.pending.then(() => fill(this.fault, message));
  }

  /** Changes go one at a time, each worked out from the state that the last one left. */
  private change(change: Change): Promise<void> {
    this.pending = this.pending.then(async () => {
      try {
        await this.host.explore!(change(this.state));
        fill(this.fault);
      } catch (error) {
        fill(this.fault, reasonOf(error));
        this.showState();
      }
    });
    return this.pending;
  }
}

const covering: Change = ({ shape, block, axes }) => {
  if (!shape) throw new Error('Type the shape of an array to cover.');
  const length = (axis: string) => shape[axes.indexOf(axis)] ?? 1;
  const grid = AXES.map((name, axis) => Math.ceil(length(name) / Math.max(block[axis] ?? 1, 1)));
  return { grid: trimmed(grid) };
};

const swapped: Change = ({ axes }) => {
  const all = orders(AXES.slice(0, axes.length)).map((order) => order.join(''));
  return { axes: all[(all.indexOf(axes) + 1) % all.length] };
};

function fit(field: Field): void {
  field.style.setProperty('--length', String(field.value.length));
}
