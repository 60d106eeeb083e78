// One project in full: how each scanner went about it, then its files.

/** A project with more labels and findings than this opens with its files folded. */
const MOST_NOTES_UNFOLDED = 40;
/** Of a label or a finding that spans more lines, the rest are folded away. */
const LONGEST_SPAN = 12;

/**
 * A project's labels and the findings of some scanners, by file.
 * @param {Project} project @param {string} rule @param {number[]} scanners
 */
function notesByFile(project, rule, scanners) {
  const cases = data.cases.filter((item) => item.project === project.id);
  const labels = cases.flatMap((item) =>
    (item.places ?? []).map(([file, lines]) => ({
      file,
      ...labelNote(item, lines, resultsOf(item, rule, scanners)),
    })),
  );
  return Map.groupBy([...labels, ...findingNotes(project, rule, scanners)], (note) => note.file);
}

/**
 * Who found a label and who missed it: one chip for each result, with the scanners that have it.
 * @param {Case} item @param {string} rule @param {number[]} scanners
 */
function resultsOf(item, rule, scanners) {
  const asked = scanners.filter((n) => item.marks[n].length > 0);
  const alike = Map.groupBy(asked, (n) => chip(item, item.marks[n], rule).textContent);
  return [...alike.values()].map((group) => {
    const made = chip(item, item.marks[group[0]], rule);
    made.append(visible(`: ${group.map((n) => data.scanners[n]).join(", ")}`));
    return made;
  });
}

/**
 * What a folded file says of itself, such as "semgrep: 3 of 7 missed, 2 unlabelled".
 * @param {Project} project @param {string} rule @param {number[]} scanners
 * @returns {(file: string) => Child[]}
 */
function fileTotals(project, rule, scanners) {
  const cases = data.cases.filter((item) => item.project === project.id);
  const findings = Map.groupBy(findingsIn(project, rule), ({ finding }) => finding.file);
  return (file) => {
    const here = cases.filter((item) => item.places?.some(([name]) => name === file));
    const flaws = here.filter((item) => item.vulnerable);
    const totals = scanners.flatMap((n) => {
      const own = (findings.get(file) ?? []).filter(({ by }) => by.scanner === n);
      const missed = answersWith("fn", flaws, n, rule);
      const alarms = answersWith("fp", here, n, rule);
      const unlabelled = own.filter(({ match }) => isUnlabelled(match)).length;
      const words = [
        missed && `${missed} of ${missed + answersWith("tp", flaws, n, rule)} missed`,
        alarms && counted(alarms, "false alarm"),
        unlabelled && (HAS_LABELS ? `${unlabelled} unlabelled` : counted(unlabelled, "finding")),
      ].filter(Boolean);
      const text = `${data.scanners[n]}: ${words.join(", ")}`;
      const tone = missed + alarms ? "wrong" : "unsure";
      return words.length ? [" ", element("span", `chip ${tone}`, text)] : [];
    });
    const count = element("span", "soft", ` ${counted(flaws.length, "flaw")}`);
    return [flaws.length > 0 && count, ...totals];
  };
}

/**
 * @param {Project} project @param {string} file @param {Note[]} notes
 * @param {(line: number) => boolean} isOpen @param {Child[]} totals
 */
function fileCard(project, file, notes, isOpen, totals = []) {
  const body = Object.hasOwn(project.files, file)
    ? sourceBlock(textOf(project.files[file]), notes, isOpen)
    : notesAlone(notes.filter((note) => !note.lines || isOpen(note.lines[0])));
  const name = element("h3", "", pathParts(file || "Findings with no file"));
  const card = element("details", "card file", element("summary", "", name, totals), body);
  card.dataset.file = file;
  card.open = true;
  return card;
}

/** @param {Project} project */
function sourceNotice(project) {
  const words = "The page holds no source of this project, so only the lines' numbers show.";
  return Object.keys(project.files).length === 0 && caption(words);
}

/** @param {Project} project @param {ProjectAnswer[]} samples @param {string} rule */
function scannerCard(project, samples, rule) {
  const scanner = data.scanners[samples[0].scanner];
  const flaws = data.cases.filter((item) => item.project === project.id && item.vulnerable);
  const parts = samples.flatMap((by, n) => {
    const tagged = (/** @type {string} */ tag) =>
      flaws.filter((item) => has(item.marks[by.scanner][n] ?? 0, tag)).length;
    const filters = { scanner, project: project.id, sample: `${by.sample}` };
    const found = `${tagged(rule)} of ${counted(flaws.length, "flaw")}`;
    const findings = by.matches.filter((match) => match[rule][0] !== "unselected").length;
    const read = { ...filters, truth: "vulnerable", status: "saw" };
    const result = [
      ...(flaws.length ? [linkToList(found, { ...filters, outcome: "tp" }), " in "] : []),
      linkToList(counted(findings, "finding"), { ...filters, findings: "all" }),
      ...(tagged("saw") + tagged("unseen") > 0
        ? [". It read the lines of ", linkToList(counted(tagged("saw"), "flaw"), read), "."]
        : []),
    ];
    const which = samples.length > 1 && element("span", "soft", `Sample ${by.sample}: `);
    return [
      element("p", "", which, by.status === "answered" ? result : STATUS_WORDS[by.status]),
      by.spend && caption(by.spend),
      by.answer.reply && codeBlock(textOf(by.answer.reply)),
      fieldList(by.answer.fields),
      transcriptPart(by.answer),
    ];
  });
  return element("article", "card", element("h3", "", scanner), parts);
}

/** @param {Project} project @param {string} rule @param {number[]} scanners */
function projectParts(project, rule, scanners) {
  const answers = project.answers.filter((answer) => scanners.includes(answer.scanner));
  const byScanner = [...Map.groupBy(answers, (answer) => answer.scanner).values()];
  const cards = byScanner.map((samples) => scannerCard(project, samples, rule));
  const files = [...notesByFile(project, rule, scanners)].sort(([a], [b]) => (a < b ? -1 : 1));
  const isShort = files.flatMap(([, notes]) => notes).length <= MOST_NOTES_UNFOLDED;
  const totals = fileTotals(project, rule, scanners);
  const card = (/** @type {[string, Note[]]} */ [file, notes]) => {
    /** @type {(Span | null)[]} */
    const spans = notes.map(
      ({ lines }) => lines && [lines[0], Math.min(lines[1], lines[0] + LONGEST_SPAN)],
    );
    const made = fileCard(project, file, notes, near(spans), totals(file));
    return Object.assign(made, { open: isShort });
  };
  const hasSamples = answers.some((by) => by.sample > 1);
  return [
    fieldList(project.fields),
    element("div", "answers quiet", cards),
    sourceNotice(project),
    hasSamples && caption("Each file's counts are summed over a scanner's samples."),
    ...files.map(card),
  ];
}
