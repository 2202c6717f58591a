//! Which member names hold secrets.

use std::{collections::HashSet, sync::LazyLock};

use model::Kind;

// Names are compared in lower case and without separators, so `apiKey`, `api_key` and `X-API-Key` are one name.
const SECRET_PARTS: &[&str] = &["passw", "passphrase", "passcode", "secret", "apikey", "privatekey", "presharedkey"];
const SECRET_ENDINGS: &[&str] = &["token", "psk", "cookie", "configurationfile"];
const SECRET_NAMES: &str = "accesskey authorization community credential credentials deviceauth issuer ltesimpin \
    nfcid openvpnconfiguration pass pin pincode pwd qrcode registryid rtspalias sdnsstamp sharelink ssoappsec \
    syslogkey tlsauth tlscrypt vouchercode";
const LOOK_ALIKES: &str = "defaultsitedeviceauthpasswordalert passwordrevision radiusmacaclemptypassword xaesgcm \
    xcacrt xcacrts xcertificatepem xclientcrt xelementessid xfingerprint xhassshhostkey xmeshessid xservercrt \
    xsharedclientcrt xsshbindwildcard xsshhostkeyfingerprint xsshkeys xsshusername";
const HARMLESS_ENDINGS: &[&str] = &["enabled", "filename"];

static KNOWN: LazyLock<HashSet<String>> =
    LazyLock::new(|| SECRET_NAMES.split(' ').chain(Kind::secret_field_names()).map(normal_form).collect());

fn normal_form(name: &str) -> String {
    let mut normal = String::with_capacity(name.len());
    normal.extend(name.bytes().filter(u8::is_ascii_alphanumeric).map(|byte| char::from(byte.to_ascii_lowercase())));
    normal
}

/// Whether a member of this name holds a secret. A flat path is judged by its last step.
pub fn is_secret_name(name: &str) -> bool {
    let step = name.rsplit('.').next().unwrap_or(name);
    let normal = normal_form(step);
    let ends_in = |endings: &[&str]| endings.iter().any(|ending| normal.ends_with(ending));
    let suspect = step.starts_with("x_")
        || step.starts_with("X_")
        || SECRET_PARTS.iter().any(|part| normal.contains(part))
        || ends_in(SECRET_ENDINGS)
        || KNOWN.contains(&normal);
    suspect && !ends_in(HARMLESS_ENDINGS) && !LOOK_ALIKES.split(' ').any(|harmless| harmless == normal)
}

/// Whether a secret name is that of a list of keys, whose elements also say which network each key joins.
pub(super) fn is_key_list(name: &str) -> bool {
    let normal = normal_form(name);
    normal.ends_with("presharedkeys") || normal.ends_with("saepsk")
}
