//! Joiners and movers: from "like Bea", some teams, or a job and a domain, to their access.

use itertools::Itertools;

use crate::account::{Grants, Roles, Scope, TEAM_MANAGER, Tier, Typed, User, UserId};
use crate::checks::Check;
use crate::error::{Error, Result};
use crate::facts::Facts;
use crate::plan::{Compiled, Draft, Operation, Placement, Requested, Staged};
use crate::policy::{Day, Environment, PersonNote, is_bare_address};
use crate::text;

/// Where someone is to belong, in the names that people use.
#[derive(Clone, Debug, Default)]
pub struct PlacementWish {
    /// A colleague's address.
    pub like: Option<String>,
    pub teams: Vec<String>,
    pub job: Option<String>,
    pub domain: Option<String>,
    pub last_day: Option<Day>,
}

pub fn onboarding(
    facts: Facts,
    email: &str,
    name: &str,
    wish: &PlacementWish,
) -> Result<Requested> {
    let email = email.trim();
    if !is_bare_address(email) {
        return Err(Error::input(format!(
            "\"{email}\" is not an e-mail address"
        )));
    }
    let mut existing = facts.account.users_with_address(email);
    if let Some(existing) = existing.find(|user| facts.has_left(user).is_none()) {
        let error = Error::input(format!("{} is already in the account", existing.email));
        return Err(error.hint("`fivekeep move` changes their access."));
    }
    if name.trim().is_empty() {
        return Err(Error::input("Fivetran needs their name for the invitation"));
    }
    let (placement, cautions) = wish.resolve(facts, email)?;
    let operation = Operation::Onboard {
        email: email.to_owned(),
        name: name.trim().to_owned(),
        placement,
    };
    Ok(Requested {
        draft: Draft::of([Staged::new(operation, facts).because("Onboarding")]),
        cautions,
    })
}

pub fn relocation(
    facts: Facts,
    user: &str,
    wish: &PlacementWish,
    successor: Option<&str>,
) -> Result<Requested> {
    let account = facts.account;
    let user = account.find_user(user, Typed::Whole)?;
    let successor = successor
        .map(|name| find_successor(facts, name, std::slice::from_ref(&user.id)))
        .transpose()?;
    let (placement, mut cautions) = wish.resolve(facts, &user.email)?;

    let lasting = account
        .account_paths(user)
        .map(|path| account.describe_path(&path))
        .collect_vec();
    if !lasting.is_empty() {
        cautions.push(format!(
            "A move leaves account roles alone, so {} keeps {}.",
            user.email,
            text::list(lasting)
        ));
    }
    let operation = Operation::Move {
        user: user.id.clone(),
        placement,
        successor,
    };
    Ok(Requested {
        draft: Draft::of([Staged::new(operation, facts).because("A change of job or team")]),
        cautions,
    })
}

/// Someone who stays, and can log in.
pub fn find_successor(facts: Facts, name: &str, leavers: &[UserId]) -> Result<UserId> {
    let successor = facts.account.find_user(name, Typed::Whole)?;
    if let Some(why) = facts.has_left(successor) {
        let message = format!("{} cannot take over, and {why}", successor.email);
        return Err(Error::input(message).hint(format!("{}.", why.way_out())));
    }
    if leavers.contains(&successor.id) || successor.suspended {
        return Err(Error::input(format!(
            "{} cannot take over: they are leaving, or suspended",
            successor.email
        )));
    }
    Ok(successor.id.clone())
}

impl PlacementWish {
    /// With what was left out of a colleague's access.
    fn resolve(&self, facts: Facts, address: &str) -> Result<(Box<Placement>, Vec<String>)> {
        let account = facts.account;
        let mut placement = Placement {
            note: self.note(facts, address)?,
            ..Placement::default()
        };
        let mut cautions = Vec::new();

        let is_by_teams = self.like.is_some() || !self.teams.is_empty();
        if is_by_teams && !facts.policy.has_teams(account) {
            let error = Error::input(
                "this plan has no teams, and a colleague's direct roles are never copied",
            );
            return Err(error.hint("Give a job and a domain, which become direct roles."));
        }
        if let Some(name) = &self.like {
            let colleague = account.find_user(name, Typed::Whole)?;
            let teams = colleague.teams().map(|(team, _)| team.clone());
            placement.teams.extend(
                teams.filter(|team| !account.gives_account_role(&Scope::Team(team.clone()))),
            );
            cautions.extend(not_copied(facts, colleague));
        }
        for name in &self.teams {
            placement.teams.insert(account.find_team(name)?.id.clone());
        }
        if !is_by_teams {
            placement.roles = self.roles_of_job(facts)?;
            let job = self.job.as_deref().and_then(|name| facts.policy.job(name));
            if let Some(role) = job.and_then(|job| job.account_role.as_ref()) {
                cautions.push(format!(
                    "The job allows {role}, which is never given unasked: grant it if it is needed."
                ));
            }
        }
        Ok((Box::new(placement), cautions))
    }

    fn note(&self, facts: Facts, address: &str) -> Result<PersonNote> {
        let policy = facts.policy;
        if let Some(day) = self.last_day.filter(|day| day.0 < facts.today()) {
            return Err(Error::input(format!("the last day, {day}, has passed")));
        }
        let known_end = policy
            .people
            .get(address)
            .and_then(|note| note.end_date)
            .filter(|day| day.0 >= facts.today());
        if let Some(name) = &self.job {
            let Some(job) = policy.job(name) else {
                let known = policy.jobs().keys().join(", ");
                return Err(Error::input(format!("there is no job \"{name}\""))
                    .hint(format!("Use {known}.")));
            };
            if job.needs_end_date && self.last_day.or(known_end).is_none() {
                return Err(Error::input(format!("a {name} needs an end date"))
                    .hint("Give their last day (--until)."));
            }
        }
        Ok(PersonNote {
            job: self.job.clone(),
            domain: self.domain.clone(),
            end_date: self.last_day,
        })
    }

    /// What the job allows in each destination of the domain.
    fn roles_of_job(&self, facts: Facts) -> Result<Grants> {
        let Facts {
            account, policy, ..
        } = facts;
        let job = self.job.as_deref().and_then(|name| policy.job(name));
        let (Some(job), Some(domain)) = (job, &self.domain) else {
            return Err(Error::input(
                "say where they belong: like a colleague, in teams, or by a job and a domain",
            ));
        };
        let mut in_domain = account
            .destinations
            .values()
            .filter(|place| policy.domain(place) == text::slug(domain))
            .peekable();
        if in_domain.peek().is_none() {
            let known = account
                .destinations
                .values()
                .map(|place| policy.domain(place))
                .filter(|domain| !domain.is_empty());
            let hint = format!(
                "Its domains are: {}. The policy can name others.",
                known.sorted().dedup().join(", ")
            );
            return Err(Error::input(format!(
                "the account has no destination in the domain \"{domain}\""
            ))
            .hint(hint));
        }

        let mut roles = Grants::new();
        for destination in in_domain {
            let is_dev =
                policy.label(account, &destination.id).environment() == Some(Environment::Dev);
            let level = job
                .level
                .max(job.in_own_domain)
                .max(job.on_dev.filter(|_| is_dev));
            if let Some(role) = level.and_then(|level| Roles::giving(Tier::Destination, level)) {
                roles.insert(Scope::Destination(destination.id.clone()), role);
            }
        }
        Ok(roles)
    }
}

fn not_copied(facts: Facts, colleague: &User) -> Option<String> {
    let account = facts.account;
    let mut left_out = Vec::new();
    for (scope, role) in &colleague.grants {
        let place = account.scope_name(scope);
        match scope {
            Scope::Team(_) if account.gives_account_role(scope) => {
                left_out.push(format!("{place}, which holds an account role"));
            }
            Scope::Team(_) if account.roles.is(role, TEAM_MANAGER) => {
                left_out.push(format!("managing {place}"));
            }
            Scope::Team(_) => {}
            _ => left_out.push(format!(
                "the direct role {}",
                account.describe_grant(scope, role)
            )),
        }
    }
    (!left_out.is_empty()).then(|| {
        format!(
            "Not copied from {}: {}.",
            colleague.email,
            left_out.join("; ")
        )
    })
}

/// A warning for each person whom a plan places, or gives a role, and who then holds more than
/// their job allows.
pub fn beyond_jobs(compiled: &Compiled, facts: Facts) -> Vec<String> {
    let operations = compiled
        .plan
        .operations
        .iter()
        .map(|planned| &planned.operation);
    let placings = operations.filter(|operation| {
        matches!(
            operation,
            Operation::Onboard { .. }
                | Operation::Move { .. }
                | Operation::SetRole { to: Some(_), .. }
        )
    });
    let people = placings.flat_map(Operation::subjects).collect_vec();
    if people.is_empty() {
        return Vec::new();
    }
    let after = Facts {
        account: &compiled.after,
        policy: &compiled.policy,
        ..facts
    };
    let exceeding = after
        .check(Check::JobExceeded)
        .into_iter()
        .filter(|finding| finding.counts() && people.contains(&finding.object));
    exceeding
        .map(|finding| format!("Afterwards {} {}.", finding.subject, finding.message))
        .collect()
}
