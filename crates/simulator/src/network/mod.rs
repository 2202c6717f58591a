//! The Network application: its legacy, v2 and Integration routes.

mod checks;
mod clients;
mod commands;
pub mod devices;
pub mod firewall;
pub mod history;
mod intake;
pub mod integration;
pub mod preference;
pub mod rest;
mod settings;
mod status;
mod v2;

use serde_json::{Value, json};

use crate::json::Loose;
use crate::schema::{Api, Collection};
use crate::site::Site;
use crate::wire::{Answer, Refusal, Reply, Request};

pub fn answer(sites: &mut [Site], request: &Request, path: &[&str]) -> Answer {
    let version = sites[0].options.version();
    match (request.method.as_str(), path) {
        ("GET", ["status"]) => {
            Ok(Reply::json(json!({"meta": {"rc": "ok", "up": true, "server_version": version}, "data": []})))
        }
        ("GET", ["api", "self", "sites"]) => Ok(Reply::rows(sites.iter().map(describe))),
        ("GET", ["api", "stat", "sites"]) => {
            Ok(Reply::rows(sites.iter_mut().map(|site| describe(site).with(json!({"health": status::health(site)})))))
        }
        ("GET", ["api", "self"] | ["api", "stat", "admin"] | ["api", "s", _, "self"]) => {
            Ok(Reply::rows([json!({"name": "admin", "is_super": true, "site_role": "admin"})]))
        }
        ("GET", ["dl", "backup", _]) => Ok(Reply::raw("application/octet-stream", "simulated backup")),
        (_, ["api", "s", slug, rest @ ..]) => legacy(site_named(sites, slug)?, request, rest),
        (_, ["v2", "api", "site", slug, rest @ ..]) => v2::answer(site_named(sites, slug)?, request, rest),
        _ => Err(Refusal::no_route()),
    }
}

/// An unknown site is a 401, which is not an expired login.
fn site_named<'a>(sites: &'a mut [Site], slug: &str) -> Answer<&'a mut Site> {
    sites.iter_mut().find(|site| site.slug == slug).ok_or(Refusal::new(401, "NoSiteContext"))
}

fn describe(site: &Site) -> Value {
    let row = json!({"_id": site.id, "external_id": site.external_id, "name": site.slug, "desc": site.label, "role": "admin"});
    if site.slug == "default" { row.with(json!({"attr_hidden_id": "default", "attr_no_delete": true})) } else { row }
}

fn legacy(site: &mut Site, request: &Request, path: &[&str]) -> Answer {
    let collection = |name| Collection::served_by(Api::Legacy, name).ok_or(Refusal::bad("InvalidObject"));
    let body = &request.body;
    match (request.method.as_str(), path) {
        ("GET" | "POST", ["stat", rest @ ..]) => stat(site, request, rest),
        ("GET" | "POST", ["list" | "rest", "alarm"]) => history::alarms(site, request, Refusal::bad("InvalidObject")),
        ("POST", ["cmd", manager]) => commands::run(site, manager, body.text("cmd"), body),
        ("POST", ["cmd", manager, command]) => commands::run(site, manager, command, body),
        ("GET", ["get" | "rest" | "list", "setting"]) => Ok(Reply::rows(site.all("setting"))),
        ("GET", ["get" | "rest", "setting", key]) => Ok(Reply::rows(site.find_by("setting", "key", key))),
        ("POST" | "PUT", ["set" | "rest", "setting", key] | ["set" | "rest", "setting", key, _]) => {
            settings::update(site, key, body)
        }
        ("PUT", ["rest", "device", id]) => devices::update(site, collection("device")?, id, body),
        (_, ["rest" | "list", "device" | "setting", ..]) | ("DELETE", ["rest", "user", _]) => Err(Refusal::no_route()),
        ("GET", ["rest" | "list", name]) => Ok(rest::list(site, collection(name)?)),
        ("GET", ["rest" | "list", name, id]) => Ok(Reply::rows(site.by_id(collection(name)?.name, id))),
        ("POST", ["rest", name]) => rest::create(site, collection(name)?, body),
        ("PUT", ["rest", name, id]) => rest::update(site, collection(name)?, id, body),
        ("DELETE", ["rest", name, id]) => rest::delete(site, collection(name)?, id).map(|()| Reply::rows([])),
        _ => Err(Refusal::no_route()),
    }
}

fn stat(site: &mut Site, request: &Request, path: &[&str]) -> Answer {
    match path {
        ["device"] => Ok(devices::list(site, request.body.list("macs"))),
        ["device", mac] => by_mac(site, "device", mac, "UnknownDevice"),
        ["device-basic"] => {
            Ok(Reply::json_text(site.table("device").slim_listing("mac state adopted disabled type model name")))
        }
        ["sta"] => Ok(Reply::json_text(site.table("sta").listing(usize::MAX))),
        ["sta", mac] => by_mac(site, "sta", mac, "UnknownStation"),
        ["user", mac] => by_mac(site, "user", mac, "UnknownUser"),
        ["alluser"] => Ok(clients::seen_within(site, request)),
        ["health"] => Ok(Reply::rows(status::health(site))),
        ["sysinfo"] => Ok(Reply::rows([status::sysinfo(site)])),
        ["current-channel"] => Ok(Reply::rows([devices::legal_channels()])),
        ["voucher"] => {
            let wanted = request.number("create_time");
            Ok(Reply::rows(site.all("voucher").filter(|row| wanted.is_none() || row.number("create_time") == wanted)))
        }
        ["guest" | "portforward"] => Ok(Reply::rows(site.all(path[0]))),
        _ => history::stat(site, request, path),
    }
}

fn by_mac(site: &mut Site, collection: &str, mac: &str, unknown: &str) -> Answer {
    let row = site.table(collection).shown(&mac.to_lowercase()).filter(|_| mac.contains(':'));
    Ok(Reply::json_text(crate::table::envelope([&*row.ok_or(Refusal::bad(unknown))?])))
}
