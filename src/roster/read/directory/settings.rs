//! Where a profile finds its identity provider. The credential is never among these settings.

use serde::{Deserialize, Serialize};

#[derive(
    strum::EnumIter,
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    Hash,
    Serialize,
    Deserialize,
    strum::Display,
    strum::EnumString,
    strum::VariantNames,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Provider {
    #[default]
    Okta,
    Entra,
    Google,
}

impl Provider {
    pub fn name(self) -> &'static str {
        match self {
            Self::Okta => "Okta",
            Self::Entra => "Entra ID",
            Self::Google => "Google Workspace",
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Directory {
    pub provider: Provider,
    /// Okta's organisation, or another address for Microsoft's or Google's API.
    pub url: Option<String>,
    /// Of an Okta service app or an Entra application. Without it, the credential is a token.
    pub client_id: Option<String>,
    /// The `kid` of the Okta service app's key.
    pub key_id: Option<String>,
    pub tenant: Option<String>,
    /// Where Entra gives tokens, outside the global cloud.
    pub login_url: Option<String>,
    /// The administrator as whom Google's service account reads.
    pub admin: Option<String>,
    /// The id of the Fivetran application in Okta, or of its service principal in Entra.
    pub app: Option<String>,
    /// A command that prints the credential.
    pub command: Option<String>,
    /// Whether the credential is in the keyring.
    pub keyring: bool,
}

impl Directory {
    /// The arguments of `fivekeep directory` that give these settings, but for the credential.
    pub fn arguments(&self) -> Vec<String> {
        let flags = [
            ("--url", &self.url),
            ("--client-id", &self.client_id),
            ("--key-id", &self.key_id),
            ("--tenant", &self.tenant),
            ("--login-url", &self.login_url),
            ("--admin", &self.admin),
            ("--app", &self.app),
            ("--command", &self.command),
        ];
        let mut arguments = vec![self.provider.to_string()];
        for (flag, value) in flags {
            arguments.extend(value.iter().map(|value| format!("{flag}={value}")));
        }
        arguments
    }
}

impl Directory {
    /// With nothing else set.
    pub fn of(provider: Provider) -> Self {
        Self {
            provider,
            url: None,
            client_id: None,
            key_id: None,
            tenant: None,
            login_url: None,
            admin: None,
            app: None,
            command: None,
            keyring: false,
        }
    }
}
