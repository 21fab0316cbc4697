/** What the grid and block panels share: a lattice tied to the focus, and its controls. */

import { Lattice, type Subject } from '../canvas/lattice';
import type { Pair } from '../canvas/layout';
import type { Painter } from '../canvas/painter';
import { h } from '../dom';
import { num, rank, trimmed } from '../format';
import type { Focus } from '../model/focus';
import { contains, dim3, type Position } from '../model/geometry';
import { culpritsOf, type Scene } from '../model/scene';
import type { Dim3 } from '../report';
import { IndexBox } from '../typed';

interface Level extends Omit<Subject, 'chosen' | 'choose' | 'hover'> {
  part: keyof Position;
  size: Dim3;
  /** Where an index lies and what lies in a cell, if not x and y of the layout in a slice of z. */
  cellOf?(index: Dim3): Pair;
  indexAt?(cell: Pair): Dim3 | null;
}

/** Make a lattice in which pointing and choosing move the focus, and which rings it and any culprit. */
export function linkedLattice({ launch, focus }: Scene, level: Level): Lattice {
  const { part, size, layout } = level;
  const cellOf = level.cellOf ?? (([x, y]: Dim3) => layout.cellOf([x, y]));
  const indexAt =
    level.indexAt ?? ((cell: Pair): Dim3 => [...layout.pointAt(cell), focus.chosen[part][2]]);
  const partAt = (cell: Pair | null) => {
    const index = cell && indexAt(cell);
    return index && contains(size, index) ? { [part]: index } : null;
  };
  const culprits = culpritsOf(launch);
  const lattice = new Lattice({
    ...level,
    paint(painter: Painter) {
      level.paint(painter);
      painter.ring(cellOf(focus.chosen[part]), 'ink');
      for (const [culprit] of culprits) {
        const inBlock = part === 'block' || String(culprit.block) === String(focus.shown.block);
        const inSlice = level.cellOf || culprit[part][2] === focus.shown[part][2];
        if (inBlock && inSlice) painter.cross(cellOf(culprit[part]));
      }
      if (focus.shown[part] !== focus.chosen[part])
        painter.ring(cellOf(focus.shown[part]), 'accent');
    },
    chosen: () => cellOf(focus.chosen[part]),
    choose: (cell) => focus.choose(partAt(cell) ?? {}),
    hover: (cell) => focus.hover(partAt(cell)),
  });
  focus.watchChoice(() => lattice.follow());
  focus[part === 'block' ? 'watchBlock' : 'watch'](() => lattice.draw());
  return lattice;
}

/** A box to type an index in, a slider through z where there is more than one slice, and zoom. */
export function toolbar(focus: Focus, part: keyof Position, size: Dim3, lattice: Lattice) {
  const box = new IndexBox(trimmed(size), (index) => {
    focus.choose({ [part]: dim3((axis) => index[axis] ?? 0) });
    lattice.reveal();
  });
  focus.watchChoice(() => box.show(focus.chosen[part].slice(0, rank(size))));
  return h(
    'div.toolbar',
    h('label', h('code', `${part}Idx`), box.input),
    lattice.zoomButtons,
    size[2] > 1 && slicer(focus, part, size[2]),
    box.fault,
  );
}

function slicer(focus: Focus, part: keyof Position, slices: number) {
  const slider = h('input', { type: 'range', max: slices - 1, 'aria-label': `${part}Idx.z` });
  const reading = h('span.muted');
  slider.addEventListener('input', () => {
    const [x, y] = focus.chosen[part];
    focus.choose({ [part]: [x, y, slider.valueAsNumber] });
  });
  focus.watch(() => {
    slider.valueAsNumber = focus.shown[part][2];
    reading.textContent = `${num(focus.shown[part][2])} of 0–${num(slices - 1)}`;
  });
  return h('label.slicer', h('code', 'slice z'), slider, reading);
}
