//! Effective access, the access diff and look-ups, on small accounts.

use super::sample::*;
use super::*;

fn summary(account: &Account, user: &str, destination: &str) -> Option<String> {
    let reach = account.reach(&account.user(user).grants, &destination.into())?;
    Some(reach.summary())
}

fn shifts(before: &Account, after: &Account) -> Vec<String> {
    diff(before, after)
        .iter()
        .map(ToString::to_string)
        .collect()
}

#[test]
fn the_highest_path_sets_the_level_under_any_spelling() {
    let mut account = account();
    account.add_team("eng", &[("destination:prod", "Destination Analyst")]);
    account.add_user(
        "ann",
        &[
            ("account", "Read Only"),
            ("destination:prod", "Connector Creator"),
            ("team:eng", TEAM_MEMBER),
        ],
    );
    assert_eq!(summary(&account, "ann", "prod").unwrap(), "edit");
    assert_eq!(summary(&account, "ann", "dev").unwrap(), "view");
    let reach = account
        .reach(&account.user("ann").grants, &"prod".into())
        .unwrap();
    let paths: Vec<_> = reach
        .paths
        .iter()
        .map(|path| account.describe_path(path))
        .collect();
    assert_eq!(
        paths,
        [
            "Edit Destination via team eng",
            "Create Connection",
            "Account Reviewer"
        ]
    );
}

#[test]
fn billing_and_destination_creator_reach_nothing() {
    let mut account = account();
    account.add_user("bill", &[("account", "Billing")]);
    account.add_user("maker", &[("account", "Destination Creator")]);
    assert_eq!(summary(&account, "bill", "prod"), None);
    assert_eq!(summary(&account, "maker", "prod"), None);
}

#[test]
fn connection_roles_show_when_they_exceed_the_level() {
    let mut account = account();
    account.add_user("only", &[("connection:prod_crm", "Connector Reviewer")]);
    account.add_user(
        "above",
        &[
            ("destination:prod", "View Destination"),
            ("connection:prod_crm", "Manage Connection"),
        ],
    );
    account.add_user(
        "covered",
        &[
            ("destination:prod", "Edit Destination"),
            ("connection:prod_crm", "Manage Connection"),
        ],
    );
    assert_eq!(
        summary(&account, "only", "prod").unwrap(),
        "connections; views 1 connection"
    );
    assert_eq!(summary(&account, "only", "dev"), None);
    assert_eq!(
        summary(&account, "above", "prod").unwrap(),
        "view; manages 1 connection"
    );
    assert_eq!(summary(&account, "covered", "prod").unwrap(), "edit");
}

#[test]
fn a_custom_role_is_unknown_unless_manage_covers_it() {
    let mut account = account();
    account.add_user(
        "ann",
        &[
            ("account", "Auditor"),
            ("destination:prod", "Manage Destination"),
            ("destination:dev", "Edit Destination"),
        ],
    );
    assert_eq!(summary(&account, "ann", "prod").unwrap(), "manage");
    assert_eq!(
        summary(&account, "ann", "dev").unwrap(),
        "unknown; at least edit"
    );
}

#[test]
fn qualifiers_are_what_follows_the_level_in_a_summary() {
    let mut account = account();
    account.add_user(
        "ann",
        &[
            ("account", "Auditor"),
            ("destination:prod", "View Destination"),
            ("connection:prod_crm", "Manage Connection"),
        ],
    );
    let in_prod = |user| {
        account
            .reach(&account.user(user).grants, &"prod".into())
            .unwrap()
    };
    assert_eq!(
        in_prod("ann").qualifiers(),
        ["at least view", "manages 1 connection"]
    );
    assert_eq!(
        in_prod("ann").summary(),
        "unknown; at least view; manages 1 connection"
    );
    assert!(in_prod("boss").qualifiers().is_empty());
}

#[test]
fn a_custom_role_with_a_standard_name_is_still_unknown() {
    let mut account = account();
    let listed = ListedRole {
        name: "Read Only".into(),
        description: String::new(),
        tiers: vec![Tier::Account],
        custom: true,
        deprecated: false,
    };
    account.roles = Roles::new(vec![listed]);
    account.add_user("ann", &[("account", "Read Only")]);
    assert_eq!(summary(&account, "ann", "prod").unwrap(), "unknown");
}

#[test]
fn writes_use_a_spelling_that_the_account_lists() {
    let listed = |name: &str| ListedRole {
        name: name.into(),
        description: String::new(),
        tiers: vec![],
        custom: false,
        deprecated: false,
    };
    let deprecated = ListedRole {
        deprecated: true,
        ..listed("Connector Creator")
    };
    let roles = Roles::new(vec![
        deprecated,
        listed("Connection Creator"),
        listed("View Destination"),
    ]);
    assert_eq!(
        roles.writable(&"Create Connection".into()).as_str(),
        "Connection Creator"
    );
    assert_eq!(
        roles.writable(&"Destination Reviewer".into()).as_str(),
        "View Destination"
    );
}

#[test]
fn the_most_specific_key_rule_decides() {
    let mut account = account();
    let not_prod = Rule {
        destinations: ["prod".into()].into(),
        ..Rule::new("CONNECTOR", Permit::None)
    };
    let one_connection = Rule {
        ids: ["prod_crm".to_owned()].into(),
        ..Rule::new("CONNECTOR", Permit::Manage)
    };
    let one_destination = Rule {
        ids: ["dev".to_owned()].into(),
        ..Rule::new("DESTINATION", Permit::Manage)
    };
    account.add_key(
        "most",
        vec![Rule::new("CONNECTOR", Permit::Manage), not_prod.clone()],
    );
    account.add_key("one", vec![not_prod, one_connection]);
    account.add_key("dest", vec![one_destination]);
    account.add_key("unread", vec![]).rules = None;
    let keys = |destination: &str| -> Vec<String> {
        account
            .who(&destination.into(), None)
            .into_iter()
            .filter(|(who, _)| matches!(who, Principal::Key(_)))
            .map(|(who, reach)| format!("{} {}", who.name(), reach.summary()))
            .collect()
    };
    assert_eq!(
        keys("prod"),
        ["unread unknown", "one connections; manages 1 connection"]
    );
    assert_eq!(keys("dev"), ["dest manage", "unread unknown", "most edit"]);
}

#[test]
fn the_counts_agree_with_who() {
    let mut account = account();
    account.add_team("eng", &[("destination:prod", "Edit Destination")]);
    account.add_user(
        "ann",
        &[("account", "Account Reviewer"), ("team:eng", TEAM_MEMBER)],
    );
    account.add_user("bob", &[("connection:prod_crm", "View Connection")]);
    assert_eq!(account.who(&"prod".into(), None).len(), 4);
    let counts = account.access_counts(|reach| reach);
    assert_eq!(
        counts[&"prod".into()],
        AccessCounts {
            people: 4,
            changers: 3,
            known_changers: 3,
            changing_teams: 1,
            connections: 1
        }
    );
    assert_eq!(
        counts[&"dev".into()],
        AccessCounts {
            people: 3,
            changers: 2,
            known_changers: 2,
            changing_teams: 0,
            connections: 1
        }
    );
}

#[test]
fn the_diff_is_about_access_and_not_paths() {
    let mut before = account();
    before.add_user("ann", &[("destination:prod", "Destination Analyst")]);
    let mut after = before.clone();
    after.add_team("eng", &[("destination:prod", "Edit Destination")]);
    after.add_user("ann", &[("team:eng", TEAM_MEMBER)]);
    assert_eq!(shifts(&before, &after), [""; 0]);

    after.add_team(
        "eng",
        &[
            ("destination:prod", "View Destination"),
            ("connection:dev_crm", "Edit Connection"),
        ],
    );
    assert_eq!(
        shifts(&before, &after),
        [
            "+ ann@t.example on dev/dev_crm: none → edit",
            "- ann@t.example on prod: edit → view"
        ]
    );
}

#[test]
fn a_change_under_a_custom_role_is_not_hidden_by_it() {
    let mut before = account();
    before.add_user("ann", &[("account", "Auditor")]);
    let mut after = before.clone();
    after.add_user(
        "ann",
        &[
            ("account", "Auditor"),
            ("destination:dev", "Edit Destination"),
        ],
    );
    assert_eq!(
        shifts(&before, &after),
        ["+ ann@t.example on dev: custom role Auditor → edit + custom role Auditor"]
    );
}

#[test]
fn deleting_someone_who_holds_nothing_is_still_a_loss() {
    let after = account();
    let mut before = after.clone();
    before.add_user("ann", &[]);
    assert_eq!(shifts(&before, &after), ["- ann@t.example: deleted"]);
}

#[test]
fn lookups_explain_themselves() {
    let mut account = account();
    account.add_destination("prod_eu");
    assert_eq!(account.find_destination("PROD").unwrap().name, "prod");
    assert_eq!(account.find_destination("eu").unwrap().name, "prod_eu");

    let ambiguous = account.find_destination("pro").unwrap_err();
    assert!(
        ambiguous
            .message
            .contains("prod (prod) and prod_eu (prod_eu)")
    );
    let misspelt = account.find_destination("prud").unwrap_err();
    assert_eq!(misspelt.hint.unwrap(), "Did you mean prod?");
    let unfinished = account.find_user("bos@t", Typed::Whole).unwrap_err();
    assert_eq!(unfinished.hint.unwrap(), "Did you mean boss@t.example?");
    assert!(account.find_user("boss@", Typed::Whole).is_err());
}
