//! Shares out objects among threads. Names pass from one object to another, so several threads may claim one.

/// How many threads may make way, one for the next, so that one more gets an object.
const LONGEST_CHAIN: usize = 64;

/// The objects that one thread could be, by index.
#[derive(Default)]
pub(super) struct Claim {
    /// The one with a logged id.
    pub certain: Option<usize>,
    /// Those that are in one of its logged states, the latest state first.
    pub exact: Vec<usize>,
    /// Those under one of its names, the latest name first.
    pub named: Vec<usize>,
    /// The log neither creates nor deletes it.
    pub must_exist: bool,
    pub survives: bool,
}

/// Each claim's object. As many objects as possible are explained, and those that outlast the log come first.
pub(super) fn assign(claims: &[Claim], objects: usize) -> Vec<Option<usize>> {
    let mut share = Share { claims, owners: vec![None; objects], given: vec![None; claims.len()] };
    for (claim, object) in claims.iter().enumerate().rev().filter_map(|(at, claim)| Some((at, claim.certain?))) {
        share.give_if_free(claim, object);
    }
    let mut open: Vec<_> = (0..claims.len()).filter(|at| claims[*at].certain.is_none()).collect();
    open.sort_by_key(|at| (!claims[*at].must_exist, !claims[*at].survives));
    for claim in &open {
        share.make_way(*claim, &mut Vec::new());
    }
    for claim in open {
        claims[claim].named.iter().for_each(|object| share.give_if_free(claim, *object));
    }
    share.given
}

struct Share<'a> {
    claims: &'a [Claim],
    owners: Vec<Option<usize>>,
    given: Vec<Option<usize>>,
}

impl Share<'_> {
    fn give_if_free(&mut self, claim: usize, object: usize) {
        if self.owners[object].is_none() && self.given[claim].is_none() {
            (self.owners[object], self.given[claim]) = (Some(claim), Some(object));
        }
    }

    /// Gives a claim an object, if need be one whose owner can take another.
    fn make_way(&mut self, at: usize, tried: &mut Vec<usize>) -> bool {
        let claim = &self.claims[at];
        let named = claim.named.iter().filter(|_| claim.must_exist);
        for &object in claim.exact.iter().chain(named) {
            if tried.contains(&object) || tried.len() >= LONGEST_CHAIN {
                continue;
            }
            tried.push(object);
            if self.owners[object].is_none_or(|owner| self.make_way(owner, tried)) {
                (self.owners[object], self.given[at]) = (Some(at), Some(object));
                return true;
            }
        }
        false
    }
}
