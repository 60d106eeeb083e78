//! `report.html`: one file that needs nothing else.
//!
//! The scores and charts are laid out here, so they show without JavaScript. The script adds the
//! switches and the case explorer, and puts outside text into the page only as text nodes.

mod explorer;
mod leaderboard;
mod lines;

use std::io::{self, Write};

use base64::prelude::{BASE64_STANDARD, Engine};
use minijinja::value::Serde;
use minijinja::{Environment, UndefinedBehavior};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::chart::{self, Standings};
use super::{figures, tables};
use crate::run::Outcome;
use crate::score::summary::{Rule, ScannerSummary, Summary};
use crate::support::text::{printable, with_lf};

const TEMPLATE: &str = include_str!("assets/report.html");
const STYLE: &str = include_str!("assets/report.css");
const SCRIPTS: [&str; 5] = [
    include_str!("assets/data.js"),
    include_str!("assets/dom.js"),
    include_str!("assets/list.js"),
    include_str!("assets/detail.js"),
    include_str!("assets/main.js"),
];
/// Rankings past these get a leaderboard but no charts.
const MOST_CHARTED: usize = 4;

pub(super) fn write(outcome: &Outcome, out: &mut dyn Write) -> io::Result<()> {
    // A browser hashes them with LF line ends, whatever the checkout had.
    let style = with_lf([chart::STYLE, STYLE].concat());
    let script = with_lf(format!("\"use strict\";\n{}", SCRIPTS.concat()));
    let explorer = explorer::collect(outcome);

    let mut values = values(&outcome.summary);
    values["policy"] = json!(format!(
        "default-src 'none'; img-src data:; base-uri 'none'; form-action 'none'; \
         style-src '{}'; script-src '{}'",
        hash(&style),
        hash(&script)
    ));
    values["style"] = json!(style);
    values["left_out"] = json!(explorer.left_out);

    let mut templates = Environment::new();
    templates.set_undefined_behavior(UndefinedBehavior::Strict);
    // The name's ending turns HTML escaping on.
    let page =
        templates.render_named_str("report.html", &with_lf(TEMPLATE.to_owned()), Serde(values));
    out.write_all(printable(&page.map_err(io::Error::other)?).as_bytes())?;

    // With no `<` in it, the data can neither end its element nor open a comment.
    let data = serde_json::to_string(&explorer)?.replace('<', "\\u003c");
    write!(out, "\n<script type=\"application/json\" id=\"data\">{data}</script>")?;
    writeln!(out, "\n<script>{script}</script>\n</body>\n</html>")
}

fn hash(source: &str) -> String {
    format!("sha256-{}", BASE64_STANDARD.encode(Sha256::digest(source)))
}

fn values(summary: &Summary) -> Value {
    let rules = Rule::all(summary.headline != Rule::Any);
    let scanners = || summary.scanners.iter().enumerate();
    let funnels = scanners().filter_map(|(index, scanner)| chart::funnel(index, scanner));
    let notes = figures::notes(summary).into_iter().chain(tables::unmatched_names(summary));
    json!({
        "verdict": summary.verdict,
        "incomplete": figures::incomplete(summary),
        "scored": figures::dataset(summary),
        "dataset": summary.dataset,
        "gates": summary.gates,
        "notes": notes.collect::<Vec<_>>(),
        "rules": rules.iter().map(|rule| under(summary, *rule)).collect::<Vec<_>>(),
        "scopes": summary.rankings.iter().take(MOST_CHARTED).map(|r| &r.scope).collect::<Vec<_>>(),
        "most_charted": (summary.scanners.len() > chart::MOST_SCANNERS).then_some(chart::MOST_SCANNERS),
        "funnels": funnels.take(chart::MOST_SCANNERS).collect::<Vec<_>>(),
        "accounts": tables::accounts(summary),
        "breakdowns": tables::breakdowns(summary),
        "scanners": scanners().map(|(index, scanner)| about(index, scanner)).collect::<Vec<_>>(),
    })
}

/// All that changes with the rule.
fn under(summary: &Summary, rule: Rule) -> Value {
    let standings: Vec<Standings> =
        summary.rankings.iter().map(|ranking| Standings::new(summary, ranking, rule)).collect();
    let charts = standings.iter().take(MOST_CHARTED).map(|standings| {
        json!({
            "scorecard": chart::scorecard(standings),
            "cost": chart::cost(standings),
            "heat": chart::heat_map(standings),
        })
    });
    json!({
        "name": rule.name(),
        "meaning": figures::meaning(rule),
        "leaderboards": standings.iter().map(leaderboard::of).collect::<Vec<_>>(),
        "comparisons": tables::comparisons(summary, rule),
        "charts": charts.collect::<Vec<_>>(),
    })
}

fn about(index: usize, scanner: &ScannerSummary) -> Value {
    let parameters = scanner.setup.iter().flat_map(|setup| &setup.parameters);
    json!({
        "name": scanner.name,
        "marker": chart::marker(index, 0.0, 0.0),
        "setup": scanner.setup,
        "parameters": parameters.map(|(name, value)| format!("{name}: {value}")).collect::<Vec<_>>(),
    })
}
