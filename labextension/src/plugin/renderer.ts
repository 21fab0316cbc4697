/** Draw a report from its output's own data, and reach the kernel only when it is needed. */

import type { ICodeCellModel } from '@jupyterlab/cells';
import type { IConsoleTracker } from '@jupyterlab/console';
import type { INotebookTracker, NotebookPanel } from '@jupyterlab/notebook';
import type { IRenderMime } from '@jupyterlab/rendermime';
import { Widget } from '@lumino/widgets';
import { type Host, mount, type Report, type View } from '../view';
import { type Ask, kernelHost } from '../widget/protocol';
import { codeCells } from './cells';
import { Channel, NOT_LIVE } from './channel';
import { clickHost } from './click';
import { type Underline, underline } from './underline';

export const MIME_TYPE = 'application/vnd.gridmagic.report+json';
const UNTRUSTED = 'This output is not trusted, so it may not use the kernel. Run the cell again.';

type Output = IRenderMime.IMimeModel;

/** What an output's metadata says of its report. */
interface Metadata {
  widget?: string | null;
  underlines?: Underline[];
}

export class ReportRenderer extends Widget implements IRenderMime.IRenderer {
  private output!: Output;
  /** The view of a report that has a widget stays in place as newer reports arrive. */
  private drawn?: { widget: Metadata['widget']; view: View };
  private cleanups: (() => void)[] = [];
  private removeUnderlines?: () => void;

  constructor(
    private readonly notebooks: INotebookTracker,
    private readonly consoles: IConsoleTracker | null,
  ) {
    super();
  }

  async renderModel(output: Output): Promise<void> {
    this.output = output;
    const report = output.data[MIME_TYPE] as unknown as Report;
    const { widget, underlines = [] } = this.metadata();
    if (widget && widget === this.drawn?.widget) {
      this.drawn.view.update(report);
    } else {
      this.clear();
      this.drawn = { widget, view: mount(this.node, report, widget ? this.host() : {}) };
      this.follow().catch(() => {}); // With no kernel there is nothing to follow.
    }
    this.removeUnderlines?.();
    const home = this.home();
    this.removeUnderlines = home && underline(home.panel, report, underlines);
  }

  override dispose(): void {
    this.clear();
    this.removeUnderlines?.();
    super.dispose();
  }

  private clear(): void {
    this.drawn?.view.dispose();
    this.drawn = undefined;
    for (const cleanup of this.cleanups.splice(0)) cleanup();
  }

  private host(): Host {
    const ask: Ask = async (kind, args) => this.channel().ask(kind, args);
    const home = this.home();
    return { ...kernelHost(ask), ...(home && clickHost(home.panel, home.cell, ask)) };
  }

  /** Put each newer report into the output, which draws it and saves it with the notebook. */
  private async follow(): Promise<void> {
    const { drawn } = this;
    // Outside a cell's own outputs, the session is found once the node is in the page.
    await (this.home()?.panel.sessionContext.ready ?? new Promise(requestAnimationFrame));
    if (drawn !== this.drawn) return;
    const store = (report: Report) => {
      const { data } = this.output;
      if (JSON.stringify(report) === JSON.stringify(data[MIME_TYPE])) return;
      this.output.setData({ data: { ...data, [MIME_TYPE]: report as never } });
    };
    this.cleanups.push(this.channel().follow(store));
  }

  /** The only way to the kernel, and closed to an output that came with a stranger's notebook. */
  private channel(): Channel {
    if (!this.output.trusted) throw new Error(UNTRUSTED);
    const holds = (panel: Widget) => panel.node.contains(this.node);
    const panel = this.home()?.panel ?? this.notebooks.find(holds) ?? this.consoles?.find(holds);
    const { widget } = this.metadata();
    if (!panel || !widget) throw new Error(NOT_LIVE);
    return new Channel(panel.sessionContext, widget);
  }

  private metadata(): Metadata {
    return (this.output.metadata[MIME_TYPE] ?? {}) as Metadata;
  }

  /** The cell that has this output; there is none in a console or inside an Output widget. */
  private home(): { panel: NotebookPanel; cell: ICodeCellModel } | undefined {
    const holds = ({ outputs }: ICodeCellModel) =>
      Array.from({ length: outputs.length }, (_, i): Output => outputs.get(i)).includes(
        this.output,
      );
    for (const panel of this.notebooks.filter(() => true)) {
      const cell = codeCells(panel).find(holds);
      if (cell) return { panel, cell };
    }
    return undefined;
  }
}
