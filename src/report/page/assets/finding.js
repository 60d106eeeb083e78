// A finding in a project: as a note at its line, and on its own.

/** @param {Located} located */
function findingBody({ finding, match }) {
  const item = CASES.get(match[1] ?? -1);
  return [
    item && element("p", "caption", "It fits ", linkToCase(item), "."),
    ...findingParts(finding, false),
    ...offeredFix(finding),
  ];
}

/**
 * One note for a finding that several samples of a scanner give, with each sample's own words.
 * @param {Located[]} alike @param {boolean} hasSamples @returns {Note}
 */
function findingNote(alike, hasSamples) {
  const { by, finding, match } = alike[0];
  const samples = alike.map((each) => each.by.sample);
  const which = hasSamples ? ` (${samplesText(samples)})` : "";
  const name = element("b", "", data.scanners[by.scanner]);
  const title = [matchChip(match), " ", name, `${which} · ${findingTitle(finding)}`];
  const body = () => {
    const wordings = [...Map.groupBy(alike, (each) => JSON.stringify(each.finding)).values()];
    return wordings.flatMap((same) => [
      wordings.length > 1 &&
        element("h4", "", `In ${samplesText(same.map(({ by }) => by.sample))}`),
      ...findingBody(same[0]),
    ]);
  };
  return { lines: finding.lines, tint: "quoted", node: folded(title, body, "note") };
}

/** @param {Project} project @param {string} rule @param {number[]} scanners */
function findingNotes(project, rule, scanners) {
  const sampled = new Set(project.answers.filter((by) => by.sample > 1).map((by) => by.scanner));
  const chosen = findingsIn(project, rule).filter(({ by }) => scanners.includes(by.scanner));
  const alike = Map.groupBy(chosen, ({ by, finding: { file, lines, cwe, name }, match }) =>
    JSON.stringify([by.scanner, file, lines?.[0], cwe, name, match]),
  );
  // Two findings of one sample are never one note, however alike they are.
  const groups = [...alike.values()].flatMap((all) => {
    const turn = (/** @type {Located} */ each, /** @type {number} */ index) =>
      index - all.findIndex(({ by }) => by === each.by);
    return [...Map.groupBy(all, turn).values()];
  });
  return groups.map((group) => ({
    file: group[0].finding.file,
    ...findingNote(group, sampled.has(group[0].by.scanner)),
  }));
}

/**
 * One finding in full, then the code around it with what else is reported there.
 * @param {Located} located @param {string} rule
 */
function findingView(located, rule) {
  const { project, by, finding, match } = located;
  const notes = notesByFile(project, rule, [...data.scanners.keys()]).get(finding.file) ?? [];
  const isOpen = near([finding.lines], AROUND_A_PLACE);
  const whole = linkToProject(project.id, project.id, `${finding.file}:${finding.lines?.[0] ?? 0}`);
  const title = element("h3", "", `${findingTitle(finding)} `, matchChip(match));
  return [
    element("p", "", element("b", "", authorOf(by)), " · in ", whole),
    element("div", "answers", element("article", "card", title, findingBody(located))),
    sourceNotice(project),
    fileCard(project, finding.file, notes, isOpen),
  ];
}
