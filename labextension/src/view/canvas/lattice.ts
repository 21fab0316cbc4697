/** A picture of cells that can be pointed at, panned, zoomed and walked with the keyboard. */

import { button, h } from '../dom';
import { REPAINT } from '../theme';
import { type Layout, type Pair, type Rect, Wrapped } from './layout';
import { CHARACTER, Painter } from './painter';
import { pair, Viewport } from './viewport';

export interface Subject {
  /** What the picture shows, for screen readers. */
  label: string;
  layout: Layout;
  /** The largest that a cell is drawn before any zooming, in pixels. */
  cell: number;
  /** Pixels kept free on the right, for labels. */
  margin?: number;
  /** The most pixels that the picture takes in height. */
  tallest?: number;
  paint(painter: Painter): void;
  chosen(): Pair;
  /** The cell may lie just outside the picture, or hold nothing. */
  choose(cell: Pair): void;
  hover?(cell: Pair | null): void;
  /** The user has panned or zoomed to these cells. */
  moved?(visible: Rect): void;
}

const TOP = 19;
const BOTTOM = 16;
const TALLEST = 208;

const READABLE_ROW = 22;
/** A thin plane is stretched until its short side fills this much of the frame. */
const THINNEST = 0.5;
const DRAG_THRESHOLD = 4;
const STEPS: Record<string, Pair> = {
  ArrowLeft: [-1, 0],
  ArrowRight: [1, 0],
  ArrowUp: [0, -1],
  ArrowDown: [0, 1],
};

export class Lattice {
  readonly canvas: HTMLCanvasElement;
  readonly zoomButtons: HTMLElement;
  private readonly viewport: Viewport;
  private drag: { last: Pair; moved: boolean } | null = null;
  private width = 0;
  private height = 0;

  constructor(private readonly subject: Subject) {
    const { layout, cell } = subject;
    // A wrapped line has no true shape to keep, so it fills the frame.
    this.viewport = new Viewport(layout.size, cell, layout instanceof Wrapped ? 1 : THINNEST);
    this.canvas = h('canvas', {
      tabindex: 0,
      role: 'application',
      'aria-label': `${subject.label}. Arrow keys move; plus and minus zoom; 0 shows all.`,
      style: `height:${heightOf(subject)}`,
    });
    this.zoomButtons = h(
      'span.zoom',
      button('−', () => this.zoom(1 / this.zoomStep), { 'aria-label': 'Zoom out' }),
      button('+', () => this.zoom(this.zoomStep), { 'aria-label': 'Zoom in' }),
      button('Fit', () => this.zoom(0), { title: 'Show all' }),
    );
    this.listen();
    new ResizeObserver(([entry]) => this.resize(entry.contentRect)).observe(this.canvas);
  }

  draw(): void {
    if (!this.width) return;
    const context = this.canvas.getContext('2d')!;
    const ratio = this.canvas.width / this.width;
    context.setTransform(ratio, 0, 0, ratio, 0, 0);
    context.clearRect(0, 0, this.width, this.height);
    const painter = new Painter(context, this.viewport);
    painter.rulers(this.subject.layout);
    this.subject.paint(painter);
    this.canvas.classList.toggle('zoomed', this.viewport.zoomed);
  }

  /** Keep the chosen cell in view. */
  follow(): void {
    if (this.width) this.viewport.follow(this.subject.chosen());
  }

  /** Zoom to the chosen cell, if it is too small to see. */
  reveal(): void {
    this.viewport.reveal(this.subject.chosen());
    this.draw();
    this.subject.moved?.(this.viewport.visible);
  }

  /** Large enough that a few presses reach one block of two billion. */
  private get zoomStep(): number {
    return Math.max(2, (Math.max(...this.subject.layout.size) / 8) ** 0.2);
  }

  private zoom(factor: number, anchor?: Pair): void {
    const chosen = this.subject.chosen();
    this.viewport.zoomBy(factor, anchor ?? pair((axis) => chosen[axis] + 0.5));
    if (!anchor) this.follow();
    this.draw();
    this.subject.moved?.(this.viewport.visible);
  }

  private resize({ width, height }: DOMRectReadOnly): void {
    this.width = width;
    this.height = height;
    const [left, right] = marginsOf(this.subject);
    this.viewport.setFrame([left, TOP, width - right, height - BOTTOM]);
    this.canvas.width = Math.round(width * devicePixelRatio);
    this.canvas.height = Math.round(this.height * devicePixelRatio);
    this.draw();
  }

  private listen(): void {
    const { canvas, viewport } = this;
    canvas.addEventListener(REPAINT, () => this.draw());
    canvas.addEventListener('keydown', (event) => this.press(event));
    canvas.addEventListener('pointermove', (event) => this.move(event));
    canvas.addEventListener('pointerleave', () => this.subject.hover?.(null));
    canvas.addEventListener('pointercancel', () => (this.drag = null));
    canvas.addEventListener('pointerdown', (event) => {
      if (event.button) return;
      this.drag = { last: pixelOf(event), moved: false };
      canvas.setPointerCapture(event.pointerId);
    });
    canvas.addEventListener('pointerup', (event) => {
      const cell = this.drag && !this.drag.moved && this.cellAt(pixelOf(event));
      this.drag = null;
      if (cell) this.subject.choose(cell);
    });
    canvas.addEventListener('dblclick', (event) => {
      this.zoom(this.zoomStep, viewport.toCell(pixelOf(event)));
    });
    canvas.addEventListener('wheel', (event) => {
      // A bare wheel scrolls the notebook. A pinch arrives with ctrlKey set.
      if (!event.ctrlKey && !event.metaKey) return;
      event.preventDefault();
      const notches = Math.max(-1, Math.min(-event.deltaY / 50, 1));
      this.zoom(2 ** notches, viewport.toCell(pixelOf(event)));
    });
  }

  private move(event: PointerEvent): void {
    const [pixel, { drag }] = [pixelOf(event), this];
    if (!drag) {
      this.subject.hover?.(this.cellAt(pixel));
      return;
    }
    const shift = pair((axis) => pixel[axis] - drag.last[axis]);
    if (!drag.moved && Math.hypot(...shift) < DRAG_THRESHOLD) return;
    this.drag = { last: pixel, moved: true };
    this.viewport.pan(shift);
    this.draw();
    this.subject.moved?.(this.viewport.visible);
  }

  private press(event: KeyboardEvent): void {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const { key } = event;
    const chosen = this.subject.chosen();
    if (key in STEPS) this.subject.choose(pair((axis) => chosen[axis] + STEPS[key][axis]));
    else if (key === 'Home') this.subject.choose([0, 0]);
    else if (key === '+' || key === '=') this.zoom(this.zoomStep);
    else if (key === '-') this.zoom(1 / this.zoomStep);
    else if (key === '0') this.zoom(0);
    else return;
    event.preventDefault();
  }

  private cellAt(pixel: Pair): Pair | null {
    const cell = this.viewport.toCell(pixel);
    return this.viewport.shows(pixel) ? pair((axis) => Math.floor(cell[axis])) : null;
  }
}

function marginsOf({ layout, margin = 26 }: Subject): Pair {
  const labels = Math.round(layout.rowLabel(layout.size[1] - 1).length * CHARACTER) + 8;
  return [Math.max(labels, layout.titles[1] ? 20 : 0), margin];
}

/** The height that suits the panel's width. It is CSS, since a resize observer must not resize. */
function heightOf(subject: Subject): string {
  const { layout, cell, tallest = TALLEST } = subject;
  const [columns, rows] = layout.size;
  const [left, right] = marginsOf(subject);
  const square = `(100cqw - ${left + right}px) * ${(rows / columns).toFixed(6)}`;
  const readable = Math.min(rows * READABLE_ROW, layout instanceof Wrapped ? tallest : tallest / 2);
  const most = Math.min(rows * cell, tallest);
  return `calc(${TOP + BOTTOM}px + min(max(${square}, ${readable}px), ${most}px))`;
}

function pixelOf(event: MouseEvent): Pair {
  return [event.offsetX, event.offsetY];
}
