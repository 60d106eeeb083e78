// One case in full: each scanner's answers side by side, then the source.

/** @type {Record<string, string>} */
const STATUS_WORDS = {
  refused: "It refused, which counts as no finding.",
  truncated: "Its reply was cut off before a verdict, which counts as no finding.",
  unreadable: "Its reply holds no verdict, which counts as no finding.",
  failed: "The request failed, so this is not scored.",
  missing: "There is no recording, so this is not scored.",
};

/** @type {Record<string, string>} */
const CHECK_WORDS = {
  verified: "It passes the case's check.",
  does_not_build: "The result does not build.",
  breaks_behaviour: "The result no longer does its job.",
  still_vulnerable: "The check finds the flaw in the result.",
  timed_out: "The check ran out of time.",
};

/**
 * @param {string} text
 * @param {(line: string) => string} classOf
 */
function codeBlock(text, classOf = () => "") {
  const lines = text.replace(/\r?\n$/, "").split(/\r?\n/);
  return element(
    "pre",
    "",
    lines.map((line) => element("span", classOf(line), line)),
  );
}

/** @param {string} text */
function caption(text) {
  return element("p", "caption", text);
}

/**
 * Why the answer is scored as it is.
 * @param {Case} item @param {Answer} answer @param {string} rule
 */
function reason(item, answer, rule) {
  if (answer.status !== "answered") return STATUS_WORDS[answer.status];
  const [found, none] = item.vulnerable
    ? ["and the case is vulnerable", "but the case is vulnerable"]
    : ["but the case is safe", "and the case is safe"];
  if (!answer.findings.length) return `It reported nothing, ${none}.`;
  if (answer.flags & FLAGS[rule]) return `It reported a flaw that counts, ${found}.`;
  const own = item.cwes.map((cwe) => `CWE-${cwe}`).join(" or ");
  const relatives = rule === "typed" ? " or a close relative" : "";
  return `Nothing that it reported is ${own}${relatives}, so no finding counts.`;
}

/** @param {Finding} finding @param {Fix | undefined} fix */
function fixParts(finding, fix) {
  if (!finding.fix.length) return [];
  if (!fix?.patch.length) {
    const words = fix ? "Its fix does not apply, or changes nothing:" : "Its fix:";
    return [caption(words), codeBlock(textOf(finding.fix))];
  }
  const parses = fix.parses === null ? "" : ` and ${fix.parses ? "parses" : "does not parse"}`;
  const change = (/** @type {string} */ line) => ({ "+": "added", "-": "removed" })[line[0]] ?? "";
  return [
    caption(`Its fix applies${parses}. ${CHECK_WORDS[fix.verdict ?? ""] ?? ""}`),
    // The first two lines of a unified diff only name the file.
    codeBlock(textOf(fix.patch.slice(2)), change),
  ];
}

/** @param {Case} item @param {Finding} finding @param {Fix | undefined} fix */
function findingParts(item, finding, fix) {
  const cwe = finding.cwe === null ? "" : ` (CWE-${finding.cwe})`;
  const [first, last] = finding.lines ?? [];
  let where = first === last ? `It quotes line ${first}:` : `It quotes lines ${first} to ${last}:`;
  if (!first) where = item.source.length ? "Its quote is not in the source:" : "It quotes:";
  return [
    element("h4", "", (textOf(finding.name) || "Unnamed finding") + cwe),
    element("p", "", textOf(finding.comment)),
    ...(finding.quote.length ? [caption(where), codeBlock(textOf(finding.quote))] : []),
    ...fixParts(finding, fix),
  ];
}

/** @param {Case} item @param {Scan} scan */
function promptPart(item, scan) {
  const [source, context] = [item.source, item.context].map(textOf);
  const code = context ? `${source.trimEnd()}\n\n${context}` : source;
  const messages = scan.prompt.flatMap(([role, parts]) => [
    caption(role),
    codeBlock(parts.map(textOf).join(code)),
  ]);
  return element("details", "", element("summary", "", "The prompt as sent"), messages);
}

/** @param {Case} item @param {Scan} scan @param {string} name @param {string} rule */
function answerCard(item, scan, name, rule) {
  const parts = scan.answers.flatMap((answer, sample) => [
    scan.answers.length > 1 &&
      element("h4", "", `Sample ${sample + 1} `, chip(item, [answer], rule)),
    caption(reason(item, answer, rule)),
    answer.reply && codeBlock(textOf(answer.reply)),
    ...answer.findings.flatMap((finding, index) =>
      findingParts(item, finding, index === 0 ? answer.fix : undefined),
    ),
  ]);
  const title = element("h3", "", `${name} `, chip(item, scan.answers, rule));
  return element("article", "card", title, parts, scan.prompt.length > 0 && promptPart(item, scan));
}

/** @param {Case} item */
function sourceCard(item) {
  if (!item.source.length) {
    return caption("Result files hold no sources. To see them, list the files under `results`.");
  }
  const source = codeBlock(textOf(item.source));
  source.className = "source";
  const lines = [...source.querySelectorAll("span")];
  item.scans.forEach((scan, scanner) => {
    const findings = (scan?.answers ?? []).flatMap((answer) => answer.findings);
    const quotes = findings.flatMap((finding) => (finding.lines ? [finding.lines] : []));
    for (const [first, last] of quotes) {
      lines.slice(first - 1, last).forEach((line) => line.classList.add("quoted"));
    }
    for (const first of new Set(quotes.map(([first]) => first))) {
      const names = lines[first - 1]?.dataset ?? {};
      names.by = (names.by ? `${names.by}, ` : "") + visible(data.scanners[scanner]);
    }
  });
  const context = item.context.length > 0 && codeBlock(textOf(item.context));
  return element(
    "div",
    "card",
    element("h3", "", "The source as shown, with quoted lines marked"),
    source,
    context && element("details", "", element("summary", "", "Its context"), context),
  );
}

/** @param {Case} item @param {string} rule */
function showCase(item, rule) {
  const twins = data.cases.filter((other) => other !== item && other.pair === (item.pair ?? ""));
  const facts = [item.category, ...item.cwes.map((cwe) => `CWE-${cwe}`)].join(" · ");
  const cards = item.scans.flatMap((scan, scanner) =>
    scan ? answerCard(item, scan, data.scanners[scanner], rule) : [],
  );
  // Answers with no code to show leave the width to the others.
  const full = cards.filter((card) => card.querySelector(":scope > pre"));
  const quiet = cards.filter((card) => !full.includes(card));
  byId("case-title", HTMLElement).textContent = visible(item.id);
  byId("case-body", HTMLElement).replaceChildren(
    element(
      "p",
      "",
      element("b", "", item.vulnerable ? "Vulnerable" : "Safe"),
      ` · ${facts}`,
      twins.length === 1 && [" · its twin is ", linkTo(twins[0])],
    ),
    element("div", "answers", full),
    element("div", "answers quiet", quiet),
    sourceCard(item),
  );
}
