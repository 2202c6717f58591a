//! One log's records in file order, given their places, with the steps that need earlier lines.

use std::{sync::Arc, vec};

use super::sieve::{CallKey, Found, Order, Sieve, Sifted, time_order};
use crate::{
    Entry, Flaw, PassedOver, Place, ReadError,
    read::{LogFile, blocks::Blocks, legacy::Converter, lines::Assembler},
};

pub(super) enum Event {
    Entry(Box<Entry>),
    Done(CallKey),
    Failed(Box<ReadError>),
}

pub(super) struct Stream {
    sieve: Arc<Sieve>,
    files: vec::IntoIter<LogFile>,
    current: Option<OpenFile>,
    parts: Assembler<Place>,
}

struct OpenFile {
    file: LogFile,
    blocks: Blocks<Sifted>,
    found: vec::IntoIter<(u64, Found)>,
    /// The numbers of the first line of this block and of the next.
    first_line: u64,
    next_line: u64,
    has_records: bool,
    /// A file that holds one torn line is a log that crashed early. With more, and no record, it is not a log.
    strange_lines: u64,
}

impl OpenFile {
    fn next(&mut self) -> Result<Option<(u64, Found)>, ReadError> {
        loop {
            if let Some((line, found)) = self.found.next() {
                return Ok(Some((self.first_line + line, found)));
            }
            let Some(block) = self.blocks.next().transpose().map_err(|cause| self.file.failed(cause))? else {
                return Ok(None);
            };
            (self.first_line, self.next_line) = (self.next_line, self.next_line + block.lines);
            self.has_records |= block.has_records;
            self.found = block.found.into_iter();
        }
    }
}

impl Stream {
    pub fn new(files: Vec<LogFile>, sieve: Arc<Sieve>) -> Self {
        Self { sieve, files: files.into_iter(), current: None, parts: Assembler::new() }
    }

    /// An error sorts first, so that it is seen at once.
    pub fn next(&mut self, converter: &mut Converter, passed_over: &mut PassedOver) -> Option<(Order, Event)> {
        self.try_next(converter, passed_over).unwrap_or_else(|error| Some(((0, 0), Event::Failed(error.into()))))
    }

    fn try_next(
        &mut self,
        converter: &mut Converter,
        passed_over: &mut PassedOver,
    ) -> Result<Option<(Order, Event)>, ReadError> {
        loop {
            let Some(open) = &mut self.current else {
                let Some(file) = self.files.next() else {
                    self.parts.take_unfinished().for_each(|place| passed_over.add(place, Flaw::Torn));
                    return Ok(None);
                };
                let sieve = Arc::clone(&self.sieve);
                let blocks = file.blocks(Arc::new(move |block| sieve.sift(block)))?;
                let found = vec::IntoIter::default();
                self.current = Some(OpenFile {
                    file,
                    blocks,
                    found,
                    first_line: 1,
                    next_line: 1,
                    has_records: false,
                    strange_lines: 0,
                });
                continue;
            };
            let Some((line, mut found)) = open.next()? else {
                match self.current.take().filter(|ended| !ended.has_records && ended.strange_lines > 1) {
                    Some(ended) => return Err(ReadError::NotALog(ended.file.name)),
                    None => continue,
                }
            };
            let place = || Place { file: Arc::clone(&open.file.name), line };
            if let Found::Part(part) = found {
                let Some(whole) = self.parts.add(place(), *part).and_then(|json| self.sieve.parse(&json)) else {
                    continue;
                };
                found = whole;
            }
            match found {
                Found::Done(order, key) => return Ok(Some((order, Event::Done(key)))),
                Found::Entry(order, mut entry) => {
                    entry.place = place();
                    return Ok(Some((order, Event::Entry(entry))));
                }
                Found::Legacy(legacy) => {
                    let (fields, json) = *legacy;
                    let record = converter.convert(fields, &json);
                    if self.sieve.passes(&record) {
                        let order = (time_order(record.ts), 0);
                        return Ok(Some((order, Event::Entry(Entry { record, place: place(), json }.into()))));
                    }
                }
                Found::Flawed(flaw) if matches!(*flaw, Flaw::Malformed(_)) => {
                    return Err(ReadError::Line { place: place(), flaw: *flaw });
                }
                Found::Flawed(flaw) => {
                    open.strange_lines += if *flaw == Flaw::Torn { 1 } else { 2 };
                    passed_over.add(place(), *flaw);
                }
                Found::Part(_) => {}
            }
        }
    }
}
