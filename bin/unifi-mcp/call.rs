//! `call`: one tool from a shell, through the same pipeline and into the same log.

use std::{
    io::{IsTerminal, Read, Write, stdin, stdout},
    path::PathBuf,
    pin::pin,
    process::ExitCode,
};

use anyhow::{Context, Result};
use engine::{Answer, Call, Caller, Consent, Engine, Question};
use model::printable;
use serde_json::Value;
use tokio_util::sync::CancellationToken;

use common::terminal;

/// As much as one message on stdio.
const MAX_INPUT_BYTES: u64 = 16 << 20;

/// Run one tool and print its answer. The exit status is 1 if it did not succeed
#[derive(clap::Args)]
pub struct CallArgs {
    /// The tool, such as unifi_list_devices. unifi_find_tools searches them all
    tool: String,

    /// Its arguments as a JSON object, or - to read them from standard input, which keeps secrets out of shell history
    #[arg(value_name = "JSON", default_value = "{}")]
    arguments: String,

    /// Save the answer's image, such as a camera's snapshot, to this file
    #[arg(long, value_name = "FILE")]
    image: Option<PathBuf>,
}

pub async fn run(args: CallArgs, stub: bool) -> Result<ExitCode> {
    let (settings, _simulator) = common::load_settings(stub)?;
    let mut call = Call {
        tool: args.tool,
        arguments: read_arguments(args.arguments)?,
        caller: Caller::local("cli", engine::Origin::Shell),
        consent: if terminal::is_attended() { Consent::CanAsk } else { Consent::CannotAsk },
    };
    let engine = Engine::new(settings);
    let stop = common::stop_on_signal()?;
    let mut answer = call_to_the_end(&engine, call.clone(), &stop).await;
    if let Some(Question { plan, message }) = answer.question.take() {
        message.lines().for_each(|line| eprintln!("{}", printable(line)));
        let asking = tokio::task::spawn_blocking(|| terminal::confirm("Apply?", false));
        let approved = matches!(stop.run_until_cancelled(asking).await, Some(Ok(Ok(true))));
        call.consent = if approved { Consent::Granted { plan } } else { Consent::Declined { plan } };
        answer = call_to_the_end(&engine, call, &stop).await;
    }
    engine.drain().await;
    print(answer, args.image)
}

async fn call_to_the_end(engine: &Engine, call: Call, stop: &CancellationToken) -> Answer {
    let mut answer = pin!(engine.call(call));
    match stop.run_until_cancelled(&mut answer).await {
        Some(answer) => answer,
        None => {
            eprintln!("Finishing the call first, so that the log has its outcome.");
            answer.await
        }
    }
}

/// The engine parses the text, so that an attempt with broken JSON is logged too.
fn read_arguments(mut text: String) -> Result<Value> {
    if text == "-" {
        text.clear();
        stdin().take(MAX_INPUT_BYTES).read_to_string(&mut text).context("cannot read the arguments")?;
    }
    Ok(text.trim_start_matches('\u{feff}').trim().into())
}

fn print(answer: Answer, image_path: Option<PathBuf>) -> Result<ExitCode> {
    let status = if answer.is_success() { ExitCode::SUCCESS } else { ExitCode::FAILURE };
    let mut out = stdout().lock();
    if out.is_terminal() {
        let pretty = format!("{:#}", serde_json::from_str::<Value>(&answer.text)?);
        pretty.lines().try_for_each(|line| writeln!(out, "{}", printable(line)))?;
    } else {
        writeln!(out, "{}", answer.text)?;
    }
    match (answer.image, image_path) {
        (Some(image), Some(path)) => {
            std::fs::write(&path, image.bytes).with_context(|| format!("cannot write {}", path.display()))?
        }
        (Some(_), None) => eprintln!("The answer has an image; --image FILE saves it."),
        (None, _) => {}
    }
    Ok(status)
}
