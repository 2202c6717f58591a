//! The gates: one on the tool before anything is read, and one on the plan's changes before anything is sent.

use commands::Tool;
use model::{Change, DeniedBy, Module};

use crate::{Scopes, Writes, account::Stop, engine::Core, target::Console};

fn read_only() -> Stop {
    let message = "writes are turned off. Whoever runs this server can change MCP_UNIFI_READONLY or MCP_UNIFI_WRITES.";
    Stop::denied(DeniedBy::Readonly, message)
}

impl Core {
    pub(crate) fn admit_tool(&self, scopes: &Scopes, tool: &Tool) -> Result<(), Stop> {
        tool.module.map_or(Ok(()), |module| self.admit_module(scopes, module))?;
        match tool.writes() {
            true if self.settings.writes == Writes::Off => Err(read_only()),
            true if !scopes.allows_writes() => {
                Err(Stop::denied(DeniedBy::Scope, "this token only reads. Use one that may write."))
            }
            _ => Ok(()),
        }
    }

    fn admit_module(&self, scopes: &Scopes, module: Module) -> Result<(), Stop> {
        if !scopes.allows_module(module) {
            return Err(Stop::denied(
                DeniedBy::Scope,
                format!("this token does not cover {module}. Use one that does."),
            ));
        }
        if !self.settings.modules.contains(&module) {
            let message = format!("the {module} module is off. Add it to MCP_UNIFI_MODULES_ENABLED.");
            return Err(Stop::denied(DeniedBy::Policy, message));
        }
        Ok(())
    }

    /// Every write comes through here, so no composite, batch, undo or replay slips past.
    pub(crate) fn admit_changes<'a>(
        &self,
        scopes: &Scopes,
        console: &Console,
        changes: impl Iterator<Item = &'a Change>,
        applies: bool,
    ) -> Result<(), Stop> {
        for change in changes {
            let module = change.kind.spec().module;
            self.admit_module(scopes, module)?;
            console.admit_scopes(scopes, Some(module))?;
            if change.kind.is_console_wide(&change.key) && !scopes.allows_every_site(&console.name) {
                let message =
                    format!("{} is shared by all the sites, and this token covers only some.", change.subject());
                return Err(Stop::denied(DeniedBy::Scope, message));
            }
            // An action that erases an object counts as a delete too, and a step that only marks a place as nothing.
            let ops = [Some(change.op), change.action.and_then(|action| action.erases().then_some(model::Op::Delete))];
            let denies =
                |pattern: &&crate::DenyPattern| ops.iter().flatten().any(|op| pattern.matches(change.kind, *op));
            if let Some(pattern) = self.settings.deny.iter().find(denies).filter(|_| !change.only_marks_place()) {
                let message =
                    format!("MCP_UNIFI_DENY ({pattern}) forbids this plan to {}. Leave that out.", change.headline());
                return Err(Stop::denied(DeniedBy::Policy, message));
            }
            for kind in &change.side_effects {
                if let Some(pattern) =
                    self.settings.deny.iter().find(|pattern| pattern.matches(*kind, model::Op::Update))
                {
                    let (headline, label) = (change.headline(), kind.label());
                    let message = format!(
                        "MCP_UNIFI_DENY ({pattern}) forbids this plan to {headline}, which also changes a {label}. Leave that out."
                    );
                    return Err(Stop::denied(DeniedBy::Policy, message));
                }
            }
            if applies && !console.settings.password_writes && console.controller.reader().uses_password(module) {
                let message =
                    "a password login only reads and previews. Use an API key, or set UNIFI_PASSWORD_WRITES=true.";
                return Err(Stop::denied(DeniedBy::Policy, message));
            }
        }
        Ok(())
    }
}

impl Console {
    /// Protect and Access belong to no one site, so they need the whole controller.
    pub fn admit_scopes(&self, scopes: &Scopes, module: Option<Module>) -> Result<(), Stop> {
        let is_allowed = match module {
            None | Some(Module::Network) => scopes.allows_controller(&self.name),
            Some(_) => scopes.allows_every_site(&self.name),
        };
        if is_allowed { Ok(()) } else { Err(self.out_of_scope()) }
    }

    pub fn admit_writes(&self) -> Result<(), Stop> {
        if self.settings.writes == Writes::Off { Err(read_only()) } else { Ok(()) }
    }
}
