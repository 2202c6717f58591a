//! The wiring that `unifi-mcp` and `unifi-replay` share.

pub mod simulated;
pub mod terminal;

use std::{io, num::NonZero, process::ExitCode};

use anyhow::{Context, Result};
use controller::{Credential, Endpoint, Trust};
use engine::{ControllerSettings, Settings};
use model::Secret;
use simulator::{Options, Simulator};
use tokio::runtime::Runtime;
use tokio_util::sync::CancellationToken;
use tracing::{Level, level_filters::LevelFilter};
use tracing_subscriber::{filter::Targets, prelude::*};

/// Parsing JSON is mostly small allocations, many of them freed on another thread.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// The work is mostly waiting, so more threads would only slow start-up.
const MAX_WORKERS: usize = 4;

/// Sends diagnostics to standard error, at the levels that `RUST_LOG` asks for.
pub fn init_tracing() {
    let wanted =
        std::env::var("RUST_LOG").ok().filter(|text| !text.is_empty()).and_then(|text| text.parse::<Targets>().ok());
    // At its lower levels rmcp prints whole arguments, secrets included, so RUST_LOG must not be able to reach them.
    let safe = Targets::new().with_default(LevelFilter::TRACE).with_target("rmcp", Level::INFO);
    let output = tracing_subscriber::fmt::layer().with_writer(io::stderr).with_ansi(false);
    let wanted = wanted.unwrap_or(Targets::new().with_default(Level::WARN));
    tracing_subscriber::registry().with(output).with(wanted).with(safe).init();
}

/// Runs a program's work to its end. It does not wait for a read of standard input that is still blocked.
pub fn block_on<T>(work: impl Future<Output = Result<T>>) -> Result<T> {
    let runtime = runtime().context("cannot start the async runtime")?;
    let result = runtime.block_on(work);
    runtime.shutdown_background();
    result
}

fn runtime() -> io::Result<Runtime> {
    let workers = std::thread::available_parallelism().map_or(1, NonZero::get).min(MAX_WORKERS);
    tokio::runtime::Builder::new_multi_thread().worker_threads(workers).enable_all().build()
}

/// An error is bad usage or unreadable input, which is status 2. A reader that closed its pipe has simply had enough.
pub fn exit_status(program: &str, result: Result<ExitCode>) -> ExitCode {
    result.unwrap_or_else(|error| {
        if error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe) {
            return ExitCode::SUCCESS;
        }
        eprintln!("{program}: {error:#}");
        ExitCode::from(2)
    })
}

/// From now on an interrupt or SIGTERM does not end the process, but cancels this token.
pub fn stop_on_signal() -> io::Result<CancellationToken> {
    let stop = CancellationToken::new();
    #[cfg(unix)]
    let signals = {
        use tokio::signal::unix::{SignalKind, signal};
        [signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?]
    };
    #[cfg(windows)]
    let signals = [tokio::signal::windows::ctrl_c()?];
    for mut signal in signals {
        let stop = stop.clone();
        tokio::spawn(async move {
            signal.recv().await;
            stop.cancel();
        });
    }
    Ok(stop)
}

/// The settings in force. With `stub`, their only controller is a new simulator, which runs until it is dropped.
pub fn load_settings(stub: bool) -> Result<(Settings, Option<Simulator>)> {
    let mut settings = Settings::load()?;
    if !stub {
        return Ok((settings, None));
    }
    let simulator = Simulator::start(Options { record_requests: false, ..Options::default() })
        .context("cannot start the simulator")?;
    settings.controllers.clear();
    add_simulator(&mut settings, Settings::DEFAULT_CONTROLLER, &simulator)?;
    settings.default_controller = Some(Settings::DEFAULT_CONTROLLER.into());
    Ok((settings, Some(simulator)))
}

/// Makes a simulated UniFi OS console the controller of this name.
pub fn add_simulator(settings: &mut Settings, name: &str, simulator: &Simulator) -> Result<()> {
    let endpoint =
        |url: String, pin: String, credential| Ok(Endpoint::new(url.parse()?, credential, Trust::Pin(pin.parse()?)));
    let network =
        endpoint(simulator.url(), simulator.cert_sha256(), Credential::ApiKey(Secret::new(simulator.api_key())));
    let token = Credential::Bearer(Secret::new(simulator.access_token()));
    let access = endpoint(simulator.access_url(), simulator.access_cert_sha256(), token);
    let mut controller = ControllerSettings::new(network.map_err(anyhow::Error::msg::<&str>)?, settings.writes);
    controller.access = Some(access.map_err(anyhow::Error::msg)?);
    // Most of Protect's tools need a login, and the key above serves the rest.
    let login = Credential::Password { username: simulator.username(), password: Secret::new(simulator.password()) };
    controller.protect = Some(Endpoint { credential: login, ..controller.network.clone() });
    (controller.password_writes, controller.stub) = (true, true);
    settings.controllers.insert(name.into(), controller);
    Ok(())
}
