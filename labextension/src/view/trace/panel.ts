/** A traced launch: a map of each array, and what the chosen thread, warp and element did. */

import { button, type Child, fill, h, legend, panel, prose } from '../dom';
import { counted, num, rank, tuple } from '../format';
import { nameOf, warpAndLane } from '../model/geometry';
import { leavesUncovered } from '../model/overlay';
import { type Scene, wasLaunched } from '../model/scene';
import type { Launch } from '../report';
import { elementAccesses, threadAccesses } from './accesses';
import { countRows } from './counts';
import {
  type Access,
  type ElementDetail,
  elementAt,
  subscript,
  type ThreadDetail,
  type Trace,
  type TracedArray,
  type WarpDetail,
} from './data';
import { type Ask, inquiry, type Reply } from './inquiry';
import { Log } from './log';
import { type Faults, MapCard } from './map';
import { warpRequests } from './sectors';
import { Stepper } from './stepper';

export class TracePanel {
  readonly element: HTMLElement;
  private readonly maps: Map<number, MapCard>;
  private readonly phase = h('select', { 'aria-label': 'Phase' });
  private readonly counts = h('table.counts', { 'aria-label': 'Accesses per thread' });
  private readonly total = h('span.muted');
  private readonly threadLog = new Log('thread', this.phase, this.counts);
  private readonly warpLog = new Log('warp', h('span.muted', 'a box is a sector of 32 bytes'));
  private readonly elementLog = new Log('element', this.total);
  private readonly askThread;
  private readonly askWarp;
  private readonly askElement;
  private thread: Reply<ThreadDetail> = '';
  private warp: Reply<WarpDetail> = '';
  private chosen?: { array: number; element: number };

  constructor(
    private readonly scene: Scene,
    private readonly trace: Trace,
    private readonly ask?: Ask,
  ) {
    this.askThread = inquiry<ThreadDetail>(ask, (reply) => this.receiveThread(reply));
    this.askWarp = inquiry<WarpDetail>(ask, (reply) => this.receiveWarp(reply));
    this.askElement = inquiry<ElementDetail>(ask, (reply) => this.receiveElement(reply));
    const drawable = [...trace.arrays.entries()].filter(([, { shape }]) => !shape.includes(0));
    this.maps = new Map(
      drawable.map(([at, array]) => [
        at,
        new MapCard(array, at, faultsOf(array, scene.launch), ask, (element) =>
          this.chooseElement(at, element),
        ),
      ]),
    );
    this.phase.addEventListener('change', () => {
      this.drawThread();
      this.drawWarp();
    });
    const shared = trace.arrays.some(({ space }) => space === 'shared');
    const traced = `${counted(trace.threads, 'thread')} traced${trace.complete ? '' : ', up to the error'}`;
    this.element = panel(
      'trace',
      'Memory',
      `${traced}; click an element to see its threads`,
      h(
        'div.stack',
        hint(trace),
        h('div.maps', ...[...this.maps.values()].map((map) => map.element)),
        legend(
          ['dot', 'the chosen thread reads'],
          ['dot.solid', 'it writes'],
          ['speck', 'its warp touches'],
        ),
        this.elementLog.element,
        h('div.halves', this.threadLog.element, this.warpLog.element),
        shared && new Stepper(scene, trace.arrays, ask).element,
      ),
    );
    this.elementLog.element.hidden = true;
    let last = '';
    scene.focus.watchChoice(() => {
      const chosen = JSON.stringify(scene.focus.chosen);
      if (chosen !== last) this.chooseThread();
      last = chosen;
    });
    // Each block has shared memory of its own.
    scene.focus.watchChosenBlock(() => {
      const { chosen } = this;
      if (chosen && trace.arrays[chosen.array].space === 'shared')
        this.chooseElement(chosen.array, chosen.element);
    });
  }

  /** Choose an element by its array's name, and return that array's map if it has one. */
  chooseIndex(name: string | null, index: (number | null)[]): HTMLElement | undefined {
    const array = this.trace.arrays.findIndex((each) => each.name === name);
    const element = this.maps.has(array) ? elementAt(this.trace.arrays[array], index) : null;
    if (element === null) return undefined;
    this.chooseElement(array, element);
    return this.maps.get(array)!.element;
  }

  private chooseThread(inFull = false): void {
    const { block, thread } = this.scene.focus.chosen;
    const warp = Number(warpAndLane(thread, this.scene.launch.block)[0]);
    const { sample } = this.trace;
    const saved = !inFull && String(sample?.thread.block) === String(block) ? sample : null;
    this.threadLog.wait();
    this.warpLog.wait();
    this.askThread(
      { kind: 'thread', block, thread },
      String(saved?.thread.thread) === String(thread) ? saved?.thread : undefined,
    );
    this.askWarp({ kind: 'warp', block, warp }, saved?.warp.warp === warp ? saved.warp : undefined);
  }

  private chooseElement(array: number, element: number): void {
    for (const [at, map] of this.maps) map.ring(at === array ? element : null);
    this.chosen = { array, element };
    this.elementLog.wait();
    this.askElement({ kind: 'element', array, element, block: this.scene.focus.chosen.block });
  }

  private receiveThread(reply: Reply<ThreadDetail>): void {
    this.thread = reply;
    const phases =
      typeof reply === 'string' ? [] : [...new Set(reply.accesses.map(({ phase }) => phase))];
    const kept = this.phase.value;
    const options = phases.map((phase) =>
      h('option', { value: phase, selected: String(phase) === kept }, `Phase ${phase}`),
    );
    fill(this.phase, h('option', { value: '' }, 'All phases'), ...options);
    this.phase.hidden = phases.length < 2;
    this.drawThread();
    if (this.phase.value !== kept) this.drawWarp();
  }

  private receiveWarp(reply: Reply<WarpDetail>): void {
    this.warp = reply;
    this.drawWarp();
  }

  private receiveElement(reply: Reply<ElementDetail>): void {
    const { launch, focus } = this.scene;
    const array = this.trace.arrays[this.chosen!.array];
    const block = tuple(focus.chosen.block.slice(0, rank(launch.grid)));
    const whose = array.space === 'shared' ? ` of block ${block}` : '';
    const title = `Threads${whose} that touch ${subscript(array, this.chosen!.element)}`;
    if (typeof reply === 'string') {
      fill(this.total);
      this.elementLog.show(title, reply);
      return;
    }
    const listed = reply.truncated ? `the first ${num(reply.accesses.length)} of ` : '';
    fill(this.total, `${listed}${num(reply.total)} access${reply.total === 1 ? '' : 'es'}`);
    this.elementLog.show(title, elementAccesses(reply, launch, focus.choose.bind(focus)));
  }

  private drawThread(): void {
    const { thread, scene, trace } = this;
    const known = typeof thread !== 'string';
    const accesses = known ? this.inPhase(thread.accesses) : [];
    for (const [at, map] of this.maps) map.mark(accesses.filter(({ array }) => array === at));
    const choose = this.chooseElement.bind(this);
    this.threadLog.show(
      `What ${nameOf(scene.focus.chosen, scene.launch)} touches`,
      known
        ? [...threadAccesses({ ...thread, accesses }, trace.arrays, choose), this.cutShort(thread)]
        : thread,
    );
    fill(this.counts, ...countRows(trace, known ? thread : null));
  }

  private drawWarp(): void {
    const { warp, scene, trace } = this;
    const requests = typeof warp === 'string' ? [] : this.inPhase(warp.requests);
    for (const [at, map] of this.maps) {
      const elements = requests.flatMap((request) =>
        request.array === at ? request.elements : [],
      );
      map.markWarp(elements.filter((element) => element !== null));
    }
    const [number] = warpAndLane(scene.focus.chosen.thread, scene.launch.block);
    const rows =
      typeof warp === 'string'
        ? warp
        : [...warpRequests({ ...warp, requests }, trace.arrays), this.cutShort(warp)];
    this.warpLog.show(`Requests of warp ${num(number)}`, rows);
  }

  private inPhase<Item extends Access>(items: Item[]): Item[] {
    const { value } = this.phase;
    return value ? items.filter(({ phase }) => phase === Number(value)) : items;
  }

  private cutShort(detail: ThreadDetail | WarpDetail): Child {
    const { sample } = this.trace;
    const saved = detail === sample?.thread || detail === sample?.warp;
    const more =
      saved && this.ask && button('Show more', () => this.chooseThread(true), { class: 'link' });
    return detail.truncated && h('p.muted', 'Later accesses are not listed. ', more);
  }
}

function faultsOf(array: TracedArray, launch: Launch): Faults {
  const about = launch.findings.filter((finding) => finding.array === array.name);
  const elements = about.flatMap(({ code, culprits }) => {
    const element =
      culprits.length && wasLaunched(culprits[0], launch)
        ? elementAt(array, culprits[0].index)
        : null;
    if (element === null) return [];
    const threads = culprits.map((culprit) => nameOf(culprit, launch)).join(' and ');
    return [{ element, words: `${code} at ${subscript(array, element)}: ${threads}` }];
  });
  return { elements, uncovered: array.elements.written > 0 && leavesUncovered(launch, array.name) };
}

function hint({ float64 }: Trace): Child {
  if (!float64) return null;
  const words =
    `The arrays are float32, but line ${float64.line} computes in float64, which most GPUs do ` +
    `far more slowly: \`${float64.source}\`. A literal such as 0.5 widens the arithmetic, ` +
    'and in Numba so does an integer. Write `np.float32(0.5)` in Python, or `0.5f` in C++.';
  return h('div.finding.note', h('b', 'hint'), h('div.words', prose(words)));
}
