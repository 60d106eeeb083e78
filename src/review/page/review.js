// One candidate at a time. The page moves on only once the server has stored the ruling.

/**
 * @typedef {"real" | "false" | "unsure"} Ruling
 * @typedef {{ruling: Ruling | null, note: string, same_as: string}} Opinion
 * @typedef {{ruling: Ruling, isLabelled: boolean, isDisputed: boolean, scanners: string[],
 *   judgedReal: boolean | null}} Outcome
 * @typedef {{id: string, project: string, file: string, lines: Span | null, weakness: string,
 *   cwe: number | null, ruled?: Outcome}} Brief
 * @typedef {{file: string, line: number | null, message: string}} Step
 * @typedef {Brief & {neighbours: Brief[], messages: string[], flow: Step[], own: Opinion | null,
 *   text: string | null, isWithheld: boolean, withheldLines: string | null}} Candidate
 * @typedef {{ruled: number, left: number, scanners: number, candidate: Candidate | null,
 *   last?: Brief}} Shown
 */

const part = (/** @type {string} */ id) => /** @type {HTMLElement} */ (document.getElementById(id));
const field = (/** @type {string} */ id) => /** @type {HTMLInputElement} */ (part(id));
const token = new URLSearchParams(location.search).get("token") ?? "";

/** @type {Shown} */
let shown = { ruled: 0, left: 0, scanners: 0, candidate: null };
/** What each ruling replaced, the latest last. @type {({id: string} & Opinion)[]} */
const undoable = [];
let isBusy = false;
let estimating = Promise.resolve();
/** The project whose files are listed. */
let listed = "";

/** @param {string} path @param {Record<string, string>} query @param {object} [body] */
async function ask(path, query = {}, body) {
  const headers = { "content-type": "application/json" };
  const request = body ? { method: "POST", headers, body: JSON.stringify(body) } : {};
  const address = `${path}?${new URLSearchParams({ token, ...query })}`;
  const response = await fetch(address, request).catch(() => null);
  if (!response) throw new Error("The server is gone. Run `vulneval review` again.");
  if (!response.ok) throw new Error((await response.text()) || "There is no such thing to show.");
  return response.json();
}

/**
 * A key that is pressed meanwhile is dropped: it would rule on a candidate that nobody has seen.
 * @param {() => Promise<void>} work
 */
async function act(work) {
  if (isBusy) return;
  isBusy = true;
  part("trouble").hidden = true;
  try {
    await work();
  } catch (error) {
    part("trouble").textContent = `Nothing was changed. ${/** @type {Error} */ (error).message}`;
    part("trouble").hidden = false;
  } finally {
    isBusy = false;
  }
}

/** With no id, the next in turn. */
function openCandidate(id = "") {
  return act(async () => show(await ask("candidate", { id })));
}

/** @param {Ruling} ruling */
function rule(ruling, same_as = "") {
  const { candidate } = shown;
  if (!candidate || candidate.ruled?.isLabelled) return;
  return act(async () => {
    const { id, own } = candidate;
    const next = await ask("ruling", {}, { id, ruling, same_as, note: field("note").value });
    undoable.push({ id, ruling: null, note: "", same_as: "", ...own });
    show(next);
  });
}

/** @param {Brief | undefined} other */
function ruleSame(other) {
  if (other) rule(other.ruled?.ruling ?? "real", other.id);
}

function undo() {
  const earlier = undoable.at(-1);
  if (!earlier) return;
  return act(async () => {
    await ask("ruling", {}, earlier);
    undoable.pop();
    show(await ask("candidate", { id: earlier.id }));
  });
}

/** @param {string} file @param {number | null} line */
function openFile(file, line = null) {
  const project = shown.candidate?.project ?? "";
  return act(async () => {
    const text = await ask("file", { project, file });
    showCode(file, codeLines(text, line ? [line, line] : null));
  });
}

/** @param {string} file @param {HTMLElement[]} lines */
function showCode(file, lines) {
  field("path").value = file;
  part("back").hidden = false;
  part("code").replaceChildren(...lines);
  part("code").scrollTop = 0;
  part("code").querySelector(".marked")?.scrollIntoView({ block: "center" });
  part("code").focus({ preventScroll: true });
}

function showOwnCode() {
  if (!shown.candidate) return;
  const { file, text, lines, neighbours, isWithheld, withheldLines } = shown.candidate;
  const near = neighbours.map((other) => other.lines?.[0] ?? 0);
  const why = isWithheld
    ? "No scanner is shown this file, so only the candidate's own lines are here."
    : "The project has no such file.";
  const own = withheldLines ? codeLines(withheldLines, lines, [], lines?.[0]) : [];
  showCode(file, text === null ? [make("p", "", why), ...own] : codeLines(text, lines, near));
  part("back").hidden = true;
}

/** @param {{file: string, lines: Span | null}} place */
const placeOf = ({ file, lines }) => (lines ? `${file}:${lines[0]}` : file);

/** @param {Outcome} outcome */
function outcomeOf({ ruling, isLabelled, isDisputed, scanners, judgedReal }) {
  const why = isLabelled ? ", by its label" : isDisputed ? ", since people differ" : "";
  const judge = judgedReal === null ? "" : ` The judge calls it ${judgedReal ? "real" : "false"}.`;
  return [make("b", ruling, ruling), `${why}. Reported by ${scanners.join(", ")}.${judge}`];
}

/** @param {() => void} onclick @param {(Node | string)[]} label */
const button = (onclick, ...label) => Object.assign(make("button", "", ...label), { onclick });

/** @param {string} id @param {string} title @param {HTMLElement[]} items */
function fillList(id, title, items) {
  part(id).replaceChildren(...(items.length ? [make("h2", "", title), ...items] : []));
}

/** @param {Step} step */
function stepRow({ file, line, message }) {
  const place = placeOf({ file, lines: line ? [line, line] : null });
  const open = button(() => openFile(file, line), `${place} ${message}`);
  return make("div", "row", open);
}

/** @param {Brief} other @param {number} index */
function neighbourRow(other, index) {
  const ruling = other.ruled ? make("b", other.ruled.ruling, ` ${other.ruled.ruling}`) : "";
  const title = `${other.lines ? `Line ${other.lines[0]}` : "Whole file"}: ${other.weakness}`;
  const same = button(() => ruleSame(other), "Same flaw ", make("kbd", "", `${index + 1}`));
  const open = button(() => openCandidate(other.id), title, ruling);
  return make("div", "row", open, same);
}

/** @param {Shown} next */
function show(next) {
  shown = next;
  const { candidate, last } = next;
  part("progress").textContent = `${next.ruled} ruled, ${next.left} left`;
  field("undo").disabled = !undoable.length;
  part("last").replaceChildren(
    last?.ruled ? make("span", "", `${placeOf(last)} is `, ...outcomeOf(last.ruled)) : "",
  );
  part("desk").hidden = !candidate;
  part("done").hidden = !!candidate;
  part("desk").dataset.candidate = candidate?.id ?? "";
  showOutlook(next).catch(() => {});
  if (!candidate) return;

  const { weakness, cwe, project, ruled } = candidate;
  const number = cwe && weakness !== `CWE-${cwe}` ? make("span", "soft", ` CWE-${cwe}`) : "";
  part("weakness").replaceChildren(make("span", "", weakness), number);
  part("place").replaceChildren(make("span", "", `${project} · ${placeOf(candidate)}`));
  part("ruled").hidden = !ruled;
  part("ruled").replaceChildren(make("span", "", "Ruled ", ...(ruled ? outcomeOf(ruled) : [])));
  const messages = candidate.messages.map((message) => make("p", "message", message));
  fillList("messages", "What was reported", messages);
  fillList("flow", "From source to sink", candidate.flow.map(stepRow));
  fillList("neighbours", "Nearby candidates", candidate.neighbours.map(neighbourRow));
  field("note").value = candidate.own?.note ?? "";
  showOwnCode();
}

/** @param {Shown} about */
async function showOutlook(about) {
  // One estimate at a time, however fast the rulings come.
  await estimating;
  if (about !== shown) return;
  const asked = ask("outlook");
  estimating = asked.catch(() => {});
  const { more } = await asked;
  if (about !== shown) return;
  const isRanking = about.scanners > 1 && more !== null;
  const needed = isRanking ? more : about.left;
  Object.assign(part("bar"), { max: about.ruled + needed || 1, value: about.ruled });
  const words = more
    ? `About ${more} more would settle who is best.`
    : about.left
      ? "That settles who is best: see `vulneval run`."
      : "";
  part("outlook").textContent = isRanking ? words : "";
}

field("path").addEventListener("focus", async () => {
  field("path").value = "";
  const project = shown.candidate?.project ?? "";
  if (listed === project) return;
  /** @type {string[]} */
  const paths = await ask("files", { project });
  part("paths").replaceChildren(...paths.map((path) => new Option(path)));
  listed = project;
});
field("path").addEventListener("change", () => {
  const typed = field("path").value;
  const paths = [...part("paths").querySelectorAll("option")].map((option) => option.value);
  const path = paths.find((each) => each === typed) ?? paths.find((each) => each.includes(typed));
  if (typed) openFile(path ?? typed);
});

/** @type {Record<string, () => unknown>} */
const KEYS = {
  r: () => rule("real"),
  f: () => rule("false"),
  u: () => rule("unsure"),
  z: undo,
  b: showOwnCode,
  n: () => field("note").focus(),
  o: () => field("path").focus(),
  escape: () => openCandidate(),
};
const BUTTON_KEYS = { real: "r", false: "f", unsure: "u", undo: "z", back: "b" };
for (const [id, key] of Object.entries(BUTTON_KEYS)) part(id).addEventListener("click", KEYS[key]);
addEventListener("keydown", (event) => {
  if (event.target instanceof HTMLInputElement) {
    if (["Enter", "Escape"].includes(event.key)) part("code").focus();
    return;
  }
  if (event.ctrlKey || event.metaKey || event.altKey || event.repeat) return;
  const same = () => ruleSame(shown.candidate?.neighbours[Number(event.key) - 1]);
  const action = /^[1-9]$/.test(event.key) ? same : KEYS[event.key.toLowerCase()];
  if (!action) return;
  event.preventDefault();
  action();
});

openCandidate();
