//! `doctor --compat`: every route and field that we read, checked against one console. It never writes.

use std::{
    collections::{BTreeMap, BTreeSet},
    io::Write,
    process::ExitCode,
    sync::Arc,
};

use anyhow::Result;
use commands::{Site, TOOLS, Tool, storage};
use controller::Request;
use engine::Consent;
use model::{Kind, Lifecycle, Module, Object, Storage};
use serde_json::{Value, json};

use super::{
    Report, conclude,
    discretion::{Discretion, model_code, version},
    list,
    members::{self, Findings},
    problem,
    target::Target,
};

/// It would take a picture, which is nobody's idea of a check-up.
const TAKES_A_PICTURE: &str = "protect_get_snapshot";

/// A tool's `data`, its error, or nothing if the site has no object to ask it about.
type ToolResult = Option<Result<Value, String>>;

struct Survey<'a> {
    target: &'a Target,
    site: Site,
    discretion: Discretion,
    /// The modules that are on, less those that cannot be reached.
    modules: Vec<Module>,
    objects: BTreeMap<Kind, Arc<Vec<Arc<Object>>>>,
}

pub async fn run(target: &Target) -> Result<ExitCode> {
    let reports = match target.site().await {
        Ok(site) => {
            let discretion = Discretion::about(target, &site).await;
            let modules = target.engine.settings().modules.clone();
            Survey { target, site, discretion, modules, objects: BTreeMap::new() }.reports().await
        }
        Err(error) => {
            // Plain `doctor` is the place for the cause, which names the host or the site.
            let mut report = Report::wide("Console");
            report.fail(
                "site",
                format!("{}. Run `unifi-mcp doctor`", problem::describe(&error.to_string(), &Discretion::default())),
            );
            vec![report]
        }
    };

    for report in &reports {
        writeln!(anstream::stdout(), "{}", report.text)?;
    }
    let failures = reports.iter().map(|report| report.failures).sum();
    if failures > 0 {
        eprintln!(
            "The errors are shortened here. `unifi-mcp doctor` and the audit log have them whole, with private details."
        );
    }
    conclude(failures)
}

/// The head of a report: which versions and hardware it is about.
pub async fn console(target: &Target, site: &Site) -> Report {
    let mut report = Report::wide(format!("Report of unifi-mcp {}", env!("CARGO_PKG_VERSION")));
    let modules = &target.engine.settings().modules;
    for &module in modules {
        let credential = if site.reader().uses_password(module) { "a password" } else { "a key or token" };
        report.note(&module.to_string(), format!("on, with {credential}"));
    }

    if modules.contains(&Module::Network) {
        let system = data(target, "unifi_get_system_info", json!({})).await.unwrap_or_default();
        report.note("Network version", version(&system["version"]));
        report.note(
            "console",
            format!("{} {}", model_code(&system["console_model"]), version(&system["console_version"])),
        );
        report.note("firewall", site.firewall().await.map_or("unknown".into(), |firewall| firewall.to_string()));

        let mut models: BTreeMap<String, usize> = BTreeMap::new();
        for device in site.all(Kind::Device).await.unwrap_or_default().iter().map(|device| device.raw()) {
            *models.entry(format!("{} {}", model_code(&device["model"]), version(&device["version"]))).or_default() +=
                1;
        }
        report.note("devices", list(models.iter().map(|(model, count)| format!("{count} × {model}"))));
    }
    if modules.contains(&Module::Protect) {
        let recorder = data(target, "protect_get_system_info", json!({})).await.unwrap_or_default();
        report.note("Protect version", version(&recorder["version"]));
    }
    if site.reader().simulated() {
        report.note("simulator", "this is not real hardware");
    }
    report
}

async fn data(target: &Target, tool: &str, arguments: Value) -> Result<Value, String> {
    let answer = target.call(tool, arguments, Consent::CannotAsk).await;
    match answer.record.error {
        Some(error) => Err(error),
        None => Ok(serde_json::from_str::<Value>(&answer.text).unwrap_or_default()["data"].take()),
    }
}

impl Survey<'_> {
    async fn reports(mut self) -> Vec<Report> {
        // Everything is read before anything is worded, so that all the console's names are known by then.
        let lists = self.read_lists().await;
        let answers = self.call_tools().await;

        let mut collections = Report::wide("Collections");
        for (kind, listed) in lists {
            match listed {
                Ok(count) => collections.pass(kind.into(), count),
                Err(error) => collections.problem(kind.into(), &error, &self.discretion),
            }
        }

        let mut fields = Report::wide("Fields with values that we do not expect");
        self.tally(members::unexpected).for_each(|(place, finding)| fields.fail(&place, finding));
        let mut unknown = Report::wide("Members that we do not know, and keep as they are");
        self.tally(|object| members::unknown(object, &self.discretion))
            .for_each(|(place, one)| unknown.note(&place, one));

        let (head, routes) = (console(self.target, &self.site).await, self.single_routes().await);
        let mut reports = vec![head, collections, routes, self.tools(answers), fields, unknown];
        for empty in reports.iter_mut().filter(|report| report.text.lines().count() == 1) {
            empty.note("none", "");
        }
        reports
    }

    /// How many objects each kind has.
    async fn read_lists(&mut self) -> Vec<(Kind, Result<usize, String>)> {
        let mut lists = Vec::new();
        for &kind in Kind::ALL {
            let spec = kind.spec();
            if !self.modules.contains(&spec.module) || matches!(spec.storage, Storage::None | Storage::PolicyOrder) {
                continue;
            }

            let listed = self.read_list(kind).await.map_err(|error| error.to_string());
            if listed.as_ref().is_err_and(|error| problem::bars_the_way(error)) {
                self.modules.retain(|module| *module != spec.module);
            }
            lists.push((kind, listed));
        }
        lists
    }

    async fn read_list(&mut self, kind: Kind) -> commands::Result<usize> {
        let objects = self.site.all(kind).await?;

        // Some lists pass for empty where their route is missing.
        match kind.spec().storage {
            Storage::Rest(path) if objects.is_empty() => {
                drop(self.site.read(Request::get(self.site.legacy(), path)).await?)
            }
            Storage::V2(path) if objects.is_empty() => drop(self.site.read(Request::get(self.site.v2(), path)).await?),
            _ => {}
        }

        self.objects.insert(kind, objects.clone());
        Ok(objects.len())
    }

    /// An object to ask about. A device that awaits adoption would show little.
    fn sample(&self, kind: Kind) -> Option<&Arc<Object>> {
        self.objects.get(&kind)?.iter().find(|object| !object.is_generated() && object.raw()["adopted"] != false)
    }

    /// The routes that give one object, by which writes are read back, and the slim list of devices.
    async fn single_routes(&self) -> Report {
        let mut report = Report::wide("Single objects");
        for object in self.objects.keys().filter_map(|kind| self.sample(*kind)) {
            let (name, spec) = (object.kind.into(), object.kind.spec());
            let is_only_listed = matches!(spec.storage, Storage::Rest(_) | Storage::V2(_) | Storage::Settings);
            if is_only_listed || spec.lifecycle == Lifecycle::ReadOnly {
                continue;
            }

            match storage::read_again(&self.site, object).await {
                Ok(Some(_)) => report.pass(name, ""),
                Ok(None) => report.fail(name, "one that is listed is not found by itself"),
                Err(error) => report.problem(name, &error.to_string(), &self.discretion),
            }
        }

        if self.modules.contains(&Module::Network) {
            let name = "stat/device-basic";
            let reply = self.site.read(Request::get(self.site.legacy(), name)).await;
            match reply.and_then(|reply| Ok(reply.data::<Vec<Value>>()?)) {
                Ok(rows) if rows.iter().all(|row| row["mac"].is_string()) => report.pass(name, rows.len()),
                Ok(_) => report.fail(name, "a row has no mac"),
                Err(error) => report.problem(name, &error.to_string(), &self.discretion),
            }
        }
        report
    }

    async fn call_tools(&mut self) -> Vec<(&'static Tool, ToolResult)> {
        let mut answers = Vec::new();
        for tool in TOOLS.iter().filter(|tool| !tool.writes() && tool.name != TAKES_A_PICTURE) {
            if !tool.module.is_some_and(|module| self.modules.contains(&module)) {
                continue;
            }

            let answer = match self.arguments(tool) {
                Some(arguments) => Some(data(self.target, &tool.name, arguments).await),
                None => None,
            };
            // Only names are learnt: the prose of events and findings would rule out many an innocent word.
            let rows = answer.iter().flatten().flat_map(rows_of);
            for (name, value) in rows.filter_map(Value::as_object).flatten() {
                if name.contains("name") || matches!(name.as_str(), "label" | "essid" | "ssid") {
                    self.discretion.learn(value);
                }
            }
            answers.push((tool, answer));
        }
        answers
    }

    /// The tool's required arguments, each naming an object of this site.
    fn arguments(&self, tool: &Tool) -> Option<Value> {
        let required = tool.schema().get("required").and_then(Value::as_array).into_iter().flatten();
        let argument = |name: &str| {
            let value = match name {
                _ if name == tool.kind.spec().id_argument => &self.sample(tool.kind)?.id,
                "device_id" => &self.sample(Kind::Device)?.key,
                "mac" | "query" | "value" => &self.sample(Kind::Client)?.key,
                _ => return None,
            };
            Some((name.to_owned(), json!(value)))
        };
        required.filter_map(Value::as_str).map(argument).collect::<Option<_>>().map(Value::Object)
    }

    fn tools(&self, answers: Vec<(&Tool, ToolResult)>) -> Report {
        let mut report = Report::wide("Read tools");
        for (tool, answer) in answers {
            match answer {
                None => report.skip(&tool.name, "there is nothing to ask it about"),
                Some(Err(error)) => report.problem(&tool.name, &error, &self.discretion),
                // A kind's fields are checked one by one, further down.
                Some(Ok(_)) if tool.kind != Kind::Site => report.pass(&tool.name, ""),
                Some(Ok(data)) => report.pass(&tool.name, self.never_set(&data)),
            }
        }
        report
    }

    /// A tool answers null for a member that is missing or of another type, so one that is always null may have moved.
    fn never_set(&self, data: &Value) -> String {
        let rows = rows_of(data);
        let names = rows.iter().filter_map(Value::as_object).flat_map(|row| row.keys());
        let unset = names.filter(|name| rows.iter().all(|row| row[name].is_null()));
        let unset: BTreeSet<_> = unset.map(|name| self.discretion.member(name)).collect();

        if unset.is_empty() { String::new() } else { format!("never set: {}", list(unset)) }
    }

    /// Each finding with its collection, and how many objects it is true of.
    fn tally(&self, find: impl Fn(&Object) -> Findings) -> impl Iterator<Item = (String, String)> {
        let mut counts: BTreeMap<_, usize> = BTreeMap::new();
        for object in self.objects.values().flat_map(|objects| objects.iter()) {
            // Only the sections that we know are read, so the key is one of our own words.
            let place =
                if object.kind == Kind::Setting { format!("setting {}", object.key) } else { object.kind.to_string() };
            for finding in find(object) {
                *counts.entry((place.clone(), finding)).or_default() += 1;
            }
        }
        counts.into_iter().map(|((place, (path, what)), count)| (place, format!("{path}: {what} ({count})")))
    }
}

/// The items of a page, or else the answer itself.
fn rows_of(data: &Value) -> &[Value] {
    data["items"].as_array().map_or(std::slice::from_ref(data), Vec::as_slice)
}
