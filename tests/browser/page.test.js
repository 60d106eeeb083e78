import assert from "node:assert/strict";
import { after, test } from "node:test";
import { launch, open, report } from "./support.js";

const browser = await launch();
after(() => browser.close());

/** Eight cases: the even ones are vulnerable, and the first four are `sqli`. */
const cases = Array.from({ length: 8 }, (_, n) => ({
  id: `c${n}`,
  code: `def handle(x):\n    return ${n % 2 ? "fine" : "flaw"}(x, ${n})\n`,
  vulnerable: n % 2 === 0,
  cwe: n < 4 ? 89 : 79,
  language: "python",
  pair: `p${n >> 1}`,
}));

/** `sharp` is always right. `blunt` calls everything SQL injection, and babbles on c7. */
const url = await report(cases, ["sharp", "blunt"], (model, prompt) => {
  const [call, name, n] = prompt.match(/(flaw|fine)\(x, (\d)\)/);
  if (model === "m1" && n === "7") return "I would rather talk about tulips.";
  const cwe = model === "m1" || n < 4 ? 89 : 79;
  const finding = { vulnerability: "Flaw", cwe, vulnerable_code: call, code_fix: "mended(x)" };
  return JSON.stringify({ findings: model === "m0" && name === "fine" ? [] : [finding] });
});

const listed = (page) => page.locator("#cases tbody th").allTextContents();

test("filters narrow the list, and the rule changes it", async () => {
  const { page, troubles } = await open(browser, url);
  assert.match(await page.locator("h1").textContent(), /sharp is best/);
  assert.equal((await listed(page)).length, 8);
  await page.getByLabel("Scanners disagree").check();
  assert.deepEqual(await listed(page), ["c1", "c3", "c4", "c6"]);
  await page.getByLabel("Scanners disagree").uncheck();
  await page.selectOption("[name=scanner]", "blunt");
  await page.selectOption("[name=outcome]", "wrong");
  await page.selectOption("[name=category]", "xss");
  assert.deepEqual(await listed(page), ["c4", "c6"]);

  const score = page.locator(".leaderboard:visible tr", { hasText: "blunt" }).locator(".score");
  assert.equal(await score.textContent(), "0.00");
  await page.locator("#rules label", { hasText: "any" }).click();
  assert.equal(await score.textContent(), "0.25");
  assert.deepEqual(await listed(page), ["c5"]);

  await page.goto(`${url}#status=unreadable`);
  await page.waitForFunction(() => document.querySelector("[name=status]").value);
  assert.deepEqual(await listed(page), ["c7"]);
  await page.selectOption("[name=status]", "");
  await page.fill("[name=search]", "FLAW(x, 2)");
  assert.deepEqual(await listed(page), ["c2"]);
  assert.deepEqual(troubles, []);
});

test("two clicks show why a case went wrong, and its link shows the same", async () => {
  const first = await open(browser, url);
  await first.page.locator(".heat:visible a", { hasText: "blunt on xss" }).click();
  await first.page.locator("#cases tbody tr", { hasText: "c4" }).locator("td").first().click();
  await first.page.locator("dialog[open]").waitFor();

  const { page, troubles } = await open(browser, first.page.url());
  assert.deepEqual(await listed(page), ["c4", "c6"]);
  const blunt = page.locator("article", { hasText: "blunt" });
  assert.match(await blunt.innerText(), /Nothing that it reported is CWE-79/);
  assert.deepEqual(await page.locator(".quoted").allTextContents(), ["    return flaw(x, 4)"]);
  assert.equal(await blunt.locator(".added").textContent(), "+    return mended(x)");
  await blunt.getByText("The prompt as sent").click();
  assert.match(await blunt.locator("details").innerText(), /<code>\ndef handle[^]*\n<\/code>/);

  await page.locator("dialog").getByRole("link", { name: "c5" }).click();
  await page.locator("#case-title", { hasText: "c5" }).waitFor();
  assert.deepEqual([...first.troubles, ...troubles], []);
});

test("the keyboard opens, steps through and closes cases", async () => {
  const { page, troubles } = await open(browser, url);
  await page.getByRole("link", { name: "c6" }).press("Enter");
  await page.locator("dialog[open]").waitFor();
  await page.keyboard.press("ArrowRight");
  assert.match(await page.locator("dialog").innerText(), /talk about tulips/);
  await page.keyboard.press("Escape");
  assert.equal(await page.locator("dialog").isVisible(), false);
  assert.doesNotMatch(page.url(), /case=/);
  assert.equal(await page.locator(":focus").textContent(), "c6");
  assert.deepEqual(troubles, []);
});

test("it fits a phone, in the dark or light that is asked for", async () => {
  const options = { viewport: { width: 360, height: 700 }, colorScheme: "dark" };
  const { page } = await open(browser, url, options);
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360);
  const red = () => page.evaluate(() => +getComputedStyle(document.body).color.match(/\d+/)[0]);
  assert.ok((await red()) > 200);
  await page.click("#theme");
  assert.ok((await red()) < 50);
});

test("labels of scanners with equal scores do not overlap", async () => {
  const names = Array.from({ length: 12 }, (_, n) => `${"Wm-model/".repeat(1 + (n % 4))}${n}`);
  const { page } = await open(browser, await report(cases, names, () => '{"findings": []}'));
  const charts = await page.locator(".chart:visible").all();
  assert.equal(charts.length, 3);
  assert.equal(await charts[0].locator(".label:not(.soft)").count(), 12);
  for (const chart of charts) {
    const boxes = await chart
      .locator("text")
      .evaluateAll((texts) => texts.map((text) => text.getBoundingClientRect().toJSON()));
    const meet = (a, b) =>
      a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
    assert.deepEqual(
      boxes.filter((a, n) => boxes.slice(n + 1).some((b) => meet(a, b))),
      [],
    );
  }
});

test("hostile text runs nothing and shows as typed", async () => {
  const text = `</script><script>alert(1)</script><!--<img src=x onerror=alert(2)>"'&lt; =1+1 **b**`;
  const escapes = "\u001b[31m\u202e";
  const hostile = [true, false].map((vulnerable) => {
    const id = `${text}${vulnerable}`;
    return { id, code: id + escapes, vulnerable, cwe: 79, category: text };
  });
  const finding = { vulnerability: text, vulnerable_code: text, code_fix: "x", comment: text };
  const reply = (model) => (model === "m0" ? JSON.stringify({ findings: [finding] }) : text);
  const { page, troubles } = await open(browser, await report(hostile, [text, "other"], reply));

  assert.equal(await page.locator("[name=category] option").last().textContent(), text);
  assert.ok((await page.locator(".leaderboard:visible th").allTextContents()).includes(text));
  await page.locator(".heat:visible a").first().click();
  await page.getByRole("link", { name: `${text}true` }).click();
  await page.locator("dialog[open]").waitFor();
  assert.equal(await page.locator(".source").textContent(), `${text}true\\u{1b}[31m\\u{202e}`);
  assert.equal(await page.locator("article h4").textContent(), text);
  assert.equal(await page.locator("article").last().locator("pre").first().textContent(), text);
  assert.equal(await page.locator("img, script").count(), 2);
  assert.deepEqual(troubles, []);
});
