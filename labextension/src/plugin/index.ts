/** The extension for JupyterLab and Notebook. */

import type { JupyterFrontEndPlugin } from '@jupyterlab/application';
import { ICommandPalette } from '@jupyterlab/apputils';
import { IEditorExtensionRegistry } from '@jupyterlab/codemirror';
import { IConsoleTracker } from '@jupyterlab/console';
import { INotebookTracker } from '@jupyterlab/notebook';
import { IRenderMimeRegistry } from '@jupyterlab/rendermime';
import { addCommands } from './commands';
import { MIME_TYPE, ReportRenderer } from './renderer';
import { SPARE_TYPE, SpareRenderer } from './spare';
import { underlineExtension } from './underline';

/** Ahead of every other form, a widget's -10 included. */
const RANK = -20;

const plugin: JupyterFrontEndPlugin<void> = {
  id: 'gridmagic:plugin',
  description: 'Draws launch reports, underlines their findings and applies their fixes.',
  autoStart: true,
  requires: [IRenderMimeRegistry, INotebookTracker, IEditorExtensionRegistry],
  optional: [IConsoleTracker, ICommandPalette],
  activate(
    app,
    rendermime: IRenderMimeRegistry,
    notebooks: INotebookTracker,
    editors: IEditorExtensionRegistry,
    consoles: IConsoleTracker | null,
    palette: ICommandPalette | null,
  ) {
    rendermime.addFactory(
      {
        safe: true, // The view writes a report's strings as text, and runs none of them.
        mimeTypes: [MIME_TYPE],
        createRenderer: () => new ReportRenderer(notebooks, consoles),
      },
      RANK,
    );
    rendermime.addFactory(
      { safe: true, mimeTypes: [SPARE_TYPE], createRenderer: () => new SpareRenderer() },
      RANK,
    );
    editors.addExtension(underlineExtension);
    addCommands(app, notebooks, palette);
  },
};

export default plugin;
