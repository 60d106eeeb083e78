// One project in full: how each scanner went about it, then its files.

/**
 * One note for findings that several samples of a scanner share.
 * @param {Located[]} alike @param {boolean} hasSamples @returns {Note}
 */
function findingNote(alike, hasSamples) {
  const { by, finding, match } = alike[0];
  const samples = [...new Set(alike.map((each) => each.by.sample))];
  const which = hasSamples ? ` (sample${samples.length > 1 ? "s" : ""} ${samples.join(", ")})` : "";
  const item = CASES.get(match[1] ?? -1);
  const name = element("b", "", data.scanners[by.scanner]);
  const title = [matchChip(match), " ", name, `${which} · ${findingTitle(finding)}`];
  const body = () => [
    item && element("p", "caption", "It fits ", linkToCase(item), "."),
    ...findingParts(finding, false),
    ...offeredFix(finding),
  ];
  return { lines: finding.lines, tint: "quoted", node: folded(title, body, "note") };
}

/**
 * A project's labels and findings, by file.
 * @param {Project} project @param {string} rule
 */
function notesByFile(project, rule) {
  const labels = data.cases
    .filter((item) => item.project === project.id)
    .flatMap((item) =>
      (item.places ?? []).map(([file, lines]) => ({ file, ...labelNote(item, lines) })),
    );
  const repeated = new Set(project.answers.filter((by) => by.sample > 1).map((by) => by.scanner));
  const groups = Map.groupBy(findingsIn(project, rule), ({ by, finding, match }) =>
    JSON.stringify([by.scanner, finding.file, finding.lines?.[0], finding.cwe, match]),
  );
  const findings = [...groups.values()].map((alike) => ({
    file: alike[0].finding.file,
    ...findingNote(alike, repeated.has(alike[0].by.scanner)),
  }));
  return Map.groupBy([...labels, ...findings], (note) => note.file);
}

/**
 * @param {Project} project @param {string} file @param {Note[]} notes
 * @param {(line: number) => boolean} isOpen
 */
function fileCard(project, file, notes, isOpen) {
  const body = Object.hasOwn(project.files, file)
    ? sourceBlock(textOf(project.files[file]), notes, isOpen)
    : notesAlone(notes.filter((note) => !note.lines || isOpen(note.lines[0])));
  const card = element(
    "div",
    "card file",
    element("h3", "", file || "Findings with no file"),
    body,
  );
  card.dataset.file = file;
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
      linkToList(found, { ...filters, outcome: "tp" }),
      " in ",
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

/** @param {Project} project @param {string} rule */
function projectParts(project, rule) {
  const byScanner = [...Map.groupBy(project.answers, (answer) => answer.scanner).values()];
  const cards = byScanner.map((samples) => scannerCard(project, samples, rule));
  const files = [...notesByFile(project, rule)].sort(([a], [b]) => (a < b ? -1 : 1));
  return [
    fieldList(project.fields),
    element("div", "answers quiet", cards),
    sourceNotice(project),
    ...files.map(([file, notes]) =>
      fileCard(project, file, notes, near(notes.map((note) => note.lines))),
    ),
  ];
}
