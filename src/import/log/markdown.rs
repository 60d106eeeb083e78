//! A reviewer's report in Markdown.
//!
//! A finding is a section whose heading names it, an item of a list, or a row of a table. Each has
//! a place such as `db.py:20`, or fields such as "File:" and "Severity:". Loose prose is never a
//! finding, because it may as well say that the code is safe.

use std::collections::HashSet;
use std::sync::LazyLock;

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};
use regex::{Regex, regex};

use super::{Alert, Location};
use crate::case::cwe::Cwe;
use crate::case::{Severity, language_of, parse_lines};

fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("it is a valid pattern")
}

const PATH: &str = r"(?:[A-Za-z]:)?[\w./\\@+-]*(?:\.[A-Za-z]\w*|Dockerfile|Makefile)";
const LINES: &str = r"L?\d+(?:\s?[-–]\s?L?\d+)?";

/// `db.py:20-22`, `db.py#L20`, `db.py (lines 20, 27)` or `line 20 of db.py`.
static PLACE: LazyLock<Regex> = LazyLock::new(|| {
    let list = format!(r"{LINES}(?:(?:, ?|,? and ){LINES}\b)*");
    pattern(&format!(
        r"({PATH})(?::|#|[\s,(:]+(?:(?:at|on) )?[Ll]ines?:? )({list})|[Ll]ines? ({list}) (?:of|in) ({PATH})"
    ))
});
static FILE: LazyLock<Regex> = LazyLock::new(|| pattern(PATH));
static LINE: LazyLock<Regex> = LazyLock::new(|| pattern(LINES));
/// A heading that names one finding, whatever other words it has: "Vuln 2: XSS in search results".
static NUMBERED: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)^\W*(vuln|vulnerability|finding|issue)[ #-]*\d"));
/// A heading over code that was looked at, or advice, and not over flaws.
static ASIDE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        "(?i)^[\\W\\d]*(scope|methodology|conclusions?|next steps|recommendations|remediation plan|strengths|\
         positive\\b.*|good practices|(files|areas|code) (reviewed|checked|examined|analy[sz]ed)|\
         (reviewed|checked) files|(dismissed|rejected|excluded|non-issues)\\b.*)\\W*$",
    )
});
/// Words that take a finding back.
static DENIAL: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        "(?i)\\b(false positives?|ruled out|not (vulnerable|exploitable|an issue|a vulnerability)|\
         (is|are|looks?|found) (safe|secure|fine)|no (security )?(issues?|vulnerabilit(y|ies)|findings))\\b|\
         (^|[:(–—-] ?)(safe|ok|dismissed)\\W*$",
    )
});

/// The level of a paragraph that is all bold, and so stands for a heading.
const BOLD: usize = 7;

#[derive(Default)]
struct Section {
    level: usize,
    heading: String,
    blocks: Vec<Block>,
    subsections: Vec<Section>,
}

/// A paragraph, an item of a list with all that is nested in it, or a row of a table, whose cells
/// are written as fields. Code blocks are left out.
#[derive(Default)]
struct Block {
    lines: Vec<String>,
    is_item: bool,
}

/// The findings. `None` unless it has some, or plainly says that there are none.
pub(super) fn alerts(text: &str) -> Option<Vec<Alert>> {
    let report = outline(text);
    let (mut sections, mut items) = (Vec::new(), Vec::new());
    report.collect(&mut sections, &mut items);
    // A summary often lists what the sections then describe.
    let places = sections.iter().flat_map(|alert| &alert.locations);
    let described: HashSet<_> = places.map(|at| (at.file.clone(), at.line)).collect();
    let is_new = |at: &Location| !described.contains(&(at.file.clone(), at.line));
    items.retain(|item| item.locations.is_empty() || item.locations.iter().any(is_new));
    sections.append(&mut items);
    let all_clear = regex!(
        "(?i)\\b(no|did not (find|identify) any) ([a-z-]+,? ){0,3}(vulnerabilities|issues|findings|flaws)\\b"
    );
    // Words that keep "no vulnerabilities" from being the whole story.
    let reservation = regex!(
        "(?i)\\b(but|however|except|other|apart from|besides|could ?n.t|can ?n?.t|unable|failed|error|\
         timed out|incomplete|yet|so far)\\b"
    );
    let claims = report.claims().join("\n");
    let is_clear =
        all_clear.is_match(&claims) && !reservation.is_match(&claims) && !PLACE.is_match(&claims);
    (!sections.is_empty() || is_clear).then_some(sections)
}

pub(super) fn has_table(text: &str) -> bool {
    regex!(r"(?mR)^[ |]*:?-+:? *\|[ |:-]*$").is_match(text)
}

fn outline(text: &str) -> Section {
    let mut open = vec![Section::default()];
    let (mut block, mut line) = (Block::default(), String::new());
    let (mut header, mut cells) = (Vec::new(), Vec::new());
    let (mut depth, mut in_code, mut in_bold, mut is_all_bold) = (0, false, false, true);
    for event in Parser::new_ext(text, Options::ENABLE_TABLES) {
        match &event {
            Event::Start(Tag::CodeBlock(_)) => in_code = true,
            Event::End(TagEnd::CodeBlock) => in_code = false,
            Event::Start(Tag::Strong) => in_bold = true,
            Event::End(TagEnd::Strong) => in_bold = false,
            Event::Text(words) | Event::Code(words) if !in_code => {
                is_all_bold &= in_bold;
                line.push_str(words);
            }
            Event::End(TagEnd::TableCell) => cells.push(std::mem::take(&mut line)),
            Event::End(TagEnd::TableHead) => header = std::mem::take(&mut cells),
            Event::End(TagEnd::TableRow) => {
                block = Block::of_row(&header, &std::mem::take(&mut cells));
            }
            Event::End(TagEnd::Heading(level)) if depth == 0 => {
                start_section(&mut open, *level as usize, std::mem::take(&mut line));
            }
            Event::SoftBreak | Event::HardBreak | Event::End(TagEnd::Paragraph)
                if depth == 0 && is_all_bold && block.lines.is_empty() && !line.is_empty() =>
            {
                start_section(&mut open, BOLD, std::mem::take(&mut line));
            }
            Event::Start(Tag::Item) => {
                depth += 1;
                block.is_item = true;
                block.end_line(&mut line);
            }
            Event::End(TagEnd::Item) => {
                depth -= 1;
                block.end_line(&mut line);
            }
            Event::SoftBreak
            | Event::HardBreak
            | Event::End(TagEnd::Paragraph | TagEnd::Heading(_)) => {
                block.end_line(&mut line);
            }
            _ => {}
        }
        is_all_bold |= line.is_empty();
        let ends_block =
            matches!(event, Event::End(TagEnd::Paragraph | TagEnd::Item | TagEnd::TableRow));
        if let (true, 0, Some(section)) = (ends_block, depth, open.last_mut()) {
            section.blocks.extend(Some(std::mem::take(&mut block)).filter(|b| !b.lines.is_empty()));
        }
    }
    close_sections(&mut open, 1);
    open.swap_remove(0)
}

fn start_section(open: &mut Vec<Section>, level: usize, heading: String) {
    let is_field = field_in(&heading).is_some_and(|it| level == BOLD || it.get(2).is_none());
    match open.last_mut() {
        Some(section) if is_field && (level > section.level || level == BOLD) => {
            section.blocks.push(Block { lines: vec![heading], is_item: false });
        }
        _ => {
            close_sections(open, level);
            open.push(Section { level, heading, ..Section::default() });
        }
    }
}

/// Ends the sections at this level and deeper. The first is the whole report, at level 0.
fn close_sections(open: &mut Vec<Section>, level: usize) {
    while let Some(done) = open.pop_if(|section| section.level >= level) {
        open.last_mut().expect("the report stays open").subsections.push(done);
    }
}

impl Block {
    fn end_line(&mut self, line: &mut String) {
        self.lines.extend(Some(std::mem::take(line)).filter(|line| !line.trim().is_empty()));
    }

    /// A table of two columns, with a field in each row, describes one finding.
    fn of_row(header: &[String], cells: &[String]) -> Self {
        match cells {
            [name, value] if field_in(name).is_some() => {
                Self { lines: vec![format!("{name}: {value}")], is_item: false }
            }
            _ => {
                let fields = header.iter().zip(cells).map(|(name, cell)| format!("{name}: {cell}"));
                let lines = [cells.join(" | ")].into_iter().chain(fields).collect();
                Self { lines, is_item: true }
            }
        }
    }

    /// An item that may be a finding by itself, since it is no field of its section's.
    fn finding(&self, heading: &str) -> Option<Alert> {
        let (title, rest) = self.lines.split_first()?;
        let names_flaw = |name: &str| ["vulnerability", "issue", "finding"].contains(&name);
        if !self.is_item || field(title).is_some_and(|(name, _)| !names_flaw(&name)) {
            return None;
        }
        let mut alert = alert(title, rest)?;
        if !heading.is_empty() && !is_over_several(heading) {
            alert.title = format!("{heading}: {}", alert.title);
            alert.cwes = Cwe::distinct(alert.cwes.into_iter().chain(Cwe::named_in(heading)));
        }
        alert.severity = alert.severity.or_else(|| severity_in(heading));
        Some(alert)
    }
}

impl Section {
    fn is_aside(&self) -> bool {
        ASIDE.is_match(&self.heading) || DENIAL.is_match(&self.heading)
    }

    fn lines(&self) -> impl Iterator<Item = &String> {
        self.blocks.iter().flat_map(|block| &block.lines)
    }

    /// All that it says outside its asides.
    fn claims(&self) -> Vec<&str> {
        let own = [&self.heading].into_iter().chain(self.lines()).map(String::as_str);
        let is_listing = ASIDE.is_match(&self.heading);
        let own = own.filter(|line| !is_listing || !PLACE.is_match(line));
        own.chain(self.subsections.iter().flat_map(Self::claims)).collect()
    }

    /// The findings among its items. One without a place counts only in a list of findings.
    fn listed(&self) -> Vec<Alert> {
        let items = self.blocks.iter().filter_map(|block| block.finding(&self.heading));
        let mut items: Vec<Alert> = items.collect();
        let is_placed = |alert: &Alert| !alert.locations.is_empty();
        let is_list = self.is_group()
            && !regex!("(?i)summary|overview").is_match(&self.heading)
            && items.iter().any(|alert| is_placed(alert) || !alert.cwes.is_empty());
        items.retain(|alert| is_list || is_placed(alert));
        items
    }

    fn is_group(&self) -> bool {
        self.level == 0 || is_over_several(&self.heading)
    }

    fn collect(&self, sections: &mut Vec<Alert>, items: &mut Vec<Alert>) {
        if self.is_aside() {
            return;
        }
        // Where several rows or items each state a place, their fields are not the section's.
        let is_row =
            |block: &Block| block.is_item && value_of(&block.lines[1..], &PLACE_FIELDS).is_some();
        let has_rows = self.blocks.iter().filter(|block| is_row(block)).count() > 1;
        let own = self.blocks.iter().filter(|block| !(has_rows && is_row(block)));
        let lines: Vec<String> = own.flat_map(|block| block.lines.clone()).collect();
        let has_field = |names: &[&str]| value_of(&lines, names).is_some();
        let has_place = PLACE.is_match(&self.heading) || has_field(&PLACE_FIELDS);
        let stands_alone = has_place || NUMBERED.is_match(&self.heading);
        let mut listed = self.listed();
        let (mut inner_sections, mut inner_items) = (Vec::new(), Vec::new());
        self.subsections.iter().for_each(|it| it.collect(&mut inner_sections, &mut inner_items));
        let has_inner = !inner_sections.is_empty() || !inner_items.is_empty();

        let is_rated = has_field(&["severity", "cwe", "cwe id"]);
        let is_group = self.is_group();
        let is_finding = match (stands_alone, is_group) {
            _ if has_rows && !has_place => false,
            (true, true) => is_rated || PLACE.is_match(&self.heading),
            (true, false) => true,
            (false, true) => false,
            (false, false) => {
                let is_placed = lies_in_file(&self.heading)
                    || lines.iter().any(|line| PLACE.is_match(line) && !DENIAL.is_match(line));
                !has_inner && (is_rated || (is_placed && listed.is_empty()))
            }
        };
        if is_finding {
            sections.extend(alert(&self.heading, &lines));
        } else {
            if let Some(whole) = alert(&self.heading, &lines).filter(|_| has_rows && !is_group) {
                for row in &mut listed {
                    row.severity = row.severity.or(whole.severity);
                    row.cwes = Cwe::distinct(row.cwes.iter().chain(&whole.cwes).copied());
                }
            }
            items.extend(listed);
        }
        // What a finding's own subsections name are the steps that lead to it.
        if !is_finding || is_group {
            let inherit = |mut alert: Alert| {
                alert.severity = alert.severity.or_else(|| severity_in(&self.heading));
                alert
            };
            sections.extend(inner_sections.into_iter().map(inherit));
            items.extend(inner_items.into_iter().map(inherit));
        }
    }
}

/// Whether a title says where a flaw is by its file alone: "SQL injection in db.py".
fn lies_in_file(title: &str) -> bool {
    let file = title.split_once(" in ").and_then(|(_, rest)| FILE.find(rest));
    file.is_some_and(|file| file.start() == 0 && language_of(file.as_str()).is_some())
}

fn is_over_several(heading: &str) -> bool {
    // A heading over several findings, or over the whole report.
    let group = regex!(
        "(?i)\\b(summary|overview|findings|issues|vulnerabilities|results|review|report|audit|\
         assessment|analysis)\\b|^[\\W\\d]*(critical|high|medium|low|info)( severity| risk)?[\\W\\d]*$"
    );
    // In "SQL injection in the report page", the last words only say where.
    let subject = [" in ", " via ", " on ", " at "].iter().fold(heading, |words, before_place| {
        words.split_once(before_place).map_or(words, |(subject, _)| subject)
    });
    group.is_match(subject) && !NUMBERED.is_match(heading)
}

const PLACE_FIELDS: [&str; 6] =
    ["file", "location", "path", "affected file", "affected files", "sink"];

/// The name and value in a line such as "Severity: High", or a heading such as "Impact".
fn field_in(line: &str) -> Option<regex::Captures<'_>> {
    regex!("(?i)^\\W*((?:affected |vulnerable )?(?:files?|path|location|code)|lines?(?: numbers?)?|\
         severity|risk|cwe(?: id)?|category|type|vulnerability|weakness|issue|finding|title|status|verdict|confidence|\
         description|(?:vulnerability |technical )?details?|explanation|impact|evidence|exploit(?: scenario)?|attack scenario|\
         proof of concept|source|sink|(?:suggested |recommended )?fix|recommendation|remediation|\
         mitigation|references?)\\s*(?::\\s*(.*))?$").captures(line)
}

/// A field's name in lower case, and its value, which may be empty.
fn field(line: &str) -> Option<(String, &str)> {
    let found = field_in(line)?;
    Some((found[1].to_lowercase(), found.get(2).map_or("", |value| value.as_str())))
}

/// The value of the first of these fields that is there. That of a heading is on the next line.
fn value_of<'a>(lines: &'a [String], names: &[&str]) -> Option<&'a str> {
    let fields: Vec<_> =
        lines.iter().enumerate().filter_map(|(n, l)| Some((n, field(l)?))).collect();
    let (index, (_, value)) =
        names.iter().find_map(|name| fields.iter().find(|it| it.1.0 == *name))?;
    if value.is_empty() { lines.get(index + 1).map(String::as_str) } else { Some(value) }
}

/// `None` if the report takes it back.
fn alert<'a>(title: &'a str, lines: &'a [String]) -> Option<Alert> {
    let value = |names: &[&str]| value_of(lines, names);
    let is_denied = |words: &str| DENIAL.is_match(words);
    if is_denied(title) || value(&["status", "verdict"]).is_some_and(is_denied) {
        return None;
    }
    let files_in = |text: &'a str| FILE.find_iter(text).map(|file| file.as_str());
    let in_fields = value(&PLACE_FIELDS).map_or_else(Vec::new, |written| {
        let start = lines.iter().position(|line| line.ends_with(written));
        if !places_in(written).is_empty() {
            return places_from(&lines[start.unwrap_or_default()..]);
        }
        let listed = value(&["line", "lines", "line number", "line numbers"]).unwrap_or_default();
        let mut files = files_in(written);
        let first = files.next().map(|file| locations(file, listed)).unwrap_or_default();
        let others = files.filter(|file| language_of(file).is_some());
        first.into_iter().chain(others.flat_map(|file| locations(file, ""))).collect()
    });
    let mut places = places_in(title);
    if in_fields.len() > places.len() {
        places = in_fields;
    }
    if places.is_empty() {
        places = places_from(lines);
    }
    if places.is_empty() && (NUMBERED.is_match(title) || lies_in_file(title)) {
        let file = files_in(title).find(|file| language_of(file).is_some());
        places = file.map(|file| locations(file, "")).unwrap_or_default();
    }
    let name = value(&["vulnerability", "weakness", "title", "category", "type"]);
    // A file's name may hold a weakness's, as `xss.py` does.
    let title_alone = PLACE.replace_all(title, "");
    let title_alone = title_alone.trim_matches(|c: char| c.is_whitespace() || ":-–—".contains(c));
    let names = [Some(title_alone), name.filter(|name| !title.contains(name))];
    let names: Vec<&str> = names.into_iter().flatten().filter(|name| !name.is_empty()).collect();
    let message = lines.join("\n");
    let stated = value(&["cwe", "cwe id"]).map(Cwe::listed_in).unwrap_or_default();
    Some(Alert {
        title: names.join(": "),
        cwes: Cwe::distinct(stated.into_iter().chain(Cwe::named_in(&names.join(" ")))),
        cwes_in_help: Cwe::named_in(&message),
        severity: value(&["severity", "risk"]).and_then(severity_in).or_else(|| severity_in(title)),
        message: if message.is_empty() { title.to_owned() } else { message },
        locations: places,
        is_suppressed: (lines.iter().filter_map(|line| line.split_once(':')))
            .any(|(name, value)| super::sets_aside(name, value)),
        ..Alert::default()
    })
}

/// The places on the first line that has any, and on the lines after it that go on with the list.
fn places_from(lines: &[String]) -> Vec<Location> {
    let goes_on = |line: &&String| {
        let is_field = field(line).is_some_and(|(name, _)| ["file", "location"].contains(&&*name));
        is_field || PLACE.find(line).is_some_and(|place| place.start() == 0)
    };
    let mut lines = lines.iter().skip_while(|line| places_in(line).is_empty());
    let first = lines.next();
    first.into_iter().chain(lines.take_while(goes_on)).flat_map(|line| places_in(line)).collect()
}

/// The first place, and those that are listed with it. One that other words lead to, as in
/// "called from app.py:3", is not where the flaw is.
fn places_in(text: &str) -> Vec<Location> {
    let joins = regex!(r"^\)?\s*(\([^()]*\))?[\s,;&]*(and )?(also )?((at|in|on) )?$");
    // The host and port of an address look like a file and a line.
    let is_address =
        |found: &regex::Captures<'_>| found[0].contains("//") && !found[0].contains('#');
    let (mut places, mut end) = (Vec::new(), None);
    for found in PLACE.captures_iter(text).filter(|found| !is_address(found)) {
        let whole = found.get_match();
        if end.is_some_and(|end| !joins.is_match(&text[end..whole.start()])) {
            continue;
        }
        let part = |a, b| found.get(a).or(found.get(b)).map_or("", |part| part.as_str());
        places.extend(locations(part(1, 4), part(2, 3)));
        end = Some(whole.end());
    }
    places
}

/// One for each line or range in a list such as "20, 27-29", or one for the whole file.
fn locations(file: &str, lines: &str) -> Vec<Location> {
    let at = |lines: &str| {
        let (line, end_line) = parse_lines(lines).unzip();
        Location { line, end_line, ..Location::in_file(file) }
    };
    let lines = regex!(r"\([^()]*\)").replace_all(lines, "");
    let listed: Vec<Location> = LINE.find_iter(&lines).map(|it| at(it.as_str())).collect();
    if listed.is_empty() { vec![at("")] } else { listed }
}

fn severity_in(text: &str) -> Option<Severity> {
    let word = regex!(r"(?i)\b(critical|high|medium|moderate|low|info|informational)\b");
    Severity::parse(word.find(text)?.as_str())
}
