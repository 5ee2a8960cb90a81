//! Remedies for findings about the account, a team, a destination or a connection.

use std::cmp::Reverse;

use itertools::Itertools;
use strum::IntoEnumIterator;

use super::remedy::{Action, Document, Question, Remedy};
use crate::{
    account::{ConnectionId, DestinationId, Object, TeamId},
    checks::{Check, Facts, Finding, Status},
    plan::{Operation, Proof, Task, TaskKind},
    policy::{Edit, Environment, Setting},
};

pub fn remedies(facts: Facts, finding: &Finding) -> Vec<Remedy> {
    let ask = |label, question| vec![Remedy::ask(label, question)];
    let save = |label, document| vec![Remedy::new(label, Action::Save(document)).by_default()];
    if finding.check == Check::AnalystEditsProd {
        return ask("Say who the analysts are", Question::Analysts);
    }
    if finding.status == Status::Unknown {
        return Vec::new();
    }
    match (finding.check, &finding.object) {
        (Check::TooFewAdmins, _) => ask("Promote someone", Question::Promote),
        (Check::BreakGlassUnfit, _) => ask("Change who the break-glass users are", Question::Setup),
        (Check::TeamSpansDestinations, Object::Team(id)) => vec![split(facts, id)],
        (Check::DestinationUnlabelled, Object::Destination(id)) => labels(facts, id),
        (Check::SharedEnvironment, Object::Destination(id)) => vec![separation(facts, id)],
        (Check::PlatformConnectorOff, Object::Connection(id)) => connector_repair(facts, id),
        (Check::PlatformConnectorOff, _) => new_connector(facts),
        (Check::LogExportOff, _) if facts.policy.has_teams(facts.account) => {
            vec![log_service(facts)]
        }
        (Check::ChangeReviewMissing, _) => {
            save("Save the query beside the policy", Document::ChangeReview)
        }
        (Check::ScheduledCheckMissing, _) => {
            save("Save a workflow and a cron line", Document::ScheduledCheck)
        }
        (Check::NoWrittenRule, _) => ask("Write the rule", Question::Rules),
        (Check::EmptyTeam, Object::Team(id)) => {
            vec![Remedy::stage(Operation::DeleteTeam { team: id.clone() }, facts).by_default()]
        }
        (Check::ApprovalMissing | Check::CreatorGone | Check::CostUnowned, object) => ask(
            "Record its owner and approval",
            Question::Describe(object.clone()),
        ),
        (Check::LakeUnrecorded | Check::LakeOverdue, Object::Destination(id)) => ask(
            "Edit the register of its credentials",
            Question::Register(id.clone()),
        ),
        (Check::ReviewOverdue, _) => ask("Begin the access review", Question::AccessReview),
        (Check::ExceptionExpired, _) => Vec::from_iter(exception_removal(finding)),
        _ => Vec::new(),
    }
}

fn task(facts: Facts, task: Task) -> Remedy {
    Remedy::stage(
        Operation::AddTask {
            task: Box::new(task),
        },
        facts,
    )
}

fn split(facts: Facts, team: &TeamId) -> Remedy {
    let is_empty = facts.account.members(team).next().is_none();
    let objection = is_empty.then_some("It has no members, so this would only empty it.");
    Remedy::stage(Operation::SplitTeam { team: team.clone() }, facts).unless(objection)
}

/// The environment that its name suggests comes first, and is the default.
fn labels(facts: Facts, id: &DestinationId) -> Vec<Remedy> {
    let guess = facts.policy.label(facts.account, id).environment();
    let path = [
        "destinations",
        facts.account.destination_name(id),
        "environment",
    ];
    let mut remedies = Vec::new();
    for environment in Environment::iter().sorted_by_key(|other| Some(*other) != guess) {
        let edit = Edit::set(&path, Setting::Text(environment.to_string()));
        remedies.push(Remedy {
            by_default: guess == Some(environment),
            ..Remedy::new(
                format!("Label it {environment}"),
                Action::Decide(vec![edit]),
            )
        });
    }
    remedies
}

fn separation(facts: Facts, id: &DestinationId) -> Remedy {
    let separate = Task::new(
        TaskKind::SeparateEnvironments(id.clone()),
        format!(
            "Separate dev from prod in {}",
            facts.account.destination_name(id)
        ),
        "In Fivetran: Destinations > Add destination, with a database of its own. Then recreate \
         the dev connections there.",
    );
    task(facts, separate)
}

fn connector_elsewhere() -> Remedy {
    Remedy::ask(
        "Create one in a destination of your choice",
        Question::PlatformDestination,
    )
}

fn connector_repair(facts: Facts, id: &ConnectionId) -> Vec<Remedy> {
    let connection = facts.account.connections.get(id);
    if connection.is_some_and(|connection| connection.paused && !connection.broken) {
        let resume = Operation::SetPaused {
            connection: id.clone(),
            paused: false,
        };
        let label = "Resume it; its rows are free".into();
        return vec![Remedy {
            label,
            ..Remedy::stage(resume, facts).by_default()
        }];
    }
    let name = facts.account.name_of(&Object::Connection(id.clone()));
    let repair = Task::new(
        TaskKind::RepairConnector(id.clone()),
        format!("Repair the Platform Connector {name}"),
        "In Fivetran: Connections > the connection > Status.",
    );
    vec![task(facts, repair).by_default(), connector_elsewhere()]
}

/// By default, in the destination with the most connections.
fn new_connector(facts: Facts) -> Vec<Remedy> {
    let account = facts.account;
    let sizes = account
        .connections
        .values()
        .counts_by(|connection| &connection.destination);
    let usable = account
        .destinations
        .values()
        .filter(|destination| destination.service.is_some());
    let busiest =
        usable.min_by_key(|destination| (Reverse(sizes.get(&destination.id)), &destination.name));
    let Some(busiest) = busiest else {
        return Vec::new();
    };
    let create = Operation::CreatePlatformConnector {
        destination: busiest.id.clone(),
    };
    vec![
        Remedy::stage(create, facts).by_default(),
        connector_elsewhere(),
    ]
}

fn log_service(facts: Facts) -> Remedy {
    let connect = Task::new(
        TaskKind::ConnectLogService,
        "Connect a log service for the whole account",
        "In Fivetran: Account Settings > External Logging. You need your log service's \
         credentials.",
    );
    task(facts, connect.proven_by(Proof::LogExport))
}

fn exception_removal(finding: &Finding) -> Option<Remedy> {
    let exception = finding.expired_exception.as_ref()?;
    let edit = Edit::Unexcept {
        check: exception.check.clone(),
        subject: exception.subject.clone(),
    };
    Some(Remedy::new("Remove it", Action::Decide(vec![edit])))
}
