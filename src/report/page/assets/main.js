// Controls and links change the URL, and the page follows the URL.

const PAGE_LENGTH = 50;

const filters = byId("filters", HTMLFormElement);
const controls = [...filters.elements].filter(
  (each) => each instanceof HTMLSelectElement || each instanceof HTMLInputElement,
);
/** The list is rebuilt only when its key changes, so that it keeps its focus and its length. */
const listed = { key: "", from: 0, to: 0, listing: caseListing(new URLSearchParams(), "any") };
/** The counts that the page came with, each with its own filters. */
const counts = [...document.querySelectorAll("a.count")].map((count) => ({
  count,
  own: count.getAttribute("href")?.slice(1) ?? "",
}));
/** The rule that those counts' links carry. @type {string | null} */
let ruleOfCounts = null;

/**
 * Sets a switch, and shows the panels of its value. A value that it lacks means its first.
 * @param {"rule" | "scope"} name @param {string | null} wanted
 */
function setSwitch(name, wanted) {
  const choices = [...document.querySelectorAll("input")].filter((input) => input.name === name);
  const chosen = choices.find((choice) => choice.value === wanted) ?? choices[0];
  if (!chosen) return "";
  for (const choice of choices) choice.checked = choice.value === chosen.value;
  for (const panel of document.querySelectorAll(`[data-${name}]`)) {
    panel.toggleAttribute("hidden", panel.getAttribute(`data-${name}`) !== chosen.value);
  }
  return chosen.value;
}

/** @param {URLSearchParams} state */
function listsFindings(state) {
  return state.has("findings") || (!HAS_LABELS && data.projects.length > 0);
}

/** Sets the filters' controls. @param {URLSearchParams} state */
function setControls(state) {
  for (const control of controls) {
    const value = state.get(control.name) ?? "";
    if (control instanceof HTMLInputElement && control.type === "checkbox") {
      control.checked = Boolean(value);
    } else if (control.value !== value) control.value = value;
    if (value) control.parentElement?.removeAttribute("hidden");
  }
  filters.classList.toggle("of-findings", listsFindings(state));
}

function showList() {
  const { listing, from, to } = listed;
  const table = byId("cases", HTMLTableElement);
  table.replaceChildren(...tableParts(listing.names, listing.rows(from, to)));
  byId("earlier", HTMLElement).hidden = from === 0;
  byId("more", HTMLElement).hidden = listing.ids.length <= to;
}

/** The list's row for a case or a finding, which is first made to show. @param {View} view */
function rowOf({ kind, id }) {
  const index = listed.listing.kind === kind ? listed.listing.ids.indexOf(id) : -1;
  if (index < 0) return undefined;
  if (index < listed.from || index >= listed.to) {
    // All the rows before one far down would take seconds to build.
    const from = index > 10 * PAGE_LENGTH ? index - PAGE_LENGTH : 0;
    Object.assign(listed, { from, to: index + PAGE_LENGTH });
    showList();
  }
  return byId("cases", HTMLTableElement).tBodies[0].rows[index - listed.from];
}

/** Says what a link names that this report lacks. @param {URLSearchParams} state */
function showUnknown(state) {
  const unknown = controls
    .filter((control) => control instanceof HTMLSelectElement && control.selectedIndex < 0)
    .map(({ name }) => (name === "versus" ? ["scanner", name] : [name, name]));
  if (!dialog.open) unknown.push(["case", "case"], ["finding", "finding"], ["project", "open"]);
  const named = unknown.filter(([, name]) => state.get(name));
  const notice = byId("unknown", HTMLElement);
  notice.textContent = named
    .map(([noun, name]) => visible(`This report has no ${noun} “${state.get(name)}”.`))
    .join(" ");
  notice.hidden = named.length === 0;
  if (!notice.hidden) goToCases();
}

function render() {
  const state = currentState();
  const rule = setSwitch("rule", state.get("rule"));
  setSwitch("scope", state.get("scope"));
  const key = JSON.stringify([rule, ...controls.map(({ name }) => state.get(name))]);
  if (key !== listed.key) {
    setControls(state);
    const listing = (listsFindings(state) ? findingListing : caseListing)(state, rule);
    Object.assign(listed, { key, listing, from: 0, to: PAGE_LENGTH });
    const scope = data.scopes[Number(state.get("scope")) - 1];
    const under = HAS_LABELS && !data.triage && !data.fixing && `under the ${rule} rule`;
    const words = [listing.count, scope && `among ${scope.name}`, under];
    byId("count", HTMLElement).textContent = words.filter(Boolean).join(", ");
    showList();
    document.getElementById("projects")?.replaceChildren(...projectTable(rule));
  }
  if (state.get("rule") !== ruleOfCounts) {
    ruleOfCounts = state.get("rule");
    for (const { count, own } of counts) count.setAttribute("href", fragmentOfCount(own));
  }
  showDialog(state, rule);
  showUnknown(state);
}

/**
 * Each change is a step that Back undoes, unless it `continues` the one before.
 * @param {Record<string, string>} changes
 */
function change(changes, continues = false) {
  if (continues) history.replaceState(null, "", fragmentWith(changes));
  else history.pushState(null, "", fragmentWith(changes));
  render();
}

function goToCases() {
  const explorer = byId("explorer", HTMLElement);
  explorer.querySelector("h2")?.focus({ preventScroll: true });
  explorer.scrollIntoView();
}

/** @param {Element} count */
function followCount(count) {
  history.pushState(null, "", count.getAttribute("href"));
  render();
  // Without cases, only the table of projects tells which answers are lacking.
  const projects =
    !HAS_LABELS && currentState().has("status") && document.getElementById("projects");
  if (projects) projects.scrollIntoView();
  else if (!dialog.open) goToCases();
}

/** A filter with nothing to choose is hidden. @param {string} name @param {string[]} texts */
function addOptions(name, texts, values = texts) {
  const select = filters.elements.namedItem(name);
  if (!(select instanceof HTMLSelectElement)) return;
  texts.forEach((text, index) => select.add(new Option(visible(text), values[index])));
  select.parentElement?.toggleAttribute("hidden", texts.length < 2);
}

/** @param {string} id @param {(event: MouseEvent) => void} action */
function onClick(id, action) {
  byId(id, HTMLElement).addEventListener("click", action);
}

/** @param {(item: Case) => string | string[]} read */
function distinct(read) {
  const order = new Intl.Collator("en", { numeric: true }).compare;
  return [...new Set(data.cases.flatMap(read))].sort(order);
}

const CHOICES = {
  scanner: data.scanners,
  versus: data.scanners,
  category: distinct((item) => item.category),
  // Where the task is to triage or fix, only the cases name their projects.
  project: data.projects.length ? [...PROJECTS.keys()] : distinct((item) => item.project ?? []),
  part: distinct((item) => item.parts ?? []),
  sample: distinct((item) => item.marks.flatMap((marks) => marks.map((_, n) => `${n + 1}`))),
};
for (const [name, texts] of Object.entries(CHOICES)) addOptions(name, texts);
const SCOPES = data.scopes.map(({ name }) => name);
const SCOPE_NUMBERS = SCOPES.map((_, n) => `${n + 1}`);
addOptions("scope", SCOPES, SCOPE_NUMBERS);
for (const name of data.scanners) {
  byId("case-scanner", HTMLSelectElement).add(new Option(visible(name), name));
}
if (data.leftOut.length) {
  const rest = "The scores count everything, and results.jsonl has every answer.";
  const textContent = `To stay quick, this page ${data.leftOut.join("; ")}. ${rest}`;
  Object.assign(byId("left-out", HTMLElement), { textContent, hidden: false });
}

document.addEventListener("submit", (event) => event.preventDefault());
document.addEventListener("input", ({ target }) => {
  if (target instanceof HTMLSelectElement) change({ [target.name]: target.value });
  if (target instanceof HTMLInputElement) {
    const value = target.type === "checkbox" && !target.checked ? "" : target.value;
    change({ [target.name]: value }, target.name === "search" && currentState().has("search"));
  }
});
document.addEventListener("click", (event) => {
  const count = event.target instanceof Element && event.target.closest("a.count");
  if (!count || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  followCount(count);
});
// On the document, since the focus leaves the dialog when its element is replaced or disabled.
document.addEventListener("keydown", (event) => {
  const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  if (!step || !dialog.open || event.altKey || event.metaKey) return;
  // Or the key would also move a switch that has the focus.
  event.preventDefault();
  openNeighbour(step);
});
window.addEventListener("hashchange", render);

onClick("cases", ({ target }) => {
  const row = target instanceof Element && target.closest("tr");
  const link = row && row.querySelector("a");
  if (link && !link.contains(target)) link.click();
});
onClick("more", () => {
  listed.to += 4 * PAGE_LENGTH;
  showList();
});
onClick("earlier", () => {
  listed.from = Math.max(0, listed.from - 4 * PAGE_LENGTH);
  showList();
});
onClick("to-cases", goToCases);
onClick("previous", () => openNeighbour(-1));
onClick("next", () => openNeighbour(1));
onClick("close", closeDialog);
dialog.addEventListener("cancel", (event) => {
  event.preventDefault();
  closeDialog();
});

render();
const isFiltered = controls.some(({ name }) => name !== "scope" && currentState().has(name));
if (isFiltered && !dialog.open) goToCases();
