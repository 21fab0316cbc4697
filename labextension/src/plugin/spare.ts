/** The outputs that stand in for the extension: a report's picture, and its widget. */

import type { IRenderMime } from '@jupyterlab/rendermime';
import { Widget } from '@lumino/widgets';

export const SPARE_TYPE = 'application/vnd.gridmagic.spare+json';
const WIDGET_TYPE = 'application/vnd.jupyter.widget-view+json';

export class SpareRenderer extends Widget implements IRenderMime.IRenderer {
  /** A saved widget would show an error to a reader who has neither extension nor kernel. */
  async renderModel(output: IRenderMime.IMimeModel): Promise<void> {
    const { [WIDGET_TYPE]: widget, ...data } = output.data;
    // The output area is still adding this output.
    if (widget) queueMicrotask(() => this.isDisposed || output.setData({ data }));
  }

  protected override onAfterAttach(): void {
    this.parent?.hide();
  }
}
