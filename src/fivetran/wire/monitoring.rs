//! Webhooks and log services: where an account sends its events.

use reqwest::Url;
use serde::Deserialize;

use super::fields::non_empty;
use crate::account::{
    DestinationId, WebhookId, {self as domain},
};

#[derive(Deserialize)]
pub struct Webhook {
    id: WebhookId,
    url: Option<String>,
    created_by: Option<String>,
}

impl From<Webhook> for domain::Webhook {
    fn from(hook: Webhook) -> Self {
        let url = hook.url.and_then(|text| Url::parse(&text).ok());
        let host = url.as_ref().and_then(Url::host_str);
        Self {
            id: hook.id,
            host: host.unwrap_or("an unknown host").into(),
            created_by: non_empty(hook.created_by),
        }
    }
}

#[derive(Deserialize)]
pub struct LogService {
    id: Option<DestinationId>,
    service: Option<String>,
    enabled: Option<bool>,
}

impl LogService {
    /// A destination's log service has the id of that destination.
    pub fn for_destination(self) -> domain::LogService {
        domain::LogService {
            destination: Some(self.id.clone().unwrap_or_default()),
            ..self.for_account()
        }
    }

    pub fn for_account(self) -> domain::LogService {
        domain::LogService {
            destination: None,
            service: self.service.unwrap_or_default(),
            enabled: self.enabled != Some(false),
        }
    }
}
