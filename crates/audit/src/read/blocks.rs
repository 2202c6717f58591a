//! Cuts a file into blocks of whole records and works on several at once, giving the results in order.

use std::{
    cell::RefCell,
    collections::VecDeque,
    fs::File,
    io::{self, Read},
    mem,
    ops::Range,
    sync::{Arc, mpsc},
};

use encoding_rs::Encoding;
use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::read::MultiGzDecoder;

use super::MAX_RECORD_BYTES;

/// Small enough to stay in a core's cache between being read and being searched.
const BLOCK_BYTES: u64 = 256 << 10;
const PROBE_BYTES: u64 = 4096;
const MAX_BLOCKS_IN_FLIGHT: usize = 16;
/// Logs shrink some tens of times, and gzip's best is about a thousand.
const MAX_EXPANSION: u64 = 250;
const GZIP_MAGIC: &[u8] = &[0x1f, 0x8b];

/// Part of a file, read by position so that threads can share the handle.
#[derive(Clone)]
pub(crate) struct Span {
    pub file: Arc<File>,
    pub range: Range<u64>,
}

impl Span {
    /// The file as long as it is now, whatever is appended later.
    pub fn whole(file: File) -> io::Result<Self> {
        Ok(Self { range: 0..file.metadata()?.len(), file: Arc::new(file) })
    }

    /// The records in about the last `bytes`, if there is more than that and it is plain text.
    pub fn end(&self, bytes: u64) -> Option<Self> {
        let Source::Plain(_) = Source::open(self.clone()).ok()? else { return None };
        let start = record_start_after(self, self.range.end.checked_sub(bytes)?).ok()?;
        Some(Self { file: Arc::clone(&self.file), range: start..self.range.end })
    }
}

fn read_at(file: &File, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
    #[cfg(unix)]
    return std::os::unix::fs::FileExt::read_at(file, buffer, offset);
    #[cfg(windows)]
    return std::os::windows::fs::FileExt::seek_read(file, buffer, offset);
}

fn fill(file: &File, mut buffer: &mut [u8], mut offset: u64) -> io::Result<()> {
    while !buffer.is_empty() {
        match read_at(file, buffer, offset)? {
            0 => return Err(io::Error::other("it was cut short while being read")),
            count => (buffer, offset) = (&mut buffer[count..], offset + count as u64),
        }
    }
    Ok(())
}

pub(super) fn append_range(file: &File, range: Range<u64>, bytes: &mut Vec<u8>) -> io::Result<()> {
    let kept = bytes.len();
    bytes.resize(kept + (range.end - range.start) as usize, 0);
    fill(file, &mut bytes[kept..], range.start)
}

impl Read for Span {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let wanted = (self.range.end - self.range.start).min(buffer.len() as u64);
        let count = read_at(&self.file, &mut buffer[..wanted as usize], self.range.start)?;
        self.range.start += count as u64;
        Ok(count)
    }
}

/// Whether the line after this newline begins a record, rather than carrying on a pretty-printed one.
fn starts_record(bytes: &[u8], newline: usize) -> bool {
    bytes.get(newline + 1).is_some_and(|next| !next.is_ascii_whitespace() && *next != b'}')
}

fn too_long() -> io::Error {
    let limit = MAX_RECORD_BYTES >> 20;
    io::Error::other(format!("it has a record of over {limit} MiB, or is not a log with one JSON object per line"))
}

/// A gzip file's text, for as long as it grows no faster than a log's could.
struct Unzipped {
    decoder: MultiGzDecoder<Span>,
    length: u64,
}

impl Read for Unzipped {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.length > MAX_EXPANSION * self.decoder.get_ref().range.start + MAX_RECORD_BYTES as u64 {
            let cause = format!("it unpacks to over {MAX_EXPANSION} times its size; if it is a log, unpack it first");
            return Err(io::Error::other(cause));
        }
        self.decoder.read(buffer).inspect(|count| self.length += *count as u64)
    }
}

enum Source {
    /// What is left of a plain file. Each worker reads its own block.
    Plain(Span),
    /// Compressed or transcoded, and so read in order.
    Decoded { text: Box<dyn Read + Send>, carried: Vec<u8> },
}

enum Block {
    Unread(Span),
    Read(Vec<u8>),
}

impl Source {
    fn open(span: Span) -> io::Result<Self> {
        let mut start = Vec::new();
        span.clone().take(3).read_to_end(&mut start)?;
        let bytes: Box<dyn Read + Send> = match start.starts_with(GZIP_MAGIC) {
            true => Box::new(Unzipped { decoder: MultiGzDecoder::new(span), length: 0 }),
            false if Encoding::for_bom(&start).is_some() => Box::new(span),
            false => return Ok(Self::Plain(span)),
        };
        let text = DecodeReaderBytesBuilder::new().strip_bom(true).build(bytes);
        Ok(Self::Decoded { text: Box::new(text), carried: Vec::new() })
    }

    fn next_block(&mut self) -> io::Result<Option<Block>> {
        match self {
            Self::Plain(rest) if rest.range.is_empty() => Ok(None),
            Self::Plain(rest) => {
                let end = record_start_after(rest, rest.range.start + BLOCK_BYTES)?;
                let range = mem::replace(&mut rest.range.start, end)..end;
                Ok(Some(Block::Unread(Span { file: Arc::clone(&rest.file), range })))
            }
            Self::Decoded { text, carried } => loop {
                let searched = carried.len().saturating_sub(1);
                if text.take(BLOCK_BYTES).read_to_end(carried)? == 0 {
                    return Ok((!carried.is_empty()).then(|| Block::Read(mem::take(carried))));
                }
                let fresh = &carried[searched..];
                if let Some(at) = memchr::memrchr_iter(b'\n', fresh).find(|at| starts_record(fresh, *at)) {
                    let rest = carried.split_off(searched + at + 1);
                    return Ok(Some(Block::Read(mem::replace(carried, rest))));
                }
                if carried.len() > MAX_RECORD_BYTES {
                    return Err(too_long());
                }
            },
        }
    }
}

fn record_start_after(span: &Span, offset: u64) -> io::Result<u64> {
    let mut probe = Vec::new();
    // Probes overlap by a byte, since it takes two to see where a record starts.
    for start in (offset..span.range.end).step_by(PROBE_BYTES as usize - 1) {
        if start - offset > MAX_RECORD_BYTES as u64 {
            return Err(too_long());
        }
        probe.clear();
        append_range(&span.file, start..span.range.end.min(start + PROBE_BYTES), &mut probe)?;
        if let Some(at) = memchr::memchr_iter(b'\n', &probe).find(|at| starts_record(&probe, *at)) {
            return Ok(start + at as u64 + 1);
        }
    }
    Ok(span.range.end)
}

impl Block {
    fn with_bytes<T>(self, work: impl FnOnce(&[u8]) -> T) -> io::Result<T> {
        thread_local!(static BUFFER: RefCell<Vec<u8>> = const { RefCell::new(Vec::new()) });
        match self {
            Self::Read(bytes) => Ok(work(&bytes)),
            Self::Unread(span) => BUFFER.with_borrow_mut(|buffer| {
                buffer.resize((span.range.end - span.range.start) as usize, 0);
                fill(&span.file, buffer, span.range.start).map(|()| work(buffer))
            }),
        }
    }
}

pub(crate) type Work<T> = Arc<dyn Fn(&[u8]) -> T + Send + Sync>;

/// The result of some work on each block of a file.
pub(crate) struct Blocks<T> {
    /// None once it has ended or failed.
    source: Option<Source>,
    work: Work<T>,
    in_flight: VecDeque<mpsc::Receiver<io::Result<T>>>,
    /// Grows as results are taken, so that a file that waits its turn in a merge holds one block.
    window: usize,
}

impl<T: Send + 'static> Blocks<T> {
    pub fn new(span: Span, work: Work<T>) -> io::Result<Self> {
        Ok(Self { source: Some(Source::open(span)?), work, in_flight: VecDeque::new(), window: 0 })
    }

    fn start(&mut self, block: io::Result<Block>) {
        let (sender, receiver) = mpsc::sync_channel(1);
        let work = Arc::clone(&self.work);
        let job = move || drop(sender.send(block.and_then(|block| block.with_bytes(&*work))));
        // A small log is done before a thread pool would have started.
        if self.window == 1 {
            job()
        } else {
            rayon::spawn(job)
        }
        self.in_flight.push_back(receiver);
    }
}

impl<T: Send + 'static> Iterator for Blocks<T> {
    type Item = io::Result<T>;

    fn next(&mut self) -> Option<Self::Item> {
        self.window = MAX_BLOCKS_IN_FLIGHT.min(self.window + 1);
        while self.in_flight.len() < self.window {
            let block = self.source.as_mut().and_then(|source| source.next_block().transpose());
            if !matches!(block, Some(Ok(_))) {
                self.source = None;
            }
            let Some(block) = block else { break };
            self.start(block);
        }
        Some(self.in_flight.pop_front()?.recv().unwrap_or_else(|lost| Err(io::Error::other(lost))))
    }
}
