//! Serving one client on standard input and output.

use std::io::{self, Cursor};

use audit::Sink;
use engine::Engine;
use rmcp::{
    RoleServer, ServiceExt,
    model::{ClientJsonRpcMessage, ClientRequest, GetExtensions, ServerJsonRpcMessage},
    service::ServerInitializeError,
    transport::{
        Transport,
        async_rw::{AsyncRwTransport, DEFAULT_MAX_LINE_LENGTH},
        io::stdio_pipes,
    },
};
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, BufReader};
use tokio_util::{io::StreamReader, sync::CancellationToken};

use crate::{
    Error, malformed,
    server::{Server, UNKNOWN_CLIENT},
};

/// Serves until the input ends or `stop` is cancelled, and then until every started call has its record.
pub async fn serve_stdio(engine: Engine, stop: CancellationToken) -> Result<(), Error> {
    if engine.settings().audit.sinks.contains(&Sink::Stdout) {
        return Err(Error::StdoutSink);
    }
    let server = Server::new(engine.clone(), stop.child_token());
    let (input, output) = stdio_pipes();
    let transport =
        Stdio { inner: AsyncRwTransport::new(repaired(input, engine.clone()), output), server: server.clone() };
    let result = match server.serve(transport).await {
        Ok(running) => {
            running.waiting().await.ok();
            Ok(())
        }
        Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
        // rmcp's own text quotes the client's message.
        Err(_) => Err(Error::Handshake),
    };
    engine.drain().await;
    result
}

/// Holds back the end of input until every call is answered.
struct Stdio<T> {
    inner: T,
    server: Server,
}

impl<T: Transport<RoleServer>> Transport<RoleServer> for Stdio<T> {
    type Error = T::Error;

    fn send(&mut self, message: ServerJsonRpcMessage) -> impl Future<Output = Result<(), T::Error>> + Send + 'static {
        self.inner.send(message)
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        let Server { calls, stopping, .. } = &self.server;
        let Some(mut message) = stopping.run_until_cancelled(self.inner.receive()).await.flatten() else {
            stopping.cancel();
            calls.close();
            calls.wait().await;
            return None;
        };
        // Counted from now, since its handler may not have started when the input ends.
        if let ClientJsonRpcMessage::Request(envelope) = &mut message
            && let ClientRequest::CallToolRequest(_) = envelope.request
        {
            envelope.request.extensions_mut().insert(calls.token());
        }
        Some(message)
    }

    fn close(&mut self) -> impl Future<Output = Result<(), T::Error>> + Send {
        self.inner.close()
    }
}

/// The input with its malformed calls repaired. A line over rmcp's limit passes in pieces, for rmcp to refuse.
fn repaired(input: impl AsyncRead + Send + Unpin + 'static, engine: Engine) -> impl AsyncRead + Send + Unpin + 'static {
    let start = (BufReader::new(input), engine, true);
    let lines = futures::stream::try_unfold(start, |(mut input, engine, starts_line)| async move {
        let mut line = Vec::new();
        let length = (&mut input).take(DEFAULT_MAX_LINE_LENGTH as u64).read_until(b'\n', &mut line).await?;
        if length < DEFAULT_MAX_LINE_LENGTH && !line.ends_with(b"\n") {
            line.push(b'\n');
        }
        let ends_line = line.ends_with(b"\n");
        if starts_line && !ends_line {
            engine.refuse_oversized(UNKNOWN_CLIENT, DEFAULT_MAX_LINE_LENGTH);
        }
        let line = malformed::repair(&line).map_or(line, String::into_bytes);
        io::Result::Ok((length > 0).then(|| (Cursor::new(line), (input, engine, ends_line))))
    });
    StreamReader::new(Box::pin(lines))
}
