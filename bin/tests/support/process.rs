//! A child process whose output is collected as it comes.

use std::{
    io::{BufRead, BufReader, Read, Write},
    process::{Child, ChildStdin, Command, Stdio},
    sync::{Arc, Condvar, Mutex},
    thread,
};

use super::{Output, PATIENCE, wait_until};

#[derive(Default)]
struct Captured {
    lines: Vec<String>,
    ended: bool,
}

#[derive(Default)]
struct Stream {
    captured: Mutex<Captured>,
    changed: Condvar,
}

impl Stream {
    fn capture(pipe: impl Read + Send + 'static) -> Arc<Self> {
        let stream = Arc::new(Self::default());
        let writer = stream.clone();
        thread::spawn(move || {
            let (mut pipe, mut line) = (BufReader::new(pipe), Vec::new());
            while pipe.read_until(b'\n', &mut line).is_ok_and(|length| length > 0) {
                writer.captured.lock().unwrap().lines.push(String::from_utf8_lossy(&line).into());
                writer.changed.notify_all();
                line.clear();
            }
            writer.captured.lock().unwrap().ended = true;
            writer.changed.notify_all();
        });
        stream
    }

    /// Gives nothing if the stream ends, or stalls, before it has that line.
    fn line(&self, index: usize) -> Option<String> {
        let waiting = |captured: &mut Captured| captured.lines.len() <= index && !captured.ended;
        self.changed
            .wait_timeout_while(self.captured.lock().unwrap(), PATIENCE, waiting)
            .unwrap()
            .0
            .lines
            .get(index)
            .cloned()
    }

    fn text(&self) -> String {
        self.captured.lock().unwrap().lines.concat()
    }
}

/// It is killed when dropped.
pub struct Process {
    child: Mutex<Child>,
    stdin: Mutex<Option<ChildStdin>>,
    stdout: Arc<Stream>,
    stderr: Arc<Stream>,
}

impl Process {
    pub fn spawn(mut command: Command) -> Self {
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        Self {
            stdin: Mutex::new(child.stdin.take()),
            stdout: Stream::capture(child.stdout.take().unwrap()),
            stderr: Stream::capture(child.stderr.take().unwrap()),
            child: Mutex::new(child),
        }
    }

    pub fn pid(&self) -> u32 {
        self.child.lock().unwrap().id()
    }

    /// A process that has stopped reading shows that in its output, so it is no error here.
    pub fn write(&self, text: &str) {
        self.stdin.lock().unwrap().as_mut().expect("the input is closed").write_all(text.as_bytes()).ok();
    }

    /// Waits for the line of standard output with this index.
    #[track_caller]
    pub fn stdout_line(&self, index: usize) -> String {
        self.stdout.line(index).unwrap_or_else(|| panic!("no more output; stderr:\n{}", self.stderr()))
    }

    /// Waits for a line of standard error that holds the text.
    #[track_caller]
    pub fn stderr_line_with(&self, text: &str) -> String {
        let found = (0..).map_while(|index| self.stderr.line(index)).find(|line| line.contains(text));
        found.unwrap_or_else(|| panic!("expected {text:?} in:\n{}", self.stderr()))
    }

    /// Standard error so far. [`Self::finish`] gives all of it.
    pub fn stderr(&self) -> String {
        self.stderr.text()
    }

    /// SIGKILL.
    pub fn kill(&self) {
        let mut child = self.child.lock().unwrap();
        child.kill().ok();
        child.wait().ok();
    }

    /// SIGTERM.
    #[cfg(unix)]
    pub fn terminate(&self) {
        assert!(Command::new("sh").args(["-c", &format!("kill -TERM {}", self.pid())]).status().unwrap().success());
    }

    /// Gives it the whole of its input, and waits for it to exit.
    pub fn feed(&self, input: &str) -> Output {
        self.write(input);
        self.finish()
    }

    /// Closes its input, and waits for it to exit.
    pub fn finish(&self) -> Output {
        self.stdin.lock().unwrap().take();
        self.wait()
    }

    pub fn wait(&self) -> Output {
        self.stdout.line(usize::MAX);
        self.stderr.line(usize::MAX);
        let status = || self.child.lock().unwrap().try_wait().unwrap();
        wait_until("the process exits", || status().is_some());
        Output { status: status().unwrap().code().unwrap_or(-1), stdout: self.stdout.text(), stderr: self.stderr() }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.kill();
    }
}
