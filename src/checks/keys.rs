//! System keys and personal API keys.

use super::{Finding, Probe};
use crate::{
    account::{Caller, Key, Object},
    text,
};

/// Judges the keys that still work. An expired or quarantined one is only ever reported as unused.
fn each_live(probe: &Probe, judge: impl Fn(&Key) -> Option<String>) -> Vec<Finding> {
    let live = probe
        .account
        .keys
        .values()
        .filter(|key| !key.is_expired(probe.now) && !key.is_quarantined());
    live.filter_map(|key| Some(probe.found(Object::Key(key.id.clone()), judge(key)?)))
        .collect()
}

pub fn unowned(probe: &Probe) -> Vec<Finding> {
    each_live(probe, |key| {
        let owned = probe
            .policy
            .key(key)
            .is_some_and(|note| !note.systems().is_empty());
        (!owned).then(|| {
            format!(
                "no owning system is recorded; last used {}",
                key.last_use(probe.now)
            )
        })
    })
}

pub fn personal(probe: &Probe) -> Vec<Finding> {
    let Probe {
        account, policy, ..
    } = *probe;
    let people = || {
        account
            .users
            .values()
            .filter(|user| !policy.is_service(user))
    };
    let mut findings = each_live(probe, |key| {
        let name = key.name.to_lowercase();
        let words: Vec<_> = name
            .split(|c: char| !c.is_alphabetic())
            .filter(|word| word.len() > 2)
            .collect();
        let namesake = people().find(|user| {
            words
                .iter()
                .any(|word| word.eq_ignore_ascii_case(&user.given_name))
        })?;
        policy
            .key(key)
            .is_none_or(|note| note.systems().is_empty())
            .then(|| format!("seems to be named after {}", namesake.email))
    });
    // The caller's own key is the one that fivekeep needs.
    let holders = people().filter(|user| {
        user.has_api_key == Some(true)
            && !account.is_admin(user)
            && account.caller != Caller::User(user.id.clone())
    });
    findings.extend(
        holders.map(|user| probe.found(Object::User(user.id.clone()), "holds a personal API key")),
    );
    findings
}

pub fn too_broad(probe: &Probe) -> Vec<Finding> {
    let mut findings = each_live(probe, |key| {
        let broad: Vec<_> = key
            .rules()
            .iter()
            .filter(|rule| rule.appoints() || rule.manages_all())
            .collect();
        (!broad.is_empty()).then(|| format!("holds {} with no limit", text::list(broad)))
    });
    let unread = probe
        .account
        .keys
        .values()
        .filter(|key| key.rules.is_none());
    findings.extend(unread.map(|key| {
        probe
            .found(
                Object::Key(key.id.clone()),
                "its permissions could not be read",
            )
            .unknown()
    }));
    findings
}

pub fn unused(probe: &Probe) -> Vec<Finding> {
    let judge = |key: &Key| {
        let found = |message: String| probe.found(Object::Key(key.id.clone()), message);
        if key.is_expired(probe.now) {
            return Some(found(format!("expired on {}", key.expiry())));
        }
        if key.is_quarantined() {
            return Some(
                found("is in quarantine; delete it once nothing has broken".into())
                    .informs_if(true),
            );
        }
        if key.rules.is_none() && key.last_used_at.is_none() {
            return Some(found("its last use could not be read".into()).unknown());
        }
        let days = text::days(key.last_used_at.or(key.created_at)?, probe.now);
        let what = if key.last_used_at.is_some() {
            format!("not used for {days} days")
        } else {
            format!("made {days} days ago and never used")
        };
        (days >= probe.policy.thresholds.key_unused_days.into()).then(|| found(what))
    };
    probe.account.keys.values().filter_map(judge).collect()
}

pub fn never_expiring(probe: &Probe) -> Vec<Finding> {
    each_live(probe, |key| {
        key.expires_at.is_none().then(|| "never expires".into())
    })
}

pub fn of_administrators(probe: &Probe) -> Vec<Finding> {
    let holders = probe
        .account
        .admins()
        .filter(|user| user.has_api_key == Some(true) && !probe.policy.is_service(user));
    let findings = holders.map(|user| {
        let own = probe.account.caller == Caller::User(user.id.clone());
        let aside = if own {
            ", which is the one that fivekeep is using"
        } else {
            ""
        };
        probe
            .found(
                Object::User(user.id.clone()),
                format!("an administrator with a personal API key{aside}"),
            )
            .informs_if(own)
    });
    findings.collect()
}

pub fn shared(probe: &Probe) -> Vec<Finding> {
    each_live(probe, |key| {
        let systems = probe.policy.key(key)?.systems();
        (systems.len() > 1).then(|| format!("is shared by {}", text::list(systems)))
    })
}

/// A rotation moves `updated_at`, but so may an edit, so a key can be older than it looks and never younger.
pub fn overdue(probe: &Probe) -> Vec<Finding> {
    each_live(probe, |key| {
        let days = text::days(key.updated_at.or(key.created_at)?, probe.now);
        (days > probe.policy.thresholds.key_rotation_days.into())
            .then(|| format!("its secret is at least {days} days old"))
    })
}

pub fn expiring(probe: &Probe) -> Vec<Finding> {
    each_live(probe, |key| {
        let soon =
            text::days(probe.now, key.expires_at?) < probe.policy.thresholds.key_expiry_days.into();
        soon.then(|| {
            format!(
                "expires on {}; last used {}",
                key.expiry(),
                key.last_use(probe.now)
            )
        })
    })
}

pub fn terraform(probe: &Probe) -> Vec<Finding> {
    let Probe {
        account, policy, ..
    } = *probe;
    let is_terraform = |names: [&str; 2]| names.iter().any(|name| policy.is_terraform(name));
    let people = account
        .users
        .values()
        .filter(|user| !policy.is_service(user) && is_terraform([&user.email, user.id.as_str()]));
    let mut findings: Vec<_> = people
        .map(|user| {
            probe.found(
                Object::User(user.id.clone()),
                "Terraform runs as this person",
            )
        })
        .collect();
    findings.extend(each_live(probe, |key| {
        let systems = policy
            .key(key)
            .map(|note| note.systems())
            .unwrap_or_default();
        let (own, others): (Vec<&str>, Vec<&str>) = systems
            .iter()
            .partition(|system| system.to_lowercase().contains("terraform"));
        let used_by_terraform = !own.is_empty() || is_terraform([&key.name, key.id.as_str()]);
        (used_by_terraform && !others.is_empty())
            .then(|| format!("Terraform shares this key with {}", text::list(others)))
    }));
    findings
}
