//! Objects in which every catalogued field holds a seeded value, beside members that no table knows.

use std::collections::HashMap;

use fastrand::Rng;
use model::{Field, Form, Kind, Ty, put};
use serde_json::{Value, json};

pub struct Filler {
    pub rng: Rng,
    /// An id of each kind that can be referred to.
    pub ids: HashMap<Kind, Value>,
}

impl Filler {
    fn word(&mut self, length: usize) -> String {
        (0..length).map(|_| self.rng.lowercase()).collect()
    }

    fn pick(&mut self, words: &[&str]) -> Value {
        words[self.rng.usize(..words.len())].into()
    }

    fn ipv4(&mut self) -> String {
        format!("198.51.100.{}", self.rng.u8(1..255))
    }

    fn secret(&mut self, field: &Field) -> Value {
        let length = field.length.map_or(20, |(least, _)| least.max(20)) as usize;
        match field.name {
            "lte_sim_pin" => "97531864".into(),
            "x_openvpn_shared_secret_key" => "5ec4e7ed".repeat(length / 8).into(),
            _ => format!("planted-{}", self.word(length - 8)).into(),
        }
    }

    fn value(&mut self, field: &Field, ty: &Ty) -> Value {
        match *ty {
            Ty::Bool => self.rng.bool().into(),
            Ty::Int(low, high) => self.rng.i64(low.max(1).min(high)..=high.min(low.max(1) + 999)).into(),
            Ty::Numbers(spans, _) => {
                let (low, high) = spans[self.rng.usize(..spans.len())];
                self.rng.i64(low..=high).into()
            }
            Ty::Number => (f64::from(self.rng.u8(1..)) / 4.0).into(),
            Ty::Text(most) => self.word(field.length.map_or(most.min(3), |(least, _)| least as usize)).into(),
            Ty::Secret => self.secret(field),
            Ty::Choice(words) | Ty::Form(Form::Protocol, words) => self.pick(words),
            Ty::Ipv4 | Ty::Address | Ty::Form(Form::Ipv4 | Form::Ip | Form::Source, _) => self.ipv4().into(),
            Ty::Cidr | Ty::Form(Form::Subnet4(..), _) => format!("172.20.{}.1/24", self.rng.u8(..)).into(),
            Ty::Form(Form::Ipv6, _) => format!("fd00::{:x}", self.rng.u16(1..)).into(),
            Ty::Form(Form::Netmask, _) => "255.255.255.0".into(),
            Ty::Form(Form::Host, _) => format!("{}.example", self.word(5)).into(),
            Ty::Form(Form::Url, _) => format!("https://feeds.example/list?token=planted-{}", self.word(6)).into(),
            Ty::Form(Form::Service, _) => format!("_{}._tcp", self.word(5)).into(),
            Ty::Form(Form::Hex, _) => "a1b2c3"[..field.length.map_or(6, |(_, most)| most) as usize].into(),
            Ty::Form(Form::Colour, _) => format!("#{:06x}", self.rng.u32(..1 << 24)).into(),
            Ty::Form(Form::Clock, _) => format!("{:02}:30", self.rng.u8(..24)).into(),
            Ty::Form(Form::Date, _) => format!("2027-03-{:02}", self.rng.u8(1..29)).into(),
            Ty::Form(Form::Country | Form::Countries, _) => self.pick(&["DE", "NZ", "BR"]),
            Ty::Ports => self.rng.u16(2000..30_000).to_string().into(),
            Ty::Mac => format!("02:00:00:aa:00:{:02x}", self.rng.u8(..)).into(),
            Ty::MacOf(_) => "02:00:00:00:00:04".into(),
            Ty::Ref(kind) | Ty::RefOr(kind, _) => self.ids[&kind].clone(),
            Ty::List(item) => json!([self.value(field, item)]),
            Ty::Object(members) => self.object(members),
            Ty::Keyed(members) => json!([self.object(members)]),
            Ty::Time | Ty::Order(_) | Ty::Json => panic!("{} is no configuration of Network's", field.name),
        }
    }

    /// Every field that can be set, and the invented members.
    pub fn object(&mut self, fields: &[Field]) -> Value {
        let mut object = self.invented();
        for field in fields.iter().filter(|field| field.writable && !field.passing && field.own_route.is_none()) {
            // Under `auto` the controller would store its own values in some of the others.
            let is_switch = fields.iter().any(|other| other.auto == Some(field.name));
            let value = if is_switch { "manual".into() } else { self.value(field, &field.ty) };
            put(&mut object, field.name, Some(value));
        }
        object
    }

    fn invented(&mut self) -> Value {
        json!({
            "future_level": self.rng.u8(..),
            "future_mode": self.pick(&["eager", "round_robin"]),
            "future_network": self.ids[&Kind::Network],
            "future_peers": [{"group": self.ids[&Kind::FirewallGroup], "weight": 2, "join_key": format!("planted-{}", self.word(6))}],
            "future_blob": format!("planted-{}{}", self.word(12), self.rng.u64(..)),
        })
    }
}
