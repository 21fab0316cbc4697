/** Drawing in cell coordinates. The cost follows the pixels in view, never the number of cells. */

import { type Layout, type Pair, type Rect, roundStep } from './layout';
import type { Viewport } from './viewport';

/** Hatching tells fills apart without their colours. The legend's swatches repeat it in CSS. */
const HATCHES: Record<string, (x: number, y: number) => boolean> = {
  surplus: (x, y) => (x + y) % 6 === 0,
  beyond: (x, y) => x % 3 === 1 && y % 3 === 1,
  missed: (x, y) => x % 3 === 1 && y % 3 === 1,
  over: (x, y) => (x + y) % 6 === 0 || x === y,
  moved: (x, y) => x === y,
  conflict: (x, y) => (x + y) % 6 === 0 || x === y,
  written: (x, y) => x === y,
  patchy: (x, y) => x % 3 === 1 && y % 3 === 1,
  updated: (_, y) => y % 3 === 1,
};
const TILE = 6;
/** A region is drawn at least this thick, so that one row too many in a million still shows. */
const THINNEST = 3;
/** The same for elements that a finding is about. */
export const FAULT_PIXELS = 6;
const SMALLEST_RULED_CELL = 3;
export const CHARACTER = 6.1;

export class Painter {
  private readonly style: CSSStyleDeclaration;
  private readonly fills = new Map<string, string | CanvasPattern>();

  constructor(
    private readonly context: CanvasRenderingContext2D,
    readonly viewport: Viewport,
  ) {
    this.style = getComputedStyle(context.canvas);
    context.font = `10px ${this.style.getPropertyValue('--mono')}`;
    context.textBaseline = 'middle';
  }

  /** Fill cells with the colour `--name`, hatched in `--name-ink` if it has a hatching. */
  fill(rects: Rect[], name: string, thinnest = THINNEST): void {
    this.context.fillStyle = this.fillFor(name);
    for (const rect of rects) {
      const box = this.box(rect, thinnest);
      if (box) this.context.fillRect(...box);
    }
  }

  /** Part the cells with lines, along each axis on which they are large enough. */
  rule(): void {
    const [left, top, right, bottom] = this.viewport.visible;
    const [width, height] = this.viewport.scale;
    const gap = Math.min(width, height) > 20 ? 2 : 1;
    if (width >= SMALLEST_RULED_CELL) {
      for (let x = left + 1; x < right; x++) this.line([x, top, x, bottom], 'paper', gap);
    }
    if (height >= SMALLEST_RULED_CELL) {
      for (let y = top + 1; y < bottom; y++) this.line([left, y, right, y], 'paper', gap);
    }
  }

  /** Draw along a cell boundary: `rect` has no width, or no height. */
  line(rect: Rect, name: string, thickness: number): void {
    const box = this.box(rect, 0);
    if (!box) return;
    const [x, y, width, height] = box;
    const back = Math.ceil(thickness / 2);
    this.context.fillStyle = this.fillFor(name);
    if (rect[0] === rect[2]) this.context.fillRect(x - back, y, thickness, height);
    else this.context.fillRect(x, y - back, width, thickness);
  }

  /** Ring a cell, with a halo that shows on any fill. */
  ring([x, y]: Pair, name: string): void {
    const box = this.box([x, y, x + 1, y + 1], 0);
    if (!box) return;
    // It lies outside the cell, which it would otherwise hide.
    const [width, height] = [Math.max(box[2], 4) + 1, Math.max(box[3], 4) + 1];
    const [left, top] = [box[0] + (box[2] - width) / 2, box[1] + (box[3] - height) / 2];
    this.stroke('paper', 2).strokeRect(
      Math.floor(left) - 2,
      Math.floor(top) - 2,
      width + 4,
      height + 4,
    );
    this.stroke(name, 2).strokeRect(Math.floor(left), Math.floor(top), width, height);
  }

  /** Cross a cell out, however small it is. */
  cross(cell: Pair): void {
    const centre = this.centreOf(cell);
    if (!centre) return;
    const [[x, y], arm] = [centre, 4.5];
    this.context.beginPath();
    for (const rise of [arm, -arm]) {
      this.context.moveTo(x - arm, y - rise);
      this.context.lineTo(x + arm, y + rise);
    }
    this.stroke('paper', 6).stroke();
    this.stroke('error', 2.5).stroke();
  }

  /** Put a dot in a cell, solid or hollow. */
  dot(cell: Pair, solid: boolean): void {
    const centre = this.centreOf(cell);
    if (!centre) return;
    const radius = Math.max(2.5, Math.min(Math.min(...this.viewport.scale) / 3, 4.5));
    this.context.beginPath();
    this.context.arc(...centre, radius, 0, 2 * Math.PI);
    this.context.fillStyle = this.fillFor(solid ? 'ink' : 'paper');
    this.context.fill();
    this.stroke('ink', 1.25).stroke();
  }

  /** Put a speck in each of these cells. */
  specks(cells: Pair[]): void {
    const size = Math.min(...this.viewport.scale) < 8 ? 2 : 3;
    this.context.fillStyle = this.fillFor('ink');
    for (const cell of cells) {
      const centre = this.centreOf(cell);
      if (centre) this.context.fillRect(centre[0] - size / 2, centre[1] - size / 2, size, size);
    }
  }

  /** Write in each cell in view, provided that the longest text fits. */
  caption(text: (cell: Pair) => string): void {
    const [width, height] = this.viewport.scale;
    if (Math.min(width, height) < 15) return;
    const texts = this.cells().map((cell) => [cell, text(cell)] as const);
    if (texts.some(([, words]) => words.length * CHARACTER > width - 5)) return;
    const [left, top, right, bottom] = this.viewport.bounds;
    this.context.save();
    this.context.beginPath();
    this.context.rect(left, top, right - left, bottom - top);
    this.context.clip();
    for (const [[x, y], words] of texts) {
      this.text(words, this.viewport.toPixel([x + 0.5, y + 0.5]), 'center', 'ink');
    }
    this.context.restore();
  }

  /** Draw a limit as a line, with its name on a plate beside it. */
  cut(rect: Rect, words: string, name: string): void {
    const box = this.box(rect, 0);
    if (!box) return;
    this.line(rect, name, 2);
    const [left, top] = this.viewport.bounds;
    const width = words.length * CHARACTER + 10;
    const start = Math.max(box[0] + box[2] - width - 5, left + 2);
    const middle = box[1] + (box[1] - top > 24 ? -16 : 16);
    this.context.fillStyle = this.fillFor(name);
    this.context.beginPath();
    this.context.roundRect(start, middle - 8, width, 16, 3);
    this.context.fill();
    this.text(words, [start + 5, middle], 'left', 'paper');
  }

  text(words: string, [x, y]: Pair, textAlign: CanvasTextAlign, name = 'muted'): void {
    Object.assign(this.context, { textAlign, fillStyle: this.fillFor(name) });
    this.context.fillText(words, Math.round(x), Math.round(y) + 0.5);
  }

  rulers(layout: Layout): void {
    const [left, top, right, bottom] = this.viewport.bounds;
    const widest = layout.columnLabel(this.viewport.visible[2]).length * CHARACTER;
    for (const [column, x] of this.ticks(0, widest + 12)) {
      const label = layout.columnLabel(column);
      const fits = x + (label.length * CHARACTER) / 2 < right + 6;
      if (x >= left && fits) this.text(label, [x, top - 9], 'center');
    }
    for (const [row, y] of this.ticks(1, 17)) {
      if (y >= top && y <= bottom) this.text(layout.rowLabel(row), [left - 6, y], 'right');
    }
    const [across, down] = layout.titles;
    if (across) this.text(`${across}→`, [right + 8, top - 9], 'left', 'ink');
    if (down) this.text(`${down}↓`, [left - 5, bottom + 9], 'right', 'ink');
  }

  /** The cells in view. The caller makes sure that they are few. */
  private cells(): Pair[] {
    const [left, top, right, bottom] = this.viewport.visible;
    const cells: Pair[] = [];
    for (let y = top; y < bottom; y++) for (let x = left; x < right; x++) cells.push([x, y]);
    return cells;
  }

  /** The pixel in the middle of a cell, if that is in view. */
  private centreOf([x, y]: Pair): Pair | null {
    const centre = this.viewport.toPixel([x + 0.5, y + 0.5]);
    return this.viewport.shows(centre) ? centre : null;
  }

  /** Round cell numbers along an axis, at least `apart` pixels apart, with their pixel centres. */
  private ticks(axis: number, apart: number): Pair[] {
    const { visible, scale } = this.viewport;
    const step = roundStep(apart / scale[axis]);
    const ticks: Pair[] = [];
    for (let at = Math.ceil(visible[axis] / step) * step; at < visible[axis + 2]; at += step) {
      ticks.push([at, this.viewport.toPixel([at + 0.5, at + 0.5])[axis]]);
    }
    return ticks;
  }

  /** The x, y, width and height in whole pixels of what is in view of `rect`, if anything. */
  private box(rect: Rect, thinnest: number): Rect | null {
    const { bounds } = this.viewport;
    const start = this.viewport.toPixel([rect[0], rect[1]]);
    const end = this.viewport.toPixel([rect[2], rect[3]]);
    const box: Rect = [0, 0, 0, 0];
    for (const axis of [0, 1]) {
      if (end[axis] < bounds[axis] || start[axis] > bounds[axis + 2]) return null;
      const far = Math.round(Math.min(end[axis], bounds[axis + 2]));
      const near = Math.round(Math.max(Math.min(start[axis], end[axis] - thinnest), bounds[axis]));
      box[axis] = near;
      box[axis + 2] = Math.max(far - near, start[axis] < bounds[axis] ? 0 : thinnest);
    }
    return box;
  }

  private stroke(name: string, lineWidth: number): CanvasRenderingContext2D {
    return Object.assign(this.context, { strokeStyle: this.fillFor(name), lineWidth });
  }

  private fillFor(name: string): string | CanvasPattern {
    if (!this.fills.has(name)) {
      const colour = this.style.getPropertyValue(`--${name}`);
      this.fills.set(name, name in HATCHES ? this.hatch(name, colour) : colour);
    }
    return this.fills.get(name)!;
  }

  private hatch(name: string, colour: string): CanvasPattern {
    const tile = new OffscreenCanvas(TILE, TILE).getContext('2d')!;
    tile.fillStyle = colour;
    tile.fillRect(0, 0, TILE, TILE);
    tile.fillStyle = this.style.getPropertyValue(`--${name}-ink`);
    for (let y = 0; y < TILE; y++) {
      for (let x = 0; x < TILE; x++) if (HATCHES[name](x, y)) tile.fillRect(x, y, 1, 1);
    }
    return this.context.createPattern(tile.canvas, 'repeat')!;
  }
}
