//! Which controller and site the calls go to. Neither is ever guessed.

use std::fmt;

use audit::{Place, Record, SiteKey};
use commands::{Site, storage};
use engine::Engine;
use model::printable;

use crate::{Error, Request, selection::Call};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Destination {
    pub controller: String,
    /// A slug, once the site has been opened.
    pub site: String,
    pub host: String,
    /// Known once the site is open, if any record has one to compare.
    site_id: Option<String>,
}

impl fmt::Display for Destination {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}/{} ({})", self.controller, printable(&self.site), self.host)
    }
}

fn usage<T>(message: String) -> Result<T, Error> {
    Err(Error::Usage(message))
}

/// The calls by where they go. With no override, each goes back to where it was made.
pub(crate) fn route(
    engine: &Engine,
    request: &Request,
    calls: &[Call],
) -> Result<Vec<(Destination, Vec<Call>)>, Error> {
    if request.stub || request.controller.is_some() || request.site.is_some() {
        check_one_origin(request, calls)?;
    }
    let mut routes: Vec<(Destination, Vec<Call>)> = Vec::new();
    for call in calls {
        let destination = destination(engine, request, call)?;
        match routes.iter_mut().find(|(known, _)| *known == destination) {
            Some((_, calls)) => calls.push(call.clone()),
            None => routes.push((destination, vec![call.clone()])),
        }
    }
    Ok(routes)
}

fn check_one_origin(request: &Request, calls: &[Call]) -> Result<(), Error> {
    // One name may have stood for several hosts. Whoever gives it to --from means them all.
    let origin = |record: &'_ Record| {
        [record.controller.clone(), record.site.clone(), record.host.clone().filter(|_| request.filter.from.is_none())]
    };
    let mut origins: Vec<[Option<String>; 3]> = Vec::new();
    for origin in calls.iter().map(|call| origin(&call.record)) {
        let agrees = |known: &&mut [Option<String>; 3]| {
            known.iter().zip(&origin).all(|(a, b)| a.is_none() || b.is_none() || a == b)
        };
        match origins.iter_mut().find(agrees) {
            Some(known) => known.iter_mut().zip(origin).for_each(|(part, given)| *part = part.take().or(given)),
            None => origins.push(origin),
        }
    }
    if origins.len() < 2 {
        return Ok(());
    }
    let describe = |[controller, site, host]: &[Option<String>; 3]| {
        let name = [controller, site].into_iter().flatten().cloned().collect::<Vec<_>>().join("/");
        printable(&host.iter().fold(name, |name, host| format!("{name} ({host})"))).into_owned()
    };
    let named = origins.iter().take(8).map(describe).collect::<Vec<_>>().join(", ");
    usage(format!("these records come from several places: {named}; choose one with --from CONTROLLER[/SITE]"))
}

fn destination(engine: &Engine, request: &Request, call: &Call) -> Result<Destination, Error> {
    let (settings, record, place) = (engine.settings(), &call.record, &call.place);
    let known = || settings.controllers.keys().cloned().collect::<Vec<_>>().join(", ");
    if settings.controllers.is_empty() {
        return usage(
            "no controller is set up; run `unifi-mcp init`, or try the log on a simulator with --stub".into(),
        );
    }
    let logged = record.controller.as_ref().filter(|_| !request.stub);
    let Some(name) = request.controller.as_ref().or(logged).or(settings.default_controller.as_ref()) else {
        return usage(format!("{place} names no controller; give --controller, one of {}", known()));
    };
    let (Some(target), Some(host)) = (settings.controllers.get(name), engine.host(name)) else {
        return usage(format!(
            "there is no controller '{}' here; give --controller, one of {}",
            printable(name),
            known()
        ));
    };
    let other_host = record.host.as_deref().filter(|logged| *logged != host);
    if let Some(logged) = other_host.filter(|_| request.controller.is_none() && !request.stub) {
        return usage(format!(
            "{place} was made on {}, but '{name}' is {host} here; name the target with --controller, or use --stub",
            printable(logged)
        ));
    }
    // A controller's only site is called `default`, so that name says nothing about another controller's sites.
    let is_telling = |site: &&String| !request.stub && (other_host.is_none() || *site != "default");
    let site = request.site.as_ref().or(record.site.as_ref().filter(is_telling)).unwrap_or(&target.site);
    Ok(Destination { controller: name.clone(), site: site.clone(), host, site_id: None })
}

impl Destination {
    /// A view of the site. It also tells each call whether it was made there.
    pub(crate) async fn open(&mut self, engine: &Engine, calls: &mut [Call]) -> commands::Result<Site> {
        let site = engine.site(Some(&self.controller), Some(&self.site)).await?;
        self.site.clone_from(&site.slug);
        let is_network =
            |record: &Record| record.changes.iter().any(|one| one.kind.spec().module == model::Module::Network);
        let asks = |call: &Call| call.record.site_id.is_some() || (call.record.stub_mode && is_network(&call.record));
        self.site_id = if calls.iter().any(asks) { storage::site_id(&site).await? } else { None };
        let here = self.key();
        calls.iter_mut().for_each(|call| call.is_at_home = SiteKey::of(&call.record).is(&here));
        Ok(site)
    }

    pub(crate) fn key(&self) -> SiteKey {
        SiteKey { host: Some(self.host.clone()), slug: Some(self.site.clone()), id: self.site_id.clone() }
    }

    /// `place` is that of a record from a simulator. Only once the site has been read is it known to be one too.
    pub(crate) fn check_stub_record(&self, site: &Site, request: &Request, place: Option<Place>) -> Result<(), Error> {
        match place.filter(|_| request.controller.is_none() && !site.reader().simulated()) {
            Some(place) => usage(format!(
                "{place} was made on a simulator, and {self} is not one; give --controller {} if you mean that",
                self.controller
            )),
            None => Ok(()),
        }
    }
}
