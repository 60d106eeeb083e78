//! One attempt at a request, which may take several exchanges: a server may turn it away for its
//! form, and Gemini may pause a long reply.

use async_trait::async_trait;
use serde_json::Value;

use super::{Http, Result, habits};
use crate::provider::chat::{Protocol, Reply, Request};
use crate::provider::classify::{self, Class, Head};
use crate::provider::descriptor::WireFormat;
use crate::provider::protocol::{self, continuation};
use crate::provider::{Bill, Provider, ProviderError, stream};
use crate::sync::locked;

/// vulneval's own limit on output is halved where a server has no room for it, but not below this.
const LOWEST_LIMIT: u64 = 4000;

#[async_trait]
impl Provider for Http {
    async fn ask(&self, request: &Request) -> Result<Reply> {
        if request.turns.iter().any(|turn| turn.reply.protocol != self.descriptor.wire()) {
            let problem = "this conversation was begun in another protocol. To begin it again, \
                           delete the lines that `vulneval cassettes show` lists for it.";
            return Err(ProviderError::fail_case(problem).billed(Bill::Nothing));
        }
        let mut sent = protocol::encode(&self.descriptor, request);
        let mut reply = self.negotiate(request, &mut sent).await?;
        while let Some(mut next) = continuation::next_request(&sent, &reply) {
            let more = self.negotiate(request, &mut next).await;
            // The first part has been paid for, however little this error costs.
            let more = more.map_err(|error| error.billed(Bill::Unknown))?;
            if !continuation::join(&mut reply, more) {
                break;
            }
        }
        Ok(reply)
    }
}

impl Http {
    /// Sends a body, and sends it again in another form for as long as it is turned away unbilled
    /// for a reason that the form can mend. Each new form has less in it, so this ends.
    async fn negotiate(&self, request: &Request, sent: &mut Value) -> Result<Reply> {
        let wire = self.descriptor.wire();
        loop {
            let (can_stream, most_tokens) = {
                let habits = locked(&self.habits);
                habits.adapt(sent);
                (!habits.cannot_stream, habits.most_tokens)
            };
            if let Some(most) = most_tokens {
                self.lower_limit(request, sent, |_| most);
            }
            // A `stream: false` among the `extra` fields is heeded too.
            let is_streamed = can_stream && self.descriptor.streams() && sent["stream"] != false;
            let (head, body) = self.post(&request.model, sent, is_streamed).await?;
            if head.is_success() || Bill::in_body(wire, &body, false) != Bill::Nothing {
                return self.judge(&head, body, Some(request));
            }
            // Gemini's streams have a path of their own, which a gateway may not know.
            let lacks_path = wire == Protocol::Gemini && matches!(head.status, 404 | 405 | 501);
            if is_streamed && (lacks_path || habits::blames_streaming(head.status, &body)) {
                locked(&self.habits).cannot_stream = true;
            } else if !self.mend(request, sent, &head, &body) {
                return self.judge(&head, body, Some(request));
            }
        }
    }

    /// Whether a body that got this error is worth sending again, once it is adapted.
    fn mend(&self, request: &Request, sent: &mut Value, head: &Head, error: &Value) -> bool {
        let halve = |sent: &mut Value| self.lower_limit(request, sent, |limit| limit / 2);
        match classify::classify(head.status, head, error, request.bytes()) {
            Class::Parameter if habits::blames_high_limit(error) => {
                let lowered = halve(sent);
                let mut habits = locked(&self.habits);
                habits.most_tokens = lowered.or(habits.most_tokens);
                lowered.is_some()
            }
            // A limit that is there only for the budget must not cost an answer.
            Class::NoRoomToAnswer | Class::OverRateLimit
                if request.turns.is_empty() || self.descriptor.fit.has_budget =>
            {
                halve(sent).is_some()
            }
            _ if !matches!(head.status, 400 | 422 | 500) => false,
            _ => locked(&self.habits).learn(sent, error) || protocol::blank_broken_arguments(sent),
        }
    }

    /// Lowers the limit on output if vulneval chose it, and gives the new one.
    fn lower_limit(
        &self,
        request: &Request,
        sent: &mut Value,
        lower: impl Fn(u64) -> u64,
    ) -> Option<u64> {
        let ours = request.max_tokens.filter(|_| self.descriptor.chooses_limit())?;
        let field = sent.pointer_mut(&self.descriptor.limit_pointer())?;
        let limit = field.as_u64().filter(|limit| *limit <= ours)?;
        let lowered = Some(lower(limit)).filter(|new| (LOWEST_LIMIT..limit).contains(new))?;
        *field = lowered.into();
        Some(lowered)
    }

    async fn post(&self, model: &str, body: &Value, is_streamed: bool) -> Result<(Head, Value)> {
        if self.descriptor.protocol == Some(WireFormat::Ollama)
            && let Some(exchange) = self.post_to_ollama(body, is_streamed).await?
        {
            return Ok(exchange);
        }
        let mut body = body.clone();
        if is_streamed {
            stream::ask_for_stream(self.descriptor.wire(), &mut body);
        }
        self.descriptor.drop_what_the_url_says(&mut body);
        let request = self.client.post(self.url_for(model, is_streamed)).json(&body);
        self.exchange(request, &|_, _| ()).await
    }
}
