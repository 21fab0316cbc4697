/** One block, barrier by barrier: which threads touch which shared elements, and in which banks. */

import { button, type Child, fill, h, svg } from '../dom';
import { counted, num, product, rank, tuple } from '../format';
import { flatten, threadsIn, unflatten, WARP } from '../model/geometry';
import type { Scene } from '../model/scene';
import { accessRow, phaseName } from './accesses';
import { grouped, type PhaseDetail, type Statement, subscript, type TracedArray } from './data';
import { type Ask, inquiry, type Reply } from './inquiry';
import { bankVerdict } from './sectors';

/** The hovered thread's elements are named up to this many. */
const MOST_NAMED = 3;

export class Stepper {
  readonly element: HTMLElement;
  private readonly title = h('h5');
  private readonly position = h('span');
  private readonly back = button('◂ Back', () => this.step(-1), { 'aria-label': 'Previous phase' });
  private readonly next = button('Next ▸', () => this.step(1), { 'aria-label': 'Next phase' });
  private readonly rows = h('div.statements');
  private readonly askPhase;
  private phase = 0;
  private phases = 1;
  private highlights: (() => void)[] = [];

  constructor(
    private readonly scene: Scene,
    private readonly arrays: TracedArray[],
    ask?: Ask,
  ) {
    this.askPhase = inquiry<PhaseDetail>(ask, (reply) => this.receive(reply));
    this.element = h(
      'section.log.stepper',
      { 'aria-label': 'Shared memory, barrier by barrier' },
      h('header', this.title, h('div.steps', this.position, this.back, this.next)),
      this.rows,
    );
    scene.focus.watchChosenBlock(() => this.step(0));
    scene.focus.watch(() => this.highlight());
  }

  private step(by: number): void {
    const { launch, focus } = this.scene;
    const { block } = focus.chosen;
    this.phase = Math.max(0, Math.min(this.phase + by, this.phases - 1));
    fill(this.title, `Shared memory of block ${tuple(block.slice(0, rank(launch.grid)))}`);
    this.element.setAttribute('aria-busy', 'true');
    this.askPhase({ kind: 'phase', block, phase: this.phase });
  }

  private receive(reply: Reply<PhaseDetail>): void {
    this.element.removeAttribute('aria-busy');
    this.highlights = [];
    this.back.hidden = this.next.hidden = typeof reply === 'string';
    if (typeof reply === 'string') {
      fill(this.rows, h('p.muted', reply));
      return;
    }
    const { phase, phases, statements, lines, truncated } = reply;
    this.phases = phases;
    if (phase >= phases) {
      this.step(0); // This block passes fewer barriers than the last one chosen.
      return;
    }
    fill(this.position, phaseName(phase), h('span.muted', ` (the last is ${num(phases - 1)})`));
    this.back.ariaDisabled = String(phase === 0);
    this.next.ariaDisabled = String(phase === phases - 1);
    fill(
      this.rows,
      ...statements.map((statement) => this.row(statement, lines)),
      !statements.length && h('p.muted', 'No thread touches shared memory in this phase.'),
      truncated && h('p.muted', 'Later accesses are not drawn.'),
    );
    this.highlight();
  }

  private highlight(): void {
    for (const highlight of this.highlights) highlight();
  }

  private row(statement: Statement, lines: Record<string, string>): HTMLElement {
    const array = this.arrays[statement.array];
    const reading = h('code.reading');
    const threads = counted(new Set(statement.threads).size, 'thread');
    return h(
      'div.statement',
      accessRow(
        statement,
        lines,
        h('code', array.name),
        h('span.muted', `${threads}, ${counted(new Set(statement.elements).size, 'element')}`),
        bankVerdict(statement.bank_ways),
        reading,
      ),
      h('div.wiring', this.wires(statement, array, reading), banks(statement)),
    );
  }

  /** Threads along the top, elements along the bottom, and a line for each access. */
  private wires({ threads, elements }: Statement, array: TracedArray, reading: HTMLElement) {
    const { launch, focus } = this.scene;
    const [count, size] = [threadsIn(launch.block), Number(product(array.shape))];
    const pairs = threads.map((thread, at) => [thread, elements[at]]);
    const path = (some: number[][]) =>
      some.map(([from, to]) => `M${(from + 0.5) / count} 0L${(to + 0.5) / size} 1`).join('');
    const [warp, own] = [svg('path', { class: 'of-warp' }), svg('path', { class: 'of-thread' })];
    const all = svg('path', { d: path(pairs), opacity: Math.min(1, 0.1 + 100 / pairs.length) });
    const picture = svg('svg', { viewBox: '0 0 1 1', preserveAspectRatio: 'none' }, all, warp, own);

    const byThread = new Map(grouped(pairs, ([from]) => from).map((some) => [some[0][0], some]));
    this.highlights.push(() => {
      const number = Number(flatten(focus.shown.thread, launch.block));
      const first = number - (number % WARP);
      const touched = byThread.get(number) ?? [];
      warp.setAttribute('d', path(pairs.filter(([from]) => from >= first && from < first + WARP)));
      own.setAttribute('d', path(touched));
      const names = touched.slice(0, MOST_NAMED).map(([, to]) => subscript(array, to));
      const rest = touched.length > names.length ? ` +${num(touched.length - names.length)}` : '';
      const who = tuple(focus.shown.thread.slice(0, rank(launch.block)));
      fill(reading, `thread ${who}: ${names.join(', ') || 'idle'}${rest}`);
    });

    const threadAt = ({ clientX }: MouseEvent) => {
      const { left, width } = picture.getBoundingClientRect();
      const number = Math.max(
        0,
        Math.min(Math.floor((count * (clientX - left)) / width), count - 1),
      );
      return { thread: unflatten(BigInt(number), launch.block) };
    };
    picture.addEventListener('pointermove', (event) => focus.hover(threadAt(event)));
    picture.addEventListener('pointerleave', () => focus.hover(null));
    picture.addEventListener('click', (event) => focus.choose(threadAt(event)));
    const rail = (first: string, last: string) => h('div.rail', h('span', first), h('span', last));
    return h(
      'div.wires',
      rail('thread 0', num(count - 1)),
      picture,
      rail(subscript(array, 0), subscript(array, size - 1)),
    );
  }
}

/** How many words the worst request takes from each bank. A bank serves them one at a time. */
function banks({ banks: words, warp, bank_ways }: Statement): Child {
  const most = Math.max(...words, 4);
  const bars = words.map((count, bank) =>
    h(bank_ways > 1 && count === Math.max(...words) ? 'i.crowded' : 'i', {
      title: `Bank ${bank}: ${counted(count, 'word')}`,
      style: `height:${(100 * count) / most}%`,
    }),
  );
  return h('div.banks', h('div', ...bars), h('small', `words in each bank, warp ${warp}`));
}
