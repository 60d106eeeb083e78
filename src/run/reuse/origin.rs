//! Keeping the answers of two servers or programs from passing for those of one scanner.

use crate::cassette::Origin;
use crate::error::Result;
use crate::provider::secrets::redact_server;
use crate::run::Plan;
use crate::run::driver::Coverage;
use crate::run::model::Model;

impl Plan<'_> {
    /// Refuses to record a model whose recordings came from another server or program, until the
    /// config says whether that is the same scanner.
    pub(in crate::run) fn check_origin(
        &self,
        model: &Model,
        coverage: &Coverage,
        server: &str,
    ) -> Result<()> {
        let Coverage { cassette, visited, .. } = coverage;
        // The program is read before it is started, because it may then update itself.
        model.command.iter().for_each(|command| command.read_program());
        if model.config.keep_recordings {
            return Ok(());
        }
        let difference = |origin: &Origin| {
            if !is_same_server(&origin.server, server) {
                let then = redact_server(&origin.server);
                return Some(format!("another server ({then}, not {server})"));
            }
            let program = model.command.as_ref()?.other_program(origin.fingerprint.as_ref()?)?;
            Some(format!("another version of {program}"))
        };
        let in_use = visited.iter().filter_map(|key| cassette.origin(key)).find_map(difference);
        // A selection of other cases reuses nothing today, but the whole run would mix the two.
        let of_revision = cassette.origins().filter(|o| o.revision == model.config.revision);
        let all_others = || of_revision.map(difference).collect::<Option<Vec<_>>>()?.pop();
        let Some(other) = in_use.or_else(all_others) else { return Ok(()) };
        let problem = format!(
            "{} has recordings from {other}, so nothing was sent. To ask again, set a new \
             `revision`. If it is the same scanner, set `keep_recordings: true`.",
            model.name
        );
        Err(model.error(self.eval, problem))
    }
}

/// Commands have no address, and their fingerprints tell them apart.
fn is_same_server(then: &str, now: &str) -> bool {
    let address = |server: &str| {
        let server = redact_server(server);
        server.contains("://").then(|| server.replacen("://localhost", "://127.0.0.1", 1))
    };
    address(then) == address(now)
}
