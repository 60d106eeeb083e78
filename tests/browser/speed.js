// Times a report in Chromium: node speed.js results/report.html

import { pathToFileURL } from "node:url";
import { launch, Report } from "./support.js";

const browser = await launch();
const times = { open: [], filter: [], search: [] };
for (let run = 0; run < 5; run++) {
  const report = await Report.inNewTab(browser);
  const { page } = await report.load(pathToFileURL(process.argv[2]).href);
  const until = (name, value) =>
    page.evaluate(
      async ([name, value]) => {
        const start = name ? performance.now() : 0;
        const control = document.querySelector(`[name="${name}"]`);
        if (control) control.value = value;
        control?.dispatchEvent(new Event("input", { bubbles: true }));
        // A task queued from a frame runs once that frame is drawn.
        await new Promise((drawn) => requestAnimationFrame(() => setTimeout(drawn)));
        return performance.now() - start;
      },
      [name, value],
    );
  times.open.push(await until("", ""));
  times.filter.push(await until("outcome", "fp"));
  times.search.push(await until("search", "getHeader"));
  await page.close();
}
await browser.close();
for (const [name, runs] of Object.entries(times)) {
  console.log(`${name}: ${runs.sort((a, b) => a - b)[2].toFixed(0)} ms`);
}
