//! RFC 8785, the one spelling of a JSON value that a record's hash is taken over.
//!
//! Works on text borrowed from the line, since verifying a log does this for every record, and refuses a repeated
//! member, which could otherwise be added to a record without changing its hash.

use std::{borrow::Cow, cmp::Ordering, fmt};

use serde::de::{Deserialize, Deserializer, Error, MapAccess, SeqAccess, Visitor};

/// Integers up to this size are exact in the double that RFC 8785 takes every number to be.
const LARGEST_EXACT: u64 = 1 << 53;

pub(crate) enum Node<'a> {
    Literal(&'static str),
    Integer(i64),
    Float(f64),
    /// Borrowed only if it was written without escapes, and so needs none.
    Text(Cow<'a, str>),
    List(Vec<Node<'a>>),
    /// In canonical order.
    Object(Vec<(Cow<'a, str>, Node<'a>)>),
}

impl<'a> Node<'a> {
    pub fn get(&self, name: &str) -> Option<&Self> {
        let Self::Object(members) = self else { return None };
        members.iter().find(|(key, _)| key == name).map(|(_, value)| value)
    }

    pub fn text(&self, name: &str) -> Option<&str> {
        if let Self::Text(text) = self.get(name)? { Some(text) } else { None }
    }

    /// The canonical form, leaving out one member at the top.
    pub fn write(&self, without: Option<&str>, out: &mut Vec<u8>) {
        match self {
            Self::Literal(word) => out.extend(word.bytes()),
            Self::Integer(number) => write_json(number, out),
            Self::Float(number) => out.extend(ecmascript_number(*number).bytes()),
            Self::Text(text) => write_text(text, matches!(text, Cow::Borrowed(_)), out),
            Self::List(items) => {
                out.push(b'[');
                for (index, item) in items.iter().enumerate() {
                    out.extend((index > 0).then_some(b','));
                    item.write(None, out);
                }
                out.push(b']');
            }
            Self::Object(members) => {
                out.push(b'{');
                for (index, (name, value)) in members.iter().filter(|(name, _)| Some(&**name) != without).enumerate() {
                    out.extend((index > 0).then_some(b','));
                    write_text(name, matches!(name, Cow::Borrowed(_)), out);
                    out.push(b':');
                    value.write(None, out);
                }
                out.push(b'}');
            }
        }
    }
}

fn write_json(value: &(impl serde::Serialize + ?Sized), out: &mut Vec<u8>) {
    serde_json::to_writer(out, value).expect("text and integers can always be written to memory");
}

fn write_text(text: &str, needs_no_escapes: bool, out: &mut Vec<u8>) {
    if needs_no_escapes {
        out.push(b'"');
        out.extend_from_slice(text.as_bytes());
        out.push(b'"');
    } else {
        write_json(text, out);
    }
}

fn ecmascript_number(number: f64) -> String {
    match number.abs() {
        0.0 => "0".into(),
        ..1e-6 => format!("{number:e}"),
        1e21.. => format!("{number:e}").replace('e', "e+"),
        _ => number.to_string(),
    }
}

fn by_utf16(left: &str, right: &str) -> Ordering {
    match left.bytes().zip(right.bytes()).find(|(a, b)| a != b) {
        Some((a, b)) if a.is_ascii() || b.is_ascii() => a.cmp(&b),
        Some(_) => left.encode_utf16().cmp(right.encode_utf16()),
        None => left.len().cmp(&right.len()),
    }
}

impl<'de> Deserialize<'de> for Node<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(NodeVisitor)
    }
}

struct NodeVisitor;

impl<'de> Visitor<'de> for NodeVisitor {
    type Value = Node<'de>;

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("JSON")
    }

    fn visit_unit<E>(self) -> Result<Node<'de>, E> {
        Ok(Node::Literal("null"))
    }

    fn visit_bool<E>(self, value: bool) -> Result<Node<'de>, E> {
        Ok(Node::Literal(if value { "true" } else { "false" }))
    }

    fn visit_i64<E>(self, value: i64) -> Result<Node<'de>, E> {
        Ok(if value.unsigned_abs() <= LARGEST_EXACT { Node::Integer(value) } else { Node::Float(value as f64) })
    }

    fn visit_u64<E>(self, value: u64) -> Result<Node<'de>, E> {
        Ok(if value <= LARGEST_EXACT { Node::Integer(value as i64) } else { Node::Float(value as f64) })
    }

    fn visit_f64<E>(self, value: f64) -> Result<Node<'de>, E> {
        Ok(Node::Float(value))
    }

    fn visit_borrowed_str<E>(self, text: &'de str) -> Result<Node<'de>, E> {
        Ok(Node::Text(text.into()))
    }

    fn visit_str<E>(self, text: &str) -> Result<Node<'de>, E> {
        Ok(Node::Text(text.to_owned().into()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut access: A) -> Result<Node<'de>, A::Error> {
        std::iter::from_fn(|| access.next_element().transpose()).collect::<Result<_, _>>().map(Node::List)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut access: A) -> Result<Node<'de>, A::Error> {
        let mut members = Vec::new();
        while let Some((Node::Text(name), value)) = access.next_entry()? {
            members.push((name, value));
        }
        members.sort_unstable_by(|a, b| by_utf16(&a.0, &b.0));
        match members.windows(2).any(|pair| pair[0].0 == pair[1].0) {
            true => Err(A::Error::custom("a member appears twice")),
            false => Ok(Node::Object(members)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Node;

    fn canonical(json: &str) -> String {
        let mut out = Vec::new();
        serde_json::from_str::<Node>(json).unwrap().write(None, &mut out);
        String::from_utf8(out).unwrap()
    }

    #[test]
    fn numbers_and_text_have_one_spelling() {
        assert_eq!(
            canonical(r#"[1E30, 4.50, 2e-3, 1e-7, -0.0, 1.0, 1e20, 18446744073709551615, "\u20ac\u000F\/\n", null]"#),
            r#"[1e+30,4.5,0.002,1e-7,0,1,100000000000000000000,18446744073709552000,"€\u000f/\n",null]"#
        );
    }

    #[test]
    fn members_sort_by_utf16_and_may_not_repeat() {
        assert_eq!(
            canonical("{\"\u{fb33}\":1,\"😀\":2,\"ab\":3,\"a\":4}"),
            "{\"a\":4,\"ab\":3,\"😀\":2,\"\u{fb33}\":1}"
        );
        assert!(serde_json::from_str::<Node>(r#"{"a":1,"b":2,"a":1}"#).is_err());
    }
}
