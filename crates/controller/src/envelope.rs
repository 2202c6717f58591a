//! The wrappers round a payload, and the ways in which they say no.

use std::fmt;

use model::{Module, printable};
use serde::de::{DeserializeSeed, Deserializer, IgnoredAny, MapAccess, Visitor};
use serde_json::Value;

use crate::Refusal;

const MAX_QUOTED_CHARS: usize = 300;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Envelope {
    /// `{"meta": {"rc": "ok"}, "data": …}`
    Legacy,
    /// `{"code": "SUCCESS", "data": …}`
    Access,
    None,
}

/// The members of an answer that tell success from failure, in any family.
#[derive(Default)]
pub struct Verdict(Value);

impl Verdict {
    /// Whether the body reports a failure, whatever the HTTP status says.
    pub fn is_failure(&self, envelope: Envelope) -> bool {
        self.proxy_status().is_some()
            || match envelope {
                Envelope::Legacy => self.0["meta"]["rc"] == "error",
                Envelope::Access => !self.0["code"].is_null() && self.0["code"] != "SUCCESS",
                Envelope::None => false,
            }
    }

    /// Whether the body has the envelope's mark of success.
    pub fn is_success(&self, envelope: Envelope) -> bool {
        match envelope {
            Envelope::Legacy => self.0["meta"]["rc"] == "ok",
            Envelope::Access => self.0["code"] == "SUCCESS",
            Envelope::None => true,
        }
    }

    /// The console's proxy may put its status in the body of a 200.
    fn proxy_status(&self) -> Option<u16> {
        self.0["error"]["code"].as_u64()?.try_into().ok()
    }

    /// `data` is the payload, where legacy validation puts its cause. `mask` hides secrets in quoted text.
    pub fn refusal(&self, module: Module, status: u16, data: &Value, mask: impl Fn(&str) -> String) -> Refusal {
        let text = |paths: &[&str]| paths.iter().find_map(|path| self.0.pointer(path)?.as_str());
        let quote = |text: &str| {
            // Java validation prose ends in the value that it rejected.
            let text = mask(text.split("rejected value").next().unwrap_or_default());
            let short: String = text.chars().take(MAX_QUOTED_CHARS).collect();
            printable(short.trim_end_matches([' ', '.', ':'])).into_owned()
        };
        let code = text(&["/meta/msg", "/code", "/codeS"]);
        let invalid =
            [&data[0], &self.0["meta"]].into_iter().map(|holder| &holder["validationError"]).find_map(|cause| {
                let field = cause["field"].as_str()?;
                Some(match cause["pattern"].as_str() {
                    Some(pattern) => format!("the field {field} must match {pattern}"),
                    None => format!("the field {field} is invalid"),
                })
            });
        let prose = text(&["/message", "/msg", "/error/message", "/error"]).or(data[0]["msg"].as_str());
        let detail = invalid.as_deref().or(prose).filter(|detail| Some(*detail) != code);
        Refusal {
            module,
            status: self.proxy_status().unwrap_or(status),
            code: code.map(|code| quote(code.trim_start_matches("api.err."))),
            detail: detail.map(quote).filter(|detail| !detail.is_empty()),
        }
    }
}

/// Reads an object in one pass, giving its `data` to the seed and keeping the [`Verdict`].
pub struct Unwrap<'a, S>(pub &'a mut Option<S>);

impl<'de, S: DeserializeSeed<'de>> DeserializeSeed<'de> for Unwrap<'_, S> {
    type Value = (Verdict, Option<S::Value>);

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Self::Value, D::Error> {
        deserializer.deserialize_map(self)
    }
}

impl<'de, S: DeserializeSeed<'de>> Visitor<'de> for Unwrap<'_, S> {
    type Value = (Verdict, Option<S::Value>);

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("an envelope")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut members: A) -> Result<Self::Value, A::Error> {
        let (mut verdict, mut data) = (Verdict::default(), None);
        while let Some(key) = members.next_key::<String>()? {
            if let Some(seed) = self.0.take_if(|_| key == "data") {
                data = Some(members.next_value_seed(seed)?);
            } else if matches!(key.as_str(), "meta" | "code" | "codeS" | "error" | "message" | "msg") {
                verdict.0[key] = members.next_value()?;
            } else {
                members.next_value::<IgnoredAny>()?;
            }
        }
        Ok((verdict, data))
    }
}
