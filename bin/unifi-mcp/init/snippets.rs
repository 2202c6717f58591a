//! What each MCP client needs to be told.

use std::path::Path;

use anstyle::Style;
use anyhow::{Context, Result};
use clap::ValueEnum;
use serde_json::json;

#[derive(Clone, Copy, ValueEnum)]
pub enum Client {
    ClaudeDesktop,
    ClaudeCode,
    Cursor,
    Vscode,
    Codex,
}

/// One client's snippet alone, or every client's under headings. Paths are whole, as clients have no shell's `PATH`.
pub fn render(only: Option<Client>, config: &Path) -> Result<String> {
    let program = std::env::current_exe().context("cannot find this program's path")?;
    let (program, config) = (program.display().to_string(), config.display().to_string());
    if let Some(client) = only {
        return client.snippet(&program, &config);
    }
    let bold = Style::new().bold();
    let headed =
        |client: &Client| Ok(format!("\n{bold}{}{bold:#}\n{}\n", client.heading(), client.snippet(&program, &config)?));
    Client::value_variants().iter().map(headed).collect()
}

impl Client {
    fn heading(self) -> &'static str {
        match self {
            Self::ClaudeDesktop => {
                "Claude Desktop: add to claude_desktop_config.json (Settings, Developer, Edit Config)"
            }
            Self::ClaudeCode => "Claude Code: run",
            Self::Cursor => "Cursor: add to ~/.cursor/mcp.json",
            Self::Vscode => "VS Code: add to .vscode/mcp.json",
            Self::Codex => "Codex: add to ~/.codex/config.toml",
        }
    }

    fn snippet(self, program: &str, config: &str) -> Result<String> {
        let env = json!({"MCP_UNIFI_CONFIG": config});
        Ok(match self {
            Self::ClaudeDesktop | Self::Cursor => {
                json!({"mcpServers": {"unifi": {"command": program, "env": env}}}).to_string()
            }
            Self::Vscode => {
                json!({"servers": {"unifi": {"type": "stdio", "command": program, "env": env}}}).to_string()
            }
            Self::ClaudeCode => {
                let (config, program) = (shlex::try_quote(config)?, shlex::try_quote(program)?);
                format!("claude mcp add unifi --scope user --env MCP_UNIFI_CONFIG={config} -- {program}")
            }
            Self::Codex => {
                let [program, config] = [program, config].map(toml_edit::Value::from);
                format!("[mcp_servers.unifi]\ncommand = {program}\nenv = {{ MCP_UNIFI_CONFIG = {config} }}")
            }
        })
    }
}
