//! Leavers found in the identity provider.

mod fakes;

use axum::response::Response;
use fivekeep::testing::Seen;
use serde_json::{Value, json};

use self::fakes::{CLIENT_SECRET, TOKEN, with_header};
use crate::harness::{Look, Out, Stage, fields};
use crate::mock::{Mock, reply};
use crate::spec;

fn set_up(provider: &str, mock: &Mock, secret: &str, flags: &str) -> Stage {
    let stage = Stage::small().with_env("FIVEKEEP_DIRECTORY_SECRET", secret);
    stage
        .run(&format!("directory {provider} --url {} {flags}", mock.url))
        .exits(0);
    stage
}

fn okta() -> (Mock, Stage) {
    let mock = Mock::new(fakes::okta);
    let stage = set_up("okta", &mock, TOKEN, "--app fivetran");
    (mock, stage)
}

fn entra() -> (Mock, Stage) {
    let mock = Mock::new(fakes::entra);
    let flags = format!(
        "--tenant acme --client-id app --app fivetran --login-url {}",
        mock.url
    );
    let stage = set_up("entra", &mock, CLIENT_SECRET, &flags);
    (mock, stage)
}

fn google() -> (Mock, Stage) {
    let pem = fakes::private_key();
    let mock = Mock::new(fakes::google(&pem));
    let key = json!({
        "client_email": "reader@s.example",
        "private_key": pem,
        "token_uri": format!("{}/token", mock.url),
    });
    let stage = set_up("google", &mock, &key.to_string(), "--admin me@s.example");
    (mock, stage)
}

/// Every fake has Bob and Gil gone, and Ann in the group of the readers.
#[track_caller]
fn finds_both_leavers(stage: &Stage) -> Out {
    let out = stage.json("roster").exits(1).never_says(TOKEN);
    assert_eq!(
        fields(&out, "email status")[..2],
        ["bob@s.example left", "gone@s.example left"]
    );
    assert_eq!(out.row("email", "ann@s.example")["status"], "ok");
    let groups = out.json()["groups"].clone();
    assert_eq!(groups[1]["only_in_group"], json!(["ann@s.example"]));
    let files = stage.all_files();
    assert!(
        [TOKEN, CLIENT_SECRET, "PRIVATE KEY"]
            .iter()
            .all(|secret| !files.contains(secret))
    );
    out
}

#[test]
fn okta_shows_the_suspended_and_the_deprovisioned_with_their_days() {
    let (mock, stage) = okta();
    let out = finds_both_leavers(&stage).says("the group old was deleted");
    assert_eq!(
        out.row("email", "bob@s.example")["note"],
        "suspended, 12 days ago"
    );
    stage
        .run("check --directory --only roster-left")
        .exits(1)
        .says("has left, says Okta (deprovisioned, 90 days ago)");
    stage.run("status").exits(0).says("2 people have left");
    assert_eq!(
        stage.json("doctor").row("item", "directory")["detail"],
        "Okta: 5 people, 2 of them gone"
    );
    stage
        .run("sso")
        .says("no group has the name and the members of");
    assert!(
        mock.seen()
            .iter()
            .all(|seen| seen.method == "GET" && !seen.path.contains("Everyone"))
    );

    stage.run("write scheduled-check").exits(0);
    assert!(stage.read("fivetran-check.cron").contains("--directory\n"));
    assert!(
        stage
            .read("fivetran-check.yml")
            .contains("fivekeep directory okta")
    );
}

#[test]
fn an_okta_service_app_proves_that_it_holds_its_token() {
    let pem = fakes::private_key();
    let mock = Mock::new(fakes::okta_with_dpop(&pem));
    finds_both_leavers(&set_up(
        "okta",
        &mock,
        &pem.replace('\n', "\\n"),
        "--client-id app --key-id k1",
    ));
}

#[test]
fn entra_tells_guests_aliases_and_an_unknown_status() {
    let (_mock, stage) = entra();
    let out = finds_both_leavers(&stage)
        .says("holds 1 other group")
        .says("cannot tell whether 1 person left");
    assert_eq!(out.row("email", "boss@s.example")["status"], "unknown");
    assert_eq!(out.row("email", "me@s.example")["status"], "ok");
}

#[test]
fn google_is_not_misled_by_a_leavers_address_that_was_passed_on() {
    let (_mock, stage) = google();
    assert_eq!(
        finds_both_leavers(&stage).row("email", "gone@s.example")["note"],
        "deleted, 3 days ago"
    );
}

/// Okta, which sets up well and then answers the second page of users with `trouble`.
fn okta_in_trouble(trouble: impl Fn(&Seen) -> Response + Send + 'static) -> (Mock, Stage) {
    let mut second_pages = 0;
    let mock = Mock::new(move |seen| {
        let is_second_page = seen.path.ends_with("v1/users") && seen.query.contains_key("after");
        second_pages += usize::from(is_second_page);
        if is_second_page && second_pages > 1 {
            trouble(seen)
        } else {
            fakes::okta(seen)
        }
    });
    let stage = set_up("okta", &mock, TOKEN, "");
    (mock, stage)
}

#[test]
fn any_failed_page_fails_the_whole_read() {
    let failures = [
        (403, json!({"errorSummary": TOKEN})),
        (200, json!({"not": "a list"})),
        (404, Value::Null),
    ];
    for (status, body) in failures {
        let (_mock, stage) = okta_in_trouble(move |_| reply(status, body.clone()));
        for command in ["roster", "check --directory", "status", "doctor"] {
            stage
                .run(command)
                .exits(3)
                .never_says(TOKEN)
                .never_says("not-in-roster");
        }
    }
}

#[test]
fn a_next_link_to_another_host_is_not_followed() {
    let elsewhere = Mock::new(fakes::okta);
    let link = format!("<{}/api/v1/users>; rel=\"next\"", elsewhere.url);
    let (_mock, stage) =
        okta_in_trouble(move |_| with_header(reply(200, json!([])), "link", &link));
    stage.run("roster").exits(3).says("another host");
    assert!(elsewhere.seen().is_empty());
}

#[test]
fn a_directory_that_is_empty_or_refuses_is_not_kept() {
    let empty = Mock::new(|_| reply(200, json!([])));
    let refusing = Mock::new(fakes::okta);
    let stage = Stage::small().with_env("FIVEKEEP_DIRECTORY_SECRET", "wrong-token");
    stage
        .run(&format!("directory okta --url {}", empty.url))
        .exits(3)
        .says("lists nobody");
    stage
        .run(&format!("directory okta --url {}", refusing.url))
        .exits(3)
        .says("Invalid token")
        .never_says("wrong-token");
    stage.run("roster").exits(2).says("has no directory");
}

#[test]
fn the_task_to_unassign_a_leaver_is_settled_by_reading() {
    let (_mock, stage) = entra();
    stage
        .run("offboard ann@s.example bob@s.example --yes --allow-irreversible")
        .says("Unassign bob@");
    stage
        .run("tasks")
        .says("Unassign ann@")
        .never_says("Unassign bob@");

    // She is active in Okta, and no longer has the application.
    let (_mock, stage) = okta();
    stage
        .run("offboard ann@s.example --yes --allow-irreversible")
        .exits(0);
    stage.run("tasks").never_says("Unassign");
    assert!(stage.all_files().contains("read from Okta: not assigned"));
}

#[cfg(unix)]
#[test]
fn home_shows_the_leaver_whom_nobody_reported() {
    let mock = Mock::new(fakes::okta);
    let stage = set_up("okta", &mock, "", &format!("--command 'echo {TOKEN}'"));
    stage
        .console()
        .shows("2 people have left")
        .press("2 i enter enter enter enter")
        .shows("suspended, 12 days ago");
}

#[test]
fn the_demo_has_a_directory() {
    let stage = Stage::small().with_env("FIVEKEEP_DIRECTORY_SECRET", "not for the demo");
    let out = stage.json("--demo roster").exits(1);
    assert_eq!(
        out.row("email", "marek@acme.example")["note"],
        "suspended, 26 days ago"
    );
}

#[test]
#[ignore = "needs a private gnome-keyring, which .ci/run starts"]
fn a_private_key_is_kept_in_the_keyring_in_parts() {
    let pem = fakes::private_key();
    let mock = Mock::new(fakes::okta_with_dpop(&pem));
    let bus = std::env::var("FIVEKEEP_TEST_BUS").unwrap();
    let stage = Stage::small().with_env("DBUS_SESSION_BUS_ADDRESS", &bus);
    stage
        .pipe(
            &format!("directory okta --url {} --client-id app", mock.url),
            &pem,
        )
        .exits(0);
    finds_both_leavers(&stage);

    let profiles = stage.read("profiles.toml");
    stage.run("directory --forget").exits(0);
    stage.write("profiles.toml", profiles);
    stage.run("roster").exits(2).says("no credential");
}

/// The GET requests of one whole read.
fn requests((mock, stage): (Mock, Stage)) -> Vec<Seen> {
    stage.run("roster").exits(1);
    mock.seen()
        .into_iter()
        .filter(|seen| seen.method == "GET")
        .collect()
}

#[test]
#[ignore = "needs the providers' specifications; .ci/run names them"]
fn requests_to_the_providers_match_the_spec() {
    let okta_spec = spec::document("OKTA_SPEC");
    for seen in requests(okta()) {
        let (_, operation) = spec::operation(&okta_spec, "GET", &seen.path);
        let declared = operation["parameters"]
            .as_array()
            .unwrap()
            .iter()
            .map(|parameter| match parameter["$ref"].as_str() {
                Some(reference) => okta_spec.pointer(&reference[1..]).unwrap(),
                None => parameter,
            });
        let names: Vec<_> = declared
            .map(|parameter| parameter["name"].as_str().unwrap())
            .collect();
        assert!(
            seen.query.keys().all(|name| names.contains(&name.as_str())),
            "{}",
            seen.path
        );
    }

    let google_spec = spec::document("GOOGLE_SPEC");
    for seen in requests(google()) {
        let method =
            &google_spec["resources"][seen.path.rsplit('/').next().unwrap()]["methods"]["list"];
        assert!(
            spec::fits(method["path"].as_str().unwrap(), &seen.path[1..]),
            "{}",
            seen.path
        );
        assert!(
            seen.query
                .keys()
                .all(|name| method["parameters"][name].is_object()),
            "{}",
            seen.path
        );
    }

    let metadata = std::fs::read_to_string(std::env::var("GRAPH_SPEC").unwrap()).unwrap();
    for seen in requests(entra()) {
        let segments = seen
            .path
            .split('/')
            .skip(2)
            .filter(|segment| !["g", "fivetran"].contains(segment));
        for name in segments.chain(seen.query["$select"].split(',')) {
            let declaration = format!("Name=\"{}\"", name.trim_start_matches("microsoft.graph."));
            assert!(metadata.contains(&declaration), "{name}");
        }
    }
}

#[test]
fn nothing_gives_access_to_someone_whom_the_directory_shows_gone() {
    let (_mock, stage) = okta();
    let stage = stage.policy("destinations.prod.owner = 'ann@s.example'");
    for line in [
        "grant bob@s.example edit dev",
        "team add old bob@s.example",
        "offboard ann@s.example --keep-user --successor bob@s.example",
        "offboard ann@s.example --keep-user --hand-over bob@s.example",
    ] {
        stage
            .run(&format!("{line} --yes"))
            .exits(2)
            .says("has left, says Okta")
            .says("dated exception");
    }
    stage.write(
        "access.toml",
        "version = 1\nteams.old.members = ['bob@s.example']",
    );
    let plan = stage.json("plan --access access.toml -o plan.json");
    assert!(plan.exits(0).rows().is_empty());
    assert!(stage.writes().is_empty());

    let exception = "[[exceptions]]\ncheck = 'roster-left'\nsubject = 'bob@s.example'\n\
        reason = 'rehired'\nexpires = 2999-01-01";
    let stage = stage.policy(exception);
    stage.run("grant bob@s.example edit dev --yes").exits(0);
}

#[test]
fn a_directory_that_cannot_be_reached_blocks_nothing_and_the_review_says_so() {
    let (_mock, stage) = okta();
    stage
        .with_env("FIVEKEEP_DIRECTORY_SECRET", "wrong")
        .run("grant ann@s.example edit dev --yes")
        .exits(0)
        .says("The directory was not asked");
}

#[test]
fn an_okta_service_account_with_a_leavers_email_hides_no_leaver() {
    let user = |login: &str, email: &str, status: &str| {
        let profile = json!({"login": login, "email": email});
        json!({"id": login, "status": status, "profile": profile})
    };
    let users = json!([
        user("svc-1", "bob@s.example", "ACTIVE"),
        user("bob@s.example", "bob@s.example", "SUSPENDED"),
        user("svc-2", "ann@s.example", "ACTIVE"),
        user("ann", "ann@s.example", "SUSPENDED"),
        user("boss@s.example", "boss@s.example", "SUSPENDED"),
    ]);
    let mock = Mock::new(move |seen| {
        reply(
            200,
            if seen.path.ends_with("/users") {
                users.clone()
            } else {
                json!([])
            },
        )
    });
    let stage = set_up("okta", &mock, TOKEN, "").policy("break_glass = ['boss@s.example']");
    let out = stage.json("roster").exits(1);
    for (name, status) in [("bob", "left"), ("ann", "unknown"), ("boss", "ok")] {
        assert_eq!(
            out.row("email", &format!("{name}@s.example"))["status"],
            status,
            "{name}"
        );
    }
}

#[test]
fn google_gets_a_quota_project_and_a_foreign_inner_group_is_only_a_warning() {
    let mock = Mock::new(
        |seen| match seen.path.trim_start_matches("/admin/directory/v1/") {
            _ if !seen.headers.contains_key("x-goog-user-project") => reply(
                403,
                json!({"error": {"message": "It requires a quota project"}}),
            ),
            "users" if seen.query.contains_key("showDeleted") => reply(200, json!({})),
            "users" => reply(
                200,
                json!({"users": [{"id": "1", "primaryEmail": "me@s.example"}]}),
            ),
            "groups" => reply(200, json!({"groups": [{"id": "own", "name": "readers"}]})),
            "groups/own/members" => reply(
                200,
                json!({"members": [{"id": "foreign", "type": "GROUP"}]}),
            ),
            _ => reply(403, json!({"error": {"message": "Not Authorized"}})),
        },
    );
    let stage = Stage::small().with_env("FIVEKEEP_DIRECTORY_SECRET", TOKEN);
    let set_up = format!(
        "directory google --url {} --command 'gcloud auth print-access-token'",
        mock.url
    );
    stage
        .run(&set_up)
        .exits(3)
        .says("GOOGLE_CLOUD_QUOTA_PROJECT");
    let stage = stage.with_env("GOOGLE_CLOUD_QUOTA_PROJECT", "mine");
    stage.run(&set_up).exits(0);
    stage.run("roster").says("another organisation's");
    stage.run("write scheduled-check").exits(0);
    let files = stage.all_files();
    assert!(
        files.contains("--command=gcloud auth")
            && !files.contains("secrets.FIVEKEEP_DIRECTORY_SECRET")
    );
}
