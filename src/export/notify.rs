//! Posting findings to a Slack-compatible webhook. Its address is a secret, and is in no message.

use reqwest::Url;
use serde_json::json;

use super::escape;
use crate::{
    checks::Finding,
    error::{Error, Result},
    http::{self, Broken},
    text,
};

/// A longer message would be folded or cut by the chat.
const MOST_LINES: usize = 25;

pub async fn post(webhook: &Url, account: &str, findings: &[&Finding]) -> Result<()> {
    let head = format!(
        "fivekeep: {} in {account}",
        text::count(findings.len(), "new finding")
    );
    let lines = findings.iter().take(MOST_LINES).map(|finding| {
        format!(
            "• {} · {} · {}: {}",
            finding.severity, finding.check, finding.subject, finding.message
        )
    });
    let rest = (findings.len() > MOST_LINES).then(|| {
        format!(
            "and {} more; fivekeep check lists them all",
            findings.len() - MOST_LINES
        )
    });
    let text = itertools::join(
        [head]
            .into_iter()
            .chain(lines)
            .chain(rest)
            .map(|line| escape::chat(&line)),
        "\n",
    );
    let message =
        json!({"text": text, "mrkdwn": false, "unfurl_links": false, "unfurl_media": false});
    let sent = http::client(webhook, http::timeout())?
        .post(webhook.clone())
        .json(&message)
        .send()
        .await;
    let why = match sent.map(|response| response.status()) {
        Ok(status) if status.is_success() => return Ok(()),
        Ok(status) => format!("it answered {}", status.as_u16()),
        Err(error) => Broken::from(error).to_string(),
    };
    Err(Error::unfinished(format!(
        "the findings were not posted to the webhook: {why}"
    ))
    .hint("The next run will post them."))
}
