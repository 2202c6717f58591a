//! The interface of the engine, until its body lands.
// Engine (Clone, Send + Sync):
//   Engine::new(Settings) -> Engine                       // contacts nothing
//   async fn call(&self, Call) -> Answer                  // runs on a tracked task: dropping the future does not stop it
//   fn tools(&self, &Caller) -> Vec<&'static Tool>        // what tools/list shows, sorted
//   fn refuse_auth(&self, detail: &str)                   // one record with denied_by "auth"; the caller limits the rate
//   async fn drain(&self)                                 // waits for started calls, then flushes the log
//   fn settings(&self) -> &Settings
//   async fn site(&self, controller: Option<&str>, site: Option<&str>) -> Result<commands::Site, commands::Error>  // unlogged reads (doctor); Site::firewall().await
// engine::Tool: .name: String, .description: String, .schema() -> &Map<String, Value>, .writes() -> bool, .is_destructive() -> bool
// engine::Image { bytes: Bytes, mime_type: String }
