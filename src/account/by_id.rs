//! An account's users, teams or connections. Planning copies an account often and changes little of
//! each copy, so the copies share whatever none of them has changed.

use std::collections::BTreeMap;
use std::fmt;
use std::hash::Hash;
use std::ops::Index;
use std::sync::{Arc, OnceLock};

use foldhash::HashMap;
use itertools::{EitherOrBoth, Itertools};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::{Connection, ConnectionId, Scope, Team, TeamId, User, UserId};

/// Something that is found by its id, and in one other way.
pub trait Findable: Clone {
    type Id: Clone + Ord;
    type Group: Clone + Eq + Hash;

    fn group(&self) -> Option<Self::Group>;
}

/// By their address in lower case.
impl Findable for User {
    type Id = UserId;
    type Group = String;

    fn group(&self) -> Option<String> {
        Some(self.email.to_ascii_lowercase())
    }
}

/// By the first place in which it holds a role.
impl Findable for Team {
    type Id = TeamId;
    type Group = Scope;

    fn group(&self) -> Option<Scope> {
        self.grants.keys().next().cloned()
    }
}

/// By its creator.
impl Findable for Connection {
    type Id = ConnectionId;
    type Group = UserId;

    fn group(&self) -> Option<UserId> {
        self.created_by.clone()
    }
}

/// Iterated in the order of the ids.
#[derive(Clone)]
pub struct ById<T: Findable>(Arc<Contents<T>>);

struct Contents<T: Findable> {
    by_id: BTreeMap<T::Id, Arc<T>>,
    groups: OnceLock<HashMap<T::Group, Vec<T::Id>>>,
}

impl<T: Findable> ById<T> {
    fn of(by_id: BTreeMap<T::Id, Arc<T>>) -> Self {
        Self(Arc::new(Contents {
            by_id,
            groups: OnceLock::new(),
        }))
    }

    pub fn len(&self) -> usize {
        self.0.by_id.len()
    }

    pub fn is_empty(&self) -> bool {
        self.0.by_id.is_empty()
    }

    /// Whether one is an unchanged copy of the other.
    pub fn is_shared_with(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    pub fn contains_key(&self, id: &T::Id) -> bool {
        self.0.by_id.contains_key(id)
    }

    pub fn get(&self, id: &T::Id) -> Option<&T> {
        self.0.by_id.get(id).map(Arc::as_ref)
    }

    pub fn keys(&self) -> impl Iterator<Item = &T::Id> + Clone {
        self.0.by_id.keys()
    }

    pub fn values(&self) -> impl ExactSizeIterator<Item = &T> + Clone {
        self.0.by_id.values().map(Arc::as_ref)
    }

    pub fn iter(&self) -> impl Iterator<Item = (&T::Id, &T)> + Clone {
        self.0.by_id.iter().map(|(id, item)| (id, item.as_ref()))
    }

    /// The first call after a change goes through all of them.
    pub fn in_group(&self, group: &T::Group) -> impl Iterator<Item = &T> + use<'_, T> {
        let groups = self.0.groups.get_or_init(|| {
            let mut groups: HashMap<_, Vec<_>> = HashMap::default();
            for (id, item) in self.iter() {
                if let Some(group) = item.group() {
                    groups.entry(group).or_default().push(id.clone());
                }
            }
            groups
        });
        let ids = groups.get(group).into_iter().flatten();
        ids.filter_map(|id| self.get(id))
    }

    fn edit(&mut self) -> &mut BTreeMap<T::Id, Arc<T>> {
        let contents = Arc::make_mut(&mut self.0);
        contents.groups.take();
        &mut contents.by_id
    }

    pub fn get_mut(&mut self, id: &T::Id) -> Option<&mut T> {
        self.edit().get_mut(id).map(Arc::make_mut)
    }

    /// Only those that `is_wanted` picks are copied.
    pub fn those_mut(&mut self, is_wanted: impl Fn(&T) -> bool) -> impl Iterator<Item = &mut T> {
        let wanted = self.edit().values_mut().filter(move |item| is_wanted(item));
        wanted.map(Arc::make_mut)
    }

    pub fn insert(&mut self, id: T::Id, item: T) {
        self.edit().insert(id, Arc::new(item));
    }

    pub fn remove(&mut self, id: &T::Id) -> Option<T> {
        self.edit().remove(id).map(Arc::unwrap_or_clone)
    }

    pub fn retain(&mut self, is_kept: impl Fn(&T::Id, &T) -> bool) {
        self.edit().retain(|id, item| is_kept(id, item));
    }
}

/// A copy is made only to be changed, which would outdate the groups.
impl<T: Findable> Clone for Contents<T> {
    fn clone(&self) -> Self {
        Self {
            by_id: self.by_id.clone(),
            groups: OnceLock::new(),
        }
    }
}

impl<T: Findable> Index<&T::Id> for ById<T> {
    type Output = T;

    fn index(&self, id: &T::Id) -> &T {
        &self.0.by_id[id]
    }
}

impl<T: Findable> Default for ById<T> {
    fn default() -> Self {
        Self::of(BTreeMap::new())
    }
}

impl<T: Findable> FromIterator<(T::Id, T)> for ById<T> {
    fn from_iter<I: IntoIterator<Item = (T::Id, T)>>(items: I) -> Self {
        let shared = items.into_iter().map(|(id, item)| (id, Arc::new(item)));
        Self::of(shared.collect())
    }
}

impl<T: Findable + PartialEq> PartialEq for ById<T> {
    fn eq(&self, other: &Self) -> bool {
        self.0.by_id == other.0.by_id
    }
}

impl<T: Findable<Id: fmt::Debug> + fmt::Debug> fmt::Debug for ById<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.by_id.fmt(f)
    }
}

impl<T: Findable<Id: Serialize> + Serialize> Serialize for ById<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.0.by_id.serialize(serializer)
    }
}

impl<'de, T: Findable<Id: Deserialize<'de>> + Deserialize<'de>> Deserialize<'de> for ById<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        BTreeMap::deserialize(deserializer).map(Self::of)
    }
}

/// Each thing on either side, with what it is on each. Both are in the order of their ids.
pub(super) fn paired<'a, K: Ord + 'a, V: 'a>(
    before: impl Iterator<Item = (&'a K, &'a V)>,
    after: impl Iterator<Item = (&'a K, &'a V)>,
) -> impl Iterator<Item = (&'a K, Option<&'a V>, Option<&'a V>)> {
    let pairs = before.merge_join_by(after, |(old, _), (new, _)| old.cmp(new));
    pairs.map(|pair| match pair {
        EitherOrBoth::Left((id, old)) => (id, Some(old), None),
        EitherOrBoth::Right((id, new)) => (id, None, Some(new)),
        EitherOrBoth::Both((id, old), (_, new)) => (id, Some(old), Some(new)),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn created_by(creator: &str) -> Connection {
        Connection {
            created_by: Some(creator.into()),
            ..Connection::default()
        }
    }

    #[test]
    fn a_change_shows_in_its_own_copy_and_in_its_groups_only() {
        let count = |all: &ById<Connection>| all.in_group(&"ann".into()).count();
        let mut original = ById::default();
        original.insert(ConnectionId::from("a"), created_by("ann"));
        assert_eq!(count(&original), 1);

        let mut copy = original.clone();
        copy.insert("b".into(), created_by("ann"));
        assert_eq!(count(&copy), 2);
        assert_eq!(count(&original), 1);
        copy.insert("a".into(), created_by("bob"));
        assert_eq!(count(&copy), 1);
    }
}
