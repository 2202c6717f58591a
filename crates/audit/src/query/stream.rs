//! One log's records in file order, given their places, with the steps that need earlier lines.

use std::{sync::Arc, vec};

use super::sieve::{Call, CallKey, Found, Order, Sieve, Sifted, time_order};
use crate::{
    Flaw, PassedOver, Place, ReadError,
    read::{LogFile, blocks::Blocks, legacy::Converter, lines::Assembler},
};

/// Tells an item its file and line, which are known only once the blocks before it are counted.
pub(super) type Locate<T> = fn(&mut T, &Arc<str>, u64);

pub(super) enum Event<T> {
    Call(Call<T>),
    Done(CallKey),
    Failed(Box<ReadError>),
}

pub(super) struct Stream<T> {
    sieve: Arc<Sieve<T>>,
    locate: Locate<T>,
    files: vec::IntoIter<LogFile>,
    current: Option<OpenFile<T>>,
    parts: Assembler<Place>,
}

struct OpenFile<T> {
    file: LogFile,
    blocks: Blocks<Sifted<T>>,
    found: vec::IntoIter<(u64, Found<T>)>,
    /// The numbers of the first line of this block and of the next.
    first_line: u64,
    next_line: u64,
    has_records: bool,
    /// Why the file is not a log, should it turn out to have no record.
    complaint: Option<(u64, Flaw)>,
}

impl<T: Send + 'static> OpenFile<T> {
    fn next(&mut self) -> Result<Option<(u64, Found<T>)>, ReadError> {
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

impl<T: Send + 'static> Stream<T> {
    pub fn new(files: Vec<LogFile>, sieve: Arc<Sieve<T>>, locate: Locate<T>) -> Self {
        Self { sieve, locate, files: files.into_iter(), current: None, parts: Assembler::new() }
    }

    /// An error sorts first, so that it is seen at once.
    pub fn next(&mut self, converter: &mut Converter, passed_over: &mut PassedOver) -> Option<(Order, Event<T>)> {
        self.try_next(converter, passed_over).unwrap_or_else(|error| Some(((0, 0), Event::Failed(error.into()))))
    }

    fn try_next(
        &mut self,
        converter: &mut Converter,
        passed_over: &mut PassedOver,
    ) -> Result<Option<(Order, Event<T>)>, ReadError> {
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
                    complaint: None,
                });
                continue;
            };
            let Some((line, mut found)) = open.next()? else {
                match self.current.take() {
                    Some(OpenFile { has_records: false, complaint: Some((line, flaw)), file, .. }) => {
                        return Err(ReadError::NotALog { file: file.name, line, flaw });
                    }
                    _ => continue,
                }
            };
            let place = || Place { file: Arc::clone(&open.file.name), line };
            if let Found::Part(part) = found {
                let Some(whole) = self.parts.add(place(), *part).and_then(|json| self.sieve.parse(&json)) else {
                    continue;
                };
                found = whole;
            }
            let call = match found {
                Found::Done(order, key) => return Ok(Some((order, Event::Done(key)))),
                Found::Call(call) => Some(call),
                Found::Legacy(legacy) => {
                    let (fields, json) = *legacy;
                    let record = converter.convert(fields, &json);
                    self.sieve.call((time_order(record.ts), 0), record, &json)
                }
                Found::Flawed(flaw) => {
                    let place = place();
                    // One torn line alone is a log that crashed early.
                    if open.complaint.is_none() && (line > 1 || *flaw != Flaw::Torn) {
                        open.complaint = Some((line, (*flaw).clone()));
                    }
                    if matches!(*flaw, Flaw::Malformed(_)) {
                        return Err(ReadError::Line { place, flaw: *flaw });
                    }
                    passed_over.add(place, *flaw);
                    None
                }
                Found::Part(_) => None,
            };
            if let Some(mut call) = call {
                (self.locate)(&mut call.item, &open.file.name, line);
                return Ok(Some((call.order, Event::Call(call))));
            }
        }
    }
}
