// The table of cases.

const OUTCOME_WORDS = { tp: "✓ found", tn: "✓ cleared", fp: "✗ false alarm", fn: "✗ missed" };

/**
 * One scanner's result on a case, in a word or two.
 * @param {Case} item @param {Answer[]} answers @param {string} rule
 */
function chip(item, answers, rule) {
  const outcomes = answers.flatMap((answer) => outcomeOf(item, answer, rule) ?? []);
  if (!outcomes.length) return element("span", "chip", answers[0].status);
  const right = outcomes.filter((outcome) => rightOrWrong(outcome) === "right").length;
  if (right > 0 && right < outcomes.length) {
    return element("span", "chip", `${right} of ${outcomes.length} right`);
  }
  const status = answers.find((answer) => answer.status !== "answered")?.status;
  const words = OUTCOME_WORDS[outcomes[0]] + (status ? ` · ${status}` : "");
  return element("span", `chip ${rightOrWrong(outcomes[0])}`, words);
}

/** @param {Case[]} cases @param {number} shown @param {string} rule */
function showList(cases, shown, rule) {
  const row = (/** @type {Case} */ item) =>
    element(
      "tr",
      "",
      element("th", "", linkTo(item)),
      element("td", "", item.category),
      element("td", "", item.vulnerable ? "vulnerable" : "safe"),
      item.scans.map((scan) => element("td", "", scan ? chip(item, scan.answers, rule) : "-")),
    );
  const names = ["Case", "Category", "Truth", ...data.scanners];
  const header = names.map((name) => element("th", "", name));
  byId("cases", HTMLTableElement).replaceChildren(
    element("thead", "", element("tr", "", header)),
    element("tbody", "", cases.slice(0, shown).map(row)),
  );
  byId("count", HTMLElement).textContent =
    `${cases.length} of ${data.cases.length} cases, under the ${rule} rule`;
  byId("more", HTMLElement).hidden = cases.length <= shown;
}
