//! Words for a client's fixed address.

use model::Op;

use crate::wording::fields::Describer;

const SWITCH: &str = "use_fixedip";
const ADDRESS: &str = "fixed_ip";
const NETWORK: &str = "network_id";

pub(super) fn describe_fixed_address(describer: &mut Describer) {
    // The title has it.
    if describer.change.op == Op::Create && describer.change.name.is_some() {
        describer.cover("name");
    }
    if !describer.is_pending(SWITCH) && !describer.is_pending(ADDRESS) {
        return;
    }

    let old = describer.show(ADDRESS, describer.before(ADDRESS));
    let new = describer.show(ADDRESS, describer.after(ADDRESS));
    let mut place = String::new();
    if describer.is_pending(NETWORK) && describer.after(NETWORK).as_str().is_some_and(|id| !id.is_empty()) {
        place = format!(" on network {}", describer.show(NETWORK, describer.after(NETWORK)));
    }

    let line = match (describer.before(SWITCH) == true, describer.after(SWITCH) == true) {
        (false, true) => format!("reserve the address {new}{place}"),
        (true, true) => format!("reserve the address {new}{place}, in place of {old}"),
        (true, false) => format!("release the reserved address {old}"),
        (false, false) => return,
    };
    describer.say(&[SWITCH, ADDRESS, NETWORK], line);
}
