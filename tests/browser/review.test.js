// The review page, by keyboard, against the real binary.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { after, before, test } from "node:test";
import { binary, folderOf, launch } from "./support.js";

const MARKUP = "<img src=x onerror=alert(1)></script>";

let browser;
before(async () => (browser = await launch()));
after(() => browser.close());

function shop() {
  const numbers = [...Array(40).keys()];
  const finding = (n) => ({ file: "db.py", line: 3 * n + 2, cwe: 89, comment: MARKUP });
  const log = (keeps) => JSON.stringify({ findings: numbers.filter(keeps).map(finding) });
  const results = ["eager", "careful"].map((name) => ({ name, path: `${name}/{project}.json` }));
  return folderOf({
    "shop/db.py": numbers.map((n) => `def f${n}(q):\n    run(q)  # ${MARKUP}\n\n`).join(""),
    "shop/views.py": "def search(request):\n    pass\n",
    "eager/shop.json": log(() => true),
    "careful/shop.json": log((n) => n % 2),
    "eval.yaml": JSON.stringify({ dataset: { projects: ["shop"] }, results }),
  });
}

async function open(folder, context) {
  const options = { cwd: folder, env: { PATH: process.env.PATH } };
  const server = spawn(binary, ["review", "--as", "tester"], options);
  context.after(() => server.kill());
  const [address] = await once(server.stdout, "data");
  const page = await browser.newPage();
  await page.setViewport({ width: 1200, height: 800 });
  await page.goto(`${address}`.trim());
  await page.waitForSelector("#code .marked");
  const text = (selector) => page.$eval(selector, (part) => part.textContent);
  const shown = () => page.$eval("#desk", (desk) => desk.dataset.candidate);
  /** Presses a key, and waits for another candidate. */
  const press = async (key) => {
    const earlier = await shown();
    await page.keyboard.press(key);
    const hasMoved = (id) => document.getElementById("desk").dataset.candidate !== id;
    await page.waitForFunction(hasMoved, { polling: 10 }, earlier);
    return earlier;
  };
  return { server, page, text, shown, press };
}

function rulings(folder) {
  const [, ...rows] = readFileSync(join(folder, "rulings.csv"), "utf8").trim().split("\n");
  return new Map(rows.map((row) => row.split(",")).map((cells) => [cells[4], cells.slice(5, 10)]));
}

test("twenty rulings by keyboard outlive a killed server", async (context) => {
  const folder = shop();
  const first = await open(folder, context);
  const given = new Map();
  for (let n = 0; n < 20; n++) {
    const ruling = ["real", "false", "unsure"][n % 3];
    given.set(await first.press(ruling[0]), [ruling, "tester", "yes", "", ""]);
  }
  const next = await first.shown();
  first.server.kill("SIGKILL");
  await once(first.server, "exit");
  await first.page.keyboard.press("r");
  await first.page.waitForSelector("#trouble", { visible: true });
  assert.equal(await first.shown(), next);

  const second = await open(folder, context);
  assert.deepEqual(rulings(folder), given);
  assert.equal(await second.text("#progress"), "20 ruled, 20 left");
  assert.equal(await second.shown(), next);
});

test("a note, the same flaw, undo, and another file", async (context) => {
  const folder = shop();
  const { page, text, shown, press } = await open(folder, context);
  assert.equal(await text(".message"), MARKUP);
  assert.equal(await page.$("img"), null);
  assert.doesNotMatch(await text("#desk"), /eager|careful/);

  await page.keyboard.type("nfrom the form");
  await page.keyboard.press("Enter");
  const id = await press("1");
  const [ruling, , , sameAs, note] = rulings(folder).get(id);
  assert.deepEqual([ruling, sameAs.slice(0, 2), note], ["real", "c-", "from the form"]);
  assert.match(await text("#last"), /is real\. Reported by .*eager/);
  assert.equal(await text("#progress"), "2 ruled, 38 left");

  await press("z");
  assert.deepEqual([await shown(), rulings(folder).size], [id, 0]);

  await page.keyboard.press("o");
  await page.waitForFunction(() => document.querySelector("#paths option"));
  await page.keyboard.type("views");
  await page.keyboard.press("Enter");
  await page.waitForFunction(() => document.getElementById("code").textContent.includes("search"));
  const offersWayBack = () => page.$eval("#back", (button) => button.checkVisibility());
  assert.ok(await offersWayBack());
  await page.keyboard.press("b");
  assert.ok(!(await offersWayBack()));
  assert.match(await text("#code .marked"), /run\(q\)/);
});
