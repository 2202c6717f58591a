//! A group of settings, read the same way whether they came from variables or from a TOML table.

use std::{
    collections::BTreeMap,
    ffi::OsString,
    fmt::Display,
    path::{Path, PathBuf},
    str::FromStr,
};

use model::{Secret, nearest, printable};
use strum::VariantArray;
use toml::{Table, Value};

use super::{SettingsError, read_secret_file, read_text_file};

const MAX_LIST_ITEMS: usize = 1000;

/// The environment, without its empty variables.
pub struct Variables(BTreeMap<String, OsString>);

impl Variables {
    pub fn process() -> Self {
        Self::new(std::env::vars_os().filter_map(|(name, value)| Some((name.into_string().ok()?, value))))
    }

    pub fn new(variables: impl IntoIterator<Item = (String, OsString)>) -> Self {
        Self(variables.into_iter().filter(|(_, value)| !value.as_encoded_bytes().trim_ascii().is_empty()).collect())
    }

    pub fn take_config_path(&mut self) -> Option<PathBuf> {
        self.0.remove("MCP_UNIFI_CONFIG").map(|path| resolve(Path::new(&path), Path::new("")))
    }

    fn text(&self, name: &str) -> Result<String, &'static str> {
        Ok(self.0.get(name).ok_or("is not set")?.to_str().ok_or("is not valid UTF-8")?.into())
    }
}

enum Entry {
    /// The variable's name.
    Variable(String),
    Key(Value),
}

pub struct Section<'a> {
    variables: &'a Variables,
    entries: BTreeMap<String, Entry>,
    /// How the user spelt each setting that was given.
    names: BTreeMap<String, String>,
    /// The keys that have been asked for, to suggest one for a misspelling.
    known: Vec<String>,
    /// What comes before a key, in a variable's name and in the file.
    prefix: Option<String>,
    table_path: String,
    file: PathBuf,
}

impl<'a> Section<'a> {
    pub fn empty(variables: &'a Variables) -> Self {
        let (entries, names, known, table_path, file) = Default::default();
        Self { variables, entries, names, known, prefix: None, table_path, file }
    }

    pub fn from_file(path: &Path, variables: &'a Variables) -> Result<Self, SettingsError> {
        let text = read_text_file(path).map_err(|problem| SettingsError::new("the config file", problem))?;
        let table = text.parse().map_err(|error: toml::de::Error| {
            // The error's own text quotes the line, which may hold a secret.
            let before = error.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
            SettingsError::new(format!("{}, line {}", path.display(), before.split('\n').count()), error.message())
        })?;
        Self { file: path.into(), ..Self::empty(variables) }.filled(table)
    }

    fn filled(mut self, table: Table) -> Result<Self, SettingsError> {
        for (key, value) in table {
            // Controllers' names keep their case.
            let key = if self.table_path == "controllers." { key } else { key.to_lowercase() };
            self.names.insert(key.clone(), self.name(&key));
            if self.entries.insert(key.clone(), Entry::Key(value)).is_some() {
                return Err(self.error(&key, "is given twice"));
            }
        }
        Ok(self)
    }

    /// Adds the variables that start with the prefix, which win over the file.
    pub fn overlay(&mut self, prefix: &str) {
        for name in self.variables.0.keys() {
            if let Some(key) = name.strip_prefix(prefix).map(str::to_lowercase) {
                self.names.insert(key.clone(), name.clone());
                self.entries.insert(key, Entry::Variable(name.clone()));
            }
        }
        self.prefix = Some(prefix.into());
    }

    /// The setting as the user wrote it, or would.
    pub fn name(&self, key: &str) -> String {
        self.names.get(key).cloned().unwrap_or_else(|| match &self.prefix {
            Some(prefix) => format!("{prefix}{}", key.to_uppercase()),
            None => format!("{}{} in {}", self.table_path, printable(key), self.file.display()),
        })
    }

    pub fn error(&self, key: &str, problem: impl ToString) -> SettingsError {
        SettingsError::new(self.name(key), problem)
    }

    pub fn is_from_variables(&self) -> bool {
        self.prefix.is_some()
    }

    pub fn keys(&self) -> Vec<String> {
        self.entries.keys().cloned().collect()
    }

    fn take(&mut self, key: &str) -> Option<Entry> {
        self.known.push(key.into());
        self.entries.remove(key)
    }

    /// A nested table, or among variables those with a longer prefix.
    pub fn table(&mut self, key: &str) -> Result<Self, SettingsError> {
        let table_path = format!("{}{}.", self.table_path, printable(key));
        let mut nested = Self { table_path, file: self.file.clone(), ..Self::empty(self.variables) };
        if let Some(prefix) = &self.prefix {
            nested.overlay(&format!("{prefix}{}_", key.to_uppercase()));
            return Ok(nested);
        }
        match self.take(key) {
            None => Ok(nested),
            Some(Entry::Key(Value::Table(table))) => nested.filled(table),
            Some(_) => Err(self.error(key, format!("expected a table, headed [{}{key}]", self.table_path))),
        }
    }

    fn text(&mut self, key: &str) -> Result<Option<String>, SettingsError> {
        fn flatten(value: &Value) -> Result<String, &'static str> {
            match value {
                Value::String(text) => Ok(text.clone()),
                Value::Array(items) => Ok(items.iter().map(flatten).collect::<Result<Vec<_>, _>>()?.join(",")),
                Value::Table(_) => Err("expected a value, not a table"),
                other => Ok(other.to_string()),
            }
        }
        let text = self.take(key).map(|entry| match entry {
            Entry::Variable(name) => self.variables.text(&name),
            Entry::Key(value) => flatten(&value),
        });
        Ok(text.transpose().map_err(|problem| self.error(key, problem))?.filter(|text| !text.trim().is_empty()))
    }

    pub fn parse<T, E: Display>(
        &mut self,
        key: &str,
        parse: impl FnOnce(&str) -> Result<T, E>,
    ) -> Result<Option<T>, SettingsError> {
        self.text(key)?.map(|text| parse(text.trim())).transpose().map_err(|problem| self.error(key, problem))
    }

    pub fn string(&mut self, key: &str) -> Result<Option<String>, SettingsError> {
        self.parse(key, String::from_str)
    }

    pub fn flag(&mut self, key: &str) -> Result<bool, SettingsError> {
        let flag = self.parse(key, |text| match text.to_lowercase().as_str() {
            "true" | "yes" | "on" | "1" => Ok(true),
            "false" | "no" | "off" | "0" => Ok(false),
            _ => Err("expected true or false"),
        });
        Ok(flag?.unwrap_or(false))
    }

    /// Comma-separated items, or a TOML array, without repeats. Never empty.
    pub fn list<T: PartialEq, E: Display>(
        &mut self,
        key: &str,
        parse: impl Fn(&str) -> Result<T, E>,
    ) -> Result<Option<Vec<T>>, SettingsError> {
        let mut items = Vec::new();
        for word in self.text(key)?.unwrap_or_default().split(',').map(str::trim).filter(|word| !word.is_empty()) {
            let item = parse(word).map_err(|problem| self.error(key, format!("'{}': {problem}", printable(word))))?;
            if !items.contains(&item) {
                items.push(item);
            }
            if items.len() > MAX_LIST_ITEMS {
                return Err(self.error(key, format!("a list has at most {MAX_LIST_ITEMS} items")));
            }
        }
        Ok(Some(items).filter(|items| !items.is_empty()))
    }

    /// A relative path in the file starts at the file's folder, since clients start servers anywhere.
    pub fn path(&mut self, key: &str) -> Result<Option<PathBuf>, SettingsError> {
        let in_file = matches!(self.entries.get(key), Some(Entry::Key(_)));
        let text = self.string(key)?;
        let base = self.file.parent().filter(|_| in_file).unwrap_or(Path::new(""));
        Ok(text.map(|text| resolve(Path::new(&text), base)))
    }

    /// A secret from its variable, from `KEY_file`, or from the variable that `KEY_env` names.
    pub fn secret(&mut self, key: &str) -> Result<Option<Secret>, SettingsError> {
        let (file_key, env_key) = (format!("{key}_file"), format!("{key}_env"));
        let twins = [key, &file_key, &env_key];
        if matches!(self.entries.get(key), Some(Entry::Key(_))) {
            return Err(self.error(key, format!("secrets stay out of the config file; use {file_key} or {env_key}")));
        }
        if twins.iter().any(|twin| matches!(self.entries.get(*twin), Some(Entry::Variable(_)))) {
            self.entries.retain(|key, entry| !twins.contains(&key.as_str()) || matches!(entry, Entry::Variable(_)));
        }
        let variables = self.variables;
        let named = |name: &str| variables.text(name).map_err(|problem| format!("the variable it names {problem}"));
        let from_file = self.path(&file_key)?.map(|path| read_secret_file(&path)).transpose();
        let given = [
            (key, self.text(key)?.map(Secret::new)),
            (&file_key, from_file.map_err(|problem| self.error(&file_key, problem))?),
            (&env_key, self.parse(&env_key, named)?.map(Secret::new)),
        ];
        let mut given = given.into_iter().filter_map(|(key, secret)| Some((key, secret?)));
        match (given.next(), given.next()) {
            (Some((first, _)), Some((second, _))) => {
                Err(self.error(first, format!("cannot be given together with {}", self.name(second))))
            }
            // Only a password can begin or end with a space.
            (Some((_, secret)), None) if key != "password" => Ok(Some(Secret::new(secret.expose().trim()))),
            (secret, _) => Ok(secret.map(|(_, secret)| secret)),
        }
    }

    /// Refuses any setting that nobody asked for.
    pub fn finish(&self) -> Result<(), SettingsError> {
        let Some((key, entry)) = self.entries.first_key_value() else { return Ok(()) };
        let hint = nearest(key, self.known.iter().map(String::as_str)).map(|near| match (entry, &self.prefix) {
            (Entry::Variable(_), Some(prefix)) => format!("; did you mean {prefix}{}?", near.to_uppercase()),
            _ => format!("; did you mean {near}?"),
        });
        Err(self.error(key, format!("there is no such setting{}", hint.unwrap_or_default())))
    }
}

/// One of an enum's names, in either case.
pub fn one_of<T: FromStr + VariantArray + Display>(text: &str) -> Result<T, String> {
    let names = || T::VARIANTS.iter().map(T::to_string).collect::<Vec<_>>().join(", ");
    text.parse().map_err(|_| format!("expected one of {}", names()))
}

/// Clients' settings pass through no shell, so `~` arrives as it was typed.
fn resolve(path: &Path, base: &Path) -> PathBuf {
    let in_home = path.strip_prefix("~").ok().and_then(|rest| Some(etcetera::home_dir().ok()?.join(rest)));
    in_home.unwrap_or_else(|| base.join(path))
}
