// The run's cases and answers, as explorer.rs writes them, and what follows from them.

/** @typedef {number[]} Lines A text, as indexes into `data.lines`. */
/**
 * @typedef {object} Finding
 * @property {Lines} name
 * @property {number | null} cwe
 * @property {Lines} quote
 * @property {[number, number] | null} lines The first and last quoted line, counted from 1.
 * @property {Lines} fix
 * @property {Lines} comment
 */
/** @typedef {{patch: Lines, parses: boolean | null, verdict: string | null}} Fix */
/** @typedef {{status: string, flags: number, findings: Finding[], reply?: Lines, fix?: Fix}} Answer */
/** @typedef {{prompt: [string, Lines[]][], answers: Answer[]}} Scan */
/**
 * @typedef {object} Case
 * @property {string} id
 * @property {boolean} vulnerable
 * @property {string} category
 * @property {number[]} cwes
 * @property {string | null} pair
 * @property {Lines} source
 * @property {Lines} context
 * @property {(Scan | null)[]} scans
 */
/** @typedef {"tp" | "fp" | "tn" | "fn"} Outcome */

/** @type {{scanners: string[], cases: Case[], lines: string[]}} */
const data = JSON.parse(document.getElementById("data")?.textContent ?? "");

/** @type {Record<string, number>} */
const FLAGS = { any: 1, typed: 2, exact: 4 };

/** @param {Lines} lines */
function textOf(lines) {
  return lines.map((index) => data.lines[index]).join("\n");
}

/**
 * The answer's cell in the confusion matrix, if it has one.
 * @param {Case} item @param {Answer} answer @param {string} rule
 * @returns {Outcome | null}
 */
function outcomeOf(item, answer, rule) {
  if (answer.status === "failed" || answer.status === "missing") return null;
  if (answer.flags & FLAGS[rule]) return item.vulnerable ? "tp" : "fp";
  return item.vulnerable ? "fn" : "tn";
}

/** @param {Outcome} outcome */
function rightOrWrong(outcome) {
  return outcome === "tp" || outcome === "tn" ? "right" : "wrong";
}

/**
 * Whether some scanner is right more often than another.
 * @param {Case} item @param {string} rule
 */
function isDisputed(item, rule) {
  const shares = item.scans.flatMap((scan) => {
    const outcomes = (scan?.answers ?? []).flatMap((answer) => outcomeOf(item, answer, rule) ?? []);
    const right = outcomes.filter((outcome) => rightOrWrong(outcome) === "right");
    return outcomes.length ? right.length / outcomes.length : [];
  });
  return new Set(shares).size > 1;
}

/**
 * A test for cases that hold each of the words, in any letter case.
 * @param {string} search
 * @returns {(item: Case, answers: Answer[]) => boolean}
 */
function searchFor(search) {
  const words = search.toLowerCase().split(/\s+/).filter(Boolean);
  const hits = words.map((word) => data.lines.map((line) => line.toLowerCase().includes(word)));
  return (item, answers) =>
    words.every((word, index) => {
      const has = (/** @type {Lines} */ lines) => lines.some((line) => hits[index][line]);
      const inFinding = (/** @type {Finding} */ found) =>
        `cwe-${found.cwe}` === word ||
        [found.name, found.quote, found.fix, found.comment].some(has);
      return (
        `${item.id} ${item.category}`.toLowerCase().includes(word) ||
        item.cwes.some((cwe) => `cwe-${cwe}` === word) ||
        has(item.source) ||
        answers.some((answer) => has(answer.reply ?? []) || answer.findings.some(inFinding))
      );
    });
}

/**
 * The cases that pass the filters. Outcome and status must hold for one and the same answer.
 * @param {URLSearchParams} filters @param {string} rule
 */
function casesFor(filters, rule) {
  const [scanner, category, outcome, status] = ["scanner", "category", "outcome", "status"].map(
    (name) => filters.get(name),
  );
  const matches = searchFor(filters.get("search") ?? "");
  return data.cases.filter((item) => {
    if (category && item.category !== category) return false;
    if (filters.has("disagree") && !isDisputed(item, rule)) return false;
    const scans = scanner ? [item.scans[data.scanners.indexOf(scanner)]] : item.scans;
    const answers = scans.flatMap((scan) => scan?.answers ?? []);
    const fits = (/** @type {Answer} */ answer) => {
      const cell = outcomeOf(item, answer, rule);
      const isWanted = !outcome || (cell && [cell, rightOrWrong(cell)].includes(outcome));
      return isWanted && (!status || answer.status === status);
    };
    return (!(scanner || outcome || status) || answers.some(fits)) && matches(item, answers);
  });
}
