//! From a descriptor and a config to something that can be asked: which server, and which key.

use std::sync::Arc;
use std::time::Duration;

use percent_encoding::percent_decode_str;
use reqwest::Url;
use reqwest::header::{HeaderMap, HeaderName, HeaderValue};

use super::command::Program;
use super::descriptor::WireFormat;
use super::http::{Http, Network, Relay, TokenCommand, is_loopback, move_to_vertex_location};
use super::secrets::{self, Secrets, names_a_secret};
use super::{BatchApi, Descriptor, Env, Provider, batch};
use crate::error::{Error, Result};

/// What a model's entry in the config says about reaching it.
#[derive(Clone, Copy)]
pub(crate) struct Connection<'a> {
    pub base_url: Option<&'a str>,
    pub api_key_env: Option<&'a str>,
    /// For one attempt.
    pub timeout: Duration,
    pub env: &'a Env,
    /// The secrets in the model's `extra`, which a server may echo.
    pub secrets: &'a [String],
}

/// A key, and the variable that it came from.
#[derive(Clone, Copy)]
pub(super) struct ApiKey<'a> {
    pub variable: &'a str,
    pub value: &'a str,
}

/// A provider, ready to be asked.
pub(crate) struct Endpoint {
    pub provider: Arc<dyn Provider>,
    /// The base URL without any secret, or "command".
    pub server: String,
    pub batch: Option<Arc<dyn BatchApi>>,
    /// For the requests that an agent's own program writes. Empty unless there is a gateway.
    pub relay: Relay,
}

impl Endpoint {
    /// For a provider that is no server.
    pub fn local(provider: Arc<dyn Provider>, server: &str) -> Self {
        Self { provider, server: server.to_owned(), batch: None, relay: Relay::default() }
    }
}

impl Descriptor {
    /// Finds the server and the key. Sends nothing.
    pub fn connect(&self, c: &Connection<'_>) -> Result<Endpoint> {
        if !self.is_server() {
            return Ok(Endpoint::local(Arc::new(self.program(c)?), "command"));
        }
        let http = Arc::new(self.http(c)?);
        let batch = self.has_batch().then(|| batch::over(Arc::clone(&http)));
        Ok(Endpoint { server: http.server.clone(), provider: http, batch, relay: Relay::default() })
    }

    /// The same for the provider behind a gateway. It also gives the server's address.
    pub fn connect_relay(&self, c: &Connection<'_>) -> Result<(Relay, String)> {
        let http = self.http(c)?;
        let server = http.server.clone();
        // Agents choose for themselves between OpenAI's two protocols.
        let other = match self.protocol {
            Some(WireFormat::OpenaiChat | WireFormat::Ollama) => WireFormat::OpenaiResponses,
            Some(WireFormat::OpenaiResponses) => WireFormat::OpenaiChat,
            Some(WireFormat::Azure) => WireFormat::AzureResponses,
            Some(WireFormat::AzureResponses) => WireFormat::Azure,
            _ => return Ok((Relay(vec![http]), server)),
        };
        let other = Self { protocol: Some(other), ..self.clone() }.http(c)?;
        Ok((Relay(vec![http, other]), server))
    }

    fn http(&self, c: &Connection<'_>) -> Result<Http> {
        let (base, from_env) = self.base(c)?;
        let key = self.key(c, &base, from_env)?;
        let may_have_token = from_env || is_loopback(&base) || self.is_own(&base);
        let token = (!self.token_command.is_empty() && key.is_none() && may_have_token)
            .then(|| TokenCommand::new(self, c.env));
        let network = Network::to(&base, self.header_map(key)?, c.env, &self.folder)?;
        let in_query = base.query_pairs().filter(|(name, _)| name != "api-version");
        let in_url = [base.username(), base.password().unwrap_or_default()]
            .map(|part| percent_decode_str(part).decode_utf8_lossy());
        let in_headers = self.headers.iter().filter(|(name, _)| names_a_secret(name));
        let secrets = (in_query.map(|(_, value)| value).chain(in_url))
            .chain(in_headers.map(|(_, value)| value.trim_start_matches("Bearer ").into()))
            .chain(base.path().split('/').filter(|part| secrets::is_token(part)).map(Into::into))
            .chain(network.proxy_password.map(Into::into))
            .chain(self.secrets_in_extra(c).into_iter().map(Into::into))
            .chain(key.map(|key| key.value.into()));

        let server = format!("{}{}", base.origin().ascii_serialization(), base.path());
        Ok(Http {
            client: network.client,
            timeout: c.timeout,
            descriptor: self.clone(),
            server: secrets::redact_server(server.trim_end_matches('/')),
            api_version: c.env.get("OPENAI_API_VERSION").map(str::to_owned),
            key_variable: key.map(|key| key.variable.to_owned()),
            secrets: Secrets::new(secrets)?,
            token,
            proxy_variable: network.proxy_variable,
            habits: Default::default(),
            base,
        })
    }

    pub(super) fn program(&self, c: &Connection<'_>) -> Result<Program> {
        let required = !self.api_key_optional && !self.api_key_env.is_empty();
        let key = self.named_key(c)?.or_else(|| self.usual_key(c.env));
        if required && key.is_none() {
            return Err(self.no_key(&self.api_key_env));
        }
        // The program sees every variable, and its stack trace may show any of them.
        let in_env = c.env.iter().filter(|(name, _)| names_a_secret(name));
        let in_env = in_env.map(|(_, value)| value.trim()).chain(key.map(|key| key.value));
        let secrets = Secrets::new(in_env.map(str::to_owned).chain(self.secrets_in_extra(c)))?;
        Ok(Program { descriptor: self.clone(), secrets, env: c.env.clone(), timeout: c.timeout })
    }

    /// The secrets among the `extra` fields of the descriptor and of the config.
    fn secrets_in_extra(&self, c: &Connection<'_>) -> Vec<String> {
        [&secrets::redact_extra(&mut self.extra.clone()), c.secrets].concat()
    }

    /// The base URL, and whether it came from variables that the descriptor names.
    fn base(&self, c: &Connection<'_>) -> Result<(Url, bool)> {
        let variable = self.base_url_env.as_deref();
        let in_env = variable.and_then(|name| Some((c.env.get(name)?, name)));
        let filled_in;
        let (text, source, from_env) = match (c.base_url, in_env, self.base_url.as_deref()) {
            (Some(text), _, _) => (text, "base_url", false),
            (_, Some((text, variable)), _) => (text, variable, true),
            (_, _, Some(text)) => {
                filled_in = fill_in(text, &self.name, c.env)?;
                let from_env = filled_in != text && self.home.as_deref() == Some(text);
                (filled_in.as_str(), "the descriptor's base_url", from_env)
            }
            _ => {
                let or = variable.map(|name| format!(", or set {name}")).unwrap_or_default();
                let name = &self.name;
                return Err(Error::input(format!("{name} needs a server: give it a base_url{or}")));
            }
        };
        // The text is not shown, since it can hold a password.
        let url = Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        let mut url = url.ok_or_else(|| {
            Error::input(format!("{source} must be a URL that starts with http:// or https://"))
        })?;
        move_to_vertex_location(&mut url);
        Ok((url, from_env))
    }

    /// The key that this server may have, if any.
    pub(super) fn key<'a>(
        &'a self,
        c: &Connection<'a>,
        base: &Url,
        from_env: bool,
    ) -> Result<Option<ApiKey<'a>>> {
        if let Some(key) = self.named_key(c)? {
            return Ok(Some(key));
        }
        if is_loopback(base) {
            return Ok(self.usual_key(c.env));
        }
        if self.is_own(base) {
            return match self.usual_key(c.env) {
                None if !self.api_key_optional && self.token_command.is_empty() => {
                    Err(self.no_key(&self.key_variables().cloned().collect::<Vec<_>>()))
                }
                key => Ok(key),
            };
        }
        match self.vendors.iter().find(|(domain, _)| is_under(base, domain)) {
            Some((_, vendor)) => Err(Error::input(format!(
                "{} does not send its key to {}; use the provider {vendor} over https, or name a \
                 key with api_key_env",
                self.name,
                base.origin().ascii_serialization(),
            ))),
            None => Ok(self.usual_key(c.env).filter(|_| from_env)),
        }
    }

    /// Whether this is the vendor's own server.
    fn is_own(&self, base: &Url) -> bool {
        self.home().is_some_and(|home| home.origin() == base.origin())
            || (base.scheme() == "https" && self.own_domains().any(|own| is_under(base, &own)))
    }

    /// The domains at which the vendor itself serves.
    pub(super) fn own_domains(&self) -> impl Iterator<Item = String> {
        let home = self.home().filter(|home| !is_loopback(home));
        let host = home.and_then(|home| home.host_str().map(str::to_owned));
        host.into_iter().chain(self.domains.clone())
    }

    fn home(&self) -> Option<Url> {
        Url::parse(self.home.as_deref()?).ok()
    }

    fn named_key<'a>(&self, c: &Connection<'a>) -> Result<Option<ApiKey<'a>>> {
        let Some(variable) = c.api_key_env else { return Ok(None) };
        let value = c.env.get(variable).ok_or_else(|| self.no_key(&[variable.to_owned()]))?;
        Ok(Some(ApiKey { variable, value }))
    }

    fn usual_key<'a>(&'a self, env: &'a Env) -> Option<ApiKey<'a>> {
        self.key_variables()
            .find_map(|variable| Some(ApiKey { variable, value: env.get(variable)? }))
    }

    pub(super) fn key_variables(&self) -> impl Iterator<Item = &String> {
        self.api_key_env.iter().chain(&self.bearer_token_env)
    }

    fn no_key(&self, variables: &[String]) -> Error {
        // A key that was pasted in place of the name must not be shown.
        let is_name = |name: &String| {
            let one_case = name.len() < 24 || !name.contains(|c: char| c.is_ascii_lowercase());
            one_case && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
        };
        if variables.is_empty() || !variables.iter().all(is_name) {
            return Error::input("api_key_env must name a variable that holds the key, and is set");
        }
        let (name, variables) = (&self.name, variables.join(" or "));
        Error::input(format!(
            "{name} needs a key: set {variables}, in the environment or in a .env file"
        ))
    }

    fn header_map(&self, key: Option<ApiKey<'_>>) -> Result<HeaderMap> {
        let mut headers = HeaderMap::new();
        let mut add = |name: &str, value: &str| {
            let mut value = HeaderValue::from_str(value).ok().filter(|_| value.is_ascii())?;
            value.set_sensitive(true);
            headers.insert(HeaderName::try_from(name).ok()?, value);
            Some(())
        };
        for (name, value) in &self.headers {
            add(name, value).ok_or_else(|| {
                Error::input(format!("the header {name:?} of {} is not valid HTTP", self.name))
            })?;
        }
        if let Some(ApiKey { variable, value }) = key {
            let usual = match self.protocol {
                Some(WireFormat::Azure | WireFormat::AzureResponses) => "api-key",
                Some(WireFormat::Anthropic) => "x-api-key",
                Some(WireFormat::Gemini) => "x-goog-api-key",
                _ => "authorization",
            };
            let name = self.api_key_header.as_deref().unwrap_or(usual);
            let is_token = self.bearer_token_env.as_deref() == Some(variable);
            let added = if is_token || name.eq_ignore_ascii_case("authorization") {
                add("authorization", &format!("Bearer {value}"))
            } else {
                add(name, value)
            };
            added.ok_or_else(|| {
                Error::input(format!(
                    "{variable} cannot be sent in the header {name:?}; look for a line break or a \
                     curly quote in it"
                ))
            })?;
        }
        Ok(headers)
    }
}

fn is_under(url: &Url, domain: &str) -> bool {
    let host = url.host_str().unwrap_or_default().trim_end_matches('.');
    host.strip_suffix(domain).is_some_and(|rest| rest.is_empty() || rest.ends_with('.'))
}

/// A descriptor's `base_url`, with each `${NAME}` replaced by that variable.
fn fill_in(template: &str, provider: &str, env: &Env) -> Result<String> {
    let mut pieces = template.split("${");
    let mut text = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let (name, rest) = piece.split_once('}').unwrap_or((piece, ""));
        text += env.get(name).ok_or_else(|| {
            Error::input(format!("{provider} needs a server: set {name}, or give it a base_url"))
        })?;
        text += rest;
    }
    Ok(text)
}
