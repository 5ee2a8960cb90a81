//! An account's users, teams or connections. Planning copies an account often and changes little of
//! each copy, so the copies share whatever none of them has changed.

use std::collections::BTreeMap;
use std::hash::Hash;
use std::ops::Index;
use std::sync::{Arc, OnceLock};
use std::{fmt, mem};

use foldhash::HashMap;
use itertools::{EitherOrBoth, Itertools};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::{Connection, ConnectionId, Scope, Team, TeamId, User, UserId};

/// Something that is found by its id, and in one other way.
pub trait Findable: Clone {
    type Id: Clone + Ord + Hash;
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
    /// The indexes are made on first use, and leave out the one that is being changed.
    hashed: OnceLock<HashMap<T::Id, Arc<T>>>,
    groups: OnceLock<HashMap<T::Group, Vec<T::Id>>>,
    last_changed: Option<T::Id>,
}

impl<T: Findable> Contents<T> {
    fn of(by_id: BTreeMap<T::Id, Arc<T>>) -> Self {
        Self {
            by_id,
            hashed: OnceLock::new(),
            groups: OnceLock::new(),
            last_changed: None,
        }
    }

    fn group_of(&self, id: &T::Id) -> Option<T::Group> {
        self.by_id.get(id)?.group()
    }

    /// Takes one out of the indexes. The one that was changed before it goes back into its group.
    fn begin_change(&mut self, id: &T::Id) {
        if let Some(hashed) = self.hashed.get_mut() {
            hashed.remove(id);
        }
        let Some(mut groups) = self.groups.take() else {
            return;
        };
        if let Some(last) = self.last_changed.replace(id.clone())
            && let Some(group) = self.group_of(&last)
        {
            let ids = groups.entry(group).or_default();
            ids.insert(ids.partition_point(|other| *other < last), last);
        }
        if let Some(ids) = self.group_of(id).and_then(|group| groups.get_mut(&group)) {
            ids.retain(|other| other != id);
        }
        self.groups = groups.into();
    }
}

impl<T: Findable> ById<T> {
    fn of(by_id: BTreeMap<T::Id, Arc<T>>) -> Self {
        Self(Arc::new(Contents::of(by_id)))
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

    /// As `get`, and quicker if it is called for thousands.
    pub fn get_often(&self, id: &T::Id) -> Option<&T> {
        let hashed = || self.0.by_id.clone().into_iter().collect();
        let found = self.0.hashed.get_or_init(hashed).get(id);
        found.map(Arc::as_ref).or_else(|| self.get(id))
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
        let last_changed = self.0.last_changed.as_ref();
        let last_changed = last_changed.filter(|id| self.0.group_of(id).as_ref() == Some(group));
        let ids = groups.get(group).into_iter().flatten().merge(last_changed);
        ids.filter_map(|id| self.get(id))
    }

    /// Copies them all afresh. Read reply by reply they lie scattered in memory, and each check
    /// goes through all of them.
    pub fn gather(&mut self) {
        *self = self
            .iter()
            .map(|(id, item)| (id.clone(), item.clone()))
            .collect();
    }

    fn edit_all(&mut self) -> &mut BTreeMap<T::Id, Arc<T>> {
        let contents = Arc::make_mut(&mut self.0);
        *contents = Contents::of(mem::take(&mut contents.by_id));
        &mut contents.by_id
    }

    /// The map, in which only the one with this id is to be changed.
    fn edit(&mut self, id: &T::Id) -> &mut BTreeMap<T::Id, Arc<T>> {
        let contents = Arc::make_mut(&mut self.0);
        contents.begin_change(id);
        &mut contents.by_id
    }

    pub fn get_mut(&mut self, id: &T::Id) -> Option<&mut T> {
        self.edit(id).get_mut(id).map(Arc::make_mut)
    }

    /// Only those that `is_wanted` picks are copied.
    pub fn those_mut(&mut self, is_wanted: impl Fn(&T) -> bool) -> impl Iterator<Item = &mut T> {
        let wanted = self
            .edit_all()
            .values_mut()
            .filter(move |item| is_wanted(item));
        wanted.map(Arc::make_mut)
    }

    pub fn insert(&mut self, id: T::Id, item: T) {
        self.edit(&id).insert(id, Arc::new(item));
    }

    pub fn remove(&mut self, id: &T::Id) -> Option<T> {
        self.edit(id).remove(id).map(Arc::unwrap_or_clone)
    }

    pub fn retain(&mut self, is_kept: impl Fn(&T::Id, &T) -> bool) {
        self.edit_all().retain(|id, item| is_kept(id, item));
    }
}

/// Most copies never use the indexes.
impl<T: Findable> Clone for Contents<T> {
    fn clone(&self) -> Self {
        Self::of(self.by_id.clone())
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
    fn the_indexes_agree_with_the_map_and_copies_keep_their_own_changes() {
        let mut rng = fastrand::Rng::with_seed(1);
        let mut all = ById::default();
        let mut model = BTreeMap::new();
        let mut copies = Vec::new();
        for step in 0..2_000 {
            let id = ConnectionId::from(rng.u8(..200).to_string());
            let connection = created_by(&rng.u8(..5).to_string());
            match (rng.u8(..3), all.contains_key(&id)) {
                (0, _) => assert_eq!(all.remove(&id), model.remove(&id)),
                (1, true) => {
                    *all.get_mut(&id).unwrap() = connection.clone();
                    model.insert(id.clone(), connection);
                }
                _ => {
                    all.insert(id.clone(), connection.clone());
                    model.insert(id.clone(), connection);
                }
            }
            if step % 300 == 0 {
                copies.push((all.clone(), model.clone()));
            }
            assert_eq!(all.get_often(&id), model.get(&id));
            let creator = UserId::from("3");
            let is_theirs = |it: &&Connection| it.created_by.as_ref() == Some(&creator);
            assert!(all.in_group(&creator).eq(model.values().filter(is_theirs)));
        }
        for (copy, model) in copies {
            assert!(copy.iter().eq(&model));
        }
    }
}
