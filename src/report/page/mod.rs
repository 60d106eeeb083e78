//! `report.html`: one file that needs nothing else.
//!
//! The scores and charts are laid out here, so they show without JavaScript. The script adds the
//! switches, and lists cases and projects from [`data`]. It puts outside text into the page only
//! as text nodes.

mod data;
mod leaderboard;

use std::io::{self, Write};

use base64::prelude::{BASE64_STANDARD, Engine};
use minijinja::value::Serde;
use minijinja::{Environment, UndefinedBehavior, Value, context};
use sha2::{Digest, Sha256};

use super::link::Link;
use super::standings::{MOST_CHARTED, Standings};
use super::tables::{self, accounts, breakdowns, comparisons, measures};
use super::{changes, chart, figures};
use crate::run::Outcome;
use crate::summary::{Ranking, Rule, RuleVerdict, ScannerSummary, Summary};
use crate::text::{printable, with_lf};

const TEMPLATE: &str = include_str!("assets/report.html");
const STYLE: &str = include_str!("assets/report.css");
const SCRIPTS: [&str; 12] = [
    include_str!("assets/data.js"),
    include_str!("assets/filter.js"),
    include_str!("assets/dom.js"),
    include_str!("assets/theme.js"),
    include_str!("assets/list.js"),
    include_str!("assets/answer.js"),
    include_str!("assets/source.js"),
    include_str!("assets/finding.js"),
    include_str!("assets/project.js"),
    include_str!("assets/detail.js"),
    include_str!("assets/dialog.js"),
    include_str!("assets/main.js"),
];
/// Rankings past these get a leaderboard but no charts.
const MOST_SCOPES: usize = 4;
/// With more scanners, each is compared only with the next in its ranking.
const MOST_COMPARED_IN_FULL: usize = 5;

pub(super) fn write(outcome: &Outcome, out: &mut dyn Write) -> io::Result<()> {
    // A browser hashes them with LF line ends, whatever the checkout had.
    let style = with_lf([chart::STYLE, chart::THEME, STYLE].concat());
    let script = with_lf(format!("\"use strict\";\n{}", SCRIPTS.concat()));
    let policy = format!(
        "default-src 'none'; img-src data:; base-uri 'none'; form-action 'none'; \
         style-src '{}'; script-src '{}'",
        hash(&style),
        hash(&script)
    );
    let mut templates = Environment::new();
    templates.set_undefined_behavior(UndefinedBehavior::Strict);
    let values = values(&outcome.summary, policy, style);
    // The name's ending turns HTML escaping on.
    let page = templates.render_named_str("report.html", &with_lf(TEMPLATE.to_owned()), values);
    out.write_all(printable(&page.map_err(io::Error::other)?).as_bytes())?;

    write!(out, "\n<script type=\"application/json\" id=\"data\">")?;
    data::write(outcome, out)?;
    writeln!(out, "</script>\n<script>{script}</script>\n</body>\n</html>")
}

fn hash(source: &str) -> String {
    format!("sha256-{}", BASE64_STANDARD.encode(Sha256::digest(source)))
}

fn values(summary: &Summary, policy: String, style: String) -> Value {
    let scanners = summary.scanners.iter().enumerate();
    let scopes = summary.rankings.iter().take(MOST_SCOPES).map(|ranking| &ranking.scope);
    context! {
        policy,
        style,
        incomplete => figures::incomplete(summary),
        scored => figures::dataset(summary),
        scored_pieces => Serde(figures::dataset_pieces(summary)),
        samples => figures::has_samples(summary),
        triage => figures::is_triage(summary),
        fixing => figures::is_fix(summary),
        has_labels => summary.dataset.cases > 0,
        has_projects => figures::asks_about_projects(summary),
        dataset => Serde(&summary.dataset),
        version => summary.version.as_str(),
        changes => Serde(changes::list(summary, 0)),
        change_counts => Serde(changes::table(summary)),
        change_kinds => Serde(changes::KINDS.map(|(filter, _, name, _)| (filter, name))),
        gates => Serde(&summary.gates),
        rules => summary.verdicts.iter().map(|verdict| of_rule(summary, verdict)).collect::<Value>(),
        scopes => Serde(scopes.collect::<Vec<_>>()),
        most_charted => (summary.scanners.len() > MOST_CHARTED).then_some(MOST_CHARTED),
        fixes => Serde(accounts::fixes(summary)),
        confirmed => Serde(tables::review::confirmed(summary)),
        unlabelled => Serde(measures::unlabelled(summary)),
        accounts => Serde([accounts::answers(summary), accounts::unanswered(summary)]),
        breakdowns => Serde(breakdowns::all(summary)),
        scanners => scanners.map(|(index, scanner)| of_scanner(index, scanner)).collect::<Value>(),
    }
}

/// All that changes with the rule.
fn of_rule(summary: &Summary, verdict: &RuleVerdict) -> Value {
    let rule = verdict.rule;
    // The page opens with each ranking as the terminal shows it, which for one that holds a
    // yes-or-no scanner is under `any`.
    let is_opening = rule == figures::own_rule(summary);
    let rule_of = |it: &Ranking| if is_opening && it.rule == Rule::Any { Rule::Any } else { rule };
    let rankings = summary.rankings.iter().enumerate();
    let standings: Vec<_> =
        rankings.map(|(n, it)| Standings::new(summary, n, rule_of(it))).collect();
    let scope = |standings: &Standings| {
        let columns = [None].into_iter().chain(standings.columns().map(Some));
        let maps: Vec<_> = columns.map(|column| breakdowns::heat_map(standings, column)).collect();
        let drawn = |it: chart::Chart| context! { svg => it.svg(), title => it.title, caption => it.caption };
        let charts: Value = chart::all(standings).into_iter().map(drawn).collect();
        context! { charts, maps => Serde(maps) }
    };
    let mut notes = figures::notes(summary, rule, |_| true);
    notes.extend(figures::unmatched_names(summary));
    context! {
        name => rule.name(),
        meaning => figures::meaning(rule),
        verdict => verdict.verdict.as_str(),
        notes => Serde(notes),
        leaderboards => Serde(standings.iter().map(leaderboard::of).collect::<Vec<_>>()),
        caption => match summary.is_ranked_by_review() {
            true => Some(tables::review::caption(summary)),
            false => standings.first().map(tables::leaderboard::caption),
        },
        measures => Serde(measures::all(summary, rule)),
        comparisons => Serde(comparisons::table(summary, rule, MOST_COMPARED_IN_FULL)),
        cost => Serde(accounts::cost(summary, rule)),
        scopes => standings.iter().take(MOST_SCOPES).map(scope).collect::<Value>(),
    }
}

fn of_scanner(index: usize, scanner: &ScannerSummary) -> Value {
    let parameters = scanner.setup.iter().flat_map(|setup| &setup.parameters);
    let gaps = [("failed", scanner.status.failed), ("missing", scanner.status.missing)];
    let gaps = gaps.into_iter().filter(|(_, answers)| *answers > 0).map(|(status, answers)| {
        (format!("{answers} {status}"), Link::to_scanner(&scanner.name).with("status", status))
    });
    context! {
        gaps => Serde(gaps.collect::<Vec<_>>()),
        name => scanner.name.as_str(),
        marker => chart::marker(index, 0.0, 0.0),
        setup => Serde(&scanner.setup),
        parameters => parameters.map(|(name, value)| format!("{name}: {value}")).collect::<Value>(),
    }
}
