//! What a person waits for is the number of requests that are made one after another.

use std::time::Duration;

use engine::Tool;
use simulator::{Effect, Fault};

use crate::every_tool::{Stage, examples_of, walk};

/// Long enough for all the requests that go out together to arrive before the first is answered.
const LATENCY: Duration = Duration::from_millis(400);

#[test]
fn every_preview_takes_two_round_trips_at_most() {
    // An undo's reads follow from a record, not from its arguments, and a discard has no preview.
    walk(
        examples_of(|tool: &Tool| tool.writes() && !["unifi_undo", "unifi_discard_preview"].contains(&&*tool.name)),
        |example| {
            let stage = Stage::new(example);
            // The first call also finds the site, logs in and opens connections.
            stage.client.preview(&example.tool, stage.arguments.clone());
            stage.console.clear_requests();

            stage.console.inject(Fault::on_request(1).always().does(Effect::Delay(LATENCY)));
            stage.client.preview(&example.tool, stage.arguments.clone());
            let paths: Vec<_> = stage.console.requests().into_iter().map(|request| request.path).collect();
            assert!(stage.console.round_trips() <= 2, "{}: {paths:?}", example.tool);
        },
    );
}
