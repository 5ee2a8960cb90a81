//! What is at stake in each kind of change. Confirmation, the guards and SCIM all go by this table.

use super::{Change, Sink};
use crate::account::{ADMINISTRATOR, Account, Connection, Object, Scope};
use crate::policy::{Environment, Policy};

/// There is no default: each kind of change gives every answer.
struct Stakes<'a> {
    effect: Effect,
    undo: Undo,
    typed_name: TypedName,
    admins: Admins,
    owner: Owner,
    /// Where the secret goes, if Fivetran answers with one.
    secret: Option<&'a Sink>,
}

/// What becomes of the change's subject.
#[derive(PartialEq)]
enum Effect {
    Creates,
    Alters,
    Deletes,
}

enum Undo {
    Possible,
    /// This can never be brought back.
    Loses(&'static str),
}

/// Whether confirming it takes typing its subject's name.
enum TypedName {
    Never,
    Always,
    /// It stops data, which matters on prod. Unlabelled counts as prod.
    OnProd,
}

#[derive(PartialEq)]
enum Admins {
    MayRemove,
    Unaffected,
}

/// Who makes it once SCIM is on.
#[derive(PartialEq)]
enum Owner {
    Fivetran,
    IdentityProvider,
}

impl Change {
    #[expect(clippy::too_many_lines, reason = "a table, with a row for each kind")]
    fn stakes(&self) -> Stakes<'_> {
        match self {
            Self::Role {
                scope: Scope::Account | Scope::Team(_),
                ..
            } => Stakes {
                effect: Effect::Alters,
                undo: Undo::Possible,
                typed_name: TypedName::Never,
                admins: Admins::MayRemove,
                owner: Owner::IdentityProvider,
                secret: None,
            },
            Self::Role {
                scope: Scope::Destination(_) | Scope::Connection(_),
                ..
            }
            | Self::SetKeyRules { .. }
            | Self::SetPaused { paused: false, .. }
            | Self::SetTable { enabled: true, .. } => Stakes {
                effect: Effect::Alters,
                undo: Undo::Possible,
                typed_name: TypedName::Never,
                admins: Admins::Unaffected,
                owner: Owner::Fivetran,
                secret: None,
            },
            Self::CreateTeam { .. } => Stakes {
                effect: Effect::Creates,
                undo: Undo::Possible,
                typed_name: TypedName::Never,
                admins: Admins::Unaffected,
                owner: Owner::IdentityProvider,
                secret: None,
            },
            Self::EditTeam { .. } => Stakes {
                effect: Effect::Alters,
                undo: Undo::Possible,
                typed_name: TypedName::Never,
                admins: Admins::Unaffected,
                owner: Owner::IdentityProvider,
                secret: None,
            },
            // Only a team with no role and no member is ever deleted.
            Self::DeleteTeam { .. } => Stakes {
                effect: Effect::Deletes,
                undo: Undo::Possible,
                typed_name: TypedName::Never,
                admins: Admins::Unaffected,
                owner: Owner::IdentityProvider,
                secret: None,
            },
            Self::InviteUser { .. } => Stakes {
                effect: Effect::Creates,
                undo: Undo::Loses("the invitation e-mail cannot be called back"),
                typed_name: TypedName::Always,
                admins: Admins::Unaffected,
                owner: Owner::IdentityProvider,
                secret: None,
            },
            Self::DeleteUser { .. } => Stakes {
                effect: Effect::Deletes,
                undo: Undo::Loses(
                    "a deleted user's login, id and personal API key do not come back",
                ),
                typed_name: TypedName::Always,
                admins: Admins::MayRemove,
                owner: Owner::IdentityProvider,
                secret: None,
            },
            Self::CreateKey { sink, .. } => Stakes {
                effect: Effect::Creates,
                undo: Undo::Possible,
                typed_name: TypedName::Never,
                admins: Admins::Unaffected,
                owner: Owner::Fivetran,
                secret: Some(sink),
            },
            Self::RotateKey { sink, .. } => Stakes {
                effect: Effect::Alters,
                undo: Undo::Loses("the old secret stops working at once and does not come back"),
                typed_name: TypedName::Always,
                admins: Admins::Unaffected,
                owner: Owner::Fivetran,
                secret: Some(sink),
            },
            Self::DeleteKey { .. } => Stakes {
                effect: Effect::Deletes,
                undo: Undo::Loses("a deleted key and its secret do not come back"),
                typed_name: TypedName::Always,
                admins: Admins::Unaffected,
                owner: Owner::Fivetran,
                secret: None,
            },
            Self::DeleteWebhook { .. } => Stakes {
                effect: Effect::Deletes,
                undo: Undo::Loses("fivekeep keeps neither a webhook's address nor its secret"),
                typed_name: TypedName::Always,
                admins: Admins::Unaffected,
                owner: Owner::Fivetran,
                secret: None,
            },
            Self::SetPaused { paused: true, .. } | Self::SetTable { enabled: false, .. } => {
                Stakes {
                    effect: Effect::Alters,
                    undo: Undo::Possible,
                    typed_name: TypedName::OnProd,
                    admins: Admins::Unaffected,
                    owner: Owner::Fivetran,
                    secret: None,
                }
            }
            Self::CreatePlatformConnector { .. } => Stakes {
                effect: Effect::Creates,
                undo: Undo::Possible,
                typed_name: TypedName::Never,
                admins: Admins::Unaffected,
                owner: Owner::Fivetran,
                secret: None,
            },
            Self::DeletePlatformConnector { .. } => Stakes {
                effect: Effect::Deletes,
                undo: Undo::Possible,
                typed_name: TypedName::OnProd,
                admins: Admins::Unaffected,
                owner: Owner::Fivetran,
                secret: None,
            },
        }
    }

    /// The stand-in for what this creates.
    pub fn creates(&self) -> Option<Object> {
        (self.stakes().effect == Effect::Creates).then(|| self.subject())
    }

    /// What this deletes.
    pub fn deletes(&self) -> Option<Object> {
        (self.stakes().effect == Effect::Deletes).then(|| self.subject())
    }

    /// What can never be brought back, for the changes that are irreversible.
    pub fn loss(&self) -> Option<&'static str> {
        match self.stakes().undo {
            Undo::Possible => None,
            Undo::Loses(what) => Some(what),
        }
    }

    /// Whether an identity provider owns this once SCIM is on.
    pub fn belongs_to_idp(&self) -> bool {
        self.stakes().owner == Owner::IdentityProvider
    }

    /// Where the secret goes, for the changes that return one.
    pub fn sink(&self) -> Option<&Sink> {
        self.stakes().secret
    }

    /// Whether to send it twice would make a twin, or a second secret.
    pub fn happens_once(&self) -> bool {
        self.creates().is_some() || self.sink().is_some()
    }

    /// Whether it pauses a connection whose source may then keep its log for ever.
    pub fn holds_source_log(&self, account: &Account) -> bool {
        matches!(self, Self::SetPaused { paused: true, .. })
            && self
                .connection(account)
                .is_some_and(Connection::may_hold_source_log)
    }

    pub fn stops_data(&self) -> bool {
        matches!(self.stakes().typed_name, TypedName::OnProd)
    }

    /// The name to type, if the change is irreversible or may stop prod data. `account` must hold
    /// everything that the change names.
    pub fn name_to_type(&self, account: &Account, policy: &Policy) -> Option<String> {
        let subject = self.subject();
        match self.stakes().typed_name {
            TypedName::Never => None,
            TypedName::Always => Some(account.name_of(&subject)),
            TypedName::OnProd => {
                let Some(connection) = self.connection(account) else {
                    return Some(account.name_of(&subject));
                };
                let environment = policy.label(account, &connection.destination).environment();
                let is_prod =
                    environment.is_none_or(|environment| environment == Environment::Prod);
                (is_prod || self.holds_source_log(account)).then(|| connection.name.clone())
            }
        }
    }

    /// Whether it could cost someone the administrator role, as the account stands.
    pub fn may_remove_admin(&self, account: &Account) -> bool {
        if self.stakes().admins == Admins::Unaffected {
            return false;
        }
        if let Self::Role {
            holder, scope, to, ..
        } = self
        {
            if let Scope::Team(team) = scope {
                return to.is_none() && account.is_admin_team(team);
            }
            let held = account.role_of(holder, scope);
            return held.is_some_and(|role| account.roles.is(role, ADMINISTRATOR));
        }
        if let Object::User(id) = self.subject() {
            return account
                .users
                .get(&id)
                .is_some_and(|user| account.is_admin(user));
        }
        true
    }
}
