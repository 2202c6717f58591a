//! A temporary home folder and a clean environment, so that no test meets the user's config or log.

use std::{
    collections::BTreeMap,
    ffi::{OsStr, OsString},
    fs,
    path::{Path, PathBuf},
    process::Command,
    sync::Arc,
};

use serde_json::{Value, json};
use simulator::Simulator;
use tempfile::TempDir;

use super::{Client, Process, json_lines};

/// A clone shares the folder, and so the config and the log, but has its own variables.
#[derive(Clone)]
pub struct Home {
    folder: Arc<TempDir>,
    variables: BTreeMap<OsString, OsString>,
}

#[derive(Debug)]
pub struct Output {
    /// -1 if a signal ended it.
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Output {
    #[track_caller]
    pub fn exits(self, status: i32) -> Self {
        assert_eq!(self.status, status, "\n{}", self.text());
        self
    }

    /// Asserts that either stream holds the text.
    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(self.text().contains(text), "expected {text:?} in:\n{}", self.text());
        self
    }

    /// Both streams.
    pub fn text(&self) -> String {
        format!("{}{}", self.stdout, self.stderr)
    }

    pub fn json_lines(&self) -> Vec<Value> {
        json_lines(&self.stdout)
    }
}

impl Home {
    /// A home with no controller.
    pub fn empty() -> Self {
        Self::inside(TempDir::new().unwrap())
    }

    /// A home in memory, if the system has a folder there, for tests that would otherwise wait on the log's syncs.
    pub fn in_memory(console: &Simulator) -> Self {
        let folder = TempDir::new_in("/dev/shm").or_else(|_| TempDir::new()).unwrap();
        Self::inside(folder).with_console(console)
    }

    fn inside(folder: TempDir) -> Self {
        let folder = Arc::new(folder);
        let path = folder.path().to_owned();
        let home = Self { folder, variables: BTreeMap::new() }.env("HOME", &path).env("USERPROFILE", &path);
        home.env("APPDATA", path.join(".config")).env("MCP_UNIFI_AUDIT_PATH", path.join("audit.jsonl"))
    }

    /// A home whose variables make the console the controller `default`.
    pub fn new(console: &Simulator) -> Self {
        Self::empty().with_console(console)
    }

    fn with_console(self, console: &Simulator) -> Self {
        console.env().into_iter().fold(self, |home, (name, value)| home.env(&name, value))
    }

    /// A home whose config file names these UniFi OS consoles, with no default.
    pub fn with_controllers(consoles: &[(&str, &Simulator)]) -> Self {
        let home = Self::empty();
        let table = |(name, console): &(&str, &Simulator)| {
            let (url, pin, key) =
                (console.url(), console.cert_sha256(), home.write(&format!("{name}.key"), console.api_key()));
            format!("[controllers.{name}]\nurl = '{url}'\ncert_sha256 = '{pin}'\napi_key_file = '{}'\n", key.display())
        };
        home.write_config(&consoles.iter().map(table).collect::<String>());
        home
    }

    /// Turns on every module, and points Access at the console.
    pub fn all_modules(self, console: &Simulator) -> Self {
        self.env("MCP_UNIFI_MODULES_ENABLED", "network,protect,access")
            .env("UNIFI_ACCESS_URL", console.access_url())
            .env("UNIFI_ACCESS_CERT_SHA256", console.access_cert_sha256())
            .env("UNIFI_ACCESS_TOKEN", console.access_token())
    }

    /// Logs in with the console's password in place of its key.
    pub fn password_login(self, console: &Simulator) -> Self {
        self.env("UNIFI_API_KEY", "")
            .env("UNIFI_USERNAME", console.username())
            .env("UNIFI_PASSWORD", console.password())
    }

    /// An empty value unsets the variable.
    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.variables.insert(name.into(), value.as_ref().into());
        self
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// Writes a file under the home, which is also every command's working folder.
    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, contents).unwrap();
        path
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub const CONFIG: &str = ".config/unifi-mcp/config.toml";

    pub fn write_config(&self, toml: &str) -> PathBuf {
        self.write(Self::CONFIG, toml)
    }

    pub fn mcp_command(&self, args: &[&str]) -> Command {
        self.command(&binary(env!("CARGO_BIN_EXE_unifi-mcp")), args)
    }

    pub fn replay_command(&self, args: &[&str]) -> Command {
        self.command(&binary(env!("CARGO_BIN_EXE_unifi-replay")), args)
    }

    pub fn command(&self, program: &str, args: &[&str]) -> Command {
        let mut command = Command::new(program);
        // Windows opens no socket without SystemRoot.
        command.env_clear().envs(std::env::var_os("SystemRoot").map(|root| ("SystemRoot", root)));
        command.envs(&self.variables).current_dir(self.folder.path()).args(args);
        command
    }

    /// Runs `unifi-mcp` to its end, with no input.
    pub fn mcp(&self, args: &[&str]) -> Output {
        Process::spawn(self.mcp_command(args)).finish()
    }

    /// Runs `unifi-replay` to its end, with no input.
    pub fn replay(&self, args: &[&str]) -> Output {
        Process::spawn(self.replay_command(args)).finish()
    }

    pub fn mcp_with_input(&self, args: &[&str], input: &str) -> Output {
        Process::spawn(self.mcp_command(args)).feed(input)
    }

    pub fn replay_with_input(&self, args: &[&str], input: &str) -> Output {
        Process::spawn(self.replay_command(args)).feed(input)
    }

    /// Starts the stdio server and shakes hands as the client `test`.
    pub fn serve(&self) -> Client {
        self.serve_with(&[])
    }

    pub fn serve_with(&self, args: &[&str]) -> Client {
        let mut client = Client::spawn(self.mcp_command(args));
        client.home = Some(self.clone());
        client.initialize("test", json!({}));
        client
    }

    pub fn log_path(&self) -> PathBuf {
        self.path("audit.jsonl")
    }

    /// The current log file, which is empty before the first call.
    pub fn log_text(&self) -> String {
        fs::read_to_string(self.log_path()).unwrap_or_default()
    }

    /// Every line of the current log file, intents too.
    pub fn records(&self) -> Vec<Value> {
        json_lines(&self.log_text())
    }

    /// One record for each call that ended.
    pub fn done(&self) -> Vec<Value> {
        self.records().into_iter().filter(|record| record["stage"] == "done").collect()
    }

    #[track_caller]
    pub fn last_record(&self) -> Value {
        self.records().pop().expect("the log is empty")
    }
}

/// The binary that Cargo built, or its namesake in the folder that `TEST_BINARIES` names.
fn binary(built: &str) -> String {
    let Some(folder) = std::env::var_os("TEST_BINARIES") else { return built.into() };
    let path = Path::new(&folder).join(Path::new(built).file_name().unwrap());
    std::path::absolute(path).unwrap().display().to_string()
}
