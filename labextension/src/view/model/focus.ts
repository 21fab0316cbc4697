/** The thread that the linked panels show: the one under the pointer, or else the chosen one. */

import type { Dim3 } from '../report';
import type { Position } from './geometry';

export class Focus {
  private hovered: Partial<Position> | null = null;
  private readonly watchers: (() => void)[] = [];
  private readonly choiceWatchers: (() => void)[] = [];

  constructor(public chosen: Position) {}

  get shown(): Position {
    return { ...this.chosen, ...this.hovered };
  }

  hover(part: Partial<Position> | null): void {
    if (JSON.stringify(part) === JSON.stringify(this.hovered)) return;
    this.hovered = part;
    for (const watcher of this.watchers) watcher();
  }

  choose(part: Partial<Position>): void {
    this.chosen = { ...this.chosen, ...part };
    this.hovered = null;

    for (const watcher of [...this.choiceWatchers, ...this.watchers]) watcher();
  }

  /** Call `watcher` now, and whenever `shown` changes. */
  watch(watcher: () => void): void {
    this.watchers.push(watcher);
    watcher();
  }

  /** Like `watch`, for a watcher that does not depend on the thread. */
  watchBlock(watcher: () => void): void {
    let last: Dim3[] = [];
    this.watch(() => {
      const blocks = [this.shown.block, this.chosen.block];
      if (blocks.some((block, at) => block !== last[at])) watcher();
      last = blocks;
    });
  }

  /** Call `watcher` now, and whenever another block is chosen. */
  watchChosenBlock(watcher: () => void): void {
    let last = '';
    this.watchChoice(() => {
      if (String(this.chosen.block) !== last) watcher();
      last = String(this.chosen.block);
    });
  }

  /** Call `watcher` now, and whenever `chosen` changes. */
  watchChoice(watcher: () => void): void {
    this.choiceWatchers.push(watcher);
    watcher();
  }
}
