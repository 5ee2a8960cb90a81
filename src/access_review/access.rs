//! One way in, which is what a reviewer keeps or revokes.

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::account::{
    Account, Holder, Key, Object, Path, Permit, Role, Scope, Source, TeamId, User,
};
use crate::facts::Facts;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Access {
    /// A user or a key. A review of format version 1 also has teams.
    pub who: Object,
    /// What it leads into.
    pub place: Scope,
    /// Where the role is held. An account role leads into the account and into each destination.
    pub scope: Scope,
    /// Under its current name. For a key, its rule.
    pub role: Role,
    pub through: Through,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Through {
    Direct,
    Team(TeamId),
    /// A system key or a service user as a whole: whether it should have any access at all.
    Itself,
}

impl Access {
    fn by_path(account: &Account, who: &Object, place: Scope, path: &Path) -> Self {
        Self {
            who: who.clone(),
            place,
            scope: path.scope.clone(),
            role: account.roles.name(&path.role).into(),
            through: path.team.clone().map_or(Through::Direct, Through::Team),
        }
    }

    fn itself(who: Object, description: &str) -> Self {
        Self {
            who,
            place: Scope::Account,
            scope: Scope::Account,
            role: description.into(),
            through: Through::Itself,
        }
    }

    pub(super) fn all_of_user(facts: Facts, user: &User) -> Vec<Self> {
        let account = facts.account;
        let who = Object::User(user.id.clone());
        let mut all = Vec::new();
        for path in account.paths(&user.grants) {
            all.push(Self::by_path(account, &who, path.scope.clone(), &path));
            if path.scope == Scope::Account && account.roles.level(&path.role).is_some() {
                let everywhere = account.destinations.keys().cloned().map(Scope::Destination);
                all.extend(everywhere.map(|place| Self::by_path(account, &who, place, &path)));
            }
        }
        if facts.policy.is_service(user) {
            all.push(Self::itself(who, "service user"));
        }
        all
    }

    pub(super) fn all_of_key(account: &Account, key: &Key) -> Vec<Self> {
        let who = Object::Key(key.id.clone());
        let allowing = key
            .rules()
            .iter()
            .filter(|rule| rule.permit != Permit::None);
        let description = match &key.rules {
            None => "permissions unknown".into(),
            Some(_) if key.is_quarantined() => "quarantined".into(),
            Some(_) => allowing.map(|rule| rule.describe(account)).join("; "),
        };
        let mut all = vec![Self::itself(who.clone(), &description)];
        for (destination, reach) in account.key_reaches(key) {
            for path in reach
                .paths
                .iter()
                .unique_by(|path| (&path.scope, &path.role))
            {
                let place = match &path.scope {
                    Scope::Account => Scope::Destination(destination.clone()),
                    narrower => narrower.clone(),
                };
                all.push(Self::by_path(account, &who, place, path));
                if path.scope == Scope::Account {
                    all.push(Self::by_path(account, &who, Scope::Account, path));
                }
            }
        }
        all.into_iter().unique().collect()
    }

    /// Whether this is an account-wide role or rule, seen from one destination. It is reviewed
    /// once, for the account, though a review that version 0.2.0 started has such rows.
    pub(super) fn is_wider_than_its_place(&self) -> bool {
        self.scope != self.place
    }

    /// The ways into the same place that they have now. `address` finds someone whom single
    /// sign-on has brought back under a new id.
    pub(super) fn alike_now(&self, facts: Facts, address: &str) -> Vec<Self> {
        let account = facts.account;
        let mut all = match &self.who {
            Object::User(id) => {
                let user = account
                    .users
                    .get(id)
                    .or_else(|| account.user_by_email(address));
                user.map(|user| Self::all_of_user(facts, user))
            }
            Object::Key(id) => account
                .keys
                .get(id)
                .map(|key| Self::all_of_key(account, key)),
            _ => None,
        }
        .unwrap_or_default();
        all.retain(|other| other.place == self.place && other.through != Through::Itself);
        all
    }

    /// Whether the two differ at most in a person's role. A key has several rules in one place.
    pub(super) fn is_same_way_as(&self, other: &Self) -> bool {
        let is_rule = matches!(self.who, Object::Key(_)) && self.through != Through::Itself;
        self.who == other.who
            && self.scope == other.scope
            && self.through == other.through
            && (!is_rule || self.role == other.role)
    }

    pub fn holder(&self) -> Option<Holder> {
        match &self.who {
            Object::User(id) => Some(Holder::User(id.clone())),
            Object::Team(id) => Some(Holder::Team(id.clone())),
            _ => None,
        }
    }

    /// With any role. What cannot be seen is taken to be held still.
    pub fn is_held(&self, account: &Account) -> bool {
        if let Object::Key(id) = &self.who {
            return match account.keys.get(id) {
                None => !account.has(Source::Keys),
                Some(key) if key.rules.is_none() || self.through == Through::Itself => {
                    !key.is_quarantined()
                }
                Some(key) => Self::all_of_key(account, key).contains(self),
            };
        }
        let Some(grants) = self.holder().and_then(|holder| account.grants(&holder)) else {
            return false;
        };
        match &self.through {
            Through::Itself => !grants.is_empty(),
            Through::Direct => grants.contains_key(&self.scope),
            Through::Team(team) => {
                let teams_role = account.role_of(&Holder::Team(team.clone()), &self.scope);
                grants.contains_key(&Scope::Team(team.clone())) && teams_role.is_some()
            }
        }
    }

    /// As a command takes it.
    pub fn place_name(&self, account: &Account) -> String {
        match &self.place {
            Scope::Account => "account".into(),
            place => account.scope_name(place),
        }
    }

    pub fn through_in_words(&self, account: &Account) -> String {
        match (&self.through, &self.who) {
            (Through::Team(team), _) => account.holder_name(&Holder::Team(team.clone())),
            (_, Object::Key(_)) => "system key".into(),
            (Through::Itself, _) => "its login".into(),
            (Through::Direct, _) if self.scope != self.place => "account role".into(),
            (Through::Direct, _) => "direct".into(),
        }
    }
}
