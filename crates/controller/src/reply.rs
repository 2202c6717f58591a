//! A controller's answer, kept as bytes until someone says which fields they want.

use std::marker::PhantomData;

use bytes::Bytes;
use model::{Module, SCRUBBED, Secret};
use serde::{
    Deserialize,
    de::{DeserializeSeed, IgnoredAny},
};
use serde_json::{Value, error::Category, value::RawValue};

use crate::{
    Error, Request,
    envelope::{Envelope, Unwrap, Verdict},
    wire::Response,
};

/// Errors are small, so a longer answer to a read is judged only in the pass that takes its payload.
const JUDGED_AT_ONCE_BYTES: usize = 64 << 10;

/// The shortest passphrase that UniFi accepts.
const MIN_MASKED_CHARS: usize = 8;

#[derive(Clone)]
pub struct Reply {
    body: Bytes,
    content_type: Option<String>,
    envelope: Envelope,
    module: Module,
}

impl Reply {
    /// Tells an answer from an error, in whichever of its forms the error came.
    pub(crate) fn judge(response: Response, request: &Request, credential: &Secret) -> Result<Self, Error> {
        let status = response.status.as_u16();
        let reply = Self {
            content_type: response.header("content-type").map(String::from),
            body: response.body,
            envelope: request.envelope(),
            module: request.api.module(),
        };
        let body = reply.body.trim_ascii();
        let succeeded = response.status.is_success();
        if response.status.is_redirection() {
            return Err(Error::Redirect(status));
        }
        if body.starts_with(b"<") {
            return Err(Error::WebPage(status));
        }
        let is_long_read = body.len() > JUDGED_AT_ONCE_BYTES && request.only_reads();
        if succeeded && (body.is_empty() || reply.is_file() || is_long_read) {
            return Ok(reply);
        }
        let (verdict, data) = match parse(body, Unwrap(&mut Some(PhantomData::<&RawValue>))) {
            Ok(parts) => parts,
            Err(_) if !succeeded => (Verdict::default(), None),
            Err(_) if reply.envelope == Envelope::None => {
                return parse(body, PhantomData::<IgnoredAny>).map(|_| reply.clone());
            }
            Err(malformed) => return Err(malformed),
        };
        if !succeeded || verdict.is_failure(reply.envelope) {
            let data = data.and_then(|data| serde_json::from_str(data.get()).ok()).unwrap_or_default();
            let mask = |text: &str| mask_sent(text.replace(credential.expose(), SCRUBBED), request.body.as_ref());
            return Err(Error::Refused(verdict.refusal(reply.module, status, &data, mask).into()));
        }
        reply.require_success(&verdict)?;
        Ok(reply)
    }

    fn is_file(&self) -> bool {
        let kinds = ["image/", "video/", "application/octet-stream"];
        self.content_type().is_some_and(|content_type| kinds.iter().any(|kind| content_type.starts_with(kind)))
    }

    fn require_success(&self, verdict: &Verdict) -> Result<(), Error> {
        if verdict.is_failure(self.envelope) {
            Err(Error::Refused(verdict.refusal(self.module, 200, &Value::Null, str::to_owned).into()))
        } else if verdict.is_success(self.envelope) {
            Ok(())
        } else {
            Err(Error::Malformed("it does not say whether the request succeeded".into()))
        }
    }

    /// The payload, without its envelope. An empty body is null.
    pub fn data<'a, T: Deserialize<'a>>(&'a self) -> Result<T, Error> {
        self.data_seed(PhantomData)
    }

    /// The payload, read through a seed in one pass over the body.
    pub fn data_seed<'a, S: DeserializeSeed<'a>>(&'a self, seed: S) -> Result<S::Value, Error> {
        let body = self.body.trim_ascii();
        if body.is_empty() {
            return parse(b"null", seed);
        }
        if self.envelope == Envelope::None {
            return parse(body, seed);
        }
        let mut unused = Some(seed);
        let (verdict, data) = parse(body, Unwrap(&mut unused))?;
        self.require_success(&verdict)?;
        let absent = || unused.and_then(|seed| parse(b"null", seed).ok());
        data.or_else(absent).ok_or_else(|| Error::Malformed("it has no data".into()))
    }

    /// The whole body, as for an image.
    pub fn bytes(&self) -> &Bytes {
        &self.body
    }

    pub fn content_type(&self) -> Option<&str> {
        self.content_type.as_deref()
    }
}

// The body may hold secrets.
impl std::fmt::Debug for Reply {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "Reply({} bytes)", self.body.len())
    }
}

/// Reports where parsing stopped and not serde's own message, which quotes values.
fn parse<'a, S: DeserializeSeed<'a>>(body: &'a [u8], seed: S) -> Result<S::Value, Error> {
    // Checking the encoding at once is faster than checking each name and string.
    let text = str::from_utf8(body).map_err(|_| Error::Malformed("it is not JSON, as it is not UTF-8".into()))?;
    let mut json = serde_json::Deserializer::from_str(text);
    seed.deserialize(&mut json).and_then(|value| json.end().map(|()| value)).map_err(|error| {
        let problem = match error.classify() {
            Category::Data => "an unexpected shape",
            Category::Eof => "it is cut short",
            Category::Syntax | Category::Io => "it is not JSON",
        };
        Error::Malformed(format!("{problem} at line {}, column {}", error.line(), error.column()))
    })
}

/// Hides what an error echoes of the request. A whole-object PUT carries secrets that the caller never gave.
fn mask_sent(text: String, sent: Option<&Value>) -> String {
    match sent {
        Some(Value::String(value)) if value.len() >= MIN_MASKED_CHARS => text.replace(value, "(the value sent)"),
        Some(Value::Array(items)) => items.iter().map(Some).fold(text, mask_sent),
        Some(Value::Object(members)) => members.values().map(Some).fold(text, mask_sent),
        _ => text,
    }
}
