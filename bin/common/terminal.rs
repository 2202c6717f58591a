//! Questions for the person at the keyboard. They go to standard error, so that results can be piped.

use std::io::{IsTerminal, stderr, stdin};

use anyhow::{Result, ensure};
use model::Secret;

pub fn is_attended() -> bool {
    stdin().is_terminal() && stderr().is_terminal()
}

/// Asks until `parse` accepts the reply.
pub fn ask<T>(question: &str, parse: impl Fn(&str) -> Result<T, &'static str>) -> Result<T> {
    loop {
        eprint!("{question} ");
        let mut reply = String::new();
        ensure!(stdin().read_line(&mut reply)? > 0, "the input ended before an answer");
        match parse(reply.trim()) {
            Ok(value) => return Ok(value),
            Err(problem) => eprintln!("  {problem}"),
        }
    }
}

pub fn confirm(question: &str, default: bool) -> Result<bool> {
    ask(&format!("{question} {}", if default { "[Y/n]" } else { "[y/N]" }), |reply| {
        match reply.to_lowercase().as_str() {
            "" => Ok(default),
            "y" | "yes" => Ok(true),
            "n" | "no" => Ok(false),
            _ => Err("expected y or n"),
        }
    })
}

/// Reads without echo.
pub fn ask_secret(question: &str) -> Result<Secret> {
    Ok(Secret::new(rpassword::prompt_password(format!("{question} "))?))
}
