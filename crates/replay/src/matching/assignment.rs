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
    /// How many of those are in the very same state.
    pub twins: usize,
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

/// The groups of claims that could pass their objects round, and each still have one in a logged state.
pub(super) fn rings(claims: &[Claim], given: &[Option<usize>]) -> Vec<Vec<usize>> {
    let is_open = |at: &usize| claims[*at].must_exist && claims[*at].exact.len() > 1;
    let mut open: Vec<_> = (0..claims.len()).filter(is_open).collect();
    let wants = |at: usize, other: usize| at != other && given[other].is_some_and(|it| claims[at].exact.contains(&it));
    let mut rings = Vec::new();
    while let Some(start) = open.pop() {
        let mut reached = vec![start];
        while let Some(at) = open.iter().position(|other| reached.iter().any(|one| wants(*one, *other))) {
            reached.push(open.remove(at));
        }
        match reached.iter().any(|one| wants(*one, start)) {
            true => rings.push(reached),
            false => open.extend(&reached[1..]),
        }
    }
    rings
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
        // Objects that are alike go to their threads in order, so that a second run shares them out as the first did.
        let mut twins = claim.exact.iter().take(claim.twins);
        if let Some(&free) = twins.find(|object| self.owners[**object].is_none()) {
            (self.owners[free], self.given[at]) = (Some(at), Some(free));
            return true;
        }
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
