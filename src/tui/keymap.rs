//! Which keys run which action: those of the table, unless the config file says otherwise.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::binding::Binding;
use super::keyboard::{Keymap, key_name, key_named};
use super::page::{Page, TABS};
use crate::error::{Error, Result};
use crate::text;

impl Keymap {
    pub fn new(chosen: BTreeMap<String, Vec<String>>, bindings: &[&Binding]) -> Result<Self> {
        let names = bindings.iter().map(|binding| binding.name()).collect_vec();
        for (action, keys) in &chosen {
            if !names.contains(action) {
                let advice = text::did_you_mean(action, names.iter().map(String::as_str));
                let hint = advice.unwrap_or("The reference lists the actions.".into());
                return Err(Error::input(format!("[keys] has no action \"{action}\"")).hint(hint));
            }
            for key in keys {
                if key_name(key_named(key)) != *key {
                    let error =
                        Error::input(format!("[keys] gives {action} \"{key}\", which is no key"));
                    return Err(error.hint("Write one character, ctrl-x, or a name such as enter."));
                }
                if TABS.iter().any(|(digit, _)| key.chars().eq([*digit])) {
                    return Err(clash(key, action, "a tab"));
                }
            }
        }
        let keymap = Self(chosen);
        for [a, b] in bindings.iter().array_combinations() {
            let meet = a.pages.is_empty() || a.pages.iter().any(|page| b.applies_on(*page));
            let is_new = |key: &&str| !(a.keys.contains(key) && b.keys.contains(key));
            let shared = keymap
                .keys(a)
                .into_iter()
                .filter(is_new)
                .find(|key| keymap.keys(b).contains(key));
            if let Some(key) = shared.filter(|_| meet && a.name() != b.name()) {
                return Err(clash(key, &a.name(), &b.name()));
            }
        }
        Ok(keymap)
    }

    pub fn keys(&self, binding: &Binding) -> Vec<&str> {
        let chosen = (!self.0.is_empty())
            .then(|| self.0.get(&binding.name()))
            .flatten();
        match chosen {
            Some(keys) => keys.iter().map(String::as_str).collect(),
            None => binding.keys.to_vec(),
        }
    }

    pub fn first_key(&self, binding: &Binding) -> Option<&str> {
        self.keys(binding).first().copied()
    }

    /// The first key of the action with this name.
    pub fn key_of(&self, bindings: &[&Binding], action: &str) -> Option<&str> {
        self.first_key(bindings.iter().find(|binding| binding.name() == action)?)
    }

    pub fn find(
        &self,
        bindings: &[&'static Binding],
        page: Page,
        key: &str,
    ) -> Option<&'static Binding> {
        let is_it =
            |binding: &&Binding| binding.applies_on(page) && self.keys(binding).contains(&key);
        bindings.iter().copied().find(is_it)
    }

    /// The bindings of a page that have a key, without those whose first key another has taken.
    pub fn on_page(
        &self,
        bindings: &[&'static Binding],
        page: Page,
    ) -> Vec<(&str, &'static Binding)> {
        let applying = bindings
            .iter()
            .copied()
            .filter(|binding| binding.applies_on(page));
        let with_keys = applying.filter_map(|binding| Some((self.first_key(binding)?, binding)));
        with_keys.unique_by(|(key, _)| *key).collect()
    }
}

fn clash(key: &str, one: &str, other: &str) -> Error {
    Error::input(format!(
        "[keys] leaves \"{key}\" with both {one} and {other}"
    ))
    .hint("Give one of them another key, or [] for none.")
}
