// Which cases and findings the filters in the URL let through.

/**
 * A test for the words of a search, in any letter case: each must be in a name or in a text.
 * @param {string} search
 * @returns {(names: string[], texts: () => Lines[]) => boolean}
 */
function searchFor(search) {
  const words = search.toLowerCase().split(/\s+/).filter(Boolean);
  const hits = words.map((word) => data.lines.map((line) => line.toLowerCase().includes(word)));
  return (names, texts) =>
    words.every((word, index) => {
      // "cwe-79" should not find CWE-798.
      const isIn = (/** @type {string} */ name) =>
        /^cwe-\d+$/.test(name) ? name === word : name.toLowerCase().includes(word);
      return names.some(isIn) || texts().some((text) => text.some((line) => hits[index][line]));
    });
}

/** @param {Fields | undefined} fields */
function valuesOf(fields = []) {
  return fields.map(([, value]) => value);
}

/** @param {Finding} finding */
function textsOf({ name, quote, fix, comment, fields }) {
  return [name, quote, fix, comment, ...valuesOf(fields)];
}

/** @param {CaseAnswer} answer */
function textsOfAnswer({ reply = [], patch = [], output = [], failed = [], fields }) {
  return [reply, patch, output, failed, ...valuesOf(fields)];
}

/** The labelled lines of a case in a project. @param {Case} item */
function labelledCode({ project, places = [] }) {
  const files = PROJECTS.get(project ?? "")?.files ?? {};
  return places.map(([file, lines]) => {
    const text = Object.hasOwn(files, file) ? files[file] : [];
    return lines ? text.slice(lines[0] - 1, lines[1]) : text;
  });
}

/**
 * The scanners that the filters name, or else all of them.
 * @param {URLSearchParams} filters
 */
function chosenScanners(filters) {
  const named = ["scanner", "versus"].map((name) => data.scanners.indexOf(filters.get(name) ?? ""));
  const chosen = [...new Set(named)].filter((index) => index >= 0);
  return named[0] >= 0 ? chosen : data.scanners.map((_, index) => index);
}

/** @param {number} sample @param {string | undefined} wanted */
function isSample(sample, wanted) {
  return !wanted || sample === Number(wanted);
}

/** @param {Case} item @param {string | undefined} scope A leaderboard's number. */
function isInScope(item, scope) {
  return data.scopes[Number(scope) - 1]?.scanners.every((n) => isScored(item, n)) ?? true;
}

/** @param {Project} project @param {string | undefined} scope */
function isProjectInScope({ answers }, scope) {
  const scored = answers.filter(({ status }) => !["failed", "missing"].includes(status));
  const hasAnswered = (/** @type {number} */ n) => scored.some((by) => by.scanner === n);
  return data.scopes[Number(scope) - 1]?.scanners.every(hasAnswered) ?? true;
}

/**
 * Whether the case itself passes, whatever the answers to it.
 * @param {Case} item @param {Record<string, string>} wanted
 */
function isWantedCase(item, { category, truth, project, part, scope }) {
  return (
    (!category || item.category === category) &&
    (!truth || item.vulnerable === (truth === "vulnerable")) &&
    (!project || item.project === project) &&
    (!part || item.parts?.includes(part)) &&
    isInScope(item, scope)
  );
}

/**
 * The cases that pass the filters, and how many of their answers do.
 * @param {URLSearchParams} filters @param {string} rule
 */
function casesFor(filters, rule) {
  const wanted = Object.fromEntries(filters);
  const { scanner, versus, outcome, status, fix, sample, disagree } = wanted;
  const compared = chosenScanners(filters);
  const asked = scanner ? compared.slice(0, 1) : compared;
  const matches = searchFor(wanted.search ?? "");
  const changed = new Set(asked.flatMap((n) => data.changes[n][wanted.change] ?? []));

  const passesComparison = (/** @type {Case} */ item) => {
    const among = versus ? compared.map((n) => item.marks[n]) : item.marks;
    const shares = among.map((marks) => shareRight(item, marks, rule));
    if (scanner && !isScored(item, compared[0])) return false;
    if (scanner && versus && shares.some(Number.isNaN)) return false;
    if (outcome === "wins") return shares.length === 2 && shares[0] > shares[1];
    return !disagree || new Set(shares.filter((share) => !Number.isNaN(share))).size > 1;
  };
  /** Outcome, status and fix must hold for one and the same answer. */
  const fits = (/** @type {Case} */ item, /** @type {Mark} */ mark) => {
    const cell = outcomeOf(item, mark, rule);
    const names = cell ? [cell, rightOrWrong(cell), "wins"] : [];
    return (!outcome || names.includes(outcome)) && [status, fix].every((t) => !t || has(mark, t));
  };
  const passesSearch = (/** @type {Case} */ item) => {
    const answers = asked.flatMap((n) => item.detail?.scans[n].answers ?? []);
    const findings = answers.flatMap((answer) => answer.findings);
    const cwes = [...item.cwes, ...findings.map((finding) => finding.cwe)];
    const files = (item.places ?? []).map(([file]) => file);
    const alert = item.detail?.alert;
    const steps = alert ? [alert, ...alert.flow].flatMap((it) => [it.file, it.message]) : [];
    const names = [item.id, item.category, ...files, ...steps, ...cwes.map((cwe) => `cwe-${cwe}`)];
    return matches(names, () => [
      item.detail?.source ?? [],
      ...labelledCode(item),
      ...valuesOf(item.detail?.fields),
      ...answers.flatMap(textsOfAnswer),
      ...findings.flatMap(textsOf),
    ]);
  };

  let answers = 0;
  const cases = data.cases.filter((item) => {
    if (!isWantedCase(item, wanted) || (wanted.change && !changed.has(item.id))) return false;
    if ((versus || disagree || outcome === "wins") && !passesComparison(item)) return false;
    if (wanted.search && !passesSearch(item)) return false;
    const marks = asked.flatMap((n) => item.marks[n].filter((_, k) => isSample(k + 1, sample)));
    const fitting = marks.filter((mark) => fits(item, mark)).length;
    answers += fitting;
    return fitting > 0 || !(scanner || outcome || status || fix || sample);
  });
  return { cases, answers };
}

/**
 * The findings in projects that pass the filters.
 * @param {URLSearchParams} filters @param {string} rule
 */
function findingsFor(filters, rule) {
  const wanted = Object.fromEntries(filters);
  const { findings: kind = "all", scanner, project, scope, sample, search } = wanted;
  const kinds = kind === "unlabelled" ? ["unlabelled", "made_up"] : [kind];
  const matches = searchFor(search ?? "");
  return data.projects
    .filter((each) => (!project || each.id === project) && isProjectInScope(each, scope))
    .flatMap((each) => findingsIn(each, rule))
    .filter(({ by }) => !scanner || data.scanners[by.scanner] === scanner)
    .filter(({ by }) => isSample(by.sample, sample))
    .filter(({ match }) => (kind === "all" ? match[0] !== "unselected" : kinds.includes(match[0])))
    .filter(({ finding }) => matches([finding.file, `cwe-${finding.cwe}`], () => textsOf(finding)));
}
