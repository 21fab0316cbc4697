"""The view in Chromium: first paint and hover, from 8 blocks to 2^31-1 and with 1,000 launches."""

import json
import statistics

import numpy as np
from playwright.sync_api import sync_playwright

import gridmagic
from gridmagic.system import driver
from tests import reports
from tests.browser.conftest import find_chromium
from tests.browser.view import LOAD, SCRIPT

PAGES = 7
MOVES = 40

# A message posted from an animation frame arrives once that frame is laid out and painted.
TIMER = """() => {
    window.time = async work => {
        await new Promise(requestAnimationFrame);
        const start = performance.now();
        work();
        await new Promise(done => {
            const channel = new MessageChannel();
            channel.port1.onmessage = done;
            channel.port2.postMessage(0);
        });
        return performance.now() - start;
    };
}"""

PAINT = f"""async ([script, json]) => {{
    const start = performance.now();
    const {{ mount }} = await ({LOAD})(script);
    const loading = performance.now() - start;
    return loading + await time(() => {{
        mount(document.body, JSON.parse(json));
        window.root = document.querySelector('.gridmagic').shadowRoot;
        if (!root.querySelector('.inspector')) root.querySelector('.line').click();
    }});
}}"""

LIST_ALL = "time(() => root.querySelector('.more')?.click())"

HOVER = """async moves => {
    const [times, shown] = [[], new Set()];
    const canvases = root.querySelectorAll('.grid canvas, .block canvas');
    for (let move = 0; move < moves; move++) {
        const canvas = canvases[move % 2];
        const box = canvas.getBoundingClientRect();
        const [clientX, clientY] = [box.left + 90 + move * 37 % 120, box.top + 22 + move * 5 % 14];
        const event = new PointerEvent('pointermove', { clientX, clientY });
        times.push(await time(() => canvas.dispatchEvent(event)));
        shown.add(root.querySelector('.facts').textContent);
    }
    if (shown.size < moves / 4) throw new Error('the pointer missed the pictures');
    return times;
}"""


def main():
    if driver.why_no_gpu():
        gridmagic.use_cpu()
    largest = 2**31 - 1
    square = np.zeros((32, 32), np.float32)
    cases = {
        "8 blocks": reports.line(8, 1024, 8000),
        "2^31-1 blocks": reports.line(largest, 1024, largest * 1000),
        "over the limit, fused beside it": reports.plane((4, 70_000), (32, 32), (2_240_000, 100)),
        "1,000 launches": reports.many(1000),
        "traced": reports.traced(reports.transpose, 8, (32, 32), square, square.copy()).to_dict(),
    }
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=find_chromium(playwright))
        runs = {name: [] for name in cases}
        for _ in range(PAGES):
            for name, report in cases.items():
                runs[name].append(measure(browser, report))

    print("| report | first paint | vs 8 blocks | its CPU | hover | vs 8 blocks | p95 | its CPU |")
    print("|---|---|---|---|---|---|---|---|")
    medians = {
        name: {figure: statistics.median(run[figure] for run in pages) for figure in pages[0]}
        for name, pages in runs.items()
    }
    base = medians["8 blocks"]
    for name, ms in medians.items():
        print(
            f"| {name} | {ms['paint']:.0f} | {ms['paint'] / base['paint']:.2f} "
            f"| {ms['paint CPU']:.0f} | {ms['hover']:.1f} | {ms['hover'] / base['hover']:.2f} "
            f"| {ms['hover p95']:.1f} | {ms['hover CPU']:.1f} |"
        )
    print(
        f"\nMilliseconds, the median of {PAGES} fresh pages; CPU is the main thread's. First paint "
        "includes loading the script and opening one launch. Hover is with every launch listed, "
        f"which for 1,000 takes {medians['1,000 launches']['listing']:.0f} ms. Nothing needs a GPU."
    )


def measure(browser, report):
    with browser.new_context(viewport={"width": 1000, "height": 1000}) as context:
        page = context.new_page()
        # A notebook has drawn text long before it shows a report, so its fonts are loaded.
        page.set_content("<p style='font-family: system-ui'>A <b>cell</b> <code>of code</code>")
        page.screenshot()
        page.wait_for_timeout(600)  # Chromium is still busy setting up the new window.
        page.evaluate(TIMER)
        devtools = context.new_cdp_session(page)
        devtools.send("Performance.enable", {"timeDomain": "threadTicks"})

        def busy():
            metrics = devtools.send("Performance.getMetrics")["metrics"]
            return 1000 * next(each["value"] for each in metrics if each["name"] == "TaskDuration")

        def run(script, argument=None):
            before = busy()
            return page.evaluate(script, argument), busy() - before

        paint, paint_cpu = run(PAINT, [SCRIPT, json.dumps(report)])
        listing, _ = run(LIST_ALL)
        hovers, hover_cpu = run(HOVER, MOVES)
    return {
        "paint": paint,
        "paint CPU": paint_cpu,
        "listing": listing,
        "hover": statistics.median(hovers),
        "hover p95": statistics.quantiles(hovers, n=20)[-1],
        "hover CPU": hover_cpu / MOVES,
    }


if __name__ == "__main__":
    main()
