//! Syslog: the traditional local format on a Unix socket, and RFC 5424 over UDP, or TCP with octet counting.

#[cfg(unix)]
use std::os::unix::net::UnixDatagram;
use std::{
    fmt,
    io::{self, Write},
    net::{Ipv4Addr, Ipv6Addr, SocketAddr, TcpStream, ToSocketAddrs, UdpSocket},
    path::PathBuf,
    str::FromStr,
    time::Duration,
};

use base64::{Engine, prelude::BASE64_STANDARD};
use model::Timestamp;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

/// Facility 13, log audit, at severity 6, informational.
const PRIORITY: u8 = 13 * 8 + 6;
pub(crate) const APP_NAME: &str = "unifi-mcp";
/// Collectors cut longer messages on every transport: rsyslog at 8,096 bytes, header included.
const MAX_BODY_BYTES: usize = 7500;
const PART_BYTES: usize = 5400;
const TIMEOUT: Duration = Duration::from_secs(2);

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum SyslogAddress {
    Unix(PathBuf),
    Udp(String),
    Tcp(String),
}

impl Default for SyslogAddress {
    fn default() -> Self {
        Self::Unix("/dev/log".into())
    }
}

impl FromStr for SyslogAddress {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let endpoint = |text: &str| {
            let text = text.trim_end_matches('/');
            let (host, port) = text.rsplit_once(':')?;
            (!host.is_empty() && !host.contains(['/', ' ']) && port.parse::<u16>().ok()? > 0).then(|| text.to_owned())
        };
        let text = text.trim();
        let address = match text.split_once("://") {
            Some((scheme, rest)) if scheme.eq_ignore_ascii_case("tcp") => endpoint(rest).map(Self::Tcp),
            Some((scheme, rest)) if scheme.eq_ignore_ascii_case("udp") => endpoint(rest).map(Self::Udp),
            Some(_) => None,
            None if text.contains('/') => Some(Self::Unix(text.into())),
            None => endpoint(text).map(Self::Udp),
        };
        address.ok_or_else(|| "expected a socket path, host:port for UDP, or tcp://host:port".into())
    }
}

impl fmt::Display for SyslogAddress {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unix(path) => path.display().fmt(out),
            Self::Udp(endpoint) => out.write_str(endpoint),
            Self::Tcp(endpoint) => write!(out, "tcp://{endpoint}"),
        }
    }
}

/// A piece of a record that is too long for one message.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Part {
    /// From 1.
    pub part: usize,
    pub parts: usize,
    /// The same in every piece of one record.
    pub of: String,
    pub base64: String,
}

enum Connection {
    #[cfg(unix)]
    Unix(UnixDatagram),
    Udp(UdpSocket),
    Tcp(TcpStream),
}

pub(super) struct Syslog {
    pub address: SyslogAddress,
    hostname: String,
    connection: Option<Connection>,
}

impl Syslog {
    pub fn new(address: SyslogAddress) -> Self {
        let name = gethostname::gethostname();
        let hostname: String = name.to_string_lossy().chars().filter(char::is_ascii_graphic).take(255).collect();
        Self { address, hostname: if hostname.is_empty() { "-".into() } else { hostname }, connection: None }
    }

    pub fn send(&mut self, record: &str) -> io::Result<()> {
        if record.len() <= MAX_BODY_BYTES {
            return self.send_message("record", record);
        }
        let (of, parts) = (hex::encode(&Sha256::digest(record)[..16]), record.len().div_ceil(PART_BYTES));
        record.as_bytes().chunks(PART_BYTES).zip(1..).try_for_each(|(bytes, part)| {
            let part = Part { part, parts, of: of.clone(), base64: BASE64_STANDARD.encode(bytes) };
            self.send_message("part", &serde_json::to_string(&part)?)
        })
    }

    fn send_message(&mut self, message_id: &str, body: &str) -> io::Result<()> {
        let (now, host, process) = (Timestamp::now(), &self.hostname, std::process::id());
        let message = match self.address {
            // What `syslog(3)` sends. On a local socket, journald and rsyslog's default parser know no other form, and
            // would take an RFC 5424 header for part of the message.
            SyslogAddress::Unix(_) => format!("<{PRIORITY}>{} {APP_NAME}[{process}]: {body}", now.local().for_syslog()),
            _ => format!("<{PRIORITY}>1 {now} {host} {APP_NAME} {process} {message_id} - {body}"),
        };

        // A kept connection may have outlived the collector, so its failure earns one try on a new one.
        self.connection = self.connection.take().filter(|connection| connection.send(&message).is_ok());
        if self.connection.is_none() {
            let connection = Connection::open(&self.address)?;
            connection.send(&message)?;
            self.connection = Some(connection);
        }
        Ok(())
    }
}

impl Connection {
    fn open(address: &SyslogAddress) -> io::Result<Self> {
        match address {
            #[cfg(unix)]
            SyslogAddress::Unix(path) => {
                let socket = UnixDatagram::unbound()?;
                socket.set_write_timeout(Some(TIMEOUT))?;
                socket.connect(path).map(|()| Self::Unix(socket))
            }
            #[cfg(not(unix))]
            SyslogAddress::Unix(_) => Err(io::Error::other("this system has no syslog socket; give host:port")),
            SyslogAddress::Udp(endpoint) => first_to_connect(endpoint, |peer| {
                let any = if peer.is_ipv4() { Ipv4Addr::UNSPECIFIED.into() } else { Ipv6Addr::UNSPECIFIED.into() };
                let socket = UdpSocket::bind(SocketAddr::new(any, 0))?;
                socket.connect(peer).map(|()| Self::Udp(socket))
            }),
            SyslogAddress::Tcp(endpoint) => first_to_connect(endpoint, |peer| {
                let stream = TcpStream::connect_timeout(&peer, TIMEOUT)?;
                stream.set_nodelay(true)?;
                stream.set_write_timeout(Some(TIMEOUT)).map(|()| Self::Tcp(stream))
            }),
        }
    }

    fn send(&self, message: &str) -> io::Result<()> {
        match self {
            #[cfg(unix)]
            Self::Unix(socket) => socket.send(message.as_bytes()).map(drop),
            Self::Udp(socket) => {
                socket.send(message.as_bytes())?;
                // A closed port on this machine is known at once.
                socket.take_error()?.map_or(Ok(()), Err)
            }
            Self::Tcp(stream) => {
                ensure_open(stream)?;
                (&mut &*stream).write_all(format!("{} {message}", message.len()).as_bytes())
            }
        }
    }
}

/// The first write after the peer has closed would succeed, and be lost.
fn ensure_open(stream: &TcpStream) -> io::Result<()> {
    stream.set_nonblocking(true)?;
    match stream.peek(&mut [0]) {
        Ok(0) => Err(io::ErrorKind::ConnectionAborted.into()),
        Err(cause) if cause.kind() != io::ErrorKind::WouldBlock => Err(cause),
        _ => stream.set_nonblocking(false),
    }
}

fn first_to_connect(endpoint: &str, connect: impl Fn(SocketAddr) -> io::Result<Connection>) -> io::Result<Connection> {
    let unresolved = Err(io::Error::other("the name has no address"));
    endpoint.to_socket_addrs()?.fold(unresolved, |earlier, peer| earlier.or_else(|_| connect(peer)))
}
