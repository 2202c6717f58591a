//! What one caller may reach.

use std::{fmt, str::FromStr};

use model::Module;

/// Each sort of scope narrows on its own: naming no module leaves every module, and naming no controller every one.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Scopes {
    modules: Vec<Module>,
    readonly: bool,
    places: Vec<Place>,
}

/// A controller, or one site of it.
#[derive(Clone, Debug, PartialEq, Eq)]
struct Place {
    controller: String,
    site: Option<String>,
}

impl Scopes {
    pub fn all() -> Self {
        Self::default()
    }

    pub fn allows_module(&self, module: Module) -> bool {
        self.modules.is_empty() || self.modules.contains(&module)
    }

    pub fn allows_writes(&self) -> bool {
        !self.readonly
    }

    /// Whether any site of the controller is allowed.
    pub fn allows_controller(&self, controller: &str) -> bool {
        self.allows_place(controller, |_| true)
    }

    /// Whether the controller is allowed as a whole, as it must be for what belongs to no one site.
    pub fn allows_every_site(&self, controller: &str) -> bool {
        self.allows_place(controller, |_| false)
    }

    pub fn allows_site(&self, controller: &str, slug: &str) -> bool {
        self.allows_place(controller, |site| site == slug)
    }

    fn allows_place(&self, controller: &str, wanted: impl Fn(&str) -> bool) -> bool {
        let covers = |place: &Place| place.controller == controller && place.site.as_deref().is_none_or(&wanted);
        self.places.is_empty() || self.places.iter().any(covers)
    }

    pub(crate) fn named_controllers(&self) -> impl Iterator<Item = &str> {
        self.places.iter().map(|place| place.controller.as_str())
    }
}

impl FromStr for Scopes {
    /// Never quotes the text, which is part of a token if that holds a colon.
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        const EXPECTED: &str =
            "a scope is one of network, protect, access, readonly, @controller, @controller/site and *";
        let (mut scopes, mut every_module) = (Self::all(), false);
        for scope in text.split('|').map(str::trim) {
            if let Some(place) = scope.strip_prefix('@') {
                let (controller, site) = place.split_once('/').map_or((place, None), |(name, site)| (name, Some(site)));
                if controller.is_empty() || site == Some("") {
                    return Err(EXPECTED);
                }
                scopes.places.push(Place { controller: controller.into(), site: site.map(String::from) });
            } else if scope.eq_ignore_ascii_case("readonly") {
                scopes.readonly = true;
            } else if scope == "*" {
                every_module = true;
            } else {
                scopes.modules.push(scope.parse().map_err(|_| EXPECTED)?);
            }
        }
        if every_module {
            scopes.modules.clear();
        }
        Ok(scopes)
    }
}

impl fmt::Display for Scopes {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let places = self.places.iter().map(|Place { controller, site }| match site {
            Some(site) => format!("@{controller}/{site}"),
            None => format!("@{controller}"),
        });
        let readonly = self.readonly.then(|| "readonly".to_owned());
        let words: Vec<_> = self.modules.iter().map(Module::to_string).chain(readonly).chain(places).collect();
        if words.is_empty() { out.write_str("*") } else { out.write_str(&words.join("|")) }
    }
}
