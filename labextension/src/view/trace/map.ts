/** One array's elements: written, read, untouched or in conflict, with a thread's marked. */

import { Lattice } from '../canvas/lattice';
import { type Layout, type Pair, Plane, type Rect, Wrapped } from '../canvas/layout';
import { FAULT_PIXELS, type Painter } from '../canvas/painter';
import { fill, h, type LegendEntry, legend } from '../dom';
import { num, product } from '../format';
import { WARP } from '../model/geometry';
import { IndexBox } from '../typed';
import {
  type ArrayMap,
  elementAt,
  indexOf,
  type Operation,
  STATE,
  subscript,
  type TracedArray,
} from './data';
import { type Ask, inquiry } from './inquiry';

/** What each fill means, in the order they are painted: faults last. */
const FILLS = {
  read: 'read',
  written: 'written',
  updated: 'read and written',
  untouched: 'untouched',
  patchy: 'partly untouched',
  missed: 'missed',
  conflict: 'in conflict',
};
type Fill = keyof typeof FILLS;
/** The least thickness of a fill, so that one column in thousands shows. */
const THINNEST: Partial<Record<Fill, number>> = {
  untouched: 2,
  patchy: 3,
  missed: FAULT_PIXELS,
  conflict: FAULT_PIXELS,
};

/** What the findings say of an array. */
export interface Faults {
  /** Whether its unwritten elements should have been written. */
  uncovered: boolean;
  /** The elements that culprits touched, with words that name those threads. */
  elements: { element: number; words: string }[];
}

/** A finer map is asked for once the view has been still for this many milliseconds. */
const SETTLING = 150;

export class MapCard {
  readonly element: HTMLElement;
  private readonly lattice: Lattice;
  private readonly layout: Layout;
  private readonly columns: number;
  private readonly grain = h('p.muted');
  private readonly reading = h('span.reading');
  private readonly box: IndexBox;
  private readonly overview: Map<Fill, Rect[]>;
  private closeUp: Map<Fill, Rect[]> | null = null;
  private hovered: number | null = null;
  private marks: { element: number; op: Operation }[] = [];
  private warpCells: Pair[] = [];
  private chosen: number | null = null;
  private settling = 0;

  constructor(
    private readonly array: TracedArray,
    position: number,
    private readonly faults: Faults,
    ask: Ask | undefined,
    choose: (element: number) => void,
  ) {
    const size = Number(product(array.shape));
    this.columns = array.shape.at(-1) ?? 1;
    const rows = size / this.columns;
    this.layout =
      rows > 1 ? new Plane([this.columns, rows], ['', '']) : new Wrapped(size, rowLength(size), '');
    this.overview = this.patches(array.map);

    const refine = inquiry<{ map: ArrayMap }>(ask, (reply) => {
      if (typeof reply === 'string') return;
      this.closeUp = this.patches(reply.map);
      this.lattice.draw();
    });
    const elementIn = (cell: Pair | null) => {
      const [column, row] = cell ? this.layout.pointAt(cell) : [-1, -1];
      const inside = column >= 0 && column < this.columns && row >= 0 && row < rows;
      return inside ? row * this.columns + column : null;
    };
    const refineView = (visible: Rect) => {
      if (!ask || product(array.map.cell) === 1n) return;
      clearTimeout(this.settling);
      const query = { kind: 'map', array: position, ...this.matrixPart(visible) };
      this.settling = setTimeout(refine, SETTLING, query);
    };
    this.box = new IndexBox(array.shape.length ? array.shape : [1], (index) => {
      choose(elementAt(array, index)!);
      this.lattice.reveal();
    });
    this.lattice = new Lattice({
      label: `Elements of ${array.name}`,
      layout: this.layout,
      cell: 24,
      margin: 8,
      tallest: 150,
      paint: (painter) => this.paint(painter),
      chosen: () => this.cellOf(this.chosen ?? this.marks[0]?.element ?? 0),
      choose: (cell) => {
        const element = elementIn(cell);
        if (element !== null) choose(element);
      },
      hover: (cell) => this.hover(elementIn(cell)),
      moved: refineView,
    });
    this.element = this.card();
  }

  /** Mark the elements that the chosen thread touches. */
  mark(accesses: MapCard['marks']): void {
    // Writes go last, so that they show where an element is read too.
    this.marks = accesses.toSorted(
      (one, other) => Number(other.op === 'read') - Number(one.op === 'read'),
    );
    this.lattice.draw();
  }

  /** Mark the elements that the chosen thread's warp touches. */
  markWarp(elements: number[]): void {
    this.warpCells = [...new Set(elements)].map((element) => this.cellOf(element));
    this.lattice.draw();
  }

  ring(element: number | null): void {
    this.chosen = element;
    this.box.show(element === null ? [] : indexOf(this.array, element));
    if (element !== null) this.lattice.follow();
    this.lattice.draw();
  }

  private hover(element: number | null): void {
    if (element === this.hovered) return;
    this.hovered = element;
    this.lattice.draw();
    if (element === null) {
      fill(this.reading);
      return;
    }
    const [x, y] = this.cellOf(element);
    const holds = ([left, top, right, bottom]: Rect) =>
      x >= left && x < right && y >= top && y < bottom;
    const layers = [...(this.closeUp ?? []), ...this.overview];
    const [kind] = layers.find(([, rects]) => rects.some(holds))!;
    const where = this.grain.textContent ? 'its patch is ' : '';
    fill(this.reading, h('code', subscript(this.array, element)), ` ${where}${FILLS[kind]}`);
  }

  private card(): HTMLElement {
    const { name, space, dtype, shape, elements } = this.array;
    const touched = Number(product(shape)) - elements.untouched;
    const both = elements.read + elements.written - touched;
    // A conflict is painted over whatever else its elements are.
    const entry = (kind: Fill, count: number): LegendEntry =>
      count > 0 &&
      (this.overview.has(kind) || count > elements.conflict) && [
        kind,
        `${num(count)} ${FILLS[kind]}`,
      ];
    const idle = this.faults.uncovered ? 'missed' : 'untouched';
    const about = `${space}, ${shape.map(num).join(' × ')}`;
    this.box.input.ariaLabel = `Index into ${name}`;
    return h(
      'section.map',
      { 'aria-label': `Map of ${name}` },
      h(
        'div.toolbar',
        h('h5', { title: dtype }, h('code', name), h('span.muted', ` ${about}`)),
        this.lattice.zoomButtons,
      ),
      h('div.toolbar.index', h('label', h('code', 'index'), this.box.input), this.reading),
      this.box.fault,
      this.lattice.canvas,
      legend(
        entry('read', elements.read - both),
        entry('written', elements.written - both),
        entry('updated', both),
        entry('conflict', elements.conflict),
        elements.untouched > 0 && [idle, `${num(elements.untouched)} ${FILLS[idle]}`],
        this.overview.has('patchy') && ['patchy', FILLS.patchy],
        ...this.faults.elements.map(({ words }): LegendEntry => ['cross', words]),
      ),
      this.grain,
    );
  }

  private paint(painter: Painter): void {
    const layers = this.closeUp ? [this.overview, this.closeUp] : [this.overview];
    const paint = (patches: Map<Fill, Rect[]>, names: string[]) => {
      for (const name of names as Fill[])
        painter.fill(patches.get(name) ?? [], name, THINNEST[name] ?? 0);
    };
    for (const patches of layers) paint(patches, Object.keys(FILLS));
    painter.rule();
    if (Math.min(...painter.viewport.scale) < FAULT_PIXELS)
      paint(layers.at(-1)!, ['missed', 'conflict']);
    painter.specks(this.warpCells);
    for (const { element, op } of this.marks) painter.dot(this.cellOf(element), op !== 'read');
    for (const { element } of this.faults.elements) painter.cross(this.cellOf(element));
    if (this.chosen !== null) painter.ring(this.cellOf(this.chosen), 'ink');
    if (this.hovered !== null) painter.ring(this.cellOf(this.hovered), 'accent');
  }

  /** Turn a map into rectangles, joining the neighbours in a row that look alike. */
  private patches({ origin, extent, cell, rows, cols, states }: ArrayMap): Map<Fill, Rect[]> {
    const patches = new Map<Fill, Rect[]>();
    const edge = (axis: number, cells: number) =>
      origin[axis] + Math.min(cells * cell[axis], extent[axis]);
    const fills = [...states].map((digit) =>
      fillFor(Number.parseInt(digit, 16), this.faults.uncovered),
    );
    for (let row = 0; row < rows; row++) {
      for (let start = 0, end = 1; end <= cols; end++) {
        const kind = fills[row * cols + start];
        if (end < cols && fills[row * cols + end] === kind) continue;
        const rect: Rect = [edge(1, start), edge(0, row), edge(1, end), edge(0, row + 1)];
        const rects = this.layout instanceof Wrapped ? this.layout.span(rect[0], rect[2]) : [rect];
        if (!patches.get(kind)?.push(...rects)) patches.set(kind, rects);
        start = end;
      }
    }
    fill(this.grain, product(cell) > 1n && `In patches of ${num(product(cell))} elements`);
    return patches;
  }

  private matrixPart([left, top, right, bottom]: Rect): { origin: Pair; extent: Pair } {
    const [x, y] = this.layout.pointAt([left, top]);
    const [lastX, lastY] = this.layout.pointAt([right - 1, bottom - 1]);
    return { origin: [y, x], extent: [lastY - y + 1, Math.min(lastX + 1, this.columns) - x] };
  }

  private cellOf(element: number): Pair {
    return this.layout.cellOf([element % this.columns, Math.floor(element / this.columns)]);
  }
}

/** A power of two, so that a warp's or a block's share of a line starts at the edge of a row. */
function rowLength(size: number): number {
  const least = size > 64 ? WARP : WARP / 2;
  return Math.min(size, Math.max(least, 2 ** Math.ceil(Math.log2(size) / 2)));
}

function fillFor(state: number, uncovered: boolean): Fill {
  if (state & STATE.conflict) return 'conflict';
  if (state & STATE.untouched && uncovered) return 'missed';
  if (state & STATE.untouched) return state === STATE.untouched ? 'untouched' : 'patchy';
  if (state & STATE.written) return state & STATE.read ? 'updated' : 'written';
  return 'read';
}
