// Making reports with the real binary, and opening them in Chromium or Firefox.

import { execFile, execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { json } from "node:stream/consumers";
import { fileURLToPath, pathToFileURL } from "node:url";
import puppeteer from "puppeteer-core";

export const binary =
  process.env.VULNEVAL ?? fileURLToPath(new URL("../../target/debug/vulneval", import.meta.url));

const scratch = mkdtempSync(join(tmpdir(), "vulneval-"));
process.on("exit", () => rmSync(scratch, { recursive: true }));

/** `TEST_BROWSER` is the program: `chromium`, `firefox-esr`, or a path. */
export function launch() {
  const program = process.env.TEST_BROWSER ?? "chromium";
  const executablePath = execFileSync("which", [program]).toString().trim();
  if (program.includes("firefox")) {
    // Otherwise it starts a process for each page, and notes each step in its history database.
    const extraPrefsFirefox = {
      "dom.ipc.keepProcessesAlive.file": 1,
      "dom.ipc.keepProcessesAlive.web": 1,
      "dom.ipc.processCount": 1,
      "dom.ipc.processPrelaunch.enabled": false,
      "fission.autostart": false,
      "places.history.enabled": false,
    };
    return puppeteer.launch({ executablePath, browser: "firefox", extraPrefsFirefox });
  }
  // Chromium's sandbox does not start as root, which is how CI runs.
  const args = process.getuid() ? [] : ["--no-sandbox"];
  return puppeteer.launch({
    executablePath,
    args,
    headless: program.endsWith("shell") ? "shell" : true,
  });
}

export function jsonLines(rows) {
  return rows.map((row) => JSON.stringify(row)).join("\n");
}

/** A new folder with these files. */
export function folderOf(files) {
  const folder = mkdtempSync(join(scratch, "run-"));
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), text);
  }
  return folder;
}

/** Runs vulneval, and gives what it prints. An incomplete run is fine. */
export function vulneval(folder, args) {
  const options = { cwd: folder, env: { PATH: process.env.PATH } };
  return new Promise((resolve, reject) =>
    execFile(binary, args, options, (error, printed) =>
      error && error.code !== 3 ? reject(error) : resolve(printed),
    ),
  );
}

/** Runs vulneval, and gives its page's URL and its summary. */
export async function run(folder, args) {
  await vulneval(folder, args);
  const output = (name) => join(folder, "results", name);
  const summary = JSON.parse(readFileSync(output("summary.json"), "utf8"));
  return { url: pathToFileURL(output("report.html")).href, summary };
}

/**
 * Records from a loopback server. `reply(name, prompt, messages)` makes up a text, an answer's
 * JSON, `{error}` for a failed request, or `{call}` for a call of `read_file`.
 */
export async function record({ cases, files = {}, models, reply, config = {}, flags = [] }) {
  const server = createServer(async (request, response) => {
    const { model, messages } = await json(request);
    const said = reply(models[model.slice(1)], messages.at(-1).content, messages);
    if (said.error) return response.writeHead(400).end(JSON.stringify(said));
    const call = { name: "read_file", arguments: JSON.stringify(said.call) };
    const message = said.call
      ? { role: "assistant", tool_calls: [{ id: "call", type: "function", function: call }] }
      : { content: typeof said === "string" ? said : JSON.stringify(said) };
    const choices = [{ message, finish_reason: said.call ? "tool_calls" : "stop" }];
    const usage = { prompt_tokens: 100, completion_tokens: 20 };
    response.end(JSON.stringify({ model, choices, usage }));
  });
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  const base_url = `http://127.0.0.1:${server.address().port}/v1`;
  const price = { input: 1, output: 5 };
  const asked = models.map((name, n) => ({ id: `openai/m${n}`, name, base_url, price }));
  const folder = folderOf({
    "eval.yaml": JSON.stringify({ dataset: "cases.jsonl", models: asked, ...config }),
    "cases.jsonl": jsonLines(cases),
    ...files,
  });
  return run(folder, ["run", "--record", ...flags]).finally(() => server.close());
}

/** An open report. `troubles` lists each error, dialog and request besides the page's own. */
export class Report {
  troubles = [];

  static async inNewTab(browser) {
    const report = new Report();
    const page = (report.page = await browser.newPage());
    const note = (trouble) => report.troubles.push(trouble);
    page.on("console", (message) => message.type() === "error" && note(message.text()));
    page.on("pageerror", (error) => note(error.message));
    page.on("dialog", (dialog) => note(dialog.message()) && dialog.dismiss());
    page.on("request", (sent) => /^(file|data|about):/.test(sent.url()) || note(sent.url()));
    return report;
  }

  async load(url, width = 1200) {
    await this.page.bringToFront();
    await this.page.setViewport({ width, height: 900 });
    await this.page.goto(url, { timeout: 0 });
    return this;
  }

  /** The texts of the elements that show. */
  texts(selector) {
    return this.page.$$eval(selector, (all) =>
      all.filter((each) => each.checkVisibility()).map((each) => each.textContent),
    );
  }

  async text(selector) {
    return (await this.texts(selector)).join("\n");
  }

  /** Whether the element is on the screen, with nothing over it. */
  isInView(selector) {
    return this.page.$eval(selector, (each) => {
      const { left, top, width, height } = each.getBoundingClientRect();
      return each.contains(document.elementFromPoint(left + width / 2, top + height / 2));
    });
  }

  listed() {
    return this.texts("#cases tbody th");
  }

  /** Clicks, with the mouse, the first such element that shows and holds the text. */
  async click(selector, text = "") {
    const find = (selector, text) =>
      [...document.querySelectorAll(selector)].find(
        (each) => each.checkVisibility() && each.textContent.includes(text),
      );
    await this.#click(await this.page.evaluateHandle(find, selector, text));
  }

  /** Clicks the link in a table's cell. */
  async clickCell(table, row, column) {
    const find = (table, row, column) =>
      [...document.querySelectorAll(`${table} tbody tr`)]
        .find((each) => each.checkVisibility() && each.cells[0].textContent.includes(row))
        .querySelector(`[data-name="${column}"] a`);
    await this.#click(await this.page.evaluateHandle(find, table, row, column));
  }

  async #click(handle) {
    await handle.evaluate((each) => each.scrollIntoView({ block: "center" }));
    await handle.click();
    await this.settled();
  }

  async choose(filter, value) {
    await this.page.select(`#filters [name=${filter}]`, value);
  }

  async press(key) {
    await this.page.keyboard.press(key);
    await this.settled();
  }

  /** Follows a link within the page or, given none, goes back. */
  async go(fragment) {
    await this.page.evaluate(
      (fragment) =>
        new Promise((resolve) => {
          addEventListener("hashchange", () => resolve(), { once: true });
          if (fragment) location.hash = fragment;
          else history.back();
        }),
      fragment,
    );
  }

  /** Waits for the events that a click or a key has queued. */
  settled() {
    return this.page.evaluate(
      () => new Promise((done) => requestAnimationFrame(() => setTimeout(done))),
    );
  }
}
