//! Every public item of the first release, used as a program written against it would. Lines are
//! only ever added here.

use std::collections::BTreeMap;
use std::fmt::Debug;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};
use vulneval::summary::*;
use vulneval::*;

/// Compiles only while each type has these traits, and these fields with these types.
macro_rules! released {
    ($($name:ident [$($bound:path),*] { $($field:ident: $kind:ty),* })*) => {$(
        const _: fn($name) = |value| {
            fn has<T: Send + Sync $(+ $bound)*>(_: &T) {}
            has(&value);
            $(let _: &$kind = &value.$field;)*
        };
    )*};
}

released! {
    Summary [Debug, Clone, Serialize] {
        format: u32, complete: bool, headline: Rule, verdict: String,
        dataset: DatasetSummary, scanners: Vec<ScannerSummary>,
        baselines: Vec<ScannerSummary>, rankings: Vec<Ranking>,
        comparisons: Vec<Comparison>, gates: Vec<GateResult>, notes: Vec<String>
    }
    DatasetSummary [Debug, Clone, Default, Serialize] {
        cases: usize, vulnerable: usize, name: Option<String>, digest: Option<String>,
        view: Option<String>, context: bool
    }
    ScannerSummary [Debug, Clone, Default, Serialize] {
        name: String, cases: usize, status: StatusCounts, any: Scores,
        typed: Option<Scores>, exact: Option<Scores>, fuzzy_type_matches: usize,
        findings_per_case: Option<f64>, unmatched_names: Vec<NameCount>, fixes: Fixes,
        usage: Spend, setup: Option<Setup>, notes: Vec<String>
    }
    StatusCounts [Debug, Copy, Default, Eq, Serialize] {
        answered: usize, refused: usize, truncated: usize, unreadable: usize, failed: usize,
        missing: usize
    }
    Scores [Debug, Clone, Default, PartialEq, Serialize] {
        tp: usize, fp: usize, tn: usize, fn_: usize, tpr: Option<f64>,
        tpr_ci: Option<Interval>, fpr: Option<f64>, fpr_ci: Option<Interval>,
        precision: Option<f64>, precision_ci: Option<Interval>, accuracy: Option<f64>,
        accuracy_ci: Option<Interval>, f1: Option<f64>, f1_ci: Option<Interval>,
        mcc: Option<f64>, mcc_ci: Option<Interval>, owasp_score: Option<f64>,
        owasp_score_ci: Option<Interval>, pair_accuracy: Option<f64>,
        pair_accuracy_ci: Option<Interval>, flip_rate: Option<f64>,
        categories: BTreeMap<String, Scores>, by: BTreeMap<String, BTreeMap<String, Scores>>
    }
    NameCount [Debug, Clone, Eq, Serialize] {
        name: String, count: usize
    }
    Fixes [Debug, Clone, Default, Eq, Serialize] {
        vulnerable: usize, offered: usize, quoted: Option<usize>, applies: Option<usize>,
        parses: Option<usize>, verified: Option<usize>, does_not_build: Option<usize>,
        breaks_behaviour: Option<usize>, still_vulnerable: Option<usize>,
        timed_out: Option<usize>, safe_broken: Option<usize>
    }
    Ranking [Debug, Clone, Serialize] {
        scope: String, cases: usize, entries: Vec<Ranked>
    }
    Ranked [Debug, Clone, Serialize] {
        name: String, baseline: bool, any: Scores, typed: Option<Scores>,
        exact: Option<Scores>
    }
    Comparison [Debug, Clone, Serialize] {
        a: String, b: String, rule: Rule, cases: usize, only_a: usize, only_b: usize,
        p: f64, owasp_score_difference: Option<f64>,
        owasp_score_difference_ci: Option<Interval>, only_a_cases: Vec<String>,
        only_b_cases: Vec<String>
    }
    GateResult [Debug, Clone, Serialize] {
        scanner: String, passed: bool, detail: String
    }
    Request [Debug, Clone, PartialEq, Serialize, DeserializeOwned] {
        model: String, messages: Vec<Message>, schema: Arc<Schema>, output: Option<Output>,
        temperature: Option<f64>, reasoning_effort: Option<String>, max_tokens: Option<u64>,
        extra: Map<String, Value>, sample: u32
    }
    Message [Debug, Clone, PartialEq, Serialize, DeserializeOwned] {
        role: Role, content: String
    }
    Schema [Debug, Clone, PartialEq, Serialize, DeserializeOwned] {
        name: String, description: String, parameters: Value
    }
    Reply [Debug, Clone, PartialEq, Serialize, DeserializeOwned] {}
    Setup [Debug, Clone, Default, PartialEq, Serialize] {
        id: String, prompt: String, prompt_names_weakness: bool,
        parameters: Map<String, Value>, versions: Vec<String>
    }
    Spend [Debug, Copy, Default, PartialEq, Serialize] {
        input_tokens: u64, cached_input_tokens: u64, output_tokens: u64,
        reasoning_tokens: u64, cost_usd: Option<f64>
    }
    Rule [Debug, Copy, Eq, Serialize] {}
    Role [Debug, Copy, Eq, Serialize, DeserializeOwned] {}
    Output [Debug, Copy, Eq, Serialize, DeserializeOwned] {}
    Error [Clone, std::error::Error] {}
    ProviderError [Clone, std::error::Error] {}
    Eval [] {}
    Outcome [] {}
}

const _: [Rule; 3] = [Rule::Any, Rule::Typed, Rule::Exact];
const _: [Role; 2] = [Role::System, Role::User];
const _: [Output; 4] = [Output::JsonSchema, Output::Tool, Output::Json, Output::Text];
const _: fn(Interval) -> [f64; 2] = |interval| interval;
const _: fn(&Ranked) -> &Scores = Ranked::headline;
const _: fn(&Ranked, Rule) -> Option<&Scores> = Ranked::scores;
const _: fn(&ScannerSummary, Rule) -> Option<&Scores> = ScannerSummary::scores;

/// Does what each case's code says.
struct Scripted(Arc<AtomicUsize>);

#[async_trait]
impl Provider for Scripted {
    async fn ask(&self, request: &Request) -> Result<Reply, ProviderError> {
        let soon = Some(Duration::ZERO);
        let says = |word| request.messages[0].content.contains(&format!("{word}()"));
        match self.0.fetch_add(1, Ordering::SeqCst) {
            0 => Err(ProviderError::retry("busy", soon)),
            1 => Err(ProviderError::rate_limited("slow down", soon)),
            _ if request.model == "blind" => {
                Ok(Reply::text(r#"{"findings": []}"#).with_usage(0, 0))
            }
            _ if says("refuse") => Ok(Reply::refused("no").with_usage(0, 0)),
            _ if says("ramble") => Ok(Reply::truncated("{").with_usage(0, 0)),
            _ if says("fail") => Err(ProviderError::fail_case("broken")),
            _ if says("stop") => Err(ProviderError::stop_run("no credit")),
            _ => Ok(Reply::text(r#"{"findings": [{"cwe": 89}]}"#).with_usage(1_000, 10)),
        }
    }
}

fn eval(folder: &tempfile::TempDir, codes: &[&str], asked: &Arc<AtomicUsize>) -> Eval {
    let rows: String = codes.iter().map(|code| format!("{code},{code}(),true,89\n")).collect();
    std::fs::write(folder.path().join("cases.csv"), format!("id,code,vulnerable,cwe\n{rows}"))
        .unwrap();
    let config = "dataset: cases.csv\nconcurrency: 1\nmodels:\n\
                  - {id: own/m, max_tokens: 10, price: {input: 1, output: 100}}\n\
                  - {id: own/blind, max_tokens: 10, price: {input: 0, output: 0}}";
    std::fs::write(folder.path().join("eval.yaml"), config).unwrap();
    Eval::load(folder.path().join("eval.yaml")).unwrap().provider("own", Scripted(asked.clone()))
}

#[tokio::test]
async fn a_program_records_through_its_own_provider_and_replays() -> Result<()> {
    let (folder, asked) = (tempfile::tempdir().unwrap(), Arc::default());
    let eval = eval(&folder, &["find", "refuse", "ramble"], &asked);
    let outcome: Outcome = eval.record().await?;
    let (summary, scanner) = (outcome.summary(), &outcome.summary().scanners[0]);
    assert_eq!(
        (scanner.headline().tp, scanner.status.refused, scanner.status.truncated),
        (1, 1, 1)
    );
    assert_eq!((scanner.usage.cost_usd, outcome.stopped()), (Some(0.002), None));
    assert_eq!(summary.comparisons[0].only_a_cases, ["find"]);

    let replayed = eval.replay()?;
    assert_eq!(replayed.summary().scanners[0].any, scanner.any);
    assert_eq!(
        (asked.load(Ordering::SeqCst), replayed.warnings().len()),
        (8, outcome.warnings().len())
    );
    replayed.write(folder.path().join("out"))?;
    assert!(folder.path().join("out/summary.json").is_file());
    Ok(())
}

#[tokio::test]
async fn a_program_learns_why_a_run_is_incomplete() -> Result<()> {
    let (folder, asked) = (tempfile::tempdir().unwrap(), Arc::default());
    let failed = eval(&folder, &["fail"], &asked).record().await?;
    assert_eq!((failed.summary().complete, failed.summary().scanners[0].status.failed), (false, 1));
    let stopped = eval(&folder, &["stop"], &asked).record().await?;
    assert!(stopped.stopped().unwrap().contains("no credit"));
    let spent = eval(&folder, &["find"], &asked).max_cost(1e-6).record().await?;
    assert!(spent.stopped().is_some() && spent.summary().scanners[0].status.answered == 0);
    assert_eq!(Eval::load(folder.path().join("none.yaml")).err().map(|e| e.exit_code()), Some(2));
    Ok(())
}

#[test]
fn a_recording_can_be_spawned_on_another_thread() {
    fn is_send(_: impl Send) {}
    let eval = vulneval::Eval::load("eval.yaml").unwrap();
    is_send(eval.record());
}
