import type { CellText, ExplorerState } from './report';

/**
 * What the view can ask of whoever mounted it. A saved notebook with no kernel offers none of it.
 * `launch` is a position in `report.launches`. A rejected promise is shown as its message.
 */
export interface Host {
  /** Apply the fix with this id. Without this, its button is disabled. */
  apply?(fix: number): Promise<Answer>;
  /** Apply it and run the checked cell again, where the front end can run cells. */
  applyAndRerun?(fix: number): Promise<Answer>;
  /** Pass a query to the launch's `Trace.detail`. */
  detail?(launch: number, query: object): Promise<unknown>;
  /** Set traits of the explorer; the report that results comes back through `View.update`. */
  explore?(change: Partial<ExplorerState>): Promise<unknown>;
}

/** What came of applying a fix. */
export interface Answer {
  message: string;
  /** The texts to paste, where the cells could not be edited. */
  cells?: CellText[];
}

/** What to tell the user when a promise of the host's is rejected. */
export function reasonOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
