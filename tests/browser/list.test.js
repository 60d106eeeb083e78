// The list of cases: its filters, and the counts that lead to it.

import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { join, resolve } from "node:path";
import { test } from "node:test";
import { open } from "./pages.js";
import * as runs from "./runs.js";
import { folderOf, run } from "./support.js";

test("filters narrow the list, and the rule changes it", async () => {
  const report = await open(runs.plain);
  assert.equal((await report.listed()).length, 8);
  await report.click("label", "Scanners disagree");
  assert.deepEqual(await report.listed(), ["c1", "c3", "c4", "c6", "c7"]);
  await report.click("label", "Scanners disagree");
  await report.choose("scanner", "blunt");
  await report.choose("outcome", "wrong");
  await report.choose("category", "xss");
  assert.deepEqual(await report.listed(), ["c4", "c6", "c7"]);

  const score = async () => (await report.texts(".leaderboard [data-name=Score]"))[1];
  assert.equal(await score(), "-0.25");
  await report.click("#rules label", "any");
  assert.equal(await score(), "0.00");
  assert.deepEqual(await report.listed(), ["c5", "c7"]);

  await report.go("#status=unreadable");
  assert.deepEqual(await report.listed(), ["c7"]);
  await report.click("a", "Clear the filters");
  await report.page.type("[name=search]", "FLAW(x, 2)");
  assert.deepEqual(await report.listed(), ["c2"]);
});

test("two of five scanners can be compared, also from their Head to head row", async () => {
  const report = await open(runs.five);
  await report.click("label", "Scanners disagree");
  await report.choose("scanner", "sharp");
  await report.choose("versus", "exacting");
  assert.deepEqual(await report.listed(), ["c0"]);
  await report.clickCell(".comparisons", "blunt", "Differ");
  assert.deepEqual(await report.listed(), ["c1", "c3", "c4", "c6", "c7"]);
  assert.deepEqual((await report.texts("#cases thead th")).slice(3), ["sharp", "blunt"]);
});

test("a run with samples says so, and each count has its unit", async () => {
  const report = await open(runs.samples);
  assert.match(await report.text("main .caption"), /: 8 cases, 4 vulnerable, 3 samples of each/);
  await report.click("summary", "TP, TN, FP and FN");
  assert.match(await report.text("h3"), /By category, in answers/);
  await report.clickCell("details", "sharp", "typed TP");
  assert.match(await report.text("#count"), /^4 of 8 cases, with 12 matching answers/);
});

test("a scope stays through a heat cell and a case", async () => {
  const report = await open(runs.languages);
  await report.click("#scopes label", "python");
  assert.deepEqual(await report.listed(), ["c0", "c1", "c4", "c5"]);
  await report.clickCell(".heat", "xss", "blunt");
  assert.deepEqual(await report.listed(), ["c4"]);
  await report.click("#cases a");
  await report.click("#close");
  assert.deepEqual(await report.listed(), ["c4"]);
  assert.match(await report.text("#scopes label:has(:checked)"), /python/);
});

test("Back undoes each step, and a link to something unknown says so", async () => {
  const report = await open(runs.plain);
  await report.choose("category", "sqli");
  for (const id of ["c0", "c1", "c2"]) {
    await report.click("#cases a", id);
    await report.click("#close");
  }
  for (const id of ["c2", "", "c1", "", "c0", "", ""]) {
    await report.go();
    assert.equal(await report.text("#case-title"), id);
  }
  assert.equal((await report.listed()).length, 8);

  await report.go("#case=c99&scanner=nobody");
  const words = "This report has no scanner “nobody”. This report has no case “c99”.";
  assert.equal(await report.text("#unknown"), words);
  await report.go("#case=c1");
  assert.equal(await report.text("#unknown"), "");
});

/** Follows each whole number in a table, and gives those that their list does not add up to. */
function wrongCounts(report) {
  return report.page.$$eval("main td a.count", (links) => {
    const counts = links.filter((link) =>
      /^\d+( of .*| missed| unlabelled)?$/.test(link.textContent),
    );
    // Or each click would lay the page out again, to scroll to its list.
    document.body.style.display = "none";
    const wrong = counts.flatMap((link) => {
      const rule =
        link.closest("[data-rule]")?.dataset.rule ?? document.querySelector("#rules input").value;
      document.querySelector(`#rules [value=${rule}]`).click();
      const [column, count] = [link.closest("td").dataset.name, parseInt(link.textContent)];
      // The table of projects is rebuilt with the rule, so a copy of the link is followed.
      const copy = document.body.appendChild(link.cloneNode());
      copy.click();
      copy.remove();
      const words = document.getElementById("count").textContent;
      const inCases = ["Cases", "Differ", "Wins", "Losses", "Flaws"].includes(column);
      const listed = parseInt((!inCases && words.match(/with (\d+)/)?.[1]) || words);
      return listed === count ? [] : `${column} ${count} at ${link.hash}: ${words}`;
    });
    return counts.length > 20 ? wrong : ["too few counts"];
  });
}

for (const kind of ["five", "samples", "languages", "fixes", "patches", "measures", "projects"]) {
  test(`every count leads to as many cases, answers or findings: ${kind}`, async () => {
    assert.deepEqual(await wrongCounts(await open(runs[kind])), []);
  });
}

const data = process.env.VULNEVAL_DATA;

test("GPT-4 and GPT-3.5 differ on 705 of BenchmarkJava's cases", { skip: !data }, async () => {
  const files = ["notebook", "owasp-java/scorecards"].flatMap((folder) =>
    readdirSync(join(data, folder)).map((name) => resolve(data, folder, name)),
  );
  const report = await open(() => run(folderOf({}), ["score", ...files]));
  assert.equal(report.summary.scanners.length, 5);
  await report.click(".comparisons td a", "705");
  assert.match(await report.text("#count"), /^705 of 2740 cases/);
  assert.match((await report.texts("#cases thead th")).slice(3).join(), /^.*gpt-4.*,.*gpt-3.5/);
});

test("search finds a dismissal's reason, an alert's message and labelled code", async () => {
  const found = async (kind, words) => (await open(kind, `#search=${words}`)).listed();
  assert.deepEqual(await found(runs.triage, "reason+3."), ["c3:2:rule-89"]);
  assert.equal((await found(runs.triage, "tainted+outside")).length, 8);
  assert.deepEqual(await found(runs.projects, "step_30()"), ["blog-30", "shop-30"]);
});

test("a count's address keeps the rule, for a new tab", async () => {
  const first = await open(runs.projects);
  await first.click("#rules label", "exact");
  const addresses = await first.page.$$eval("td a.count", (all) =>
    all.filter((each) => each.checkVisibility()).map((each) => each.hash),
  );
  const unlabelled = addresses.filter((address) => address.includes("findings=unlabelled"));
  assert.ok(unlabelled.length > 4);
  assert.deepEqual(
    addresses.filter((address) => !address.includes("rule=exact")),
    [],
  );
  assert.match(await (await open(runs.projects, unlabelled[2])).text("#count"), /the exact rule/);
});

test("with samples, a row says which of them failed", async () => {
  const report = await open(runs.flaky, "#status=failed");
  const [chip, ...others] = await report.texts("#cases .chip");
  assert.match(chip, /^✓ found · sample \d failed$/);
  assert.deepEqual(others, []);
});

test("one scanner's disagreements show those that it disagrees with", async () => {
  const report = await open(runs.five, "#scanner=sharp&disagree=1&truth=safe");
  assert.deepEqual((await report.texts("#cases thead th")).slice(3), ["sharp", "blunt"]);
});

test("the Change filter lists what was lost since an earlier run", async () => {
  const report = await open(runs.changed);
  await report.click(".changes [data-name='Flaws lost'] a");
  assert.deepEqual(await report.listed(), ["c0"]);
  await report.choose("change", "gained");
  assert.deepEqual(await report.listed(), ["c3"]);
  await report.choose("change", "alarm");
  assert.deepEqual(await report.listed(), ["c1"]);
});
