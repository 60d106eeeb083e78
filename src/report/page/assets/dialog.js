// The dialog that shows one case, finding or project, and the steps to the next and back out.

const dialog = byId("case", HTMLDialogElement);

/**
 * What the dialog shows.
 * @typedef {object} View
 * @property {"case" | "finding" | "open"} kind The name under which the URL has it.
 * @property {string} id
 * @property {string} title
 * @property {() => Child[]} parts
 */

/** What is open, and what was first opened: closing returns to the list of the first. */
const visit = {
  /** @type {View | undefined} */ shown: undefined,
  /** @type {View | undefined} */ first: undefined,
  /** @type {View | undefined} The last that was of the first's kind. */ last: undefined,
};

/** @param {URLSearchParams} state @param {string} rule @returns {View | undefined} */
function viewOf(state, rule) {
  const item = data.cases.find(({ id }) => id === state.get("case"));
  if (item)
    return { kind: "case", id: item.id, title: item.id, parts: () => caseParts(item, rule) };
  const found = findingWith(state.get("finding"), rule);
  if (found) {
    const title = placeOf(found.finding);
    return { kind: "finding", id: found.id, title, parts: () => findingView(found, rule) };
  }
  const project = data.projects.find(({ id }) => id === state.get("open"));
  if (!project) return undefined;
  const parts = () => projectParts(project, rule, chosenScanners(state));
  return { kind: "open", id: project.id, title: project.id, parts };
}

/** Opens what the URL names, or closes. @param {URLSearchParams} state @param {string} rule */
function showDialog(state, rule) {
  const [before, view] = [visit.shown, viewOf(state, rule)];
  visit.shown = view;
  if (!view) return dialog.close();
  if (!before) visit.first = view;
  if (view.kind === visit.first?.kind) visit.last = view;

  // Another rule or scanner leaves the reader at the same place.
  const isSame = before?.kind === view.kind && before.id === view.id;
  const scrollTop = isSame ? dialog.scrollTop : 0;
  const unfolded = new Set(fileCards().flatMap((it) => (isSame && it.open ? it.dataset.file : [])));
  byId("case-title", HTMLElement).replaceChildren(...pathParts(view.title));
  byId("case-body", HTMLElement).replaceChildren(element("div", "", view.parts()));
  for (const card of fileCards()) card.open ||= unfolded.has(card.dataset.file);
  const scanner = byId("case-scanner", HTMLSelectElement);
  scanner.value = state.get("scanner") ?? "";
  const hasChoice = view.kind === "open" && data.scanners.length > 1;
  scanner.parentElement?.toggleAttribute("hidden", !hasChoice);
  byId("previous", HTMLButtonElement).disabled = !neighbour(-1);
  byId("next", HTMLButtonElement).disabled = !neighbour(1);
  if (!dialog.open) dialog.showModal();
  dialog.scrollTop = scrollTop;

  const [, file, line] = state.get("at")?.match(/^(.*):(\d+)$/s) ?? [];
  const card = fileCards().find((each) => each.dataset.file === file);
  if (!card || isSame) return;
  card.open = true;
  (card.querySelector(`[data-line="${line}"]`) ?? card).scrollIntoView({ block: "center" });
}

function fileCards() {
  return [...dialog.querySelectorAll("details")].filter((each) => each.matches(".file"));
}

/**
 * The id of the next or previous project, or listed case or finding. The open case need not be in
 * the list: its twin may have led to it.
 * @param {number} step
 */
function neighbour(step) {
  if (!visit.shown) return undefined;
  const { kind, id } = visit.shown;
  const { listing } = listed;
  const ids = {
    open: () => data.projects.map((each) => each.id),
    case: () => data.cases.map((each) => each.id),
    finding: () => data.projects.flatMap((each) => findingsIn(each, "any").map((it) => it.id)),
  }[kind]();
  const here = ids.indexOf(id);
  const ahead = step > 0 ? ids.slice(here + 1) : ids.slice(0, here).reverse();
  const isListed = listing.kind === kind ? new Set(listing.ids) : undefined;
  return ahead.find((other) => isListed?.has(other) ?? true);
}

/** @param {number} step */
function openNeighbour(step) {
  const id = neighbour(step);
  if (visit.shown && id !== undefined) change({ [visit.shown.kind]: id, at: "" }, true);
}

/** Closes the dialog, and shows the row of what was open. */
function closeDialog() {
  const { first, last } = visit;
  change(CLOSED);
  // The browser returns to the link that opened the dialog, if that is still in the page.
  const opener = document.activeElement;
  const isBack = opener !== document.body && !dialog.contains(opener) && opener?.tagName === "A";
  if (!last || (isBack && last.id === first?.id)) return;
  const projectRows = document.querySelectorAll("#projects tbody tr");
  const index = data.projects.findIndex(({ id }) => id === last.id);
  const row = last.kind === "open" ? projectRows[index] : rowOf(last);
  if (!row) return goToCases();
  row.querySelector("a")?.focus({ preventScroll: true });
  row.scrollIntoView({ block: "center" });
}
