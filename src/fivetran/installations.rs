//! Agents, private links and transformation projects. Only an offboarding asks for them.

use serde::Deserialize;
use strum::IntoEnumIterator;

use super::client::Client;
use crate::account::{Installation, InstallationKind, Installations, UserId};

#[derive(Deserialize)]
struct Listed {
    id: String,
    name: Option<String>,
    display_name: Option<String>,
    created_by: Option<UserId>,
    created_by_id: Option<UserId>,
}

pub async fn installations(client: &Client) -> Installations {
    let read = async |kind| {
        let route = match kind {
            InstallationKind::ProxyAgent => "proxy",
            InstallationKind::HybridAgent => "hybrid-deployment-agents",
            InstallationKind::PrivateLink => "private-links",
            InstallationKind::TransformationProject => "transformation-projects",
        };
        let listed = client
            .list::<Listed>(&[route])
            .await
            .map_err(|failure| failure.to_string());
        (
            kind,
            listed.map(|all| all.into_iter().map(Installation::from).collect()),
        )
    };
    futures::future::join_all(InstallationKind::iter().map(read)).await
}

impl From<Listed> for Installation {
    fn from(listed: Listed) -> Self {
        Self {
            name: listed.display_name.or(listed.name).unwrap_or(listed.id),
            created_by: listed.created_by.or(listed.created_by_id),
        }
    }
}
