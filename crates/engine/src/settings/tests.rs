use controller::{Credential, Trust};
use model::{Kind, Op};

use super::*;

const PIN: &str = "00112233445566778899aabbccddeeff00112233445566778899aabbccddeeff";
const HOME: &str = "[controllers.home]\nurl = 'https://home.example'\napi_key_file = 'key'\n";
const CONSOLE: &str = "UNIFI_URL=https://unifi.example UNIFI_API_KEY=hush";

/// `variables` is `NAME=value` separated by spaces, and later ones win. The file `key` lies beside the config file.
fn load(variables: &str, toml: &str) -> Result<Settings, String> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("config.toml");
    std::fs::write(&path, toml).unwrap();
    std::fs::write(folder.path().join("key"), "\u{feff}\r\nhush-from-a-long-file \r\n\r\n").unwrap();
    let pairs = variables.split_whitespace().filter_map(|pair| pair.split_once('='));
    let pairs: BTreeMap<_, _> = pairs.map(|(name, value)| (name.to_owned(), value.into())).collect();
    Settings::from_sources(&Variables::new(pairs), Some(&path)).map_err(|error| error.to_string())
}

#[test]
fn nothing_set_gives_safe_defaults() {
    let settings = load("UNIFI_URL= MCP_UNIFI_WRITES= MCP_UNIFI_UNKNOWN=", "").unwrap();
    assert!(settings.controllers.is_empty() && settings.default_controller.is_none());
    assert_eq!(
        (settings.writes, settings.tools, settings.modules),
        (Writes::Confirm, Listing::Core, vec![Module::Network])
    );
    assert!(settings.audit.path.ends_with("unifi-mcp/audit.jsonl"));
}

#[test]
fn variables_win_and_a_controller_can_only_narrow_writes() {
    for (variables, own, global, narrowed) in [
        ("", "bypass", Writes::Approve, Writes::Approve),
        ("MCP_UNIFI_WRITES=Bypass", "preview", Writes::Bypass, Writes::Preview),
        ("MCP_UNIFI_WRITES=bypass MCP_UNIFI_READONLY=TRUE", "confirm", Writes::Off, Writes::Off),
    ] {
        let settings = load(variables, &format!("writes = 'approve'\n{HOME}writes = '{own}'")).unwrap();
        assert_eq!((settings.writes, settings.controllers["home"].writes), (global, narrowed));
    }
}

#[test]
fn files_are_read_as_people_save_them() {
    let pin =
        PIN.as_bytes().chunks(2).map(|pair| str::from_utf8(pair).unwrap()).collect::<Vec<_>>().join(":").to_uppercase();
    let toml = format!(
        "\u{feff}Modules_Enabled = ['Access', 'network']\naudit_key_file = 'key'\n\n{HOME}cert_sha256 = '{pin}'\n"
    );
    let settings = load("", &toml.replace('\n', "\r\n")).unwrap();
    let network = &settings.controllers["home"].network;
    assert_eq!(network.credential.secret().expose(), "hush-from-a-long-file");
    assert!(matches!(network.trust, Trust::Pin(pinned) if pinned.to_string() == PIN));
    assert_eq!(settings.modules, [Module::Access, Module::Network]);
    assert_eq!(settings.audit.key.unwrap().expose(), "hush-from-a-long-file");
}

#[test]
fn the_default_controller_is_never_a_guess() {
    let two = format!("{HOME}{}", HOME.replace("home", "Office"));
    for (variables, toml, default) in [
        ("", HOME, Some("home")),
        ("", &two, None),
        ("MCP_UNIFI_DEFAULT_CONTROLLER=Office", &two, Some("Office")),
        (CONSOLE, &two, Some("default")),
    ] {
        assert_eq!(load(variables, toml).unwrap().default_controller.as_deref(), default);
    }
}

#[test]
fn protect_and_access_take_only_what_is_safe_from_network() {
    let variables = format!(
        "{CONSOLE} UNIFI_CERT_SHA256={PIN} UNIFI_ACCESS_TOKEN=t UNIFI_PROTECT_USERNAME=u UNIFI_PROTECT_PASSWORD=p"
    );
    let console = load(&variables, "").unwrap().controllers.remove("default").unwrap();
    let (protect, access) = (console.protect.unwrap(), console.access.unwrap());
    assert!(matches!(
        (protect.url.host(), &protect.trust, &protect.credential),
        ("unifi.example", Trust::Pin(_), Credential::Password { .. })
    ));
    assert!(matches!(
        (access.url.host(), &access.trust, &access.credential),
        ("unifi.example:12445", Trust::System, Credential::Bearer(_))
    ));
}

#[test]
fn a_bad_variable_is_named_and_no_secret_is_quoted() {
    for (variables, message) in [
        ("UNIFI_URL=http://unifi.example", "UNIFI_URL: the address must start with https://"),
        ("UNIFI_URL=https://me:hush@unifi.example", "UNIFI_URL: the address must not hold"),
        ("UNIFI_URL=https://unifi.example/network", "UNIFI_URL: the address must end"),
        ("UNIFI_URL=https://unifi.example?hush", "UNIFI_URL: the address must end"),
        ("UNIFI_API_KEY=", "UNIFI_API_KEY: is needed"),
        ("UNIFI_USERNAME=me UNIFI_PASSWORD=hush", "not both"),
        ("UNIFI_API_KEY= UNIFI_USERNAME=me", "UNIFI_PASSWORD: is needed"),
        ("UNIFI_API_KEY= UNIFI_API_KEY_FILE=absent", "UNIFI_API_KEY_FILE: cannot read absent"),
        ("UNIFI_CERT_SHA256=abc", "UNIFI_CERT_SHA256: expected a SHA-256"),
        ("UNIFI_TIMEOUT=NaN", "UNIFI_TIMEOUT: expected a number"),
        ("UNIFI_PROTECT_URL=https://nvr.example", "UNIFI_PROTECT_API_KEY: is needed"),
        ("UNIFI_ACCESS_URL=https://doors.example", "UNIFI_ACCESS_TOKEN: is needed"),
        ("MCP_UNIFI_READ_ONLY=true", "MCP_UNIFI_READ_ONLY: there is no such setting; did you mean MCP_UNIFI_READONLY?"),
        ("MCP_UNIFI_READONLY=maybe", "MCP_UNIFI_READONLY: expected true or false"),
        ("MCP_UNIFI_WRITES=yes", "expected one of off, preview, approve, confirm, bypass"),
        ("MCP_UNIFI_DENY=*:delete,wifi:*", "MCP_UNIFI_DENY: 'wifi:*': expected one of"),
        ("MCP_UNIFI_DEFAULT_CONTROLLER=hom", "there is no controller 'hom'"),
        ("MCP_UNIFI_AUDIT_SEAL_SECRETS=true", "needs MCP_UNIFI_AUDIT_KEY_FILE"),
        ("MCP_UNIFI_AUDIT_KEY=hush", "16 characters or more"),
        ("MCP_UNIFI_AUTH_TOKENS=hush", "entry 1: expected client_id:token"),
        ("MCP_UNIFI_AUTH_TOKENS=a:b,c:d:hush", "entry 2: a scope is one of"),
        ("MCP_UNIFI_AUTH_TOKENS=a:hush:", "entry 1: a scope is one of"),
        ("MCP_UNIFI_AUTH_TOKENS=a:hush,b:hush:readonly", "entry 2: its token is also"),
        ("MCP_UNIFI_AUTH_TOKENS=a:hush:@office", "there is no controller 'office'"),
    ] {
        let error = load(&format!("{CONSOLE} {variables}"), "").err().expect(variables);
        assert!(error.contains(message) && !error.contains("hush"), "{variables}: {error}");
    }
}

#[test]
fn a_bad_key_is_named_and_no_secret_is_quoted() {
    for (line, message) in [
        ("api_key = 'hush'", "secrets stay out of the config file; use api_key_file or api_key_env"),
        ("api_key_env = 'HOME_KEY'", "the variable it names is not set"),
        ("cert_sha = 'hush'", "no such setting; did you mean cert_sha256?"),
        ("password = hush", "config.toml, line 4: "),
        ("URL = 'https://other.example'", "is given twice"),
        ("[controllers.home.access]\ntokn_file = 'key'", "controllers.home.access.tokn_file in "),
        ("[controllers.'a/b']", "a controller's name"),
        ("[controller.office]", "did you mean controllers?"),
    ] {
        let error = load("", &format!("{HOME}{line}")).err().expect(line);
        assert!(error.contains(message) && !error.contains("hush"), "{line}: {error}");
    }
}

#[test]
fn deny_patterns_match_kinds_their_families_and_operations() {
    let deny = load("MCP_UNIFI_DENY=*:delete,firewall_policy:*", "").unwrap().deny;
    let denied = |kind, op| deny.iter().find(|pattern| pattern.matches(kind, op)).map(DenyPattern::to_string);
    assert_eq!(denied(Kind::Wlan, Op::Delete).as_deref(), Some("*:delete"));
    assert_eq!(denied(Kind::FirewallPolicyOrder, Op::Update).as_deref(), Some("firewall_policy:*"));
    assert_eq!(denied(Kind::Wlan, Op::Update), None);
}

#[test]
fn each_sort_of_scope_narrows_on_its_own() {
    let tokens = load("MCP_UNIFI_AUTH_TOKENS=a:1,b:2:*,c:3:protect|readonly,d:4:@home/lab|@office", "").unwrap().tokens;
    let [a, b, c, d] = [0, 1, 2, 3].map(|index| &tokens[index].scopes);
    assert!(*a == crate::Scopes::all() && *b == crate::Scopes::all());
    assert!(c.allows_module(Module::Protect) && c.allows_site("home", "default"));
    assert!(!c.allows_module(Module::Network) && !c.allows_writes());
    assert!(d.allows_module(Module::Access) && d.allows_writes());
    assert!(d.allows_controller("home") && d.allows_site("home", "lab") && d.allows_site("office", "any"));
    assert!(!d.allows_site("home", "default") && !d.allows_controller("shop"));
}
