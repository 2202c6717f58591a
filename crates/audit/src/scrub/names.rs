//! Which member names hold secrets.

use std::sync::LazyLock;

use aho_corasick::{Anchored, automaton::Automaton, dfa::DFA};

// Names are compared in lower case and without separators, so `apiKey`, `api_key` and `X-API-Key` are one name.
const SECRET_PARTS: &[&str] = &["passw", "passphrase", "passcode", "secret", "apikey", "privatekey", "presharedkey"];
const SECRET_ENDINGS: &[&str] = &["token", "psk", "cookie", "configurationfile"];
const SECRET_NAMES: &str = "accesskey authorization community credential credentials deviceauth issuer login ltesimpin \
    nfcid openvpnconfiguration pass pin pincode pwd qrcode registryid rtspalias sdnsstamp server sharelink ssoappsec \
    syslogkey tlsauth tlscrypt vouchercode";
const LOOK_ALIKES: &str = "defaultsitedeviceauthpasswordalert passwordrevision radiusmacaclemptypassword xaesgcm \
    xcacrt xcacrts xcertificatepem xclientcrt xelementessid xfingerprint xhassshhostkey xmeshessid xservercrt \
    xsharedclientcrt xsshbindwildcard xsshhostkeyfingerprint xsshkeys xsshusername";
const HARMLESS_ENDINGS: &[&str] = &["enabled", "filename"];

/// All the lists of secrets as one automaton, since every member of every answer is tested.
/// It is fed a name between `^` and `$`.
static SUSPECTS: LazyLock<DFA> = LazyLock::new(|| {
    let whole = SECRET_NAMES.split(' ').map(|name| format!("^{name}$"));
    let endings = SECRET_ENDINGS.iter().map(|ending| format!("{ending}$"));
    DFA::new(whole.chain(endings).chain(SECRET_PARTS.iter().map(|part| part.to_string()))).expect("the lists are short")
});

fn normal_bytes(name: &str) -> impl Iterator<Item = u8> {
    name.bytes().filter(u8::is_ascii_alphanumeric).map(|byte| byte.to_ascii_lowercase())
}

fn normal_form(name: &str) -> String {
    normal_bytes(name).map(char::from).collect()
}

fn is_suspect(name: &str) -> bool {
    let automaton = &*SUSPECTS;
    let Ok(mut state) = automaton.start_state(Anchored::No) else { return true };
    "^".bytes().chain(normal_bytes(name)).chain("$".bytes()).any(|byte| {
        state = automaton.next_state(Anchored::No, state, byte);
        automaton.is_match(state)
    })
}

/// Whether a member of this name holds a secret. A flat path is judged by its last step.
pub(super) fn is_secret_name(name: &str) -> bool {
    let step = name.bytes().rposition(|byte| byte == b'.').map_or(name, |dot| &name[dot + 1..]);
    let is_look_alike = || {
        let normal = normal_form(step);
        HARMLESS_ENDINGS.iter().any(|ending| normal.ends_with(ending))
            || LOOK_ALIKES.split(' ').any(|name| name == normal)
    };
    (step.starts_with("x_") || step.starts_with("X_") || is_suspect(step)) && !is_look_alike()
}

/// Whether a secret name is that of a list of keys, whose elements also say which network each key joins.
pub(super) fn is_key_list(name: &str) -> bool {
    let normal = normal_form(name);
    normal.ends_with("presharedkeys") || normal.ends_with("saepsk")
}
