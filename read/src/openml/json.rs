//! OpenML's JSON, which is converted XML: a scalar may be a string or a number, a list of one is a bare value, and an
//! empty element is an empty list.

use serde_json::{Value, json};

use crate::error::{Blame, Problem};

pub fn text(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()).filter(|text| !text.is_empty()),
        Value::Number(_) | Value::Bool(_) => Some(value.to_string()),
        _ => None,
    }
}

/// Counts come as "150.0".
pub fn count(value: &Value) -> Option<u64> {
    text(value)?.parse::<f64>().ok().filter(|&count| count >= 0.0).map(|count| count as u64)
}

pub fn is_true(value: &Value) -> bool {
    text(value).is_some_and(|text| text.eq_ignore_ascii_case("true"))
}

pub fn many(value: &Value) -> &[Value] {
    match value {
        Value::Null => &[],
        Value::Array(items) => items,
        one => std::slice::from_ref(one),
    }
}

/// An error that the API itself reports.
#[derive(Debug)]
pub struct Refusal {
    pub code: u32,
    message: String,
}

impl Refusal {
    /// The database is overloaded.
    pub const BUSY: u32 = 107;
    pub const NO_RESULTS: u32 = 372;

    /// Errors raised before routing are XML, even under `/json/`.
    pub fn in_body(body: &str) -> Option<Self> {
        if let Ok(answer) = serde_json::from_str(body) {
            return Self::in_json(&answer);
        }
        let element = |name| Some(body.split_once(&format!("<oml:{name}>"))?.1.split_once('<')?.0.trim());
        Some(Self { code: element("code")?.parse().ok()?, message: element("message").unwrap_or_default().to_owned() })
    }

    /// The current server nests the code under `error`; its announced successor puts it at the top.
    pub fn in_json(answer: &Value) -> Option<Self> {
        let error = answer.get("error").unwrap_or(answer);
        let parts = ["message", "additional_information", "detail"].iter().filter_map(|&key| text(&error[key]));
        Some(Self { code: count(&error["code"])?.try_into().ok()?, message: parts.collect::<Vec<_>>().join(": ") })
    }

    pub fn to_json(&self) -> Value {
        json!({ "error": { "code": self.code, "message": self.message } })
    }
}

impl From<Refusal> for Problem {
    fn from(Refusal { code, message }: Refusal) -> Self {
        let (blame, meaning) = match code {
            110 | 111 => (Blame::Input, "OpenML has no dataset with this id"),
            112 => (Blame::Input, "the dataset is private"),
            113 => (Blame::Service, "OpenML has lost the dataset's file"),
            601 | 602 => (Blame::Input, "OpenML has no public suite with this id or alias"),
            370 | 371 | 373 => (Blame::Input, "OpenML does not accept this filter"),
            Refusal::NO_RESULTS => (Blame::Environment, "OpenML broke off its list; try again"),
            102..=104 => (Blame::Environment, "the server wants an API key, and only public data can be read"),
            _ => (Blame::Environment, "OpenML refused the request"),
        };
        let message: String = message.chars().take(200).collect();
        Self { blame, ..Self::new(format!("{meaning} (error {code}: {message})")) }
    }
}
