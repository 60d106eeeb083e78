// What a scanner said: its findings, its fix, and why it is scored as it is.

const WITHOUT_A_VERDICT = data.triage ? "keeps the alert but counts as wrong" : "counts as wrong";
/** @type {Record<string, string>} */
const STATUS_WORDS = {
  refused: `It refused, which ${WITHOUT_A_VERDICT}.`,
  truncated: `Its reply was cut off before a verdict, which ${WITHOUT_A_VERDICT}.`,
  unreadable: `Its reply holds no verdict, which ${WITHOUT_A_VERDICT}.`,
  failed: "The request failed, so this is not scored.",
  missing: "There is no recording, so this is not scored.",
};

/** A sentence for each tag of a fix that applies. */
const FIX_WORDS = {
  parses: "The result parses.",
  unparsed: "The result does not parse.",
  builds: "It builds.",
  verified: "It passes the case's check or tests.",
  does_not_build: "The result does not build.",
  breaks_behaviour: "The result no longer does its job.",
  still_vulnerable: "The flaw is still there.",
  timed_out: "It ran out of time.",
};

/** @param {string} text */
function linesOf(text) {
  return text.replace(/\r?\n$/, "").split(/\r?\n/);
}

/** @param {string} text @param {(line: string) => string} classOf */
function codeBlock(text, classOf = () => "") {
  const lines = linesOf(text).map((line) => element("span", classOf(line), line));
  return element("pre", "", lines);
}

/** Words in which backticks mark code, as models and scanners write them. @param {string} text */
function prose(text) {
  /** @type {(words: string) => HTMLElement[]} */
  const paragraph = (words) => {
    const pieces = words.trim().split(/`([^`\n]+)`/);
    const parts = pieces.map((piece, n) => (n % 2 ? element("code", "", piece) : piece));
    return words.trim() ? [element("p", "", parts)] : [];
  };
  const pieces = text.split(/^```[\w+#-]*\r?\n([^]*?)^```/m);
  return pieces.flatMap((piece, n) => (n % 2 ? [codeBlock(piece)] : paragraph(piece)));
}

/** @param {Fields | undefined} fields */
function fieldList(fields) {
  const entries = (fields ?? []).flatMap(([name, value]) => [
    element("dt", "", name),
    element("dd", "", name === "comment" ? prose(textOf(value)) : textOf(value)),
  ]);
  return entries.length > 0 && element("dl", "fields", entries);
}

/** @param {Case} item @param {CaseAnswer} answer @param {Mark} mark @param {string} rule */
function reason(item, answer, mark, rule) {
  if (!has(mark, "answered")) return STATUS_WORDS[statusOf(mark)];
  if (data.fixing) return has(mark, "offered") ? "" : "It offered no fix.";
  const isFlagged = has(mark, rule);
  const joint = isFlagged === item.vulnerable ? "and" : "but";
  if (data.triage) {
    const truth = item.vulnerable ? "the flaw is real" : "it is a false alarm";
    return `It ${isFlagged ? "kept" : "dismissed"} the alert, ${joint} ${truth}.`;
  }
  const truth = `${joint} the case is ${item.vulnerable ? "vulnerable" : "safe"}`;
  if (isFlagged) return `It reported a flaw that counts, ${truth}.`;
  if (item.project)
    return `Under ${rule}, none of its findings is matched to this place, ${truth}.`;
  if (!answer.findings.length) return `It reported nothing, ${truth}.`;
  const own = item.cwes.map((cwe) => `CWE-${cwe}`).join(" or ");
  const kind = rule === "any" ? "" : own + (rule === "typed" ? " or a close relative" : "");
  const wanted = [kind, item.places && "near the labelled lines"].filter(Boolean).join(", ");
  return `Nothing that it reported is ${wanted}, so no finding counts.`;
}

/** @param {Case} item @param {Lines} patch */
function diffBlock(item, patch) {
  const change = (/** @type {string} */ line) =>
    /^(\+\+\+|---|diff) /.test(line) ? "soft" : ({ "+": "added", "-": "removed" }[line[0]] ?? "");
  // The first two lines name the file, which matters only in a project.
  return codeBlock(textOf(patch.slice(item.project || data.fixing ? 0 : 2)), change);
}

/** Python puts the cause last, so its traceback opens at the end. @param {string} text */
function outputBlock(text) {
  const isTraceback = text.includes("Traceback (most recent call last)");
  return element("div", isTraceback ? "output traceback" : "output", codeBlock(text));
}

/**
 * The fix as a diff, and what its check or tests said.
 * @param {Case} item @param {CaseAnswer} answer @param {Mark} mark
 */
function patchParts(item, { patch, output, failed }, mark) {
  if (!patch) {
    if (!output) return [];
    return [element("p", "verdict wrong", `Its fix does not apply: ${textOf(output)}.`)];
  }
  const hasFailed = has(mark, "fails") || has(mark, "unparsed");
  const tone = has(mark, "verified") ? "right" : hasFailed ? "wrong" : "";
  const steps = Object.entries(FIX_WORDS).filter(([tag]) => has(mark, tag));
  const verdict = ["Its fix applies.", ...steps.map(([, words]) => words)].join(" ");
  const tests = failed && linesOf(textOf(failed)).map((name) => element("li", "", name));
  return [
    element("p", `verdict ${tone}`, verdict),
    tests && caption("The tests that failed:"),
    tests && element("ul", "failed", tests),
    output && outputBlock(textOf(output)),
    diffBlock(item, patch),
  ];
}

/** @param {Finding} finding @param {boolean} hasSource */
function findingParts(finding, hasSource) {
  const missing = hasSource ? "Its quote is not in the source:" : "It quotes:";
  const where = finding.lines ? `It quotes ${placeText(finding.file, finding.lines)}:` : missing;
  return [
    ...prose(textOf(finding.comment)),
    ...(finding.quote.length ? [caption(where), codeBlock(textOf(finding.quote))] : []),
    fieldList(finding.fields),
  ];
}

/** @param {Finding} finding */
function offeredFix(finding, words = "Its fix:") {
  return finding.fix.length ? [caption(words), codeBlock(textOf(finding.fix))] : [];
}

/** @param {Case} item @param {CaseAnswer} answer @param {Mark} mark @param {string} rule */
function answerParts(item, answer, mark, rule) {
  const fixOf = (/** @type {Finding} */ finding, /** @type {number} */ index) => {
    if (index === 0 && (answer.patch || answer.output)) return patchParts(item, answer, mark);
    const failed = index === 0 && has(mark, "unapplied");
    return offeredFix(finding, failed ? "Its fix does not apply, or changes nothing:" : undefined);
  };
  const why = reason(item, answer, mark, rule);
  return [
    why !== "" && caption(why),
    has(mark, "saw") && caption("It read at least one of the labelled lines."),
    has(mark, "unseen") && caption("It never read the labelled lines."),
    answer.reply && codeBlock(textOf(answer.reply)),
    ...answer.findings.flatMap((finding, index) => [
      (!data.triage || finding.name.length > 0) && element("h4", "", findingTitle(finding)),
      !finding.quote.length &&
        finding.lines &&
        caption(`At ${placeText(finding.file, finding.lines)}.`),
      ...findingParts(finding, Boolean(item.detail?.source.length)),
      ...fixOf(finding, index),
    ]),
    ...(data.fixing ? patchParts(item, answer, mark) : []),
    fieldList(answer.fields),
    transcriptPart(answer),
  ];
}

/** @param {[string, string][]} messages Each with who said it. */
function messageParts(messages) {
  return messages.flatMap(([who, text]) => [caption(who), codeBlock(text)]);
}

/** @param {Answer} answer */
function transcriptPart({ transcript = [] }) {
  const messages = () => messageParts(transcript.map(([who, text]) => [who, textOf(text)]));
  return transcript.length > 0 && folded("The transcript", messages, "transcript");
}
