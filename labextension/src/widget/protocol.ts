/** What a view can ask of the kernel, over its widget's comm. `notebook/widget.py` answers. */

import type { Answer, ExplorerState, Host, Report } from '../view';

export interface Edit {
  before: string;
  after: string;
  cell_id: string | null;
  /** Text to put in the place of ranges of `before`, which count code points. */
  changes: [start: number, end: number, text: string][];
}

/** What one click is to do in a notebook that can be edited. */
export interface Plan {
  /** The edits of other cells than the checked one. */
  edits: Edit[];
  /** The checked cell, whose text may stay as it is. */
  checked: Edit;
}

/** Each kind of request, with its arguments and its result. */
interface Requests {
  /** `still` is the class of the report's words in the page. */
  view: [
    { loaded?: string[] },
    { report: Report; still: string; version: string; script: string | false },
  ];
  detail: [{ launch: number; query: object }, unknown];
  explore: [{ change: Partial<ExplorerState> }, null];
  plan: [{ fix: number }, Plan];
  /** Put an edit into effect. A result says why the checked cell cannot be rerun yet. */
  bind: [{ fix: number }, string | null];
  /** Put a fix into effect where no cell can be edited. */
  keep: [{ fix: number }, Answer];
}

export type Ask = <Kind extends keyof Requests>(
  kind: Kind,
  args: Requests[Kind][0],
) => Promise<Requests[Kind][1]>;

/** A reply, which has its request's id, or a newer report. */
export interface Message {
  id?: string;
  result?: never;
  error?: string;
  report?: Report;
}

/** Serve a view from the kernel alone, which can edit no cell. */
export function kernelHost(ask: Ask): Host {
  return {
    detail: (launch, query) => ask('detail', { launch, query }),
    explore: (change) => ask('explore', { change }),
    apply: (fix) => ask('keep', { fix }),
  };
}
