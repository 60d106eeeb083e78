//! One line of a cassette.

use jiff::Timestamp;
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};

use super::{Key, Question};
use crate::provider::chat::{Reply, Request, Usage};
use crate::support::segments::Versioned;

const FORMAT: u32 = 1;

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
    pub request: Request,
    pub reply: Reply,
    /// For readers of the file. A replay takes it from the reply again.
    pub usage: Option<Usage>,
}

impl Recording {
    pub fn new(case: &str, question: Question, server: &str, reply: Reply) -> Self {
        Self {
            format: FORMAT,
            key: question.key(),
            case: case.to_owned(),
            time: Timestamp::now(),
            latency_ms: None,
            server: server.to_owned(),
            provider: question.provider,
            revision: question.revision,
            request: question.request,
            usage: crate::provider::decode(&reply).usage,
            reply,
        }
    }

    /// `provider/model`.
    pub fn model_id(&self) -> String {
        format!("{}/{}", self.provider, self.request.model)
    }

    pub fn question(&self) -> Question {
        Question {
            provider: self.provider.clone(),
            revision: self.revision.clone(),
            request: self.request.clone(),
        }
    }

    /// What is wrong, if the key is not the request's.
    pub fn check_key(&self) -> Result<(), &'static str> {
        if self.key == self.question().key() {
            return Ok(());
        }
        Err("the line is damaged (its key is not the hash of its request); restore the file, or \
             delete that line")
    }

    /// The line to store, or why it could not be read back: a reply may be nested too deeply.
    pub fn line(&self) -> serde_json::Result<String> {
        let line = serde_json::to_string(self)?;
        serde_json::from_str::<Replied>(&line)?;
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
    #[serde(rename = "request")]
    _request: IgnoredAny,
    #[serde(rename = "reply")]
    _reply: IgnoredAny,
}

/// What a replay needs of a line.
#[derive(Deserialize)]
pub(super) struct Replied {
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
