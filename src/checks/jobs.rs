//! Whether people hold more than their jobs call for.

use itertools::Itertools;

use super::{Facts, Finding, Probe};
use crate::{
    account::{
        ADMINISTRATOR, BILLING, DESTINATION_CREATOR, DestinationId, Level, Object, Role, User,
    },
    policy::{Environment, Job},
    text,
};

/// What one person's job allows them.
pub struct Allowance<'a> {
    facts: Facts<'a>,
    user: &'a User,
    name: &'a str,
    job: &'a Job,
}

impl<'a> Allowance<'a> {
    pub fn of(facts: Facts<'a>, user: &'a User) -> Option<Self> {
        let name = facts.policy.job_of(user)?;
        Some(Self {
            facts,
            user,
            name,
            job: facts.policy.job(name)?,
        })
    }

    pub fn most(&self, id: &DestinationId) -> Option<Level> {
        let Facts {
            account, policy, ..
        } = self.facts;
        let own = policy
            .people
            .get(&self.user.email)
            .and_then(|note| note.domain.as_deref())
            .map(text::slug);
        let at_home = own.is_some()
            && own
                == account
                    .destinations
                    .get(id)
                    .map(|destination| policy.domain(destination));
        let is_dev = policy.label(account, id).environment() == Some(Environment::Dev);
        let of_role = self
            .job
            .account_role
            .as_ref()
            .and_then(|role| account.roles.level(role));
        [
            self.job.level,
            of_role,
            self.job.in_own_domain.filter(|_| at_home),
            self.job.on_dev.filter(|_| is_dev),
        ]
        .into_iter()
        .max()?
    }

    pub fn permits(&self, account_role: &Role) -> bool {
        let roles = &self.facts.account.roles;
        self.job.account_role.as_ref().is_some_and(|most| {
            roles.is(most, ADMINISTRATOR) || roles.same(Some(most), Some(account_role))
        })
    }

    /// What they hold beyond it, in words, and where a custom role leaves that unknown.
    pub fn excess(&self) -> (Vec<String>, Vec<&'a str>) {
        let account = self.facts.account;
        let roles = account
            .account_paths(self.user)
            .filter(|path| !self.permits(&path.role));
        let (mut excess, mut unclear) = (
            roles.map(|path| account.describe_path(&path)).collect_vec(),
            Vec::new(),
        );
        for (id, reach) in account.reaches(&self.user.grants) {
            let (most, Some(destination)) = (self.most(&id), account.destinations.get(&id)) else {
                continue;
            };
            let changes_connections =
                most < Some(Level::Edit) && reach.known < Some(Level::Create) && reach.can_change();
            if reach.known > most
                || changes_connections
                || (most.is_none() && !reach.connections.is_empty())
            {
                excess.push(format!(
                    "{} on {}",
                    reach.summary().trim_start_matches("connections; "),
                    destination.name
                ));
            } else if reach.level() == Level::Unknown && most < Some(Level::Manage) {
                unclear.push(destination.name.as_str());
            }
        }
        (excess, unclear)
    }
}

pub fn exceeded(probe: &Probe) -> Vec<Finding> {
    let findings = probe.account.users.values().filter_map(|user| {
        let allowance = Allowance::of(probe.facts(), user)?;
        let found = |message: String| probe.found(Object::User(user.id.clone()), message);
        match allowance.excess() {
            (excess, _) if !excess.is_empty() => Some(found(format!(
                "holds more than the job {} allows: {}",
                allowance.name,
                text::list(excess)
            ))),
            (_, unclear) => (!unclear.is_empty())
                .then(|| found(format!("has a custom role on {}", text::list(unclear))).unknown()),
        }
    });
    findings.collect()
}

pub fn end_dates(probe: &Probe) -> Vec<Finding> {
    let findings = probe.account.users.values().filter_map(|user| {
        let note = probe.policy.people.get(&user.email)?;
        let needs_one = note
            .job
            .as_deref()
            .filter(|job| probe.policy.job(job).is_some_and(|job| job.needs_end_date));
        let message = match note.end_date {
            Some(last) => {
                (last.0 < text::day(probe.now)).then(|| format!("their last day was {last}"))?
            }
            None => format!("a {} with no end date", needs_one?),
        };
        Some(probe.found(Object::User(user.id.clone()), message))
    });
    findings.collect()
}

pub fn unapproved_spenders(probe: &Probe) -> Vec<Finding> {
    let Probe {
        account, policy, ..
    } = *probe;
    let findings = account
        .users
        .values()
        .filter(|user| !user.suspended)
        .filter_map(|user| {
            let holds = |name| {
                account
                    .account_paths(user)
                    .any(|path| account.roles.is(&path.role, name))
            };
            let teams = user
                .teams()
                .filter_map(|(id, _)| account.teams.get(id))
                .map(|team| team.name.as_str());
            let mut names = [user.email.as_str()]
                .into_iter()
                .chain(policy.job_of(user))
                .chain(teams);
            let approved = names.any(|name| {
                policy
                    .rules
                    .create_connections
                    .iter()
                    .any(|entry| entry.trim().eq_ignore_ascii_case(name))
            });
            if approved || holds(ADMINISTRATOR) || holds(BILLING) {
                return None;
            }
            let (named, elsewhere) = account.spread(&user.grants);
            let places = match elsewhere.filter(|reach| reach.known >= Some(Level::Create)) {
                Some(_) => vec!["every destination"],
                None => named
                    .iter()
                    .filter(|(_, reach)| reach.known >= Some(Level::Create))
                    .map(|(id, _)| account.destination_name(id))
                    .collect(),
            };
            let places = places
                .into_iter()
                .chain(holds(DESTINATION_CREATOR).then_some("new destinations"))
                .collect_vec();
            let message = format!(
                "can create connections in {}, cannot see the bill, and is not approved for it",
                text::list(&places)
            );
            (!places.is_empty()).then(|| probe.found(Object::User(user.id.clone()), message))
        });
    findings.collect()
}
