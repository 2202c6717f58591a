//! The arguments that say which logs to read, and with which key.

use std::path::PathBuf;

use anyhow::{Error, Result};
use audit::{Input, PassedOver, Reader};
use clap::Args;
use engine::Settings;
use model::Secret;

#[derive(Args)]
pub struct Logs {
    /// Log files, merged by time; .gz is read, and - is standard input [default: the configured log and its rotated files]
    #[arg(value_name = "LOG")]
    pub paths: Vec<PathBuf>,
}

impl Logs {
    /// Reads the settings only if no file is named, and never those of a controller.
    pub fn open(&self) -> Result<Reader> {
        if self.paths.is_empty() {
            return Ok(Reader::configured(&Settings::load_audit()?.path)?);
        }
        Ok(Reader::open(&self.paths.iter().cloned().map(Input::from).collect::<Vec<_>>())?)
    }

    /// The same, except that a lone file brings along the rotated files beside it.
    pub fn open_with_rotated(&self) -> Result<Reader> {
        match &self.paths[..] {
            [path] if path.is_file() => Ok(Reader::configured(path)?),
            _ => self.open(),
        }
    }
}

#[derive(Args)]
pub struct Key {
    /// The audit key that the log was written with [default: MCP_UNIFI_AUDIT_KEY_FILE]
    #[arg(long, value_name = "FILE")]
    key_file: Option<PathBuf>,
}

impl Key {
    pub fn read(&self) -> Result<Option<Secret>> {
        let Some(path) = &self.key_file else { return Ok(Settings::load_audit()?.key) };
        Ok(Some(Secret::new(engine::read_secret_file(path).map_err(Error::msg)?.expose().trim())))
    }
}

pub fn warn_of(passed_over: &PassedOver) {
    passed_over.warnings().iter().for_each(|warning| eprintln!("warning: {warning}"));
}
