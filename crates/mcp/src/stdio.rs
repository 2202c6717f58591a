//! Serving one client on standard input and output.

use audit::Sink;
use engine::Engine;
use rmcp::{
    RoleServer, ServiceExt,
    model::{ClientJsonRpcMessage, ClientRequest, GetExtensions, ServerJsonRpcMessage},
    service::ServerInitializeError,
    transport::{Transport, async_rw::AsyncRwTransport, io::stdio_pipes},
};
use serde_json::json;
use tokio_util::sync::CancellationToken;

use crate::{
    Error,
    malformed::{CALL_METHOD, RawArguments},
    server::Server,
};

/// Serves until the input ends or `stop` is cancelled, and then until every started call has its record.
pub async fn serve_stdio(engine: Engine, stop: CancellationToken) -> Result<(), Error> {
    if engine.settings().audit.sinks.contains(&Sink::Stdout) {
        return Err(Error::StdoutSink);
    }
    let server = Server::new(engine.clone(), stop.child_token());
    let (input, output) = stdio_pipes();
    let transport = Stdio { inner: AsyncRwTransport::new(input, output), server: server.clone() };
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

/// Lets malformed calls through to be logged, and holds back the end of input until every call is answered.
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
        if let ClientJsonRpcMessage::Request(envelope) = &mut message {
            if let Some(repaired) = repair(&envelope.request) {
                envelope.request = repaired;
            }
            // Counted from now, since its handler may not have started when the input ends.
            if let ClientRequest::CallToolRequest(_) = envelope.request {
                envelope.request.extensions_mut().insert(calls.token());
            }
        }
        Some(message)
    }

    fn close(&mut self) -> impl Future<Output = Result<(), T::Error>> + Send {
        self.inner.close()
    }
}

/// rmcp reads a call that does not fit its type as a custom request.
fn repair(request: &ClientRequest) -> Option<ClientRequest> {
    if !matches!(request, ClientRequest::CustomRequest(custom) if custom.method == CALL_METHOD) {
        return None;
    }
    let mut params = serde_json::to_value(request).ok()?["params"].take();
    let arguments = RawArguments::extract(&mut params)?;
    let mut repaired: ClientRequest = serde_json::from_value(json!({"method": CALL_METHOD, "params": params})).ok()?;
    repaired.extensions_mut().insert(arguments);
    Some(repaired)
}
