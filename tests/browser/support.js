// Making reports with the real binary, and opening them in Chromium.

import { execFile, execFileSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { fileURLToPath, pathToFileURL } from "node:url";
import { promisify } from "node:util";
import { chromium } from "playwright-core";

const binary =
  process.env.VULNEVAL ?? fileURLToPath(new URL("../../target/debug/vulneval", import.meta.url));

export function launch() {
  const executablePath =
    process.env.CHROMIUM ?? execFileSync("which", ["chromium"]).toString().trim();
  return chromium.launch({ executablePath });
}

/** Records `cases` from a loopback server whose replies `reply(model, prompt)` makes up. */
export async function report(cases, models, reply) {
  const folder = mkdtempSync(join(tmpdir(), "vulneval-"));
  process.on("exit", () => rmSync(folder, { recursive: true }));
  const server = createServer(async (request, response) => {
    const { model, messages } = await json(request);
    const message = { content: reply(model, messages.at(-1).content) };
    const usage = { prompt_tokens: 100, completion_tokens: 20 };
    response.end(JSON.stringify({ model, choices: [{ message, finish_reason: "stop" }], usage }));
  });
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  const base_url = `http://127.0.0.1:${server.address().port}/v1`;
  const price = { input: 1, output: 5 };
  const config = {
    dataset: "cases.jsonl",
    models: models.map((name, n) => ({ id: `openai/m${n}`, name, base_url, price })),
  };
  writeFileSync(join(folder, "eval.yaml"), JSON.stringify(config));
  writeFileSync(join(folder, "cases.jsonl"), cases.map((each) => JSON.stringify(each)).join("\n"));
  const run = promisify(execFile)(binary, ["run", "--record"], { cwd: folder, env: {} });
  await run.finally(() => server.close());
  return pathToFileURL(join(folder, "results", "report.html")).href;
}

/** A page, and a list of each error, dialog and request besides the page's own. */
export async function open(browser, url, options = {}) {
  const page = await browser.newPage(options);
  const troubles = [];
  page.on("console", (message) => message.type() === "error" && troubles.push(message.text()));
  page.on("pageerror", (error) => troubles.push(error.message));
  page.on("dialog", (dialog) => troubles.push(dialog.message()) && dialog.dismiss());
  page.on("request", (sent) => sent.url() === url.split("#")[0] || troubles.push(sent.url()));
  await page.goto(url);
  return { page, troubles };
}
