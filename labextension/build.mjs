/** Build the files that are committed, so that installing gridmagic needs no Node.js. */

import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { build, transform } from 'esbuild';

execFileSync('python', ['report_types.py'], {
  stdio: 'inherit',
  env: { ...process.env, PYTHONPATH: '..' },
});

/** The view puts its style sheets into a shadow root, so they are bundled as text. */
const styles = {
  name: 'styles',
  setup: ({ onLoad }) =>
    onLoad({ filter: /\.css$/ }, async ({ path }) => {
      const { code } = await transform(readFileSync(path), { loader: 'css', minify: true });
      return { contents: code, loader: 'text' };
    }),
};

const options = {
  bundle: true,
  minify: true,
  format: 'esm',
  target: 'es2022',
  plugins: [styles],
};

// What the kernel sends to a front end that lacks the extension.
await build({
  ...options,
  entryPoints: { loader: 'src/widget/loader.ts', view: 'src/widget/view.ts' },
  outdir: '../gridmagic/notebook/assets',
});

await build({
  ...options,
  entryPoints: { plugin: 'src/plugin/index.ts' },
  outdir: 'lib',
  packages: 'external',
});
execFileSync(
  process.execPath,
  [
    'node_modules/@jupyter/builder/lib/build-labextension.js',
    '--core-package-file=node_modules/@jupyterlab/core-meta/core.package.json',
    '.',
  ],
  { stdio: 'inherit' },
);

// The output differs from folder to folder, so a test checks freshness by the sources' hashes.
const sources = readdirSync('src', { recursive: true })
  .map((name) => `src/${name.replaceAll('\\', '/')}`)
  .filter((path) => statSync(path).isFile());
const lines = [...sources, 'build.mjs', 'package.json'].sort().map((path) => {
  const text = readFileSync(path, 'utf8').replaceAll('\r\n', '\n');
  return `${createHash('sha256').update(text).digest('hex')}  ${path}\n`;
});
writeFileSync('prebuilt/sources.sha256', lines.join(''));
