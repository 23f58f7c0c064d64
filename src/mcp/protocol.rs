//! The server as `rmcp` sees it: JSON-RPC over stdin and stdout.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use anyhow::{Context, Result};
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, Implementation, ListToolsResult,
    PaginatedRequestParams, ProgressNotificationParam, ServerCapabilities, ServerConfig,
};
use rmcp::service::{RequestContext, ServerInitializeError};
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};

use super::config::Config;
use super::progress::{Progress, Request};
use super::service::Service;
use super::tools::INSTRUCTIONS;

/// For a call that is waiting on a model when the host leaves.
const CLOSING_WAIT: Duration = Duration::from_secs(3);

/// Serves until the host closes stdin.
pub fn serve(config: Config) -> Result<()> {
    let service = Arc::new(Service::new(config)?);
    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build()?;
    let result = runtime.block_on(async {
        let running = match Server(Arc::clone(&service)).serve(rmcp::transport::stdio()).await {
            Err(ServerInitializeError::ConnectionClosed(_)) => return Ok(()),
            started => started.context("the host did not open an MCP session")?,
        };
        running.waiting().await?;
        let _ = tokio::time::timeout(CLOSING_WAIT, service.close()).await;
        Ok(())
    });
    runtime.shutdown_background();
    result
}

struct Server(Arc<Service>);

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("probe", env!("CARGO_PKG_VERSION")))
            .with_instructions(INSTRUCTIONS)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(self.0.tools.clone()))
    }

    async fn call_tool(
        &self,
        call: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        if !self.0.tools.iter().any(|tool| tool.name == call.name) {
            return Err(ErrorData::invalid_params(
                format!("there is no tool named {}", call.name),
                None,
            ));
        }
        let (sender, mut updates) = tokio::sync::mpsc::unbounded_channel();
        let cancel = CancelOnDrop(Arc::default());
        let request = Request::new(sender, Arc::clone(&cancel.0));
        let arguments = call.arguments.unwrap_or_default().into();
        let mut work = std::pin::pin!(Arc::clone(&self.0).call(&call.name, arguments, request));
        loop {
            tokio::select! {
                // No progress may follow the result.
                biased;
                () = context.ct.cancelled() => return Err(ErrorData::internal_error("cancelled", None)),
                Some(update) = updates.recv() => notify(&context, update).await,
                result = &mut work => return Ok(result.into()),
            }
        }
    }
}

async fn notify(context: &RequestContext<RoleServer>, Progress { done, total, message }: Progress) {
    if let Some(token) = context.meta.get_progress_token() {
        let update = ProgressNotificationParam::new(token, done as f64).with_total(total as f64);
        // A host that has gone is noticed where its requests are read.
        let _ = context.peer.notify_progress(update.with_message(message)).await;
    }
}

/// However a call is abandoned, its thread learns of it.
struct CancelOnDrop(Arc<AtomicBool>);

impl Drop for CancelOnDrop {
    fn drop(&mut self) {
        self.0.store(true, Ordering::Relaxed);
    }
}
