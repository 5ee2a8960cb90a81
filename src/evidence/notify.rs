//! Posting findings to a Slack-compatible webhook. Its address is a secret, and is in no message.

use itertools::Itertools;
use reqwest::Url;
use serde_json::json;

use crate::checks::Finding;
use crate::document::escape;
use crate::error::{Error, Result};
use crate::http::{Broken, Route};
use crate::{http, text};

/// A longer message would be folded or cut by the chat.
pub const MAX_FINDINGS: usize = 25;

pub async fn post(webhook: &Url, account: &str, findings: &[&Finding]) -> Result<()> {
    let message = json!({
        "text": message_text(account, findings),
        "mrkdwn": false,
        "unfurl_links": false,
        "unfurl_media": false,
    });
    let client = http::client(webhook, http::timeout())?;
    let request = || Ok::<_, Broken>(client.post(webhook.clone()).json(&message));
    let why = match http::send(Route::Secret, request).await {
        Ok(reply) if (200..300).contains(&reply.status) => return Ok(()),
        Ok(reply) => format!("it answered {}", reply.status),
        Err(broken) => broken.to_string(),
    };
    let failure = format!("the findings were not posted to the webhook: {why}");
    Err(Error::unfinished(failure).hint("The next run will post them."))
}

fn message_text(account: &str, findings: &[&Finding]) -> String {
    let count = text::count(findings.len(), "new finding");
    let mut lines = vec![format!("fivekeep: {count} in {account}")];
    for finding in findings {
        lines.push(format!(
            "• {} · {} · {}: {}",
            finding.severity, finding.check, finding.subject, finding.message
        ));
    }
    lines.iter().map(|line| escape::chat(line)).join("\n")
}
