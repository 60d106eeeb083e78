//! Finding credential files in recordings. Earlier releases showed them to models.

use std::collections::{BTreeSet, HashMap};

use regex::{Regex, regex};

use crate::case::plain_path;
use crate::cassette::{Key, Recording, StoredRequest};
use crate::dataset::projects::withheld::is_credential;
use crate::import::answer;
use crate::provider;

/// Takes a cassette's recordings in the order in which they were made.
#[derive(Default)]
pub(crate) struct CredentialSearch {
    /// The path that each call of a turn reads, by the key of that turn. The file's text is in
    /// the next turn, and does not say where it is from.
    reads: HashMap<Key, Vec<Option<String>>>,
}

impl CredentialSearch {
    /// The credential files of which a recording holds some text.
    pub fn found_in(&mut self, recording: &Recording) -> BTreeSet<String> {
        // Where a path stands in a whole project's listing, and in the result of a search.
        let listed = regex!(r#"(?m)^<file path="(.+)">$"#);
        let matched = regex!(r"(?m)^([^:\n]+):\d+: ");
        let captured = |regex: &Regex, text: &str| -> Vec<String> {
            regex.captures_iter(text).map(|found| found[1].to_owned()).collect()
        };
        let (mut paths, mut texts) = (Vec::new(), Vec::new());
        match &recording.request {
            // No release that sent credential files had a gateway.
            StoredRequest::Gateway(_) => {}
            StoredRequest::First(request) => {
                texts.extend(request.messages.iter().map(|message| &message.content));
                paths.extend(texts.iter().flat_map(|text| captured(listed, text)));
                // An alert's id is `project:file:line:rule`, and its prompt shows that file.
                paths.extend(recording.case.split(':').nth(1).map(str::to_owned));
            }
            StoredRequest::Later(later) => {
                let results = &later.link.follow_up.results;
                texts.extend(results.iter().map(|result| &result.text));
                paths.extend(texts.iter().flat_map(|text| captured(matched, text)));
                let reads = self.reads.get(&later.link.parent).into_iter().flatten().zip(results);
                let reads = reads.filter(|(_, result)| !result.is_error);
                paths.extend(reads.filter_map(|(path, _)| path.clone()));
            }
        }

        let content = provider::decode(&recording.reply);
        // A workspace command reads the files by itself, so only what it quotes is recorded.
        let quoting = answer::read(&content).findings.into_iter();
        paths.extend(quoting.filter(|f| !f.vulnerable_code.is_empty()).map(|f| f.file));
        if !content.calls.is_empty() {
            let reads = content.calls.iter().map(|call| {
                let arguments: serde_json::Value = serde_json::from_str(&call.arguments).ok()?;
                Some(arguments["path"].as_str().filter(|_| call.name == "read_file")?.to_owned())
            });
            self.reads.insert(recording.key, reads.collect());
        }

        // Models and scanners write paths in many ways, and the rules take only plain ones.
        let plain = paths.iter().map(|path| plain_path(path));
        let mut found: BTreeSet<String> = plain.filter(|path| is_credential(path)).collect();
        // The first line of a file that is a private key, or the key in a cloud account's JSON.
        let private_key = regex!(r#"(?m)(^1: |"private_key": *")-----BEGIN [A-Z ]*PRIVATE KEY"#);
        if found.is_empty() && texts.iter().any(|text| private_key.is_match(text)) {
            found.insert("a private key".to_owned());
        }
        found
    }
}
