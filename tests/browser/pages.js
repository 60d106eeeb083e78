// Opens reports for a file of tests. After each test, no page may have met any trouble.

import assert from "node:assert/strict";
import { after, afterEach } from "node:test";
import { launch, Report } from "./support.js";

const browser = await launch();
after(() => browser.close());

// Tabs are used again, since a new one is slow to open.
const [made, opened, spare] = [new Map(), [], []];

/** Opens the page of a kind of run, which is made only once. */
export async function open(kind, fragment = "", width = undefined) {
  if (!made.has(kind)) made.set(kind, await kind());
  const { url, summary } = made.get(kind);
  const report = spare.pop() ?? (await Report.inNewTab(browser));
  opened.push(report);
  return Object.assign(await report.load(url + fragment, width), { summary });
}

afterEach(async () => {
  const reports = opened.splice(0);
  for (const { page } of reports) await page.goto("about:blank");
  spare.push(...reports);
  assert.deepEqual(
    reports.flatMap(({ troubles }) => troubles.splice(0)),
    [],
  );
});
