//! Streams the calls that pass a filter, oldest first, in memory that does not grow with the log.

mod filter;
mod last;
mod search;
mod sieve;
mod stream;

use std::{
    cmp::Reverse,
    collections::{BinaryHeap, VecDeque},
    sync::Arc,
};

use filter::Aliases;
pub use filter::{Filter, KindFilter, names_id, short_id};

pub use search::{FindError, SearchArguments};
use sieve::{Call, CallKey, Order, Sieve};
use stream::{Event, Locate, Stream};

use crate::{Entry, PassedOver, Place, ReadError, Reader, Record, Stage, read::legacy::Converter};

/// How many calls may wait behind an intent, so that it comes out in its place if it turns out to be alone.
const MAX_HELD: usize = 2048;
/// The same by the length of their lines, for logs of large records.
const MAX_HELD_BYTES: usize = 4 << 20;
/// Once that many wait, an intent this far behind them is taken to be alone. Until then they overtake it.
const LONGEST_WRITE_MILLIS: i64 = 3_600_000;

impl Reader {
    /// One entry per call. An `object` or the `last` session costs a first pass here.
    pub fn query(&self, filter: &Filter) -> Result<Query, ReadError> {
        let nowhere = Place { file: Arc::default(), line: 0 };
        let make = move |record, json: &str| Entry { record, place: nowhere.clone(), json: json.into() };
        let (filter, aliases) = self.resolve(filter, &|_| true)?;
        let locate: Locate<Entry> = |entry, file, line| entry.place = Place { file: Arc::clone(file), line };
        Ok(Query::new(self, Sieve::new(filter, aliases, Arc::new(make)), locate))
    }

    /// The same calls, each turned by `make` into what is wanted of it, on the thread that parsed it.
    /// Malformed records are passed over.
    pub fn query_map<T: Send + 'static>(
        &self,
        filter: &Filter,
        make: impl Fn(Record, &str) -> T + Send + Sync + 'static,
    ) -> Result<Query<T>, ReadError> {
        let (filter, aliases) = self.resolve(filter, &|_| true)?;
        Ok(Query::new(self, Sieve::new(filter, aliases, Arc::new(make)), |_, _, _| ()).lenient())
    }

    fn records(&self, filter: Filter, aliases: Option<Aliases>) -> Query<Box<Record>> {
        Query::new(self, Sieve::new(filter, aliases, Arc::new(|record, _| Box::new(record))), |_, _, _| ()).lenient()
    }

    /// Works out, from the `visible` records, what the filter's object and last session are.
    pub fn resolve(
        &self,
        filter: &Filter,
        visible: &dyn Fn(&Record) -> bool,
    ) -> Result<(Filter, Option<Aliases>), ReadError> {
        let mut filter = filter.clone();
        let mut aliases = filter.object.as_deref().map(Aliases::of);
        if let Some(aliases) = &mut aliases {
            filter.writes = true;
            for record in self.records(Filter { writes: true, from: filter.from.clone(), ..Filter::default() }, None) {
                let record = Some(record?).filter(|record| visible(record));
                record.iter().flat_map(|record| &record.changes).for_each(|change| aliases.learn(change));
            }
        }
        if filter.wants_last_session() {
            filter.session = Some(self.last_session(&filter, aliases.as_ref(), visible)?.unwrap_or_default());
        }
        Ok((filter, aliases))
    }
}

pub struct Query<T = Entry> {
    /// Each with the event that it has ready.
    streams: Vec<(Stream<T>, Option<Event<T>>)>,
    earliest: BinaryHeap<Reverse<(Order, usize)>>,
    /// The last call and its stream, to spot the same record arriving from another copy of the log.
    previous: Option<(Order, CallKey, usize)>,
    converter: Converter,
    passed_over: PassedOver,
    lenient: bool,
    /// Intents with no `done` so far, oldest first, each with the number of calls that came before it.
    intents: VecDeque<(u64, Call<T>)>,
    held: VecDeque<Call<T>>,
    held_bytes: usize,
    released: u64,
}

impl<T: Send + 'static> Query<T> {
    fn new(reader: &Reader, sieve: Sieve<T>, locate: Locate<T>) -> Self {
        let sieve = Arc::new(sieve);
        let stream = |files: &Vec<_>| (Stream::new(files.clone(), Arc::clone(&sieve), locate), None);
        let mut query = Self {
            streams: reader.logs.iter().map(stream).collect(),
            earliest: BinaryHeap::new(),
            previous: None,
            converter: Converter::default(),
            passed_over: PassedOver::default(),
            lenient: false,
            intents: VecDeque::new(),
            held: VecDeque::new(),
            held_bytes: 0,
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

    fn refill(&mut self, index: usize) {
        let (stream, ready) = &mut self.streams[index];
        if let Some((order, event)) = stream.next(&mut self.converter, &mut self.passed_over) {
            *ready = Some(event);
            self.earliest.push(Reverse((order, index)));
        }
    }

    fn end_intent(&mut self, key: CallKey) {
        if let Some(at) = self.intents.iter().rposition(|(_, intent)| intent.key == key) {
            self.intents.remove(at);
        }
    }

    fn accept(&mut self, stream: usize, call: Call<T>) {
        let previous = self.previous.replace((call.order, call.key, stream));
        if previous.is_some_and(|(order, key, source)| (order, key) == (call.order, call.key) && source != stream) {
            return;
        }
        self.end_intent(call.key);
        match call.stage {
            Stage::Intent => self.intents.push_back((self.released + self.held.len() as u64, call)),
            Stage::Done => {
                self.held_bytes += call.bytes;
                self.held.push_back(call);
            }
        }
    }

    /// The next call whose turn is certain, or that can wait no longer.
    fn release(&mut self) -> Option<Call<T>> {
        if let Some((_, intent)) = self.intents.front().filter(|(before, _)| *before <= self.released) {
            let full = self.held.len() > MAX_HELD || self.held_bytes > MAX_HELD_BYTES;
            let waited = self.held.back().map_or(0, |newest| newest.time.millis() - intent.time.millis());
            if self.earliest.is_empty() || (full && waited > LONGEST_WRITE_MILLIS) {
                return self.intents.pop_front().map(|(_, intent)| intent);
            }
            if !full {
                return None;
            }
        }

        let call = self.held.pop_front()?;
        self.released += 1;
        self.held_bytes -= call.bytes;
        Some(call)
    }
}

impl<T: Send + 'static> Iterator for Query<T> {
    type Item = Result<T, ReadError>;

    fn next(&mut self) -> Option<Self::Item> {
        loop {
            if let Some(call) = self.release() {
                return Some(Ok(call.item));
            }
            let Reverse((_, index)) = self.earliest.pop()?;
            let event = self.streams[index].1.take();
            self.refill(index);
            match event? {
                Event::Call(call) => self.accept(index, call),
                Event::Done(key) => self.end_intent(key),
                Event::Failed(error) => match *error {
                    ReadError::Line { place, flaw } if self.lenient => self.passed_over.add(place, flaw),
                    error => return Some(Err(error)),
                },
            }
        }
    }
}
