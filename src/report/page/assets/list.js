// The tables that the script fills: cases, findings and projects.

const [CASE_WORD, CATEGORY_WORD] = data.triage ? ["Alert", "Rule"] : ["Case", "Category"];
const TRUTH_WORDS = data.triage ? ["real", "false alarm"] : ["vulnerable", "safe"];
const OUTCOME_WORDS = data.triage
  ? { tp: "✓ flaw kept", tn: "✓ alarm removed", fp: "✗ alarm kept", fn: "✗ flaw lost" }
  : { tp: "✓ found", tn: "✓ cleared", fp: "✗ false alarm", fn: "✗ missed" };
/** Where the task is to fix: the words for the first of these tags that an answer has. */
const FIX_RESULTS = {
  verified: "✓ verified",
  does_not_build: "✗ does not build",
  breaks_behaviour: "✗ breaks behaviour",
  still_vulnerable: "✗ still flawed",
  timed_out: "✗ timed out",
  unapplied: "✗ does not apply",
  offered: "not tested",
};

/** @param {Mark[]} marks */
function fixResult(marks) {
  const of = (/** @type {Mark} */ mark) =>
    Object.entries(FIX_RESULTS).find(([tag]) => has(mark, tag))?.[1] ?? "✗ no fix";
  const results = new Set(marks.filter((mark) => has(mark, "scored")).map(of));
  return results.size > 1 ? "✗ not verified" : [...results][0];
}

/**
 * One scanner's result on a case, in a word or two.
 * @param {Case} item @param {Mark[]} marks @param {string} rule
 */
function chip(item, marks, rule) {
  const outcomes = marks.flatMap((mark) => outcomeOf(item, mark, rule) ?? []);
  const right = outcomes.filter((outcome) => rightOrWrong(outcome) === "right").length;
  const isMixed = right > 0 && right < outcomes.length;
  const shared = data.fixing ? fixResult(marks) : OUTCOME_WORDS[outcomes[0]];
  const result = isMixed ? `${right} of ${outcomes.length} right` : shared;
  const lacking = STATUSES.slice(1).flatMap((status) => {
    const samples = marks.flatMap((mark, n) => (statusOf(mark) === status ? n + 1 : []));
    if (samples.length === marks.length) return status;
    return samples.length ? `${samplesText(samples)} ${status}` : [];
  });
  const tone =
    isMixed || !outcomes.length || result === FIX_RESULTS.offered ? "" : rightOrWrong(outcomes[0]);
  return element("span", `chip ${tone}`, [result, ...lacking].filter(Boolean).join(" · "));
}

/**
 * What became of a finding in a project.
 * @param {Match} match
 */
function matchChip([kind, index]) {
  if (!HAS_LABELS && kind === "unlabelled") return element("span", "chip", "reported");
  const item = CASES.get(index ?? -1);
  if (kind === "flags" && item) {
    const outcome = item.vulnerable ? "tp" : "fp";
    return element("span", `chip ${rightOrWrong(outcome)}`, OUTCOME_WORDS[outcome]);
  }
  const words = {
    flags: "matched",
    repeats: "repeat",
    unselected: "not counted",
    unlabelled: "? unlabelled",
    made_up: "? no such file",
  };
  return element("span", words[kind].startsWith("?") ? "chip unsure" : "chip", words[kind]);
}

/** @param {string} file @param {Span | null} lines */
function placeText(file, lines) {
  const span = lines ? [...new Set(lines)].join("-") : "";
  return file ? [file, span].filter(Boolean).join(":") : `line ${span}`;
}

/** @param {Finding} finding */
function placeOf({ file, lines }) {
  return file ? placeText(file, lines) : "No file";
}

/** @param {Finding} finding */
function findingTitle({ name, cwe }) {
  return (textOf(name) || "Unnamed finding") + (cwe === null ? "" : ` (CWE-${cwe})`);
}

/** @param {ProjectAnswer} answer */
function authorOf({ scanner, sample }) {
  return data.scanners[scanner] + (sample > 1 ? `, sample ${sample}` : "");
}

/**
 * What the list holds: a sentence that counts it, its columns, and its rows.
 * @typedef {object} Listing
 * @property {string} count
 * @property {string[]} names
 * @property {"case" | "finding"} kind
 * @property {string[]} ids One for each row.
 * @property {(from: number, to: number) => (Child | Child[])[][]} rows
 */

/** @param {URLSearchParams} filters @param {string} rule @returns {Listing} */
function caseListing(filters, rule) {
  const { cases, answers } = casesFor(filters, rule);
  const scanners = chosenScanners(filters);
  if (filters.has("disagree") && scanners.length === 1) {
    const share = (/** @type {Case} */ item, /** @type {number} */ n) =>
      shareRight(item, item.marks[n], rule);
    const differs = (/** @type {number} */ n) =>
      cases.some((item) => isScored(item, n) && share(item, n) !== share(item, scanners[0]));
    scanners.push(...[...data.scanners.keys()].filter(differs));
  }
  const row = (/** @type {Case} */ item) => [
    linkToCase(item),
    item.category,
    ...(data.fixing ? [] : [TRUTH_WORDS[item.vulnerable ? 0 : 1]]),
    ...scanners.map((n) => (item.marks[n].length ? chip(item, item.marks[n], rule) : "-")),
  ];
  const truth = data.fixing ? [] : ["Truth"];
  const units = answers === cases.length ? "" : `, with ${counted(answers, "matching answer")}`;
  const isAboutAnswers = ["scanner", "outcome", "status", "fix"].some((name) => filters.has(name));
  return {
    count: `${cases.length} of ${counted(data.cases.length, CASE_WORD.toLowerCase())}${isAboutAnswers ? units : ""}`,
    names: [CASE_WORD, CATEGORY_WORD, ...truth, ...scanners.map((n) => data.scanners[n])],
    kind: "case",
    ids: cases.map(({ id }) => id),
    rows: (from, to) => cases.slice(from, to).map(row),
  };
}

/** @param {URLSearchParams} filters @param {string} rule @returns {Listing} */
function findingListing(filters, rule) {
  const findings = findingsFor(filters, rule);
  const row = (/** @type {Located} */ { id, project, by, finding, match }) => [
    link(pathParts(placeOf(finding)), fragmentWith({ ...CLOSED, finding: id })),
    project.id,
    authorOf(by),
    element("span", "wraps", findingTitle(finding)),
    matchChip(match),
  ];
  return {
    count: counted(findings.length, "finding"),
    names: ["Place", "Project", "Scanner", "Finding", "Result"],
    kind: "finding",
    ids: findings.map(({ id }) => id),
    rows: (from, to) => findings.slice(from, to).map(row),
  };
}

/** What each scanner found, missed and reported besides in each project. @param {string} rule */
function projectTable(rule) {
  const casesOf = Map.groupBy(data.cases, (item) => item.project);
  const row = (/** @type {Project} */ each) => {
    const { id: project, answers } = each;
    const flaws = (casesOf.get(project) ?? []).filter((item) => item.vulnerable);
    const others = findingsIn(each, rule).filter(({ match }) => isUnlabelled(match));
    const result = (/** @type {string} */ scanner, /** @type {number} */ n) => {
      const found = answersWith("tp", flaws, n, rule);
      const missed = answersWith("fn", flaws, n, rule);
      const unlabelled = others.filter(({ by }) => by.scanner === n).length;
      const lacking = answers.filter((by) => by.scanner === n && by.status !== "answered");
      const statuses = [...Map.groupBy(lacking, (by) => by.status)].map(([status, all]) =>
        element("span", "chip", `${all.length} ${status}`),
      );
      const to = (/** @type {string} */ text, /** @type {Record<string, string>} */ filter) =>
        linkToList(text, { scanner, project, ...filter });
      const lines = [
        ...statuses,
        found + missed > 0 && to(`${found} of ${found + missed}`, { outcome: "tp" }),
        missed > 0 && element("small", "", to(`${missed} missed`, { outcome: "fn" })),
        HAS_LABELS
          ? unlabelled > 0 &&
            element("small", "", to(`${unlabelled} unlabelled`, { findings: "unlabelled" }))
          : answers.some((by) => by.scanner === n && by.status === "answered") &&
            to(`${unlabelled}`, {}),
      ].filter(Boolean);
      return lines.length ? lines.map((line) => element("div", "", line)) : "-";
    };
    const all = linkToList(`${flaws.length}`, { project, truth: "vulnerable" });
    return [linkToProject(project), ...(HAS_LABELS ? [all] : []), ...data.scanners.map(result)];
  };
  const names = ["Project", ...(HAS_LABELS ? ["Flaws"] : []), ...data.scanners];
  return tableParts(names, data.projects.map(row));
}
