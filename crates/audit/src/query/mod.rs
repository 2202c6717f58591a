//! Streams the calls that pass a filter, oldest first, in memory that does not grow with the log.

mod filter;
mod search;
mod sieve;
mod stream;

use std::{
    cmp::Reverse,
    collections::{BinaryHeap, VecDeque},
    sync::Arc,
};

use filter::Aliases;
pub use filter::{Filter, KindFilter, short_id};
use model::Change;
pub use search::{FindError, SearchArguments};
use sieve::{CallKey, Order, Sieve};
use stream::{Event, Stream};

use crate::{Entry, PassedOver, ReadError, Reader, Record, Stage, read::legacy::Converter};

/// How many calls may wait behind an intent, so that it comes out in its place if it turns out to be alone.
const MAX_HELD: usize = 2048;
/// Once that many wait, an intent this far behind them is taken to be alone. Until then they overtake it.
const LONGEST_WRITE_MILLIS: i64 = 3_600_000;

impl Reader {
    /// One entry per call. An `object` or the `last` session costs a first pass here.
    pub fn query(&self, filter: &Filter) -> Result<Query, ReadError> {
        self.query_visible(filter, &|_| true)
    }

    /// The same, except that only `visible` records decide what the object or the last session is.
    fn query_visible(&self, filter: &Filter, visible: &dyn Fn(&Record) -> bool) -> Result<Query, ReadError> {
        let mut filter = filter.clone();
        let mut aliases = filter.object.as_deref().map(Aliases::of);
        if let Some(aliases) = &mut aliases {
            filter.writes = true;
            let writes = Filter { writes: true, from: filter.from.clone(), ..Filter::default() };
            for entry in Query::new(self, Sieve::new(writes, None)).lenient() {
                let record = Some(entry?.record).filter(visible);
                record.iter().flat_map(|record| &record.changes).for_each(|change| aliases.learn(change));
            }
        }
        if filter.session.as_deref().is_some_and(|session| session.eq_ignore_ascii_case("last")) {
            let mut last = None;
            for entry in Query::new(self, Sieve::new(filter.clone(), aliases.clone())).lenient() {
                last = Some(entry?.record).filter(visible).or(last);
            }
            filter.session = Some(last.map(|record| record.session).unwrap_or_default());
        }
        Ok(Query::new(self, Sieve::new(filter, aliases)))
    }
}

pub struct Query {
    sieve: Arc<Sieve>,
    /// Each with the event that it has ready.
    streams: Vec<(Stream, Option<Event>)>,
    earliest: BinaryHeap<Reverse<(Order, usize)>>,
    /// The last entry and its stream, to spot the same record arriving from another copy of the log.
    previous: Option<(Order, CallKey, usize)>,
    converter: Converter,
    passed_over: PassedOver,
    lenient: bool,
    /// Intents with no `done` so far, oldest first, each with the number of calls that came before it.
    intents: VecDeque<(CallKey, u64, Box<Entry>)>,
    held: VecDeque<Box<Entry>>,
    released: u64,
}

impl Query {
    fn new(reader: &Reader, sieve: Sieve) -> Self {
        let sieve = Arc::new(sieve);
        let streams = reader.logs.iter().map(|files| (Stream::new(files.clone(), Arc::clone(&sieve)), None)).collect();
        let mut query = Self {
            sieve,
            streams,
            earliest: BinaryHeap::new(),
            previous: None,
            converter: Converter::default(),
            passed_over: PassedOver::default(),
            lenient: false,
            intents: VecDeque::new(),
            held: VecDeque::new(),
            released: 0,
        };
        (0..query.streams.len()).for_each(|index| query.refill(index));
        query
    }

    /// Passes over malformed records too, instead of giving an error for each.
    pub fn lenient(self) -> Self {
        Self { lenient: true, ..self }
    }

    /// The lines so far that gave no record.
    pub fn passed_over(&self) -> &PassedOver {
        &self.passed_over
    }

    /// Whether a change is to the filter's `object`. True if it has none.
    pub fn is_about(&self, change: &Change) -> bool {
        self.sieve.aliases.as_ref().is_none_or(|aliases| aliases.covers(change))
    }

    fn refill(&mut self, index: usize) {
        let (stream, ready) = &mut self.streams[index];
        if let Some((order, event)) = stream.next(&mut self.converter, &mut self.passed_over) {
            *ready = Some(event);
            self.earliest.push(Reverse((order, index)));
        }
    }

    fn end_intent(&mut self, key: CallKey) {
        self.intents.retain(|(intent, ..)| *intent != key);
    }

    fn accept(&mut self, order: Order, stream: usize, entry: Box<Entry>) {
        let key = CallKey::of(entry.record.id.as_bytes());
        let previous = self.previous.replace((order, key, stream));
        if previous.is_some_and(|previous| (previous.0, previous.1) == (order, key) && previous.2 != stream) {
            return;
        }
        self.end_intent(key);
        match entry.record.stage {
            Stage::Intent => self.intents.push_back((key, self.released + self.held.len() as u64, entry)),
            Stage::Done => self.held.push_back(entry),
        }
    }

    /// The next entry whose turn is certain, or that can wait no longer.
    fn release(&mut self) -> Option<Box<Entry>> {
        if let Some((_, _, intent)) = self.intents.front().filter(|(_, before, _)| *before <= self.released) {
            let full = self.held.len() > MAX_HELD;
            let waited = self.held.back().map_or(0, |newest| newest.record.ts.millis() - intent.record.ts.millis());
            if self.earliest.is_empty() || (full && waited > LONGEST_WRITE_MILLIS) {
                return self.intents.pop_front().map(|(.., intent)| intent);
            }
            if !full {
                return None;
            }
        }
        self.held.pop_front().inspect(|_| self.released += 1)
    }
}

impl Iterator for Query {
    type Item = Result<Entry, ReadError>;

    fn next(&mut self) -> Option<Self::Item> {
        loop {
            if let Some(entry) = self.release() {
                return Some(Ok(*entry));
            }
            let Reverse((order, index)) = self.earliest.pop()?;
            let event = self.streams[index].1.take();
            self.refill(index);
            match event? {
                Event::Entry(entry) => self.accept(order, index, entry),
                Event::Done(key) => self.end_intent(key),
                Event::Failed(error) => match *error {
                    ReadError::Line { place, flaw } if self.lenient => self.passed_over.add(place, flaw),
                    error => return Some(Err(error)),
                },
            }
        }
    }
}
