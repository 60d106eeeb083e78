//! The config's `expect` gates: checking their names before a run, and their figures after it.

use super::config::Config;
use crate::score::summary::Summary;
use crate::support::error::Result;
use crate::support::progress::Progress;

pub(super) fn validate(config: &Config, scanners: &[&str]) -> Result<()> {
    config.expect.iter().enumerate().try_for_each(|(index, gate)| {
        gate.validate(scanners).map_err(|problem| config.error(&format!("expect.{index}"), problem))
    })
}

/// Adds each gate's result to the summary.
pub(super) fn check(config: &Config, summary: &mut Summary, progress: &Progress) {
    for gate in &config.expect {
        let is_in_run = |name: &&String| summary.scanners.iter().any(|s| s.name == **name);
        match [&gate.scanner].into_iter().chain(&gate.not_worse_than).find(|n| !is_in_run(n)) {
            Some(name) => progress.warn(format!("--model leaves out {name}, so a gate is skipped")),
            None => summary.gates.push(gate.check(summary)),
        }
    }
}
