//! WLANs: default groups, WPA3, bands and passphrases.

use model::{Fields, Kind, Object};
use serde_json::{Value, json};

use super::{Draft, Edit, Rules, is_empty, is_local};
use crate::{Planner, Result, Site, error::refuse, tools::wlans::KEYS};

const BAD_PASSPHRASE: &str = "a passphrase has 8 to 63 printable ASCII characters. Give another.";

pub(super) struct Wlans;

impl Rules for Wlans {
    const READS_TO_CREATE: &[Kind] = &[Kind::ApGroup, Kind::UserGroup];

    fn reads(values: &Fields) -> Vec<Kind> {
        Vec::from_iter(values.contains_key("ap_group_mode").then_some(Kind::ApGroup))
    }

    async fn complete(site: &Site, draft: &mut Draft<'_>) -> Result<()> {
        // WPA3 is not a mode to the controller, but two switches on top of WPA2.
        if let Some(mode) = draft.given("wpa_mode").cloned() {
            let is_wpa3 = mode == "wpa3" || mode == "wpa2_wpa3";
            if is_wpa3 {
                draft.set("wpa_mode", "wpa2");
            }
            if is_wpa3 || draft.held.is_some() {
                draft.imply("wpa3_support", is_wpa3);
                draft.imply("wpa3_transition", mode == "wpa2_wpa3");
            }
        }
        if draft.gives("security", "open") && draft.held.is_some() {
            // A controller refuses an open WLAN that keeps these.
            for (path, off) in
                [("wpa3_support", json!(false)), ("wpa3_transition", json!(false)), ("pmf_mode", json!("disabled"))]
            {
                draft.imply(path, off);
            }
        }
        if draft.gives("wpa3_support", true) {
            draft.imply("pmf_mode", if draft.get("wpa3_transition") == true { "optional" } else { "required" });
        }
        match (draft.given("wlan_band").cloned(), draft.given("wlan_bands").and_then(Value::as_array).cloned()) {
            (Some(band), _) => {
                draft.imply("wlan_bands", if band == "both" { json!(["2g", "5g"]) } else { json!([band]) })
            }
            (None, Some(bands)) if bands.len() == 1 && bands[0] != "6g" => draft.imply("wlan_band", bands[0].clone()),
            (None, Some(_)) => draft.imply("wlan_band", "both"),
            (None, None) => {}
        }
        if draft.given("ap_group_ids").is_some() {
            draft.imply("ap_group_mode", "groups");
        }
        draft.imply_switch("private_preshared_keys_enabled", &["private_preshared_keys"]);
        if draft.gives("security", "open") && draft.given("x_passphrase").is_some() {
            refuse!("an open WLAN has no passphrase. Leave one of the two out.");
        }
        if draft.held.is_none() {
            let (access_points, users) =
                tokio::try_join!(default_id(site, Kind::ApGroup), default_id(site, Kind::UserGroup))?;
            draft.imply("ap_group_ids", json!([access_points]));
            draft.imply("usergroup_id", users);
        }
        // The controller stores a choice of groups that includes every access point as `all`.
        if draft.gives("ap_group_mode", "groups") {
            let everywhere = default_id(site, Kind::ApGroup).await?;
            if draft.get("ap_group_ids").as_array().is_some_and(|ids| ids.contains(&everywhere.into())) {
                draft.set("ap_group_mode", "all");
            }
        }
        Ok(())
    }

    async fn check(_: &Site, edit: &Edit<'_>) -> Result<()> {
        let wlan = edit.after;
        if edit.touches(&["name"]) && wlan.key.len() > 32 {
            refuse!("an SSID has at most 32 bytes, and this one has {}. Shorten it.", wlan.key.len());
        }
        let held = edit.before.map_or_default(keys);
        if !keys(wlan).iter().all(|key| is_passphrase(key) || held.contains(key)) {
            refuse!("{BAD_PASSPHRASE}");
        }
        let has_private_keys = wlan.has("private_preshared_keys_enabled", true);
        let is_wpa2_personal = wlan.has("security", "wpapsk") && !wlan.has("wpa3_support", true);
        if has_private_keys
            && !is_wpa2_personal
            && edit.touches(&[KEYS, "private_preshared_keys_enabled", "security", "wpa3_support"])
        {
            refuse!("only a WPA2 personal WLAN can have private keys. Remove them, or keep it on WPA2.");
        }
        Ok(())
    }

    async fn check_fit(_: &Site, edit: &Edit<'_>) -> Result<()> {
        let wlan = edit.after;
        let has_private_keys = wlan.has("private_preshared_keys_enabled", true) && edit.is_set(KEYS);
        if edit.touches(&["security", "x_passphrase", KEYS, "private_preshared_keys_enabled"])
            && wlan.has("security", "wpapsk")
            && !edit.is_set("x_passphrase")
            && !has_private_keys
        {
            refuse!("this WLAN needs a passphrase. Give one, or set `security` to open.");
        }
        if edit.touches(&["security", "radiusprofile_id"])
            && wlan.has("security", "wpaeap")
            && !edit.is_set("radiusprofile_id")
        {
            refuse!("wpaeap needs a RADIUS profile. Give `radiusprofile_id` in `updates`.");
        }
        let is_wpa3 = wlan.has("wpa3_support", true);
        if edit.touches(&["security", "wpa3_support", "pmf_mode"])
            && wlan.has("security", "open")
            && (is_wpa3 || wlan.has("pmf_mode", "required"))
        {
            refuse!("an open WLAN cannot have WPA3, or require protected management frames. Leave those off.");
        }
        if edit.touches(&["wpa3_support", "pmf_mode"]) && is_wpa3 && wlan.has("pmf_mode", "disabled") {
            refuse!("WPA3 needs protected management frames. Set `pmf_mode` to optional or required.");
        }
        if edit.touches(&["wpa3_support", "wlan_bands"]) && !is_wpa3 && wlan.texts("wlan_bands").contains(&"6g".into())
        {
            refuse!("6 GHz needs WPA3. Set `wpa_mode` to wpa3.");
        }
        Ok(())
    }

    async fn prepare(planner: &mut Planner<'_>, edit: &Edit<'_>) -> Result<()> {
        let wlan = edit.after;
        if edit.touches(&["networkconf_id"])
            && let Some(network) = planner.site.by_id(Kind::Network, &wlan.text("networkconf_id")).await?
            && !is_local(&network)
        {
            refuse!("{} is a WAN or VPN, which a WLAN cannot lead to. Give a LAN or VLAN.", network.subject());
        }
        if edit.touches(&["ap_group_ids"]) && !edit.is_set("ap_group_ids") {
            refuse!("a WLAN needs at least one AP group. Give `ap_group_ids`.");
        }
        // No controller has held one this short, so it comes from a secrets file.
        if edit.touches(&["x_passphrase", KEYS]) && keys(wlan).iter().any(|key| key.len() < 8) {
            refuse!("{BAD_PASSPHRASE}");
        }
        // An undo that accepts the loss of a passphrase must not send a WLAN that has none.
        if edit.before.is_none() && wlan.has("security", "wpapsk") && keys(wlan).is_empty() && !edit.is_set("sae_psk") {
            refuse!("this WLAN needs its passphrase. Give it with --secrets, or create the WLAN with a tool.");
        }

        if edit.touches(&["security"]) && wlan.has("security", "open") {
            planner.warn("Anyone in range can join this WLAN, and its traffic is not encrypted.");
        }
        let joining = [
            "name",
            "enabled",
            "security",
            "x_passphrase",
            "networkconf_id",
            "wpa3_support",
            "mac_filter_enabled",
            "private_preshared_keys_enabled",
        ];
        if edit.before.is_some_and(|before| before.has("enabled", true)) && edit.touches(&joining) {
            planner.warn("Clients of this WLAN will be disconnected, you too if you are on it.");
        }
        Ok(())
    }

    fn lost_by_delete(wlan: &Object) -> Option<&'static str> {
        let warning = "This cannot be undone: a WLAN can be created only with an AP group, and this one has none.";
        is_empty(&wlan.get("ap_group_ids")).then_some(warning)
    }

    fn unrecorded(wlan: &Object) -> Vec<String> {
        Vec::from_iter(wlan.has("security", "wep").then(|| "x_wep".into()))
    }
}

async fn default_id(site: &Site, kind: Kind) -> Result<String> {
    match site.all(kind).await?.iter().find(|group| group.builtin().is_some()) {
        Some(group) => Ok(group.id.clone()),
        None => refuse!("this site has no default {}. Check it on the controller.", kind.label()),
    }
}

fn is_passphrase(text: &str) -> bool {
    let is_key = text.len() == 64 && text.bytes().all(|byte| byte.is_ascii_hexdigit());
    is_key || ((8..=63).contains(&text.len()) && text.bytes().all(|byte| (b' '..=b'~').contains(&byte)))
}

/// The passphrase and the private keys.
fn keys(wlan: &Object) -> Vec<String> {
    let private = wlan.get(KEYS);
    let private =
        private.as_array().into_iter().flatten().filter_map(|key| key["password"].as_str().map(str::to_owned));
    private.chain(Some(wlan.text("x_passphrase")).filter(|text| !text.is_empty())).collect()
}
