//! The console's front door: which application a request is for, and whether it may pass.

use std::time::Duration;

use serde_json::{Value, json};

use crate::auth::{Auth, Credentials, RateLimit};
use crate::json::Loose;
use crate::options::{Options, Platform};
use crate::schema::Collection;
use crate::site::Site;
use crate::wire::{Answer, Refusal, Reply, Request};
use crate::{access, network, protect, seed};

#[derive(Clone, Copy)]
pub enum Port {
    Console,
    Access,
}

pub struct Console {
    /// The default site comes first.
    pub sites: Vec<Site>,
    pub auth: Auth,
    platform: Platform,
    official_protect: RateLimit,
}

impl Console {
    pub fn new(options: &Options, credentials: Credentials) -> Self {
        let official_protect = RateLimit::new(10, Duration::from_secs(1));
        Self { sites: seed::sites(options), auth: Auth::new(credentials), platform: options.platform, official_protect }
    }

    pub fn answer(&mut self, port: Port, request: &Request) -> Reply {
        let path = request.segments();
        let answer = match (port, self.platform) {
            (Port::Console, Platform::UnifiOs) => self.unifi_os(request, &path),
            (Port::Console, Platform::Standalone) => self.standalone(request, &path),
            (Port::Access, _) => {
                access::answer(&mut self.sites[0], &self.auth.credentials.access_token, request, &path)
            }
        };
        answer.unwrap_or_else(|refusal| refusal.reply(request))
    }

    fn unifi_os(&mut self, request: &Request, path: &[&str]) -> Answer {
        let barred = match path {
            ["proxy", _, "integration", ..] => self.auth.bar_without_key(request),
            ["proxy", "network", ..] => self.auth.bar_without_either(request),
            ["proxy", ..] | ["api", "users", ..] => self.auth.bar_without_session(request),
            _ => None,
        };
        if let Some(reply) = barred {
            return Ok(reply);
        }
        match (request.method.as_str(), path) {
            ("POST", ["api", "auth", "login"]) => Ok(self.auth.console_login(request)),
            ("POST", ["api", "auth", "logout"]) => Ok(self.auth.logout(request)),
            ("GET", ["api", "users", "self"]) => Ok(Reply::json(self.auth.user())),
            ("GET", ["api", "system"]) => {
                Ok(Reply::json(json!({"hardware": {"shortname": "UDMPRO"}, "name": "Console", "mac": "020000000001"})))
            }
            (_, ["proxy", "network", "integration", "v1", rest @ ..]) => {
                network::integration::answer(&mut self.sites, request, rest)
            }
            (_, ["proxy", "network", rest @ ..]) => network::answer(&mut self.sites, request, rest),
            (_, ["proxy", "protect", "api", rest @ ..]) => {
                protect::private(&mut self.sites[0], &self.auth.user_id, request, rest)
            }
            (_, ["proxy", "protect", "integration", "v1", rest @ ..]) => {
                let answer = match self.official_protect.admit() {
                    true => protect::official(&mut self.sites[0], request, rest),
                    false => Ok(Refusal::new(429, "Too many requests").reply(request).header("retry-after", "1")),
                };
                Ok(answer?.header("ratelimit-policy", r#""10-in-1sec"; q=10; w=1"#))
            }
            (_, ["proxy", ..]) => Err(Refusal::no_route()),
            // So a forgotten prefix looks like success.
            _ => Ok(Reply::html(200)),
        }
    }

    fn standalone(&mut self, request: &Request, path: &[&str]) -> Answer {
        match (request.method.as_str(), path) {
            ("POST", ["api", "login"]) => Ok(self.auth.standalone_login(request)),
            (_, ["api", "logout"] | ["logout"]) => Ok(self.auth.logout(request)),
            (_, [""]) => Ok(Reply::empty(302).header("location", "/manage")),
            (_, ["manage", ..]) => Ok(Reply::html(200)),
            (_, ["api" | "v2" | "dl", ..]) if !self.auth.has_standalone_session(request) => {
                Err(Refusal::new(401, "LoginRequired"))
            }
            (_, ["api" | "v2" | "dl" | "status", ..]) => network::answer(&mut self.sites, request, path),
            _ => Ok(Reply::html(404)),
        }
    }

    /// Sets a field of the object that `request` has just written.
    pub fn overwrite_written(&mut self, request: &Request, reply: &Reply, field: &str, value: Value) {
        let answer: Value = serde_json::from_slice(&reply.body).unwrap_or_default();
        let answered = [answer["data"][0].id(), answer["data"].id(), answer.id(), request.body.text("mac")];
        let patch = field.rsplit('.').fold(value, |inner, name| json!({name: inner}));
        for wanted in answered.into_iter().chain(request.segments()) {
            for site in &mut self.sites {
                let found = Collection::all().find_map(|kind| Some((kind.name, site.get(kind.name, wanted)?)));
                if let Some((collection, mut object)) = found {
                    object.merge_deep(&patch);
                    return site.put(collection, &object);
                }
            }
        }
    }
}
