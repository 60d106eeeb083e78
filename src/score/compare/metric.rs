//! The figures that scanners can be ranked by.
//!
//! To add one, give it a variant, a [`Metric::estimate`] and a name in the summary's words, and say
//! whether it [`Metric::depends_on_rule`]. It then ranks, compares and gates like any other.

use strum::{EnumIter, IntoEnumIterator, IntoStaticStr};

use crate::review::Measure;
use crate::score::figures::confidence::Curve;
use crate::score::figures::estimate::Estimate;
use crate::score::figures::flaws::{self, Silence};
use crate::score::figures::located::{located_f1, located_precision};
use crate::score::figures::metrics::{self, ACCURACY, F1, FPR, PRECISION, TPR, rate_estimate};
use crate::score::figures::owasp::owasp_score;
use crate::score::figures::scoresheet::{Evidence, mean_estimate};
use crate::score::{Figure, Rule, Scores};

/// As a string, each is its key in `summary.json`.
#[derive(Debug, Clone, PartialEq, EnumIter, IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub(crate) enum Metric {
    OwaspScore,
    Informedness,
    #[strum(serialize = "located.f1")]
    LocatedF1,
    #[strum(serialize = "located.precision")]
    LocatedPrecision,
    Tpr,
    Fpr,
    Precision,
    Accuracy,
    F1,
    Mcc,
    Auc,
    PairAccuracy,
    /// In triage, the informedness with each flaw counted once.
    #[strum(serialize = "triage.informedness")]
    TriageInformedness,
    #[strum(serialize = "triage.flaws_lost")]
    FlawsLost,
    #[strum(serialize = "triage.alarms_removed")]
    AlarmsRemoved,
    /// The share of provable flaws that have a verified fix.
    #[strum(serialize = "fixes.rate")]
    FixRate,
    /// A figure that comes from a person's rulings. Its intervals come with it.
    Review(Measure),
    /// The precision on code of which this share is flawed.
    PrecisionAtPrevalence(f64),
    /// The mean of the user's scorer with this name.
    Scorer(String),
}

impl Metric {
    /// Every figure of a run with this prevalence and these scorers.
    pub fn all(prevalence: f64, scorers: &[&str]) -> impl Iterator<Item = Self> {
        Self::iter().flat_map(move |metric| match metric {
            Self::Review(_) => Measure::iter().map(Self::Review).collect(),
            Self::PrecisionAtPrevalence(_) => vec![Self::PrecisionAtPrevalence(prevalence)],
            Self::Scorer(_) => scorers.iter().map(|it| Self::Scorer((*it).to_owned())).collect(),
            plain => vec![plain],
        })
    }

    /// Its dotted path in a scanner's entry, as `rank_by` gives it.
    pub fn path(&self, rule: Rule) -> String {
        let key: &str = self.into();
        match self {
            Self::Review(measure) => format!("review.{measure}"),
            Self::Scorer(name) => format!("scores.{name}.mean"),
            _ if self.depends_on_rule() => format!("{}.{key}", rule.name()),
            _ => key.to_owned(),
        }
    }

    /// Whether it stands among the scores under each rule.
    pub fn depends_on_rule(&self) -> bool {
        let is_of_triage =
            matches!(self, Self::TriageInformedness | Self::FlawsLost | Self::AlarmsRemoved);
        !is_of_triage && !matches!(self, Self::FixRate | Self::Review(_) | Self::Scorer(_))
    }

    /// 1 where higher is better, and −1 where lower is.
    pub fn sign(&self) -> f64 {
        match self {
            Self::Fpr | Self::FlawsLost | Self::Review(Measure::CostPerFlaw) => -1.0,
            _ => 1.0,
        }
    }

    /// Whether a scanner that guesses gets 0, however often it says yes.
    pub fn is_zero_for_guessing(&self) -> bool {
        matches!(self, Self::OwaspScore | Self::Informedness | Self::Mcc | Self::TriageInformedness)
    }

    /// Whether findings that fit no label count against it.
    pub fn counts_unlabelled(&self) -> bool {
        matches!(self, Self::LocatedF1 | Self::LocatedPrecision)
    }

    /// The figure with each case's part in its error, by which two scanners are compared.
    pub fn estimate(&self, evidence: &Evidence) -> Option<Estimate> {
        let Evidence { tally, rule, results, .. } = evidence;
        match self {
            Self::OwaspScore => owasp_score(results),
            Self::Informedness => metrics::informedness(results),
            Self::LocatedF1 => located_f1(&evidence.of_all_projects(), &evidence.leftovers),
            Self::LocatedPrecision => {
                located_precision(&evidence.of_all_projects(), &evidence.leftovers)
            }
            Self::Tpr => rate_estimate(results, TPR),
            Self::Fpr => rate_estimate(results, FPR),
            Self::Precision => rate_estimate(results, PRECISION),
            Self::Accuracy => rate_estimate(results, ACCURACY),
            Self::F1 => rate_estimate(results, F1),
            Self::Mcc => metrics::mcc(results),
            Self::Auc => Some(Curve::of(results, tally.under(*rule).confidences.as_ref()?)?.auc()),
            Self::PairAccuracy => Estimate::ratio(metrics::pairs_right(results).into_iter()),
            // A handful of false alarms decides it, which is too few for a variance.
            Self::PrecisionAtPrevalence(_) => None,
            Self::Review(_) => None,
            Self::TriageInformedness => flaws::informedness(results),
            Self::FlawsLost => Estimate::ratio(flaws::lost(results, Silence::Keeps).into_iter()),
            Self::AlarmsRemoved => rate_estimate(results, flaws::ALARMS_REMOVED),
            Self::FixRate => {
                let verified = tally.verified.as_ref()?;
                Estimate::ratio(results.iter().map(|result| {
                    let is_provable = evidence.grouping.cases[result.case].is_provable;
                    let answers = if is_provable { result.answers } else { 0 };
                    (*result, (verified[result.case].into(), answers.into()))
                }))
            }
            Self::Scorer(name) => mean_estimate(results, tally.values.get(name.as_str())?),
        }
    }

    /// The figure as [`Scores`] hold it. `None` also for a figure that does not stand under a rule.
    pub fn read(&self, scores: &Scores) -> Option<Figure> {
        let located = scores.located.as_ref();
        let (value, interval) = match self {
            Self::OwaspScore => (scores.owasp_score, scores.owasp_score_ci),
            Self::Informedness => (scores.informedness, scores.informedness_ci),
            Self::LocatedF1 => (located?.f1, located?.f1_ci),
            Self::LocatedPrecision => (located?.precision, located?.precision_ci),
            Self::Tpr => (scores.tpr, scores.tpr_ci),
            Self::Fpr => (scores.fpr, scores.fpr_ci),
            Self::Precision => (scores.precision, scores.precision_ci),
            Self::Accuracy => (scores.accuracy, scores.accuracy_ci),
            Self::F1 => (scores.f1, scores.f1_ci),
            Self::Mcc => (scores.mcc, scores.mcc_ci),
            Self::Auc => (scores.auc, scores.auc_ci),
            Self::PairAccuracy => (scores.pair_accuracy, scores.pair_accuracy_ci),
            Self::PrecisionAtPrevalence(_) => {
                (scores.precision_at_prevalence, scores.precision_at_prevalence_ci)
            }
            _ => return None,
        };
        Some(Figure { value: value?, interval })
    }
}
