//! One line of a cassette.

use jiff::Timestamp;
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::key::Chain;
use super::{Fingerprint, Key, Question};
use crate::disk::segments::Versioned;
use crate::provider::chat::{Reply, Request, Usage};
use crate::provider::secrets::{OwnKeys, is_redacted, redact_extra};

/// The newest format, which only a gateway's turns need. The built-in agent's turns are written as
/// format 2, and any other line as format 1.
const FORMAT: u32 = 3;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Recording {
    format: u32,
    pub key: Key,
    /// The case that was asked about first. Any case that renders the same request shares it.
    pub case: String,
    pub time: Timestamp,
    /// `None` for a reply from a batch.
    pub latency_ms: Option<u64>,
    /// The base URL that answered.
    pub server: String,
    pub provider: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub revision: Option<String>,
    /// Only for a command.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fingerprint: Option<Fingerprint>,
    pub request: StoredRequest,
    pub reply: Reply,
    /// For readers of the file. A replay takes it from the reply again.
    pub usage: Option<Usage>,
}

/// What a line keeps of its request.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(untagged, expecting = "`request` is neither a whole request nor a later turn")]
pub(crate) enum StoredRequest {
    First(Request),
    Later(LaterTurn),
    Gateway(GatewayTurn),
}

/// A request that an agent's own program made. Its key says where in which run it stands.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct GatewayTurn {
    /// The scanner's model. The request may name another.
    pub model: String,
    pub sample: u32,
    /// The question that the program was run on, apart from its limits.
    pub run: Key,
    /// What tells it from the run's other turns.
    pub signature: Key,
    /// The turn before it in the same conversation.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub base: Option<Key>,
    /// The JSON Patch that makes its body from that turn's, or from `null`.
    pub changes: json_patch::Patch,
}

impl GatewayTurn {
    pub fn key_of(run: Key, signature: Key) -> Key {
        Sha256::new_with_prefix(format!("{run}{signature}")).into()
    }
}

/// Only what is new, so that a cassette grows in proportion to its turns.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct LaterTurn {
    pub model: String,
    pub sample: u32,
    /// Counted from 1, so 2 or more.
    pub turn: usize,
    #[serde(flatten)]
    pub link: Chain,
}

impl Recording {
    pub fn new(case: &str, mut question: Question, server: &str, reply: Reply) -> Self {
        let format = if question.request.functions.is_empty() { 1 } else { 2 };
        let last = question.request.turns.pop();
        let before = question.key();
        let Question { provider, revision, mut request } = question;
        redact_extra(&mut request.extra);
        let (key, request) = match last {
            None => (before, StoredRequest::First(request)),
            Some(last) => {
                let parent_reply = Key::of_reply(&last.reply);
                let link = Chain { follow_up: last.follow_up, parent: before, parent_reply };
                let Request { model, sample, turns, .. } = request;
                let later = LaterTurn { model, sample, turn: turns.len() + 2, link };
                (later.link.key(), StoredRequest::Later(later))
            }
        };
        Self {
            format,
            key,
            case: case.to_owned(),
            time: Timestamp::now(),
            latency_ms: None,
            server: server.to_owned(),
            provider,
            revision,
            fingerprint: None,
            request,
            usage: crate::provider::decode(&reply).usage,
            reply,
        }
    }

    /// One turn of the program that was run on `question`.
    pub fn of_gateway_turn(
        case: &str,
        question: &Question,
        server: &str,
        turn: GatewayTurn,
        reply: Reply,
    ) -> Self {
        let key = GatewayTurn::key_of(turn.run, turn.signature);
        let of_run = Self::new(case, question.clone(), server, reply);
        Self { format: FORMAT, key, request: StoredRequest::Gateway(turn), ..of_run }
    }

    /// Two recordings with the same identity answer the same question from the same command.
    pub fn identity(&self) -> (Key, Option<Fingerprint>) {
        (self.key, self.fingerprint.clone())
    }

    /// Takes the user's keys out of the stored request. The recording's own key stays.
    pub fn without(mut self, keys: &OwnKeys) -> Self {
        match &mut self.request {
            StoredRequest::First(request) => keys.scrub_request(request),
            StoredRequest::Later(later) => keys.scrub_follow_up(&mut later.link.follow_up),
            // The gateway takes them out as a request arrives.
            StoredRequest::Gateway(_) => {}
        }
        self
    }

    /// `provider/model`.
    pub fn model_id(&self) -> String {
        let (StoredRequest::First(Request { model, .. })
        | StoredRequest::Later(LaterTurn { model, .. })
        | StoredRequest::Gateway(GatewayTurn { model, .. })) = &self.request;
        format!("{}/{model}", self.provider)
    }

    /// `None` for a later turn.
    pub fn question(&self) -> Option<Question> {
        let StoredRequest::First(request) = &self.request else { return None };
        let (provider, revision) = (self.provider.clone(), self.revision.clone());
        Some(Question { provider, revision, request: request.clone() })
    }

    /// `None` for a first turn.
    pub fn later_turn(&self) -> Option<&LaterTurn> {
        let StoredRequest::Later(later) = &self.request else { return None };
        Some(later)
    }

    pub fn gateway_turn(&self) -> Option<&GatewayTurn> {
        let StoredRequest::Gateway(turn) = &self.request else { return None };
        Some(turn)
    }

    /// What is wrong, if the key is not the request's.
    pub fn check_key(&self) -> Result<(), &'static str> {
        let hash = match &self.request {
            StoredRequest::First(_) => self.question().map(|question| question.key()),
            StoredRequest::Later(later) => Some(later.link.key()),
            StoredRequest::Gateway(turn) => Some(GatewayTurn::key_of(turn.run, turn.signature)),
        };
        // A key that was made with a secret cannot be made again without it.
        if Some(self.key) == hash || (self.gateway_turn().is_none() && is_redacted(&self.request)) {
            return Ok(());
        }
        Err("the line is damaged (its key is not the hash of its request); restore the file, or \
             delete that line")
    }

    /// The line to store, or why it could not be read back: a reply may be nested too deeply.
    pub fn line(&self) -> serde_json::Result<String> {
        let line = serde_json::to_string(self)?;
        serde_json::from_str::<ReplayFields>(&line)?;
        Ok(line)
    }
}

/// What the index needs of a line. The bulky parts must be there, but are not kept.
#[derive(Deserialize)]
pub(super) struct IndexFields {
    format: u32,
    pub key: Key,
    pub case: String,
    pub time: Timestamp,
    pub server: String,
    pub revision: Option<String>,
    pub fingerprint: Option<Fingerprint>,
    #[serde(rename = "request")]
    _request: IgnoredAny,
    #[serde(rename = "reply")]
    _reply: IgnoredAny,
}

/// What a replay needs of a line.
#[derive(Deserialize)]
pub(super) struct ReplayFields {
    pub key: Key,
    pub reply: Reply,
}

impl Versioned for Recording {
    const FORMAT: u32 = FORMAT;
    fn format(&self) -> u32 {
        self.format
    }
}

impl Versioned for IndexFields {
    const FORMAT: u32 = FORMAT;
    fn format(&self) -> u32 {
        self.format
    }
}
