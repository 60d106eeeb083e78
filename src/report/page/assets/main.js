// Controls change the URL, and the page follows the URL.

const PAGE_LENGTH = 50;
const FILTERS = ["scanner", "category", "outcome", "status", "search", "disagree"];

const filters = byId("filters", HTMLFormElement);
const dialog = byId("case", HTMLDialogElement);
/** What the list holds. It is rebuilt only when its key changes, so it keeps focus and length. */
const listed = { key: "?", cases: data.cases, shown: PAGE_LENGTH, rule: "" };

/**
 * Sets a switch, and shows the panels of its value. A value that it lacks means its first.
 * @param {"rule" | "scope"} name @param {string | null} wanted
 */
function setSwitch(name, wanted) {
  const choices = [...document.querySelectorAll("input")].filter((input) => input.name === name);
  const chosen = choices.find((choice) => choice.value === wanted) ?? choices[0];
  if (!chosen) return "";
  chosen.checked = true;
  for (const panel of document.querySelectorAll(`[data-${name}]`)) {
    panel.toggleAttribute("hidden", panel.getAttribute(`data-${name}`) !== chosen.value);
  }
  return chosen.value;
}

/** @param {string} name @param {string} value */
function setFilter(name, value) {
  const control = filters.elements.namedItem(name);
  if (control instanceof HTMLInputElement && control.type === "checkbox") control.checked = !!value;
  else if (control && "value" in control && control.value !== value) control.value = value;
}

function render() {
  const state = currentState();
  const rule = setSwitch("rule", state.get("rule"));
  setSwitch("scope", state.get("scope"));
  const key = JSON.stringify([rule, ...FILTERS.map((name) => state.get(name))]);
  if (key !== listed.key) {
    FILTERS.forEach((name) => setFilter(name, state.get(name) ?? ""));
    Object.assign(listed, { key, rule, cases: casesFor(state, rule), shown: PAGE_LENGTH });
    showList(listed.cases, listed.shown, rule);
  }
  const item = data.cases.find((item) => item.id === state.get("case"));
  if (!item) return dialog.close();
  showCase(item, rule);
  byId("previous", HTMLButtonElement).disabled = !neighbour(-1);
  byId("next", HTMLButtonElement).disabled = !neighbour(1);
  if (!dialog.open) dialog.showModal();
  dialog.scrollTop = 0;
}

/** @param {string} name @param {string} value */
function change(name, value) {
  history.replaceState(null, "", fragmentWith(name, value));
  render();
}

/** @param {number} step */
function neighbour(step) {
  const id = currentState().get("case");
  return listed.cases[listed.cases.findIndex((item) => item.id === id) + step];
}

/** @param {number} step */
function openNeighbour(step) {
  const item = neighbour(step);
  if (item) change("case", item.id);
}

function goToCases() {
  const explorer = byId("explorer", HTMLElement);
  explorer.querySelector("h2")?.focus({ preventScroll: true });
  explorer.scrollIntoView();
}

/** @param {string} name @param {string[]} values */
function addOptions(name, values) {
  const select = filters.elements.namedItem(name);
  if (!(select instanceof HTMLSelectElement)) return;
  values.forEach((value) => select.add(new Option(visible(value), value)));
}

/** @param {string} id @param {(event: MouseEvent) => void} action */
function onClick(id, action) {
  byId(id, HTMLElement).addEventListener("click", action);
}

addOptions("scanner", data.scanners);
addOptions("category", [...new Set(data.cases.map((item) => item.category))].sort());

document.addEventListener("submit", (event) => event.preventDefault());
document.addEventListener("input", ({ target }) => {
  if (target instanceof HTMLSelectElement) change(target.name, target.value);
  if (target instanceof HTMLInputElement) {
    change(target.name, target.type === "checkbox" && !target.checked ? "" : target.value);
  }
});
document.addEventListener("click", ({ target }) => {
  // After the browser has followed the link.
  if (target instanceof Element && target.closest(".heat a")) setTimeout(goToCases);
});
window.addEventListener("hashchange", render);

onClick("cases", ({ target }) => {
  const row = target instanceof Element && target.closest("tr");
  const link = row && row.querySelector("a");
  if (link && link !== target) link.click();
});
onClick("more", () => showList(listed.cases, (listed.shown += 4 * PAGE_LENGTH), listed.rule));
onClick("to-cases", goToCases);
onClick("theme", () => {
  const root = document.documentElement.dataset;
  const preferred = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  root.theme = (root.theme ?? preferred) === "dark" ? "light" : "dark";
});
onClick("previous", () => openNeighbour(-1));
onClick("next", () => openNeighbour(1));
onClick("close", () => change("case", ""));
dialog.addEventListener("cancel", () => change("case", ""));
dialog.addEventListener("keydown", ({ key, altKey, metaKey }) => {
  if (altKey || metaKey) return;
  if (key === "ArrowLeft") openNeighbour(-1);
  if (key === "ArrowRight") openNeighbour(1);
});

render();
if (FILTERS.some((name) => currentState().has(name)) && !dialog.open) goToCases();
